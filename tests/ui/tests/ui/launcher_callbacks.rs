#![allow(clashing_extern_declarations, improper_ctypes)]

use cuda_rt::launcher;

#[launcher("ops")]
unsafe extern "C" {
    fn calling(function: extern "C" fn(*const f64, f32) -> i64);
    #[link_name = "calling"]
    fn too_few(function: Option<extern "C" fn(*const f32) -> i32>);
    #[link_name = "calling"]
    fn too_many(function: unsafe extern "C" fn(*const f32, i32, i32) -> i32);
    #[link_name = "calling"]
    fn with_rusts_convention(function: fn(*const f32, i32) -> i32);
    fn calling_with_half2(function: extern "C" fn(cuda_rt::types::Half2));
    fn calling_with_union(function: extern "C" fn(f32));
    fn by_pointer(scale: extern "C" fn(), rows: *const *const f32);
}

fn main() {}
