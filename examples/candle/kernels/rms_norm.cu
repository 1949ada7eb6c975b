// One block of 256 threads scales one row to a root mean square of one, then by `weight`.
extern "C" __global__ void rms_norm(const float* x, const float* weight, float* y, size_t rows, size_t columns, float epsilon) {
    __shared__ float sums[256];
    if (blockIdx.x >= rows) return;
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;
    float sum = 0;
    for (size_t i = threadIdx.x; i < columns; i += 256) sum += x[i] * x[i];
    sums[threadIdx.x] = sum;
    for (unsigned half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    __syncthreads();
    float scale = rsqrtf(sums[0] / columns + epsilon);
    for (size_t i = threadIdx.x; i < columns; i += 256) y[i] = x[i] * scale * weight[i];
}
