namespace table {
__constant__ int addends[2];
}

__device__ int total;

// Slow, so that a missing wait shows.
__global__ void accumulate(const int* which, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
    total += table::addends[*which];
}
