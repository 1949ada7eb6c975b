//! The build script of the trial. It builds what the two crates' own scripts do, but for any targets.

use cuda_build::Build;
use std::path::Path;

const FLAGS: [&str; 5] =
    ["-std=c++17", "-O3", "--expt-relaxed-constexpr", "--expt-extended-lambda", "--use_fast_math"];

/// The files of mistralrs-quant that do not compile below sm_80, although its script always builds them.
const AFQ: [&str; 2] = ["afq/afq.cu", "afq/afq_gemm.cu"];

/// Those that its script leaves out below sm_80.
const FOR_AMPERE: [&str; 10] = [
    "blockwise_fp8/blockwise_fp8.cu",
    "blockwise_fp8/blockwise_fp8_gemm.cu",
    "marlin/marlin_matmul_awq_bf16.cu",
    "marlin/marlin_matmul_awq_f16.cu",
    "marlin/marlin_matmul_bf16.cu",
    "marlin/marlin_matmul_f16.cu",
    "marlin/marlin_repack.cu",
    "mxfp4/mxfp4_gemm_wmma.cu",
    "scalar_fp8/scalar_fp8.cu",
    "vector_fp8/vector_fp8.cu",
];

/// Builds the libraries `quant` and `paged_attn`. With the feature `sm75` it builds `quant_sm75` instead, which
/// has the stand-ins for older GPUs, and the same symbols as `quant`.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let kernels = corpus::source("mistralrs-quant", "0.8.1")?.join("kernels");
    let without_ampere = |kernels: &Path| {
        let mut build = Build::new();
        build.flags(FLAGS).dir(kernels);
        FOR_AMPERE.iter().for_each(|file| _ = build.exclude(*file));
        for file in AFQ {
            build.file_with(kernels.join(file), |f| f.min_arch(80));
        }
        build
    };
    if std::env::var_os("CARGO_FEATURE_SM75").is_some() {
        without_ampere(&kernels).archs("75-real").try_compile_library("quant_sm75")?;
        return Ok(());
    }
    let mut quant = without_ampere(&kernels);
    for file in FOR_AMPERE {
        quant.file_with(kernels.join(file), |f| f.min_arch(80));
    }
    quant.exclude("*dummy*").try_compile_library("quant")?;

    let sources = corpus::source("mistralrs-paged-attn", "0.8.1")?.join("src/cuda");
    let mut paged_attn = Build::new();
    paged_attn.flags(FLAGS).define("ENABLE_FP8", None).dir(sources);
    paged_attn.try_compile_library("paged_attn")?;
    Ok(())
}
