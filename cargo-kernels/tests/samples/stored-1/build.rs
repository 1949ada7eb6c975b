fn main() {
    cuda_build::Build::new().dir("kernels").define("STEP", "1").compile();
}
