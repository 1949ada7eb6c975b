#include <cuda.h>

// Where wgmma finds a tile whose rows of 128 bytes are swizzled: eight rows take 1024 bytes.
__device__ unsigned long long describe(unsigned address) {
    return (address & 0x3ffff) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

__device__ void fetch(unsigned to, const CUtensorMap& map, int x, int y, unsigned barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(to), "l"(&map), "r"(x), "r"(y), "r"(barrier) : "memory");
}

// c = a * transpose(b), for halves with rows of `depth`. A block makes 64 rows and 8 columns of `c`.
__global__ void __launch_bounds__(128) multiply(
    const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, int depth) {
    __shared__ alignas(1024) unsigned short tiles[64 + 8][64];
    __shared__ alignas(8) unsigned long long arrival;
    unsigned a_tile = __cvta_generic_to_shared(tiles), b_tile = __cvta_generic_to_shared(tiles + 64);
    unsigned barrier = __cvta_generic_to_shared(&arrival);
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");

    float sums[4] = {};
    for (int k = 0; k < depth; k += 64) {
        __syncthreads();
        if (threadIdx.x == 0) {
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "n"(sizeof tiles) : "memory");
            fetch(a_tile, a, k, blockIdx.y * 64, barrier);
            fetch(b_tile, b, k, blockIdx.x * 8, barrier);
        }
        asm volatile("{ .reg .pred arrived;\n"
                     "wait: mbarrier.try_wait.parity.shared.b64 arrived, [%0], %1;\n"
                     "@!arrived bra wait; }" ::"r"(barrier), "r"(k / 64 % 2) : "memory");
        for (int byte = 0; byte < 128; byte += 32) {
            asm volatile("wgmma.fence.sync.aligned;\n"
                         "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;\n"
                         "wgmma.commit_group.sync.aligned;\n"
                         "wgmma.wait_group.sync.aligned 0;"
                         : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                         : "l"(describe(a_tile + byte)), "l"(describe(b_tile + byte)) : "memory");
        }
    }
    unsigned row = blockIdx.y * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    unsigned column = blockIdx.x * 8 + threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++) c[(row + i / 2 * 8) * gridDim.x * 8 + column + i % 2] = sums[i];
}
