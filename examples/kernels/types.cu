#include <cuComplex.h>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__global__ void widen(float4* out, __half a, __nv_bfloat16 b, __nv_fp8_e4m3 c, __half2 d) {
    *out = make_float4(float(a), float(b), float(c), float(d.x) + float(d.y));
}

__global__ void rotate(cuFloatComplex* z, cuda::std::complex<double> by) {
    *z = cuCmulf(*z, make_cuFloatComplex(by.real(), by.imag()));
}

__global__ void first_of_each(void* __restrict__ out, const int* const* rows, const long* offset, bool negate) {
    int value = *rows[threadIdx.x] + (offset ? *offset : 0);
    static_cast<int*>(out)[threadIdx.x] = negate ? -value : value;
}
