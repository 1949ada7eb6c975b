constexpr int kThreads = X * Y * Z;

__device__ unsigned launches;

// Adds `by` to each element, by way of the last of its thread's DEPTH places in dynamic shared memory.
template <class T>
__global__ void add(T* data, T by, int n) {
    extern __shared__ int raw[];
    const int thread = (threadIdx.z * Y + threadIdx.y) * X + threadIdx.x, i = blockIdx.x * kThreads + thread;
    volatile T* own = (T*)raw + (thread + 1) * DEPTH - 1;
    if (i == 0) ++launches;
    if (i >= n) return;
    *own = data[i] + by;
    data[i] = *own;
}

namespace inner {
template <int Value>
__global__ void set(int* out) { *out = Value; }
template __global__ void set<3>(int*);
}
