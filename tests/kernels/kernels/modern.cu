// Kernels whose results are wrong if a launch loses its mode or its order.

#include <cooperative_groups.h>

// Every block adds the number of blocks to its sum, which it learns only once all have arrived.
extern "C" __global__ void census(unsigned* arrived, unsigned* sums) {
    auto grid = cooperative_groups::this_grid();
    cudaGridDependencySynchronize();
    if (threadIdx.x == 0) atomicAdd(arrived, 1);
    grid.sync();
    if (threadIdx.x == 0) sums[blockIdx.x] += *arrived;
    grid.sync();
    if (grid.thread_rank() == 0) *arrived = 0;
}

// Every block adds the size of its cluster to its sum.
__device__ void add_cluster_size(unsigned* sums) {
    auto cluster = cooperative_groups::this_cluster();
    cluster.sync();
    if (threadIdx.x == 0) sums[blockIdx.x] += cluster.num_blocks();
}

extern "C" __global__ void clustered(unsigned* sums) { add_cluster_size(sums); }

extern "C" __global__ void __cluster_dims__(2, 1, 1) paired(unsigned* sums) { add_cluster_size(sums); }

// Lets the next kernel start at once, and is slow to append its digit.
extern "C" __global__ void append_late(unsigned digit, unsigned* number) {
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    unsigned before = *number;
    for (int i = 0; i < digit; i++) __nanosleep(200000);
    *number = before * 10 + digit;
}

// Touches no memory, so it need not wait for the kernel ahead of it.
extern "C" __global__ void bystander() {}
