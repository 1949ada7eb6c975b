//! `cargo xtask same-code`.

use crate::sets;
use anyhow::{Result, ensure};
use cuda_build::Build;
use harness::same_code::{Comparison, compare};
use std::collections::BTreeSet;
use std::sync::Mutex;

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
    let (root, out) = (scratch.path().join("src"), scratch.path().join("out"));
    let (set, mut build) = (args.set.lay_out(&root)?, Build::new());
    set.files.iter().for_each(|file| _ = build.file(file));
    let output =
        build.root(&root).out_dir(&out).archs(&args.arch).flags(&set.flags).try_compile()?;
    output.timings.unsplit.iter().for_each(|(file, why)| println!("{file} is not split: {why}"));

    let modules = &output.manifest.modules;
    let images =
        modules.iter().flat_map(|module| &module.variants).flat_map(|variant| &variant.images);
    let codes: BTreeSet<_> = images
        .flat_map(|image| &image.codes)
        .filter(|code| code.to_string().starts_with("sm_"))
        .collect();
    let mut failures = 0;
    for &code in codes {
        let total = Mutex::new(Comparison::default());
        harness::each(modules, std::thread::available_parallelism()?.get(), |module| {
            let found = compare(&root, &out, module, &set.flags, code)?;
            let mut total = total.lock().unwrap();
            total.identical += found.identical;
            total.other_slots += found.other_slots;
            total
                .different
                .extend(found.different.iter().map(|kernel| format!("{}: {kernel}", module.name)));
            total.other_figures.extend(found.other_figures);
            Ok(())
        })?;
        let Comparison { identical, other_slots, different, other_figures } = total.into_inner()?;
        println!(
            "{code}: {identical} identical, {other_slots} with other address slots, {} different, {} with other figures",
            different.len(),
            other_figures.len()
        );
        different.iter().chain(&other_figures).take(20).for_each(|kernel| println!("  {kernel}"));
        failures += different.len();
    }
    ensure!(failures == 0, "{failures} kernels differ from plain nvcc's");
    Ok(())
}
