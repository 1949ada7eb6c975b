use cuda_rt::{DeviceRepr, kernel};

#[kernel("kernels/plain.cu")]
mod plain {}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
enum Swapped {
    Mul,
    Add,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_swapped(params: plain::Params, mode: Swapped);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(u8)]
enum Narrow {
    Add,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_narrow(params: plain::Params, mode: Narrow);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
enum Extra {
    Div = 2,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_extra(params: plain::Params, mode: Extra);

fn main() {}
