constexpr int kWarps = BLOCK_SIZE / 32;

// Reverses the elements of each block.
template <int Size, class T>
__global__ void reverse(T* values) {
    __shared__ T tile[Size];
    T& own = values[blockIdx.x * Size + threadIdx.x];
    tile[threadIdx.x] = own;
    __syncthreads();
    own = tile[Size - 1 - threadIdx.x];
}

template <int Exponent>
__global__ void power(int* values) {
    int base = values[threadIdx.x];
    for (int i = 1; i < Exponent; i++) values[threadIdx.x] *= base;
}
