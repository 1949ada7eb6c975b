//! The sets that are written here, and not fetched.

/// The name and text of each file.
pub type Files = Vec<(String, String)>;

const SHARED_HEADER: &str = r#"#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Shape { int rows, columns, stride; };

template <class T> __device__ inline float row_sum(const T* row, int columns) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < columns; i += 32) sum += float(row[i]);
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0u, sum, lanes);
  return sum;
}

template <class T> __device__ inline void normalize(const T* x, T* y, Shape shape, float bias) {
  const T* row = x + blockIdx.x * shape.stride;
  float mean = row_sum(row, shape.columns) / shape.columns;
  for (int i = threadIdx.x; i < shape.columns; i += 32)
    y[blockIdx.x * shape.stride + i] = T(tanhf(float(row[i]) - mean + bias));
}
"#;

const SMALL_FILE: &str = r#"#include "common.cuh"

extern "C" __global__ void op$N_f32(const float* x, float* y, Shape shape) { normalize(x, y, shape, $N); }
extern "C" __global__ void op$N_f16(const __half* x, __half* y, Shape shape) { normalize(x, y, shape, $N); }
#if __CUDA_ARCH__ >= 800
extern "C" __global__ void op$N_bf16(const __nv_bfloat16* x, __nv_bfloat16* y, Shape shape) {
  normalize(x, y, shape, $N);
}
#endif
"#;

const THRUST_FILES: [&str; 4] = [
    r#"#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
extern "C" float total$N(const float* x, int n) { return thrust::reduce(thrust::device, x, x + n, $N.0f); }
"#,
    r#"#include <thrust/execution_policy.h>
#include <thrust/sort.h>
extern "C" void sort$N(int* x, int n) { thrust::sort(thrust::device, x, x + n); }
"#,
    r#"#include <cub/device/device_scan.cuh>
extern "C" int scan$N(void* scratch, size_t* bytes, const int* x, int* y, int n) {
  return cub::DeviceScan::InclusiveSum(scratch, *bytes, x, y, n);
}
"#,
    r#"#include <cub/block/block_reduce.cuh>
extern "C" __global__ void block_sum$N(const float* x, float* y) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage scratch;
  float sum = Reduce(scratch).Sum(x[blockIdx.x * 256 + threadIdx.x]);
  if (threadIdx.x == 0) y[blockIdx.x] = sum + $N;
}
"#,
];

/// One file with `count` kernels.
pub fn one_file(count: u32) -> Files {
    vec![("generated.cu".to_owned(), (0..count).map(kernel).collect())]
}

/// Fifty files of three kernels, and their header.
pub fn small_files() -> Files {
    let header = ("common.cuh".to_owned(), SHARED_HEADER.to_owned());
    (0..50).map(|number| numbered(number, SMALL_FILE)).chain([header]).collect()
}

/// Thirty-two files that each use one algorithm of Thrust or CUB.
pub fn thrust_files() -> Files {
    (0..32).map(|number| numbered(number, THRUST_FILES[number % THRUST_FILES.len()])).collect()
}

fn numbered(number: usize, template: &str) -> (String, String) {
    (format!("op{number}.cu"), template.replace("$N", &number.to_string()))
}

fn kernel(number: u32) -> String {
    format!(
        r#"extern "C" __global__ void kernel_{number}(const float* x, float* y, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = {number}.0f;
  for (int j = 0; j < n; j += {step}) {{
    float v = x[(i + j) % n];
    sum += v * v / (1.0f + expf(-v));
  }}
  y[i] = sum;
}}
"#,
        step = number % 7 + 1
    )
}
