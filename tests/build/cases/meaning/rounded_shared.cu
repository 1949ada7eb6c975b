// k has 16 bytes of static shared memory, as it has beside `dynamic` in one module.
extern "C" __global__ void k(char* o) { __shared__ char s[5]; s[*o] = 1; __syncthreads(); *o = s[1]; }
extern "C" __global__ void dynamic(int* o) { extern __shared__ int d[]; d[*o] = 2; __syncthreads(); *o = d[1]; }
