__global__ void fetch_backwards(float* out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, blockDim.x - 1 - threadIdx.x);
}
