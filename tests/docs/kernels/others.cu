// Kernels that the pages call and do not declare. Only their signatures matter.
#include <cuda.h>

__global__ void attention(unsigned position, const float* weights, float* state) {}
__global__ void multiply(const __grid_constant__ CUtensorMap map, float* out) {}
__global__ void softmax(const float* x, float* y) {}
__global__ void solve(float* x) {}
