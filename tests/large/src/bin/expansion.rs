//! A `mod` of 1,500 kernels, for timing the macro.

#[cuda_rt::kernel("$OUT_DIR/many.cu")]
mod many {}

fn main() {
    assert_eq!(many::MODULE.kernels().len(), 1500);
}
