// One mistake for each tool of compute-sanitizer. Each is launched with 64 threads and 64 values.

extern "C" __global__ void overrun(int* values) { values[threadIdx.x + 1] = 1; }

extern "C" __global__ void race(int* values) {
    __shared__ volatile int slots[64];
    slots[threadIdx.x] = threadIdx.x;
    values[threadIdx.x] = slots[63 - threadIdx.x];
}

extern "C" __global__ void unwritten(int* values) { values[threadIdx.x] += 1; }

// One thread more than the mask names takes part.
extern "C" __global__ void wrong_mask(int* values) {
    __shared__ volatile int slots[64];
    unsigned mask = __ballot_sync(~0u, threadIdx.x < 16);
    if (threadIdx.x <= 16) {
        slots[threadIdx.x] = 1;
        __syncwarp(mask);
        values[threadIdx.x] = slots[0];
    }
}
