#include <cooperative_groups.h>

// Each block takes the number of the next block in its cluster, straight from that one's shared memory.
__device__ void pass_on(unsigned* out) {
    __shared__ unsigned number;
    auto cluster = cooperative_groups::this_cluster();
    if (threadIdx.x == 0) number = blockIdx.x;
    cluster.sync();
    unsigned next = (cluster.block_rank() + 1) % cluster.num_blocks();
    if (threadIdx.x == 0) out[blockIdx.x] = *cluster.map_shared_rank(&number, next);
    // No block may end while another reads its memory.
    cluster.sync();
}

__global__ void ring(unsigned* out) { pass_on(out); }

__global__ void __cluster_dims__(2, 1, 1) pairs(unsigned* out) { pass_on(out); }
