// Each kernel gets an image of its own, and the build script's `only` leaves out `unlisted` and `scale<float, 5>`.
static __device__ int total;
__constant__ int offsets[2] = {10, 20};

namespace {
struct Range { int low, high; };
__global__ void clamp(int* values, Range range) { values[threadIdx.x] = min(max(values[threadIdx.x], range.low), range.high); }
}

static __global__ void accumulate(const int* values) { atomicAdd(&total, values[threadIdx.x]); }
extern "C" __global__ void shift(int* values) { values[threadIdx.x] += offsets[threadIdx.x % 2]; }
__global__ void unlisted(int* values) { values[threadIdx.x] = -1; }

template <class T, int N> __global__ void scale(T* values) { values[threadIdx.x] *= N; }

// It needs more shared memory than a kernel has without `cudaFuncSetAttribute`.
__global__ void __launch_bounds__(96) reverse(int* values, int last) {
  extern __shared__ int tile[];
  tile[last - threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = tile[last - (blockDim.x - 1 - threadIdx.x)];
}

// Returns the sum of the four values that it leaves.
extern "C" int split_run(int* values, cudaStream_t stream) {
  const int shared_bytes = 60000, new_offsets[2] = {100, 200};
  int sum = 1000;
  cudaMemcpyToSymbolAsync(total, &sum, sizeof sum, 0, cudaMemcpyHostToDevice, stream);
  cudaMemcpyToSymbolAsync(offsets, new_offsets, sizeof new_offsets, 0, cudaMemcpyHostToDevice, stream);
  cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  clamp<<<1, 4, 0, stream>>>(values, Range{2, 3});
  scale<int, 2><<<1, 4, 0, stream>>>(values);
  scale<int, 3><<<1, 4, 0, stream>>>(values);
  shift<<<1, 4, 0, stream>>>(values);
  reverse<<<1, 4, shared_bytes, stream>>>(values, shared_bytes / sizeof(int) - 1);
  accumulate<<<1, 4, 0, stream>>>(values);
  cudaMemcpyFromSymbolAsync(&sum, total, sizeof sum, 0, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  return sum - 1000;
}

extern "C" int split_most_threads(cudaStream_t) {
  cudaFuncAttributes attributes = {};
  cudaFuncGetAttributes(&attributes, reverse);
  return attributes.maxThreadsPerBlock;
}

extern "C" void split_unlisted(int* values, cudaStream_t stream) { unlisted<<<1, 4, 0, stream>>>(values); }
extern "C" void split_unlisted_instance(float* values, cudaStream_t stream) { scale<float, 5><<<1, 4, 0, stream>>>(values); }
