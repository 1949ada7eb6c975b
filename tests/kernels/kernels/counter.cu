// Does not use the block size, so the code of all variants is the same.
__device__ int count;

extern "C" __global__ void bump() { atomicAdd(&count, 1); }
