struct Flagged { unsigned flag : 1; float* data; };
union Either { float* data; unsigned long long number; };
struct Textured { cudaTextureObject_t texture; };
struct Shape { __device__ virtual float area() { return 0; } };
struct Bits { unsigned long long low : 1, high : 63; };

__device__ Flagged flagged;
__device__ cudaTextureObject_t bound;
__device__ unsigned long long address;

__global__ void take_flagged(Flagged value) {}
__global__ void take_either(const Either* values) {}
__global__ void take_texture(cudaTextureObject_t texture) {}
__global__ void take_surfaces(const cudaSurfaceObject_t* surfaces) {}
__global__ void take_textured(Textured value) {}
__global__ void take_shapes(Shape* shapes) {}
__global__ void take_number(unsigned long long number) {}
__global__ void take_bits(Bits bits, const void* untyped) {}
__global__ void filter(cudaTextureObject_t from, cudaSurfaceObject_t to) {}
