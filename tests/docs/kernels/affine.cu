extern "C" __global__ void affine_f32(size_t n, const float* x, float* y, float factor) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] * factor;
}
