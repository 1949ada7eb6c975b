//! A kernel and then a product of cuBLAS, on the same buffers. It needs cuBLAS when it runs.

use cuda_rt::{Launch, Stream};
use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use examples::saxpy::saxpy;

const N: i32 = 64;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Both libraries use one stream, so their work needs no events.
    let theirs = CudaContext::new(0)?.new_stream()?;
    let stream = Stream::from_cudarc(&theirs)?;
    let blas = CudaBlas::new(theirs)?;

    let len = (N * N) as usize;
    let mut ones = stream.zeros::<f32>(len)?;
    stream.fill(&mut ones, 1.0)?;
    let mut threes = stream.zeros::<f32>(len)?;
    let mut product = stream.zeros::<f32>(len)?;
    let square = GemmConfig {
        transa: CUBLAS_OP_N,
        transb: CUBLAS_OP_N,
        m: N,
        n: N,
        k: N,
        alpha: 1.0,
        lda: N,
        ldb: N,
        beta: 0.0,
        ldc: N,
    };
    // SAFETY: each buffer is a matrix of `N` by `N`.
    unsafe {
        saxpy::launch(&stream, Launch::threads(len), N * N, 3.0, &ones, &mut threes)?;
        blas.gemm(square, &threes, &ones, &mut product)?;
    }

    // Any other stream waits for cuBLAS by itself.
    assert_eq!(stream.device().stream()?.download(&product)?, vec![3.0 * N as f32; len]);
    println!("cuBLAS multiplied what the kernel wrote.");
    Ok(())
}
