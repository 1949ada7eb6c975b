// Transposes an n by n matrix. A block of TILE by ROWS threads moves one tile of TILE by TILE.
extern "C" __global__ void transpose(const unsigned* from, unsigned* to, size_t n) {
    __shared__ unsigned tile[TILE][TILE + 1];
    const size_t left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;
#pragma unroll
    for (int step = 0; step < TILE; step += ROWS) {
        const size_t y = threadIdx.y + step;
        if (left + x < n && top + y < n) tile[y][x] = from[(top + y) * n + left + x];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < TILE; step += ROWS) {
        const size_t y = threadIdx.y + step;
        if (top + x < n && left + y < n) to[(left + y) * n + top + x] = tile[x][y];
    }
}
