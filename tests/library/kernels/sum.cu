#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>

extern "C" __global__ void __launch_bounds__(128) block_sum(int* values) {
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Reduce::TempStorage storage;
  auto block = cooperative_groups::this_thread_block();
  int sum = Reduce(storage).Sum(values[block.thread_rank()]);
  block.sync();
  if (block.thread_rank() == 0) values[0] = sum;
}
