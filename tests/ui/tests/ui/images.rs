use cuda_rt::{Buffer, Sampler, Stream, Surface, Texture, kernel};

#[kernel("kernels/addresses.cu", unsafe(launch = cuda_rt::Launch::grid(1).block(1)))]
fn filter(from: &Texture<f32>, to: &mut Surface<f32>);

#[kernel("kernels/addresses.cu", name = "filter")]
unsafe fn swapped(from: &mut Surface<f32>, to: &Texture<f32>);

#[kernel("kernels/addresses.cu", name = "filter")]
unsafe fn wrongly_borrowed(from: &mut Texture<f32>, to: &Surface<f32>);

#[kernel("kernels/addresses.cu")]
unsafe fn take_number(number: &Texture<f32>);

fn wrong_arguments(stream: &Stream, bytes: Texture<u8>, buffer: Buffer<f32>, mut texture: Texture<f32>, surface: Surface<f32>) {
    _ = filter::launch(stream, &bytes, &surface);
    _ = filter::launch(stream, &buffer, &mut texture);
    _ = stream.texture::<f64>((1, 1), Sampler::new());
}

fn main() {}
