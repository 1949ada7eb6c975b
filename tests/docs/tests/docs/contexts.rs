//! What each block assumes: its imports, variables and kernels. Nothing here is run.

#![allow(dead_code, unused_variables, clippy::undocumented_unsafe_blocks)]

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

/// These bring their own imports.
fn build_scripts() {
    readme_1!();
    architectures_1!();
    block_sizes_1!();
    block_sizes_4!();
    cuda_libraries_1!();
    flags_1!();
    getting_started_1!();
    getting_started_3!();
    libraries_1!();
    libraries_2!();
    libraries_3!();
    optimization_1!();
    resources_2!();
}

/// So do these, since a new user copies them whole.
fn first_programs() -> Result {
    readme_2!();
    getting_started_2!();
    Ok(())
}

mod fragments {
    use super::Result;
    use cuda_rt::types::TensorMap;
    use cuda_rt::{Buffer, Built, Device, DevicePtr, DeviceRepr, Launch, Program, RawStream};
    use cuda_rt::{RawView, Replay, Stream, Tuner, args, kernel};
    use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
    use cudarc::driver::{CudaContext, CudaSlice, CudaStream};
    use std::sync::Arc;

    type Floats = Buffer<f32>;

    #[kernel("kernels/saxpy.cu")]
    unsafe fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

    fn block_sizes(stream: Stream, x: Floats, mut sums: Floats, n: usize, size: u32) -> Result {
        block_sizes_2!();

        #[kernel("kernels/reduce.cu")]
        unsafe fn reduce(input: &[f32], out: &mut [f32], n: usize);
        block_sizes_3!();
        Ok(())
    }

    #[kernel("kernels/rms_norm.cu", block = 256, unsafe(
        launch = Launch::grid(rows),
        requires(rows * columns <= x.len(), rows * columns <= y.len(), columns <= w.len()),
    ))]
    fn rms_norm(x: &[f32], w: &[f32], y: &mut [f32], rows: usize, columns: usize, eps: f32);

    fn interop(stream: Arc<CudaStream>, input: CudaSlice<f32>, weight: CudaSlice<f32>) -> Result {
        let start = 0;
        let end = 6;
        let rows = 2;
        let columns = 3;
        interop_1!();
        Ok(())
    }

    fn cublas(config: GemmConfig<f32>, a: Floats, b: Floats, mut c: Floats) -> Result {
        interop_2!();
        Ok(())
    }

    fn loans(stream: Stream, x: Floats, mut y: Floats) -> Result {
        unsafe fn their_function(x: *const f32, y: *mut f32, stream: *mut std::ffi::c_void) {}

        interop_3!();
        Ok(())
    }

    fn raw_views(stream: RawStream, data_ptr: u64, weight: Floats, mut y: Floats) -> Result {
        let numel = 6;
        let rows = 2;
        let columns = 3;
        interop_4!();
        Ok(())
    }

    fn images(stream: Stream, pixels: Vec<u8>, x: Floats, mut y: Floats) -> Result {
        use cuda_rt::{Sampler, Surface, Texture};

        images_1!();
        images_2!();
        Ok(())
    }

    async fn awaiting(stream: Stream, x: Floats, mut y: Floats) -> Result {
        launching_3!();
        Ok(())
    }

    fn launchers(stream: Stream, x: Floats, mut y: Floats, n: i32) -> Result {
        use std::ffi::c_void;

        launchers_1!();
        launchers_2!();
        launchers_3!();
        launchers_4!();
        Ok(())
    }

    #[allow(clippy::unnecessary_operation)] // The braces around a block are not on the page.
    fn raw_handles(handle: *mut std::ffi::c_void, n: i32, x: u64, y: u64) -> Result {
        interop_5!();
        Ok(())
    }

    fn launching(device: Device, stream: Stream, mut x: Floats, y: Floats, n: usize) -> Result {
        launching_1!();
        launching_2!();
        Ok(())
    }

    fn migrating(dtype: &str) -> Result {
        migrating_1!();
        Ok(())
    }

    fn cooperative(device: Device, stream: Stream, mut x: Floats) -> Result {
        #[kernel("kernels/others.cu")]
        unsafe fn solve(x: &mut [f32]);

        modern_launches_1!();
        Ok(())
    }

    fn tensor_maps(stream: Stream, launch: Launch, matrix: Floats, mut out: Floats) -> Result {
        #[kernel("kernels/others.cu")]
        unsafe fn multiply(map: TensorMap, out: &mut [f32]);

        let columns = 64;
        let rows = 64;
        modern_launches_2!();
        Ok(())
    }

    fn nvrtc(device: Device, stream: Stream, mut y: Floats, n: usize) -> Result {
        use cuda_rt::CudaSource;
        nvrtc_1!();
        Ok(())
    }

    fn ptx(device: Device, stream: Stream, x: Floats, mut y: Floats, n: usize) -> Result {
        ptx_1!();
        ptx_2!();
        Ok(())
    }

    struct Layer {
        weights: Floats,
    }

    fn replay(stream: Stream, tokens: u32, layers: Vec<Layer>, mut state: Floats) -> Result {
        replay_1!();
        Ok(())
    }

    #[kernel("kernels/others.cu", unsafe(launch = Launch::threads(1)))]
    fn attention(position: u32, weights: &[f32], state: &mut [f32]);

    fn foreign_replay(
        stream: Arc<CudaStream>,
        layers: Vec<CudaSlice<f32>>,
        mut state: CudaSlice<f32>,
    ) -> Result {
        let mut replay = Replay::new();
        let position = 0;
        replay_2!();
        Ok(())
    }

    fn resources(device: Device) -> Result {
        resources_1!();
        Ok(())
    }

    #[derive(Clone, Copy, DeviceRepr)]
    #[repr(C)]
    struct Size(u32, u32);

    #[kernel("kernels/affine.cu")]
    mod affine {}

    mod existing_types {
        // In a function, `super` in the block means this module.
        #[cuda_rt::kernel("kernels/paint.cu")]
        mod paint {}

        fn block() {
            use cuda_rt::kernel;
            signatures_3!();
        }
    }

    fn signatures(stream: Stream, dtype: &str, x: Floats, mut y: Floats, n: usize) -> Result {
        signatures_1!();
        signatures_2!();
        signatures_4!();
        signatures_5!();
        signatures_6!();
        signatures_7!();
        Ok(())
    }

    /// A test inside a function is compiled and never run.
    #[allow(unnameable_test_items)]
    fn testing() {
        #[kernel("kernels/others.cu", unsafe(launch = Launch::threads(x.len())))]
        fn softmax(x: &[f32], y: &mut [f32]);

        testing_1!();
    }

    fn tuning(stream: Stream, input: Buffer<u32>, mut total: Buffer<u32>, n: usize) -> Result {
        #[kernel("kernels/sum.cu", unsafe(
            launch = Launch::grid(n.div_ceil(BLOCK_SIZE * ITEMS)),
            requires(n <= input.len(), total.len() >= 1),
        ))]
        fn sum(input: &[u32], total: &mut [u32], n: usize);

        tuning_1!();
        Ok(())
    }
}
