//! Builds the kernels of the tests.

use cuda_build::Build;
use std::path::PathBuf;
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const REDUCE: &str = "../../examples/kernels/reduce.cu";

fn main() -> Result<()> {
    Build::new()
        .file("kernels/basics.cu")
        .file("kernels/add.ptx")
        .file("kernels/counter.cu")
        .file("kernels/linked.cu")
        .file("kernels/edges.cu")
        .file("kernels/images.cu")
        .file("kernels/planted.cu")
        .file("kernels/sequence.cu")
        .file_with("kernels/blocks.cu", |f| f.min_arch(90))
        .file_with("kernels/counter.cu", |f| f.name("tuned").block_sizes("BLOCK_SIZE", [32, 64]))
        .file_with("kernels/modern.cu", |f| f.min_arch(90))
        .file_with("kernels/sequence.cu", |f| f.name("old-sequence").virtual_arch(75))
        .file_with("kernels/awkward.cu", |f| f.constant("N"))
        .file_with(REDUCE, |f| f.name("reduce").block_sizes("BLOCK_SIZE", [64, 192, 256]))
        .compile();

    // The stand-in's GPUs are the same on every machine, so these targets are too.
    Build::new()
        .archs("75-real;90-real")
        .file_with("kernels/basics.cu", |f| f.name("fixed/basics"))
        .file_with("kernels/blocks.cu", |f| f.name("fixed/blocks").min_arch(90))
        .file_with("kernels/basics.cu", |f| f.name("fixed/once").define("ONCE", None))
        .file_with("kernels/basics.cu", |f| f.name("fixed/unused").define("UNUSED", None))
        .file_with(REDUCE, |f| {
            f.name("fixed/reduce").block_sizes("BLOCK_SIZE", [64, 192]).min_arch(80)
        })
        .file_with("kernels/linked.cu", |f| f.name("fixed/linked"))
        .file("kernels/brush.cu")
        .file_with("kernels/counter.cu", |f| {
            f.name("fixed/counter").block_sizes("BLOCK_SIZE", [32, 64])
        })
        .compile();

    Build::new()
        .archs("75-virtual")
        .file_with("kernels/basics.cu", |f| f.name("old-ptx"))
        .compile();

    plain_nvcc("loaded.cu", "-ptx -arch=compute_75", "loaded.ptx")?;
    plain_nvcc("loaded.cu", "-fatbin -arch=all-major", "loaded.fatbin")?;
    plain_nvcc("blocks.cu", "-cubin -arch=sm_90", "blocks.cubin")?;
    plain_nvcc("loaded.cu", "-cubin -arch=sm_90", "loaded.cubin")
}

/// Compiles a file that the tests load at run time, as a user without a build script would.
fn plain_nvcc(source: &str, flags: &str, output: &str) -> Result<()> {
    let source = format!("kernels/{source}");
    println!("cargo::rerun-if-changed={source}");
    let output =
        PathBuf::from(std::env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?).join(output);
    let mut nvcc = Command::new(Build::new().toolkit()?.location.nvcc);
    let status = nvcc.args(flags.split(' ')).args([&source, "-o"]).arg(output).status()?;
    if status.success() { Ok(()) } else { Err(format!("nvcc {flags} failed").into()) }
}
