//! Builds the kernels of all examples.

fn main() {
    cuda_build::Build::new()
        .dir("kernels")
        .exclude("**/polynomial.cu")
        .file_with("kernels/reduce.cu", |f| f.block_sizes("BLOCK_SIZE", [64, 192, 256]))
        .file_with("kernels/templates.cu", |f| {
            f.block_sizes("BLOCK_SIZE", [32, 128])
                .instantiate("reverse<BLOCK_SIZE, float>")
                .instantiate("reverse<BLOCK_SIZE, int>")
                .instantiate("power<3>")
                .constant("kWarps")
        })
        .file_with("kernels/globals.cu", |f| f.constant("TAPS").constant("filter::kGain"))
        .file_with("kernels/tensor_map.cu", |f| f.min_arch(90))
        .compile();
}
