// It warns that line 3 calls a host function, though no kernel reaches that line.
int host(int x) { return x; }
template<class T> __host__ __device__ int both(T x) { return host(x); }
__device__ int unused(int x) { return both(x); }
extern "C" __global__ void k(int* o) { *o = 1; }
extern "C" __global__ void other(int* o) { *o = 0; }
