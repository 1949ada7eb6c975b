// Answers each line of its input with what the toolkit's own calculator says.
#include <cstdio>
#include <cuda_occupancy.h>

int main() {
    cudaOccDeviceProp gpu;
    gpu.maxThreadsPerBlock = 1024;
    gpu.regsPerMultiprocessor = 65536;
    gpu.warpSize = 32;
    gpu.sharedMemPerBlock = 49152;
    gpu.numSms = 1;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    const cudaOccDeviceState state;
    int threads;
    while (scanf("%d %d %d %d %zu %zu %zu %d %zu %zu %d %d", &gpu.computeMajor, &gpu.computeMinor,
                 &gpu.maxThreadsPerMultiprocessor, &gpu.regsPerBlock, &gpu.sharedMemPerMultiprocessor,
                 &gpu.sharedMemPerBlockOptin, &gpu.reservedSharedMemPerBlock, &kernel.numRegs,
                 &kernel.sharedSizeBytes, &kernel.maxDynamicSharedSizeBytes, &kernel.numBlockBarriers,
                 &threads) == 12) {
        cudaOccResult r;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&r, &gpu, &kernel, &state, threads, kernel.maxDynamicSharedSizeBytes))
            return 1;
        printf("%d %zu %d %d %d %d %d\n", r.activeBlocksPerMultiprocessor, r.allocatedSharedMemPerBlock,
               r.blockLimitWarps, r.blockLimitBlocks, r.blockLimitRegs, r.blockLimitSharedMem, r.blockLimitBarriers);
    }
}
