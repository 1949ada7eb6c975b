use cuda_rt::{DevicePtr, DeviceRepr, kernel, launcher};

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(16))]
pub struct Params { size: plain::Size, scale: i32 }

#[kernel("kernels/plain.cu")]
mod plain {
    use super::Params;
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
pub struct Swapped { height: i32, width: i32 }

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
pub struct Node { next: DevicePtr<Node>, leaf: DevicePtr<Swapped> }

#[kernel("kernels/linked.cu")]
mod linked {
    use super::Node;
}

// It has the right bytes, but its padding would put it in another register.
#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(8))]
pub struct Padded { x: f32, _rest: [u8; 4] }

#[launcher("ops")]
mod ops {
    use super::{Padded, Swapped as Range};
}

fn main() {}
