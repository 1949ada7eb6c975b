// a and b share one image, c and d another, and each variable is in one image only.
__device__ int first, second, unused[1000];
extern "C" __global__ void a(int* o) { first += *o; }
extern "C" __global__ void b(int* o) { *o = first; }
extern "C" __global__ void c(int* o) { second += *o; }
extern "C" __global__ void d(int* o) { asm volatile("ld.global.u32 %0, [second];" : "=r"(*o)); }
