//! From CUDA source to a kernel that has run.

use crate::race::{race, table};
use crate::rig::{CONFIG, LEN, On, Ours, Theirs};
use anyhow::{Result, ensure};
use cuda_rt::{CacheUse, CudaSource, Launch, Program, args};
use cudarc::driver::PushKernelArg;
use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
use std::path::Path;

#[derive(Clone, Copy, Debug)]
enum Way {
    /// `compile_ptx` and `load_module`, of a text that no cache has seen.
    CudarcCold,
    Cold,
    /// The same text each time, so that the caches of NVRTC and the driver help.
    CudarcRepeated,
    Cached,
}

const WAYS: [Way; 4] = [Way::CudarcCold, Way::Cold, Way::CudarcRepeated, Way::Cached];

pub fn run() -> Result<()> {
    let cache = std::env::temp_dir().join(format!("bench-nvrtc-{}", std::process::id()));
    let result =
        measure("one kernel", 0, 21, &cache).and_then(|()| measure("101 kernels", 100, 7, &cache));
    _ = std::fs::remove_dir_all(cache);
    result
}

/// A kernel `store` that writes `value`, and `others` beside it that are more work to compile.
fn text(value: f32, others: usize) -> String {
    let other = |index| {
        format!(
            "extern \"C\" __global__ void other_{index}(float* y, int n) {{\n\
             for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = sinf(y[i]) * expf(y[i] + {index}) / {value:?}f; }}\n"
        )
    };
    let store = format!(
        "extern \"C\" __global__ void store(float* y) {{ y[threadIdx.x] = {value:?}f; }}\n"
    );
    store + &String::from_iter((0..others).map(other))
}

fn measure(title: &str, others: usize, rounds: usize, cache: &Path) -> Result<()> {
    let Ours { stream, mut outputs, .. } = Ours::new()?;
    let mut theirs = Theirs::new(On::DefaultStream, "small_f32")?;
    let device = stream.device();
    let arch = format!("-arch=compute_{}", device.compute_capability().arch());
    let source = |text: String| CudaSource::new(text).cache_dir(cache);
    // This also loads NVRTC and its built-in headers, which cudarc finds only on the search path.
    Program::compile(device, source(text(1.0, others)))?;
    // The driver's cache outlives the process, so each run starts elsewhere.
    let mut unseen = fastrand::u32(2..1 << 23) as f32;
    let micros = race(&WAYS, rounds, None, |way| {
        unseen += 1.0;
        let value = if matches!(way, Way::Cold | Way::CudarcCold) { unseen } else { 1.0 };
        let text = text(value, others);
        let stored = match way {
            Way::Cold | Way::Cached => {
                let program = Program::compile(device, source(text))?;
                let expected =
                    if matches!(way, Way::Cold) { CacheUse::Stored } else { CacheUse::Hit };
                let compilation = program.compilation();
                ensure!(compilation.is_some_and(|it| it.cache == expected), "{compilation:?}");
                let launch = Launch::grid(1).block(LEN);
                unsafe {
                    program.inferred_kernel("store")?.launch(
                        &stream,
                        launch,
                        args![&mut outputs[0]],
                    )
                }?;
                stream.download(&outputs[0])?
            }
            Way::CudarcCold | Way::CudarcRepeated => {
                let Theirs { stream, outputs, .. } = &mut theirs;
                let options = CompileOptions { options: vec![arch.clone()], ..Default::default() };
                let module = stream.context().load_module(compile_ptx_with_opts(text, options)?)?;
                let store = module.load_function("store")?;
                unsafe { stream.launch_builder(&store).arg(&mut outputs[0]).launch(CONFIG) }?;
                stream.clone_dtoh(&outputs[0])?
            }
        };
        ensure!(stored == [value; LEN], "{way:?} stored {stored:?}");
        Ok(())
    })?;
    table(&format!("Compiling and loading {title}, and launching one"), &WAYS, &micros, 1);
    Ok(())
}
