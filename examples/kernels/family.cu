#include <cuda_fp16.h>

#define SCALE(TYPE, NAME) \
    extern "C" __global__ void NAME(TYPE* values, TYPE by, unsigned count) { \
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x; \
        if (i < count) values[i] = values[i] * by; \
    }

SCALE(__half, scale_f16)
SCALE(float, scale_f32)
SCALE(unsigned char, scale_u8)
