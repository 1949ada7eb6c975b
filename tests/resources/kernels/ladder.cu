// Kernels with many different numbers of registers, static shared bytes and barriers.
template <int Held, int Shared, int Barrier>
__global__ void rung(volatile float* p) {
    __shared__ float tile[Shared];
    float held[Held];
#pragma unroll
    for (int i = 0; i < Held; ++i) held[i] = p[i];
    tile[threadIdx.x] = *p;
    asm volatile("bar.sync %0;" ::"n"(Barrier) : "memory");
#pragma unroll
    for (int i = 0; i < Held; ++i) p[i] = held[Held - 1 - i];
    *p = tile[0];
}

#define RUNG(...) template __global__ void rung<__VA_ARGS__>(volatile float*);
RUNG(1, 1, 0) RUNG(2, 3, 2) RUNG(4, 33, 15) RUNG(30, 1000, 0) RUNG(40, 7, 4) RUNG(50, 12288, 0)
RUNG(64, 1, 0) RUNG(80, 5000, 1) RUNG(100, 1, 0) RUNG(130, 64, 0) RUNG(170, 1, 7) RUNG(240, 1, 0)
