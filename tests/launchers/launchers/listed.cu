// The build script's `only` leaves out `dropped`.
__global__ void kept(int) {}
template <int N> __global__ void dropped(int) {}

extern "C" void launch_kept(cudaStream_t stream) { kept<<<1, 1, 0, stream>>>(0); }
extern "C" void launch_dropped(cudaStream_t stream) { dropped<3><<<1, 1, 0, stream>>>(0); }
extern "C" void configure_dropped(cudaStream_t) { cudaFuncSetCacheConfig(dropped<3>, cudaFuncCachePreferL1); }
