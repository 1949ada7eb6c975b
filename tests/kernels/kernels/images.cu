extern "C" __global__ void sample(cudaTextureObject_t image, float x, float y, float* out, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
    *out = tex2D<float>(image, x, y);
}

extern "C" __global__ void paint(cudaSurfaceObject_t image, int x, int y, float value, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
    surf2Dwrite(value, image, x * sizeof(float), y);
}
