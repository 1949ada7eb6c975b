#include <cstdio>
#include <cuda/std/utility>
static __device__ int total;
const __device__ int primes[2] = {2, 3};

namespace {
struct Pair { int first, second; };
template <class T> __global__ void hidden(T* p, Pair pair) { *p = pair.first + primes[pair.second]; }
}
static __global__ void counts(int* p) { *p = total++; }
extern "C" __global__ void plain(int* p) { *p = 111; }
template <int N> struct Tile { using Element = float; static constexpr int size = N; };
template <class T> __global__ void tiled(typename T::Element* p) { p[T::size] = 1; }

template <int N> void launch_tiled() { tiled<Tile<N>><<<1, 32>>>(nullptr); }

extern "C" void launch_all() {
  puts(R"(
#if 0
host code
#endif)");
  cudaMemcpyToSymbol(total, "1234", 4);
  cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, 0);
  plain<<<1, 1>>>(nullptr);
  counts<<<1, 1>>>(nullptr);
  hidden<int><<<1, 1>>>(nullptr, Pair{});
  launch_tiled<1>();
  launch_tiled<2>();
}
