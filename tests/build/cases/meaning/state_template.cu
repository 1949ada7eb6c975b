// bump and k share one counter.
template<class T> __device__ T counter(5);
extern "C" __global__ void bump(int*o){ counter<int> += *o; }
extern "C" __global__ void k(int* o) { *o = counter<int>; }
extern "C" __global__ void other(int* o) { *o = 0; }
