// g is in one image only, though a function that no kernel calls uses it.
__device__ int g;
__device__ __attribute__((used)) void f(){g++;}
__global__ void a(int*p){p[0]=2;}
__global__ void b(int*p){g=p[0];}
