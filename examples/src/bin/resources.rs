//! Shared memory changes with the block size, so figures from one compile mislead about the next.
//! Here each size has its own, and the compiler, the constant and the driver agree on them.

use cuda_rt::{Built, Device, Resources, Result};
use examples::reduce::reduce;

/// What `nvcc -Xptxas -v` printed when build.rs compiled the file by hand, for each size and target.
const PTXAS: &str = include_str!(concat!(env!("OUT_DIR"), "/ptxas.txt"));

const TILES: [usize; 2] = [reduce::<64>::STATIC_SHARED_BYTES, reduce::<256>::STATIC_SHARED_BYTES];

fn main() -> Result<()> {
    let device = Device::new(0)?;
    assert_eq!(TILES, [64 * 4, 256 * 4]);
    println!("{device:?}\n{:30}ptxas -v  constant    driver", "");
    compare::<64>(device)?;
    compare::<256>(device)?;

    let verification = cuda_rt::verify!(device)?;
    println!("All examples: {verification}");
    assert!(verification.agrees());
    Ok(())
}

fn compare<const BLOCK_SIZE: u32>(device: Device) -> Result<()>
where
    reduce<BLOCK_SIZE>: Built,
{
    let kernel = reduce::<BLOCK_SIZE>::kernel();
    let constant = reduce::<BLOCK_SIZE>::RESOURCES.on_device(device);
    let (constant, code) =
        constant.zip(kernel.code_for(device)).expect("build with this GPU in CUDAARCHS");
    let driver = kernel.resources(device)?;
    assert_eq!(constant, driver);

    let (_, log) =
        PTXAS.split_once(&format!("== {BLOCK_SIZE} {code}\n")).expect("build.rs saved it");
    let row = |name: &str, unit: &str, figure: fn(Resources) -> usize| {
        let printed =
            log.split_once(unit).and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
        let figures = [printed.expect("ptxas prints it"), figure(constant), figure(driver)];
        println!(
            "BLOCK_SIZE={BLOCK_SIZE:<4} {name:12}{:10}{:10}{:10}",
            figures[0], figures[1], figures[2]
        );
        assert_eq!(figures, [figures[0]; 3]);
    };
    row("registers", " registers", |it| it.registers as usize);
    row("shared bytes", " bytes smem", |it| it.static_shared_bytes);
    row("local bytes", " bytes stack frame", |it| it.local_bytes);
    Ok(())
}
