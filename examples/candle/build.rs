//! Builds the kernel.

fn main() {
    cuda_build::Build::new().dir("kernels").compile();
}
