use cuda_rt::{DevicePtr, DeviceRepr, kernel};

use cuda_rt::types::F8E5M2;

#[derive(Clone, Copy, DeviceRepr)]
struct Empty;

#[kernel("kernels/plain.cu")]
unsafe fn special(vector: [f32; 4], small: F8E5M2, empty: &[Empty], rows: &mut [DevicePtr<i32>]);

fn main() {}
