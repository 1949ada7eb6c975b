#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <stddef.h>
#include <stdint.h>

template <class T>
__device__ void put(unsigned char*& out, T leaf) {
    memcpy(out, &leaf, sizeof leaf);
    out += sizeof leaf;
}

