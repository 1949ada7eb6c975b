// Code on which most of nvcc's options leave a mark. It gives no warning under any of them.
enum Mode { SCALE = 1, ROOT = -2 };
struct Range { float low; double high; Mode mode; };

__device__ int calls;

__device__ float shaped(float x, Range range) {
    switch (static_cast<int>(x)) {
        case 0: return x / range.low;
        case 1: return sqrtf(x);
        case 2: return x * range.low + static_cast<float>(range.high);
        case 3: return sinf(x);
        default: return static_cast<float>(range.mode);
    }
}

extern "C" __global__ void __launch_bounds__(128) shape(const float* in, float* out, Range range) {
    out[threadIdx.x] = shaped(in[threadIdx.x], range);
    out[threadIdx.x + 128] = in[threadIdx.x];
}

extern "C" __global__ void __launch_bounds__(32) count(const Range* ranges) { calls += ranges->mode; }

extern "C" int launch(float* values, cudaStream_t stream) {
    shape<<<1, 128, 0, stream>>>(values, values + 256, Range());
    return cudaStreamSynchronize(stream);
}
