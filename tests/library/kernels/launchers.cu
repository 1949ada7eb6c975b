#include <thrust/execution_policy.h>
#include <thrust/reverse.h>

namespace {
template <class T> __global__ void add(T* values, T amount) { values[threadIdx.x] += amount; }
}

extern "C" int lowest_target() { return LOWEST; }

extern "C" int add_and_reverse(int* values, int count, int amount, cudaStream_t stream) {
  add<<<1, count, 0, stream>>>(values, amount);
  if (cudaError_t error = cudaGetLastError()) return error;
  thrust::reverse(thrust::cuda::par.on(stream), values, values + count);
  return cudaGetLastError();
}
