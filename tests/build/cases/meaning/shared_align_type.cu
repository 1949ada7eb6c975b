// k has nvcc's offsets.
extern "C" __global__ void big(double4_32a*o){ extern __shared__ double4_32a t[]; t[threadIdx.x]=*o; __syncthreads(); *o=t[0]; }
extern "C" __global__ void k(int* o) { __shared__ int s[3]; extern __shared__ int raw[]; s[*o]=1; raw[*o]=2; __syncthreads(); *o = s[1]+raw[1]; }
extern "C" __global__ void other(int* o) { *o = 0; }
