// There are three kernels.
namespace ns { __global__ void k(int*p){p[0]=1;} namespace { __global__ void k(int*p){__shared__ int s[64]; s[threadIdx.x]=p[1]; __syncthreads(); p[0]=s[3];} void* h(){return (void*)k;} } }
__global__ void b(int*p){p[0]=2;}
