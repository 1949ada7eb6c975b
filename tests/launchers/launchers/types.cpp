// Each function computes from all of its arguments, so that a wrong register shows.
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <cstdarg>
#include <cstdint>
#include <cstring>

struct Scale { float factor; int offset; };
struct Wide { double values[5]; };
struct Range { int start, end; };
enum Mode { MODE_ADD, MODE_SUBTRACT };

extern "C" {
float scaled(Scale scale, float x) { return scale.factor * x + scale.offset; }
Wide doubled(Wide wide) { for (double& value : wide.values) value *= 2; return wide; }
Range widened(Range range, Mode mode) { return {range.start, mode == MODE_ADD ? range.end + 1 : range.end - 1}; }
int length(const Range* range) { return range->end - range->start; }
uint16_t bits_of(const __half* values, __half last) { return __half_raw(values[0]).x + __half_raw(last).x; }
size_t count(const char* const* words, bool twice) { return strlen(words[0]) * (twice ? 2 : 1); }
int64_t handle_of(cudaStream_t stream) { return (int64_t)stream; }
int applied(int (*function)(int), int x) { return function ? function(x) : x; }
void copy_f32(float* from, float* to) { *to = *from; }
void copy_i32(int32_t* from, int32_t* to) { *to = *from; }
float corner(const float matrix[2][3], const int* index) { return matrix[index[0]][index[1]]; }
int type(int in) { return in + 1; }

int sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  int total = 0;
  while (count--) total += va_arg(rest, int);
  va_end(rest);
  return total;
}
}
