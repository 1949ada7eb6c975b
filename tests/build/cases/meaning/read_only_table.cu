// The table is only read, so each kernel may have a copy.
__device__ const int table[4] = {3, 1, 4, 1};
__device__ int look_up(const int* from, int at) { return from[at]; }
extern "C" __global__ void k(int* o) { *o = look_up(table, *o); }
extern "C" __global__ void other(int* o) { *o = table[*o] + 1; }
