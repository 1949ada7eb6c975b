use cuda_rt::kernel;

#[kernel("kernels/two.ptx")]
unsafe fn scale(x: &[f32], y: &mut [f32], n: i32);

#[kernel("kernels/two.ptx", prototype = "float *, float")]
unsafe fn add(v: &mut [f32], c: f32);

#[kernel("kernels/two.ptx", name = "scale", prototype = "const float *, float *")]
unsafe fn count(x: &[f32], y: &mut [f32], n: i32);

#[kernel("kernels/two.ptx", name = "scale", prototype = "const float *, float *, long long")]
unsafe fn width(x: &[f32], y: &mut [f32], n: i32);

#[kernel("kernels/two.ptx", name = "scale", prototype = "const float *, double *, int")]
unsafe fn mangled(x: &[f32], y: &mut [f32], n: i32);

#[kernel("kernels/two.ptx", name = "scale", prototype = "const float *, flaot *, int")]
unsafe fn typo(x: &[f32], y: &mut [f32], n: i32);

#[kernel("kernels/two.ptx", name = "scale", prototype = "const float *, float *, int")]
unsafe fn declared(x: &[f32], y: &mut [f32], n: u32);

#[kernel("kernels/two.ptx", name = "scale", source = "absent.cu")]
unsafe fn no_source(x: &[f32], y: &mut [f32], n: i32);

#[kernel(ptx = "ret;", prototype = "")]
unsafe fn text();

fn main() {}
