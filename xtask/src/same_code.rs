//! `cargo xtask same-code`.

use crate::sets;
use anyhow::{Result, ensure};
use cuda_build::Build;

#[derive(clap::Args)]
pub struct Args {
    /// The kernels to compare
    #[arg(long, default_value = "candle")]
    set: sets::Name,
    /// The targets, which are built together so that they share what they can
    #[arg(long, default_value = "sm_80,sm_86,sm_89,sm_90,sm_100,sm_120")]
    arch: String,
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().join("src");
    let set = args.set.lay_out(&root)?;
    let mut build = Build::new();
    set.files.iter().for_each(|file| _ = build.file(file));
    build.root(&root).out_dir(scratch.path().join("out")).archs(&args.arch).flags(&set.flags);
    let output = build.try_compile()?;
    output.timings.unsplit.iter().for_each(|(file, why)| println!("{file} is not split: {why}"));

    let report = output.verify(std::thread::available_parallelism()?.get())?;
    println!("{report}");
    ensure!(harness::failures(&report).next().is_none(), "the kernels are not plain nvcc's");
    Ok(())
}
