fn main() {
    cuda_build::Build::new()
        .dir("kernels")
        .include(std::env::var("CUTLASS_INCLUDE").expect("the task sets it"))
        .flags(["-std=c++17", "-O3", "--expt-relaxed-constexpr", "--expt-extended-lambda"])
        .flag("--use_fast_math")
        // candle-kernels links the shared runtime.
        .shared_cudart(true)
        .compile_library("flashattention");
}
