use cuda_rt::gpu_test;

#[gpu_test]
fn generic<T>() {}

#[gpu_test(arch = 80)]
fn with_an_unknown_option() {}

#[gpu_test(devices = 0)]
fn without_a_gpu() {}

fn main() {}
