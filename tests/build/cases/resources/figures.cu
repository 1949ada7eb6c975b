// One kernel for each figure of the record.
__constant__ float weights[100];

template <class T, int N>
__device__ __forceinline__ void reverse(T* p) {
    T held[N];
#pragma unroll
    for (int i = 0; i < N; ++i) held[i] = ((volatile T*)p)[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < N; ++i) ((volatile T*)p)[i] = held[N - 1 - i] * weights[i];
}

extern "C" {
__global__ void plain(int* p) { *p = 1; }
__global__ void hungry(float* p) { reverse<float, 100>(p); }
__global__ void __launch_bounds__(1024) spilling(float* p) { reverse<float, 100>(p); }
__global__ void __launch_bounds__(1024) spilling_pairs(double* p) { reverse<double, 50>(p); }
__global__ void __launch_bounds__(100) bounded(int* p) { *p = 2; }

__global__ void stacked(float* p, int i) {
    float held[40];
    for (int j = 0; j < i; ++j) held[j] = p[j];
    *p = held[i / 2];
}

__global__ void synced(float* p) {
    __shared__ float tile[36];
    tile[threadIdx.x] = *p;
    asm volatile("bar.sync 5;" ::: "memory");
    *p = tile[3];
}
}
