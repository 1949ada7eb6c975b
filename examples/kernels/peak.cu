// Nothing but FMAs, whose results nothing needs.
#include <cuda_build/keep.cuh>

constexpr int kChains = 8;  // independent, so that none waits for the one before
constexpr int kSteps = 64;
constexpr int kFmasPerRound = kChains * kSteps;

// How long one thread ran, by two clocks.
struct Elapsed {
    unsigned long long cycles;
    unsigned long long nanoseconds;
};

__device__ Elapsed now() {
    Elapsed time;
    asm volatile("mov.u64 %0, %%clock64; mov.u64 %1, %%globaltimer;" : "=l"(time.cycles), "=l"(time.nanoseconds));
    return time;
}

extern "C" __global__ void peak(int rounds, float factor, Elapsed* elapsed) {
    const Elapsed start = now();
    float x[kChains];
#pragma unroll
    for (int chain = 0; chain < kChains; ++chain) x[chain] = threadIdx.x + chain;
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
        for (int i = 0; i < kFmasPerRound; ++i) x[i % kChains] = fmaf(x[i % kChains], factor, 0.5f);
    }
    keep(x);
    const Elapsed end = now();
    if (blockIdx.x == 0 && threadIdx.x == 0) *elapsed = {end.cycles - start.cycles, end.nanoseconds - start.nanoseconds};
}
