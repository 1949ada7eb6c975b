static __global__ void child(int* values) { values[threadIdx.x] = threadIdx.x; }

extern "C" __global__ void parent(int* values, int count) { child<<<1, count>>>(values); }
