#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <cstdint>

struct Scale { float factor; int offset; };
struct alignas(8) Padded { float x; };
union Number { float real; int whole; };
struct Range { int start, end; };
enum Mode { MODE_ADD, MODE_SUBTRACT };

extern "C" {
int softmax(const float* x, float* y, int n, cudaStream_t stream) { return 0; }
void convert(const __half* x, int8_t shift, bool round, float by) {}
void untyped(const void* x, int64_t stream) {}
void by_value(Scale scale, Mode mode, Padded padded) {}
void by_pointer(const Scale* scale, const float* const* rows) {}
void by_union(Number number) {}
void by_half2(__half2 pair) {}
const char* version() { return "1"; }
void ranged(Range range, int64_t handle) {}
void calling(int (*function)(const float*, int)) {}
void counted(int n) {}
void logged(const char* format, ...) {}
void calling_with_half2(void (*function)(__half2)) {}
void calling_with_union(void (*function)(Number)) {}
}
