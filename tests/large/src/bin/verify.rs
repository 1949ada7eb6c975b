//! Holds the candle set against the driver: in shards and whole, optimised and for a debugger.

fn main() -> cuda_rt::Result<()> {
    let device = cuda_rt::Device::new(0)?;
    let found = cuda_rt::verify!(device)?;
    println!("{device:?}: {found}");
    assert!(found.agrees() && found.from_ptx.is_empty() && found.without_code.is_empty());
    Ok(())
}
