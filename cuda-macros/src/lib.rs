//! The macros of `cuda-kernel-rt`. Use them through that crate.

mod errors;
mod gpu_test;
mod kernel;
mod launcher;
mod repr;

use proc_macro::TokenStream;

/// Binds kernels that `build.rs` built, and checks them against their C++ signatures.
///
/// The first argument is the file, as `build.rs` names it. The item says what to bind:
///
/// | Item | Gives |
/// |---|---|
/// | `unsafe fn saxpy(n: i32, x: &[f32], y: &mut [f32]);` | `saxpy::launch` and its resources as constants |
/// | `unsafe fn affine<T>(x: &mut [T], by: T);` | the same for a template, or for `affine_f32`, `affine_f16` and so on |
/// | `fn saxpy(..);` with `unsafe(..)` below | a safe `saxpy::launch` |
/// | `static scale: f32;` | `scale::read` and `scale::write` for a variable |
/// | `const TILE: usize;` | the value of a constant that `build.rs` exported |
/// | `mod affine {}` | every kernel, type, variable and constant of the file, and `MODULE` |
/// | `mod affine { use super::Params; }` | the same, with an existing type in place of the generated `Params` |
///
/// | Option | Meaning |
/// |---|---|
/// | `name = "ns::scale<{T}>"` | the C++ name, where it is not the item's; `{T}` stands for a generic parameter |
/// | `block = 32`, `block = (16, 16)` | the only block that the kernel runs with |
/// | `prototype = "float *, int"` | the parameters of a PTX kernel |
/// | `source = "kernels/add.cu"` | the file from which to read them instead |
/// | `ptx = "..."` | PTX text, in place of the file |
/// | `unsafe(launch = Launch::threads(n), requires(n <= x.len()))` | vouches that the kernel is sound with this shape whenever the conditions hold |
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::run(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Binds the `extern "C"` functions of a library that `build.rs` built, and checks them against C++.
///
/// The first argument is the library, as `compile_library` names it. The item says what to bind:
///
/// | Item | Gives |
/// |---|---|
/// | `unsafe extern "C" { .. }` | the same block, with each function checked |
/// | `unsafe fn softmax(x: &[f32], y: &mut [f32], n: i32, stream: &Stream) -> i32;` | `softmax::launch`, which orders its buffers and reports failed launches |
/// | `fn softmax(..);` with `unsafe(..)` below | a safe `softmax::launch` |
/// | `mod ffi {}` | the declaration of every function, and the types that they use |
///
/// | Option of a `fn` | Meaning |
/// |---|---|
/// | `name = "softmax_f32"` | the C++ name, where it is not the item's |
/// | `unsafe(requires(n <= x.len()))` | vouches that the function is sound whenever the conditions hold |
#[proc_macro_attribute]
pub fn launcher(options: TokenStream, item: TokenStream) -> TokenStream {
    launcher::run(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Compares the resource figures of every kernel that this package's `build.rs` built with the driver's.
///
/// `cuda_rt::verify!(device)?` gives a `Verification`, which lists any difference. A program that
/// calls it embeds all those kernels.
#[proc_macro]
pub fn verify(device: TokenStream) -> TokenStream {
    kernel::verify(device.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Marks a test that needs a GPU.
///
/// It runs in a process of its own, so that a kernel's fault fails this test alone. Without a GPU it
/// fails, unless the build had `CUDA_GPU_TESTS=ignore`, which reports it as ignored.
/// Each parameter is a `Stream` or `&Stream`; with several GPUs they take turns.
///
/// | Option | Meaning |
/// |---|---|
/// | `min_arch = 90` | the least architecture |
/// | `devices = 2` | how many GPUs it uses |
/// | `env(CUDA_DISABLE_PTX_JIT = "1")` | variables for its process |
#[proc_macro_attribute]
pub fn gpu_test(options: TokenStream, item: TokenStream) -> TokenStream {
    gpu_test::run(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a struct or enum go to a GPU. Each `#[kernel]` that uses it compares it with the C++ type.
///
/// A struct needs `#[repr(C)]` or `#[repr(transparent)]`, and an enum `#[repr(C)]` or an integer.
/// Fields match by name, case and underscores aside, and those of a tuple struct by position.
/// `#[device(name = "..")]` gives a field or variant another C++ name.
#[proc_macro_derive(DeviceRepr, attributes(device))]
pub fn device_repr(item: TokenStream) -> TokenStream {
    repr::run(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
