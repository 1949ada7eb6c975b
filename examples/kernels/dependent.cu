__device__ long long nanoseconds() {
    long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Lets the next kernel start at once, and takes a millisecond over its own result.
__global__ void produce(int* values, long long* ended) {
    cudaTriggerProgrammaticLaunchCompletion();
    for (long long start = nanoseconds(); nanoseconds() - start < 1000000;) {}
    values[threadIdx.x] = threadIdx.x;
    if (threadIdx.x == 0) *ended = nanoseconds();
}

// Turns the time at which `produce` ended into how long before that this kernel began.
__global__ void consume(int* values, long long* overlap) {
    long long began = nanoseconds();
    cudaGridDependencySynchronize();
    values[threadIdx.x] *= 2;
    if (threadIdx.x == 0) *overlap -= began;
}
