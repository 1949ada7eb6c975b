// k0 and k1 have nvcc's instructions and shared bytes.
__device__ float block_sum(float v){ __shared__ float part[32]; for(int d=16;d;d>>=1) v+=__shfl_xor_sync(~0u,v,d); if(threadIdx.x%32==0) part[threadIdx.x/32]=v; __syncthreads(); v=part[threadIdx.x%32]; for(int d=16;d;d>>=1) v+=__shfl_xor_sync(~0u,v,d); return v; }
extern "C" __global__ void k0(float*o){ __shared__ float mine[100]; mine[threadIdx.x]=o[threadIdx.x]; __syncthreads(); o[threadIdx.x]=block_sum(mine[99-threadIdx.x]); }
extern "C" __global__ void k1(float*o){ __shared__ double m2[3]; m2[threadIdx.x]=o[1]; __syncthreads(); o[threadIdx.x]=block_sum(m2[1]); }
extern "C" __global__ void other(int* o) { *o = 0; }
