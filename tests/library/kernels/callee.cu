namespace SPACE {
__device__ int offset = 1;

__device__ int triple(int x) {
  __shared__ int copies[64];
  copies[threadIdx.x] = x;
  __syncthreads();
  return 2 * x + ((volatile int*)copies)[threadIdx.x];
}

__global__ void set_offset(int value) { offset = value; }
}
