use cuda_rt::kernel;

#[kernel(
    ptx = ".version 7.0 .target sm_75 .address_size 64 .visible .entry idle(.param .u32 n) { ret; }",
    prototype = "int"
)]
unsafe fn idle(n: i32);

fn main() {
    idle::kernel();
    let _ = idle::STATIC_SHARED_BYTES;
}
