#include "width.cuh"
extern "C" __global__ void bump(Width* p) {
  __shared__ Width tile[8];
  tile[threadIdx.x] = *p;
  __syncthreads();
  *p = tile[0] + STEP;
}
