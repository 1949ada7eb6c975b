use cuda_rt::{Stream, launcher};
use std::ffi::c_void;

#[launcher("ops", name = "softmax")]
unsafe fn count(x: &[f32], y: &mut [f32], stream: &Stream) -> i32;

#[launcher("ops", name = "softmax")]
unsafe fn constness(x: &mut [f32], y: &[f32], n: i32, stream: &Stream) -> i32;

#[launcher("ops", name = "softmax")]
unsafe fn stricter(x: u64, y: *const f32, n: u32, stream: &Stream) -> u32;

#[launcher("ops", name = "softmax")]
unsafe fn elements(x: &[f64], y: &mut [f32], n: i32, stream: &Stream);

#[launcher("ops", name = "softmax")]
unsafe fn unordered(x: &[f32], y: &mut [f32], n: i32, stream: *mut c_void) -> i32;

#[launcher("ops", name = "softmax")]
unsafe fn misplaced(x: &[f32], y: &mut [f32], n: &Stream, stream: &Stream) -> i32;

#[launcher("ops")]
unsafe fn logged(format: *const i8);

#[launcher("ops")]
unsafe fn version() -> *mut i8;

#[repr(transparent)]
#[derive(Clone, Copy)]
struct Factor(f32);

#[launcher("ops")]
unsafe fn counted(n: Factor);

#[launcher("ops")]
unsafe fn softmax(x: &[f32], y: &mut [f32], n: i32, stream: &Stream) -> i32;

fn main() {
    let stream = cuda_rt::Device::new(0).unwrap().stream().unwrap();
    let mut y = stream.zeros::<f32>(1).unwrap();
    unsafe { softmax::launch(&stream, &[1f32][..], &mut y, 1) }.unwrap();
}
