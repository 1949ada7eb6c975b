// k multiplies by 222.
template<class T> struct Op { __device__ int operator()(int x) const { return x + 111; } };
using OpF = Op<float>;
template<> __device__ int OpF::operator()(int x) const { return x * 222; }
extern "C" __global__ void k(int* o) { *o = Op<float>()(*o); }
extern "C" __global__ void other(int* o) { *o = 0; }
