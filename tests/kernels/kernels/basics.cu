extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

// Has a C++ name, and takes null.
__global__ void add_bias(float* y, const float* bias, unsigned rows, unsigned columns) {
    unsigned column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && column < columns) y[row * columns + column] += bias ? bias[column] : 1.0f;
}

// Takes long enough for a missing wait to show.
extern "C" __global__ void slow_copy(const int* from, int* to, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
    *to = *(const volatile int*)from;
}

extern "C" __global__ void __launch_bounds__(128) through_shared(int* out, int last) {
    __shared__ volatile int fixed[256];
    extern __shared__ volatile int dynamic[];
    fixed[threadIdx.x] = 3;
    dynamic[last] = 4;
    __syncthreads();
    *out = fixed[last % 128] + dynamic[last];
}

extern "C" __global__ void with_stack(int* values, int count) {
    int local[64];
    for (int i = 0; i < count; i++) local[values[i] % 64] = i;
    *values = local[count % 64];
}

#if __CUDA_ARCH__ >= 800
extern "C" __global__ void ampere_only(unsigned* out) { *out = __reduce_add_sync(~0u, threadIdx.x); }
#endif

// These make the image differ from that of the other builds of this file.
#ifdef ONCE
extern "C" __global__ void marks_the_shared_image() {}
#endif
#ifdef UNUSED
extern "C" __global__ void marks_the_unused_image() {}
#endif
