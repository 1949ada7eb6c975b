// Adds all of `input` to `*total`. Each thread takes ITEMS elements.
extern "C" __global__ void sum(const unsigned* input, unsigned* total, size_t n) {
    extern __shared__ unsigned partial[];
    const size_t first = (size_t)blockIdx.x * BLOCK_SIZE * ITEMS + threadIdx.x;
    unsigned own = 0;
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) {
        const size_t i = first + item * BLOCK_SIZE;
        own += i < n ? input[i] : 0;
    }
    partial[threadIdx.x] = own;
    for (unsigned half = BLOCK_SIZE / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
