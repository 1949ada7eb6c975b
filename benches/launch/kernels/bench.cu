extern "C" __global__ void small_f32(int n, float a, const float* x, float* y) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}

// The same, written for programmatic launches.
extern "C" __global__ void dependent_f32(int n, float a, const float* x, float* y) {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}

// Eight pointers and sixteen numbers, like an attention kernel.
extern "C" __global__ void large_f32(
    int n, float a, const float* x, float* y,
    const float* p0, const float* p1, const float* p2, const float* p3, const float* p4, const float* p5,
    size_t s0, size_t s1, size_t s2, size_t s3, size_t s4, size_t s5, size_t s6,
    size_t s7, size_t s8, size_t s9, size_t s10, size_t s11, size_t s12, size_t s13) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}

// Takes a given time, like a stage of a pipeline, and then adds `x` to `y`.
extern "C" __global__ void stage(unsigned microseconds, const float* x, float* y) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    while (now - start < microseconds * 1000ull);
    *y += *x;
}

extern "C" __global__ void filter(cudaTextureObject_t from, cudaSurfaceObject_t to) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    surf2Dwrite(tex2D<float>(from, x, y) + tex2D<float>(from, x + 1, y), to, x * sizeof(float), y);
}
