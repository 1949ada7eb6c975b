// Each writes every byte of its shared memory, and counts those that kept their value.
__device__ __forceinline__ unsigned intact(volatile unsigned char* memory, unsigned bytes) {
    unsigned count = 0;
    for (unsigned i = 0; i < bytes; ++i) memory[i] = i % 251;
    for (unsigned i = 0; i < bytes; ++i) count += memory[i] == i % 251;
    return count;
}

extern __shared__ unsigned char dynamic[];

extern "C" __global__ void dynamic_only(unsigned bytes, unsigned* count) { *count = intact(dynamic, bytes); }

extern "C" __global__ void with_static(unsigned bytes, unsigned* count) {
    __shared__ unsigned char fixed[1000];
    *count = intact(dynamic, bytes) + intact(fixed, 1000) - 1000;
}
