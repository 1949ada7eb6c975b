use cuda_rt::{Buffer, Launch, Result, Stream, Tuner, kernel};

#[kernel("kernels/sized.cu")]
unsafe fn clear(out: &mut [f32]);

fn wrong_type(stream: &Stream, out: &mut Buffer<i32>) -> Result<()> {
    unsafe { clear::variant(64)?.launch(stream, Launch::threads(1), out) }
}

fn main() {}

fn trial_on_the_original(stream: &Stream, mut out: Buffer<f32>) {
    _ = Tuner::measure(clear::variants(), stream, (), |variant, ()| unsafe {
        variant.launch(stream, Launch::threads(1), &mut out)
    });
}
