// With `only`, a still has 64 bytes of static shared memory.
struct __align__(64) V{float v[16];};
__global__ void a(float*p){__shared__ char c[3]; c[threadIdx.x]=p[0]; __syncthreads(); p[1]=c[1];}
__global__ void b(V*p){extern __shared__ V dyn[]; dyn[threadIdx.x]=p[0]; __syncthreads(); p[1]=dyn[0];}
