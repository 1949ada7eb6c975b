#![allow(clashing_extern_declarations)]

use cuda_rt::{DeviceRepr, launcher};

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
struct Swapped {
    offset: i32,
    factor: f32,
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
enum Mode {
    Subtract,
    Add,
}

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C, align(8))]
struct Padded {
    x: f32,
    _padding: [u8; 4],
}

#[repr(C)]
struct Underived(i32, i32);

#[repr(C)]
struct Floats(f32, f32);

#[repr(transparent)]
struct Real(f64);

#[launcher("ops")]
unsafe extern "C" {
    fn by_value(scale: Swapped, mode: Mode, padded: Padded);
    #[link_name = "by_value"]
    fn underived(scale: Underived, mode: Underived, padded: Underived);
    fn ranged(range: Floats, handle: Real);
    fn by_union(number: f32);
    fn by_half2(pair: cuda_rt::types::Half2);
}

#[launcher("ops")]
mod ffi {}

fn main() {
    unsafe { ffi::by_union() };
}
