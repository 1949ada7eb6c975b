use cuda_rt::gpu_test;

#[gpu_test]
fn with_a_parameter(n: u32) {}

#[gpu_test(arch = 80)]
fn with_an_unknown_option() {}

fn main() {}
