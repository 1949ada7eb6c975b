// Leaves the sum of each block's elements in `out`. The block size need not be a power of two.
extern "C" __global__ void reduce(const float* input, float* out, size_t n) {
    __shared__ float tile[BLOCK_SIZE];
    size_t i = (size_t)blockIdx.x * BLOCK_SIZE + threadIdx.x;
    tile[threadIdx.x] = i < n ? input[i] : 0.0f;
    for (unsigned step = 1; step < BLOCK_SIZE; step *= 2) {
        __syncthreads();
        if (threadIdx.x % (2 * step) == 0 && threadIdx.x + step < BLOCK_SIZE) tile[threadIdx.x] += tile[threadIdx.x + step];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = tile[0];
}
