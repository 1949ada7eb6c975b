//! `extern` blocks that pass their checks, and the `mod`. Each function is called, to show that the call is right.

use cuda_rt::types::f16;
use cuda_rt::{DeviceRepr, launcher};
use cudarc::driver::sys::CUstream;
use std::ffi::{c_char, c_int, c_void as Untyped};

#[derive(Clone, Copy, DeviceRepr)]
#[repr(C)]
pub(crate) struct Scale {
    factor: f32,
    offset: i32,
}

/// Without `DeviceRepr`, only its size and alignment are compared.
#[derive(Debug, PartialEq)]
#[repr(C)]
struct Range(i32, i32);

#[derive(Clone, Copy, Debug, DeviceRepr, PartialEq)]
#[repr(C)]
struct DerivedRange(i32, i32);

/// It needs no `DeviceRepr`, since not every bit pattern is one of its values.
#[repr(C)]
enum Mode {
    Add,
}

type Count = usize;

macro_rules! copy {
    ($name:ident, $ty:ty) => {
        fn $name(from: *const $ty, to: *mut $ty);
    };
}

#[launcher("host")]
#[allow(clashing_extern_declarations)]
extern "C" {
    /// Its documentation stays.
    pub(crate) fn scaled(scale: Scale, x: f32) -> f32;
    fn widened(range: DerivedRange, mode: Mode) -> DerivedRange;
    fn length<'a>(range: &'a Range) -> c_int;
    #[link_name = "length"]
    fn untyped_length(range: *const Untyped) -> u32;
    fn bits_of(values: *const f16, last: f16) -> u16;
    #[link_name = "bits_of"]
    fn bits_of_bits(values: *const u16, last: f16) -> u16;
    fn count(words: *const *const c_char, #[cfg(any())] gone: u8, twice: bool) -> Count;
    fn handle_of(stream: i64) -> CUstream;
    fn applied(function: Option<extern "C" fn(i32) -> i32>, x: i32) -> i32;
    #[link_name = "applied"]
    fn applied_untyped(function: *const Untyped, x: i32) -> i32;
    fn sum(count: c_int, ...) -> c_int;
    #[cfg(any())]
    fn not_in_this_build(x: NoSuchType);
    #[cfg_attr(any(), link_name = "not_in_this_build")]
    #[cfg_attr(all(), link_name = "type")]
    fn successor(x: i32) -> i32;
    copy!(copy_f32, f32);
    copy!(copy_i32, u32);
}

#[launcher("host", unsafe(same_fields))]
#[allow(clashing_extern_declarations)]
extern "C" {
    #[link_name = "widened"]
    fn widened_on_trust(range: Range, mode: Mode) -> Range;
}

#[launcher("host")]
mod ffi {}

#[test]
fn an_existing_block_works_as_before() {
    extern "C" fn negated(x: i32) -> i32 {
        -x
    }
    let range = Range(2, 7);
    let mut float = 0.0;
    let mut integer = 0;
    unsafe {
        assert_eq!(scaled(Scale { factor: 1.5, offset: 1 }, 2.0), 4.0);
        assert_eq!(widened(DerivedRange(2, 7), Mode::Add), DerivedRange(2, 8));
        assert_eq!(widened_on_trust(Range(2, 7), Mode::Add), Range(2, 8));
        assert_eq!(length(&range), 5);
        assert_eq!(untyped_length((&raw const range).cast()), 5);
        assert_eq!(bits_of(&f16::from_bits(3), f16::from_bits(4)), 7);
        assert_eq!(bits_of_bits(&3, f16::from_bits(4)), 7);
        assert_eq!(count(&c"abc".as_ptr(), true), 6);
        assert_eq!(handle_of(24).addr(), 24);
        assert_eq!(applied(Some(negated), 3), -3);
        assert_eq!(applied_untyped(negated as *const Untyped, 3), -3);
        assert_eq!(sum(2, 30, 4), 34);
        assert_eq!(successor(1), 2);
        copy_f32(&1.5, &mut float);
        copy_i32(&8, &mut integer);
    }
    assert_eq!((float, integer), (1.5, 8));
}

#[test]
fn a_block_in_a_function_can_have_safe_functions() {
    #[launcher("host")]
    #[allow(clashing_extern_declarations)]
    unsafe extern "C" {
        safe fn r#type(x: i32) -> i32;
    }
    assert_eq!(r#type(1), 2);
}

#[test]
fn a_mod_declares_each_function_with_its_types() {
    let range = ffi::Range { start: 2, end: 7 };
    unsafe {
        assert_eq!(ffi::scaled(ffi::Scale { factor: 1.5, offset: 1 }, 2.0), 4.0);
        assert_eq!(ffi::doubled(ffi::Wide { values: [1.5; 5] }).values, [3.0; 5]);
        assert_eq!(ffi::widened(range, ffi::Mode::MODE_SUBTRACT).end, 6);
        assert_eq!(ffi::length(&range), 5);
        assert_eq!(ffi::bits_of(&f16::from_bits(3), f16::from_bits(4)), 7);
        assert_eq!(ffi::count(&c"abc".as_ptr(), false), 3);
        assert_eq!(ffi::handle_of(std::ptr::without_provenance_mut(24)), 24);
        assert_eq!(ffi::sum(2, 30, 4), 34);
        assert_eq!(ffi::type_(1), 2);
    }
}

#[allow(clashing_extern_declarations)]
mod loose {
    #[cuda_rt::launcher("host")]
    unsafe extern "C" {
        pub fn corner(matrix: *const f32, index: &[i32; 2]) -> f32;
        pub fn bits_of(values: &[u16; 1], last: u16) -> u16;
    }
}

#[test]
fn arrays_stand_for_their_elements_and_integers_for_small_floats() {
    let matrix = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    // SAFETY: each function reads within its arguments.
    unsafe {
        assert_eq!(loose::corner(matrix.as_ptr(), &[1, 2]), 6.0);
        assert_eq!(loose::bits_of(&[0x1000], 0x234), 0x1234);
    }
}

#[test]
fn a_mod_takes_existing_types() {
    #[launcher("host")]
    mod second {
        use super::ffi::{Mode, Range};
        pub type Wide = super::ffi::Wide;

        #[derive(Clone, Copy, cuda_rt::DeviceRepr)]
        #[repr(C)]
        pub struct Scale(pub f32, pub i32);
    }
    let range = ffi::Range { start: 2, end: 7 };
    unsafe {
        assert_eq!(ffi::length(&second::widened(range, ffi::Mode::MODE_ADD)), 6);
        assert_eq!(ffi::doubled(second::doubled(ffi::Wide { values: [1.5; 5] })).values, [6.0; 5]);
        assert_eq!(second::scaled(second::Scale(1.5, 1), 2.0), 4.0);
    }
}
