namespace image::filters {
__global__ void mark(int* out) { out[0] = 1; }
}

__global__ void store(int* out, int value) { out[1] = value; }
__global__ void store(int* out, float value) { out[2] = 10 * value; }

static __global__ void file_local(int* out) { out[3] = 4; }

namespace {
__global__ void anonymous(int* out) { out[4] = 5; }
}
