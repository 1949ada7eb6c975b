//! Holds the compile-time figures of every example kernel against the driver's.

use cuda_rt::{Device, Result};

fn main() -> Result<()> {
    let (device, mut compared) = (Device::new(0)?, 0);
    for kernel in examples::MODULES.iter().flat_map(|module| module.kernels()) {
        match kernel.figures().on_device(device) {
            Some(built) => assert_eq!(built, kernel.load(device)?.resources(), "{kernel:?}"),
            None => {
                println!("{kernel:?} has no machine code for this GPU");
                continue;
            }
        }
        compared += 1;
    }
    assert!(compared > 0, "build with this GPU in CUDAARCHS");
    println!("The figures of {compared} kernels are the driver's on {device:?}.");
    Ok(())
}
