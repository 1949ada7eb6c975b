//! Kernels whose text is written at run time, and compiled by NVRTC.

use cuda_rt::types::f16;
use cuda_rt::{CacheUse, CudaSource, Device, Launch, Program, Result, args};

const KERNELS: &str = r#"
#include <cuda_fp16.h>
#include "formula.cuh"

__constant__ float offset;

extern "C" __global__ void apply(const __half* x, float* y, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) y[i] = formula(__half2float(x[i])) + offset;
}

template <class T, int Factor> __global__ void scale(T* values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= Factor;
}
"#;

fn main() -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let x = stream.upload(&[1.0, 2.0, 3.0].map(f16::from_f32))?;
    let mut y = stream.zeros::<f32>(3)?;
    let cache = std::env::temp_dir().join(format!("nvrtc-example-{}", std::process::id()));
    for (formula, expected, cache_use) in [
        ("x * x", [6.0, 15.0, 30.0], CacheUse::Stored),
        ("x - 1", [3.0, 6.0, 9.0], CacheUse::Stored),
        ("x * x", [6.0, 15.0, 30.0], CacheUse::Hit),
    ] {
        let source = CudaSource::new(KERNELS)
            .header(
                "formula.cuh",
                format!("__device__ float formula(float x) {{ return {formula}; }}"),
            )
            .instantiate("scale<float, 3>")
            .cache_dir(&cache);
        let program = Program::compile(stream.device(), source)?;
        let apply = program.inferred_kernel("apply")?;
        let scale = program.inferred_kernel("scale<float, 3>")?;
        program.write(&stream, "offset", &[1f32])?;
        // SAFETY: both buffers have three elements.
        unsafe {
            apply.launch(&stream, Launch::threads(3), args![&x, &mut y, 3])?;
            scale.launch(&stream, Launch::threads(3), args![&mut y, 3])?;
        }
        assert_eq!(stream.download(&y)?, expected);
        assert_eq!(program.compilation().map(|it| &it.cache), Some(&cache_use));
        println!("3 * ({formula} + 1) gives {expected:?}; cache: {cache_use:?}");
    }
    _ = std::fs::remove_dir_all(cache);

    let broken = "__global__ void broken() { missing(); }";
    println!("{}", Program::compile(stream.device(), broken).expect_err("`missing` is undefined"));
    Ok(())
}
