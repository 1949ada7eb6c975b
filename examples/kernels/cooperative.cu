#include <cooperative_groups.h>

// Subtracts the smallest value from all, in one launch: the whole grid waits for the minimum.
__global__ void subtract_least(int* values, int* least, size_t count) {
    auto grid = cooperative_groups::this_grid();
    for (size_t i = grid.thread_rank(); i < count; i += grid.size()) atomicMin(least, values[i]);
    grid.sync();
    for (size_t i = grid.thread_rank(); i < count; i += grid.size()) values[i] -= *least;
}
