// Kernels whose figures depend on the functions that they call.
#include <cstdio>

__constant__ double scale[3];

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ __noinline__ float picked(const float* p, int n) {
    __shared__ float last[5];
    float held[20];
    for (int i = 0; i < n; ++i) held[i] = p[i];
    last[threadIdx.x] = held[n / 2];
    __syncthreads();
    return last[0];
}

__device__ float (*chosen)(const float*, int) = picked;

extern "C" {
__global__ void recursive(int* p) { *p = fibonacci(*p); }

__global__ void recursive_with_frame(int* p) {
    int held[10];
    for (int i = 0; i < p[0]; ++i) held[i] = p[i];
    *p = fibonacci(held[p[1]]);
}

__global__ void direct(float* p, int n) { *p = picked(p, n); }
__global__ void indirect(float* p, int n) { *p = chosen(p, n); }
__global__ void library(double* p) { *p = pow(sin(*p), scale[1]); }
__global__ void printing(int n) { printf("%d %f\n", n, 1.5); }
}
