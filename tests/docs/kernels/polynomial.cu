// The signatures in the examples' polynomial.ptx. A `source` is read from this package's folder.
__global__ void evaluate(const float* x, float* y, int count) {}
__global__ void negate(float* y) {}
