// Kernels whose order and arguments all show in the result.

extern "C" __global__ void mix(unsigned salt, const unsigned* from, unsigned* to, unsigned count) {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    salt += __clusterSizeInBlocks();
#endif
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) to[i] = to[i] * 31 + from[count - 1 - i] + salt + blockDim.x;
}

struct Padded { unsigned char shift; unsigned long long factor; };
struct Empty {};

extern "C" __global__ void stir(Empty, Padded by, unsigned* values) {
    extern __shared__ unsigned staged[];
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] += (staged[blockDim.x - 1 - threadIdx.x] * by.factor >> by.shift % 32) + 1;
}
