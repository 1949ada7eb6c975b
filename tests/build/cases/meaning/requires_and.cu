// k stores 222. Needs -std=c++20.
#include <concepts>
template<class T> __device__ int pick(T) { return 111; }
template<class T> requires std::integral<T> and (sizeof(T) == 4) __device__ int pick(T) { return 222; }
extern "C" __global__ void k(int* o) { *o = pick(*o); }
extern "C" __global__ void other(int* o) { *o = 0; }
