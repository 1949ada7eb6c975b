// With `only`, a still has the code that it has beside b.
static __device__ __noinline__ int f(int x,int n){return x/n;}
__global__ void a(int*p){p[0]=f(p[1],3);}
__global__ void b(int*p){p[0]=f(p[1],p[2]);}
