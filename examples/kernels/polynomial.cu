// polynomial.ptx is this file after `nvcc -ptx -arch=compute_75`.
typedef float real;

__constant__ real coefficients[3];

__global__ void evaluate(const real* x, real* y, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] = (coefficients[2] * x[i] + coefficients[1]) * x[i] + coefficients[0];
}

__global__ void negate(real* y) { y[threadIdx.x] = -y[threadIdx.x]; }
