#[cuda_rt::kernel("kernels/bump.cu")]
unsafe fn bump(p: &mut [i32]);

fn main() -> cuda_rt::Result<()> {
    let stream = cuda_rt::Device::new(0)?.stream()?;
    let mut value = stream.zeros(1)?;
    // SAFETY: one thread, one element.
    let launched = unsafe { bump::launch(&stream, cuda_rt::Launch::grid(1).block(1), &mut value) };
    println!("{} bytes: {:?}", bump::STATIC_SHARED_BYTES, launched.map_err(|e| e.to_string()));
    Ok(())
}
