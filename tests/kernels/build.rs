//! Builds the kernels of the tests.

use cuda_build::Build;

const REDUCE: &str = "../../examples/kernels/reduce.cu";

fn main() {
    Build::new()
        .file("kernels/basics.cu")
        .file("kernels/add.ptx")
        .file_with("kernels/awkward.cu", |f| f.constant("N"))
        .file_with(REDUCE, |f| f.name("reduce").block_sizes("BLOCK_SIZE", [64, 192, 256]))
        .compile();

    // The stand-in's GPUs are the same on every machine, so these targets are too.
    Build::new()
        .archs("75-real;90-real")
        .file_with("kernels/basics.cu", |f| f.name("fixed/basics"))
        .file_with("kernels/basics.cu", |f| f.name("fixed/once").define("ONCE", None))
        .file_with("kernels/basics.cu", |f| f.name("fixed/unused").define("UNUSED", None))
        .file_with(REDUCE, |f| {
            f.name("fixed/reduce").block_sizes("BLOCK_SIZE", [64, 192]).min_arch(80)
        })
        .file_with("kernels/counter.cu", |f| {
            f.name("fixed/counter").block_sizes("BLOCK_SIZE", [32, 64])
        })
        .compile();

    Build::new()
        .archs("75-virtual")
        .file_with("kernels/basics.cu", |f| f.name("old-ptx"))
        .compile();
}
