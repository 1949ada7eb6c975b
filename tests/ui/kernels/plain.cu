#include <cuda_fp8.h>

constexpr int TILE = 300;
__constant__ float weights[4];

enum Mode { MODE_ADD, MODE_MUL };
struct Size { int width, height; };
struct alignas(16) Params { Size size; float scale; };
struct Empty {};

extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) { *y = *x * a * weights[n]; }
__global__ void shaped(Params params, Mode mode) {}
__global__ void special(float4 vector, __nv_fp8_e4m3 small, const Empty* empty, float** rows) {}
__global__ void store(int* out) {}
__global__ void store(float* out) {}
template <class T> __global__ void fill(T* out, T value) {}
template <int Tag> __global__ void tagged(void* out) {}
