__global__ void fetch_backwards(float* out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, blockDim.x - 1 - threadIdx.x);
}

// A blur of three by three. The texture repeats its edge, and turns its bytes into floats from 0 to 1.
__global__ void blur(cudaTextureObject_t image, cudaSurfaceObject_t blurred, unsigned width, unsigned height) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (float dy = -1; dy <= 1; dy++)
        for (float dx = -1; dx <= 1; dx++) sum += tex2D<float>(image, x + dx, y + dy);
    surf2Dwrite(sum / 9, blurred, x * sizeof(float), y);
}
