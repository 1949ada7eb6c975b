#define TAPS (2 * 1 + 1)

namespace filter {
constexpr float kGain = 1.0f / 4;
__constant__ float weights[TAPS];
}

__device__ unsigned launches;

__global__ void convolve(const float* in, float* out) {
    float sum = 0;
    for (int tap = 0; tap < TAPS; tap++) sum += filter::weights[tap] * in[threadIdx.x + tap];
    out[threadIdx.x] = filter::kGain * sum;
    if (threadIdx.x == 0) launches++;
}
