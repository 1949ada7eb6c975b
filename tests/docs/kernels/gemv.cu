template <class T, int N>
__global__ void gemv(const T* matrix, T* out) {
    for (int i = 0; i < N; i++) out[threadIdx.x] += matrix[threadIdx.x * N + i];
}
