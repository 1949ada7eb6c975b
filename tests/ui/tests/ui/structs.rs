use cuda_rt::{DeviceRepr, kernel};

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
struct Size {
    width: i32,
    height: i32,
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
struct Swapped {
    height: i32,
    width: i32,
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(16))]
struct Nested {
    size: Swapped,
    scale: f32,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_nested(params: Nested, mode: u32);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
struct Unaligned {
    size: Size,
    scale: f32,
    _padding: u32,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_unaligned(params: Unaligned, mode: u32);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(16))]
struct Retyped {
    size: Size,
    scale: u32,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_retyped(params: Retyped, mode: u32);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(16))]
struct Short {
    size: Size,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_short(params: Short, mode: u32);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(16))]
struct Long {
    size: Size,
    scale: f32,
    bias: f32,
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_long(params: Long, mode: u32);

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(16))]
struct Padded {
    size: Size,
    scale: f32,
    _padding: [u8; 20],
}

#[kernel("kernels/plain.cu", name = "shaped")]
unsafe fn with_padded(params: Padded, mode: u32);

fn main() {}
