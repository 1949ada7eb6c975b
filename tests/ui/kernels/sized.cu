struct Tile { float values[BLOCK_SIZE / 32]; };

__global__ void clear(float* out) {}
__global__ void take_tile(Tile tile) {}
