// put and k see the same address.
template<class T> __device__ const void* type_id(){ static const int tag = 1; return &tag; }
extern "C" __global__ void put(const void**o){ *o = type_id<float>(); }
extern "C" __global__ void k(int* o) { *o = *(const void**)o == type_id<float>(); }
extern "C" __global__ void other(int* o) { *o = 0; }
