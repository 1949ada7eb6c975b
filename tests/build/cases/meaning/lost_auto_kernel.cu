// There are four kernels. Needs -std=c++20.
__global__ void fill(auto* o){ *o=1; }
void run(int* a, float* b){ fill<<<1,1>>>(a); fill<<<1,1>>>(b); }
extern "C" __global__ void k(int* o) { *o=1; }
extern "C" __global__ void other(int* o) { *o = 0; }
