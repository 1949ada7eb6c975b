use cuda_rt::{Buffer, Launch, RawView, RawViewMut, Replay, Result, Stream, Surface, Texture, kernel};

#[kernel("kernels/plain.cu")]
unsafe fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

#[kernel("kernels/addresses.cu", unsafe(launch = Launch::grid(1).block(1)))]
fn filter(from: &Texture<f32>, to: &mut Surface<f32>);

fn in_place(stream: &Stream, mut image: Surface<f32>) -> Result<()> {
    filter::launch(stream, &image, &mut image)
}

fn written_while_lent(stream: &Stream, mut x: Buffer<f32>) -> Result<()> {
    let loan = x.lend(stream)?;
    stream.clear(&mut x)?;
    drop(loan);
    Ok(())
}

fn whole_while_split(stream: &Stream, mut x: Buffer<f32>) -> Result<()> {
    let (first, _) = x.split_at_mut(1)?;
    stream.download(&x)?;
    stream.clear(first)
}

fn aliased(stream: &Stream, mut y: RawViewMut<'_, f32>) -> Result<()> {
    unsafe { saxpy::launch(stream, Launch::threads(1), 1, 1.0, y.view(), &mut y) }
}

fn read_only(stream: &Stream, x: RawView<'_, f32>) -> Result<()> {
    unsafe { saxpy::launch(stream, Launch::threads(1), 1, 1.0, x, x) }
}

fn not_vouched_for(stream: &Stream) -> Result<()> {
    Replay::new().run_on(stream, || Ok(()))
}

fn main() {}
