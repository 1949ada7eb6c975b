//! What is measured.

use super::contenders::{Bench, Cache};
use super::race::Race;
use anyhow::Result;
use cuda_build::model::{Arch, Code};
use std::fs;

pub const SM_90: [Code; 1] = [Code::Machine(Arch::new(90))];

pub fn one_target(bench: &Bench, race: &Race) -> Result<()> {
    let contenders = vec![
        bench.ours(&SM_90, Cache::Cold),
        bench.nvcc(&SM_90, "--threads=1".into()),
        bench.nvcc(&SM_90, "--split-compile=0".into()),
        bench.cmake(&SM_90, 1),
        bench.sccache(&SM_90, Cache::Cold),
    ];
    race.run("Cold, one target", contenders)?;
    bench.print_profile();
    Ok(())
}

pub fn ptx(bench: &Bench, race: &Race) -> Result<()> {
    // cudaforge turns 90 into 90a.
    let codes = [Code::Ptx(Arch::new(89))];
    let cudaforge =
        bench.cudaforge(crate::cargo::program("cudaforge-peer", "xtask/cudaforge-peer")?, codes[0]);
    race.run("Cold, PTX for one target", vec![bench.ours(&codes, Cache::Cold), cudaforge])
}

/// Races cold builds of machine code for `archs` and of PTX for the last, and returns those targets.
fn several_targets(bench: &Bench, race: &Race, archs: &[u16]) -> Result<Vec<Code>> {
    let machine = archs.iter().map(|&number| Code::Machine(Arch::new(number)));
    let codes = Vec::from_iter(machine.chain(archs.last().map(|&it| Code::Ptx(Arch::new(it)))));
    let count = archs.len();
    let contenders = vec![
        bench.ours(&codes, Cache::Cold),
        bench.nvcc(&codes, "--threads=1".into()),
        bench.nvcc(&codes, format!("--threads={count}")),
        bench.cmake(&codes, count),
        bench.sccache(&codes, Cache::Cold),
    ];
    race.run(&format!("Cold, {count} targets"), contenders)?;
    bench.print_profile();
    Ok(codes)
}

pub fn six_targets(bench: &Bench, race: &Race) -> Result<()> {
    several_targets(bench, race, &[80, 86, 89, 90, 100, 120]).map(drop)
}

pub fn seven_targets(bench: &Bench, race: &Race) -> Result<()> {
    let seventh = if bench.set.needs_ampere { 87 } else { 75 };
    let codes = several_targets(bench, race, &[seventh, 80, 86, 89, 90, 100, 120])?;

    let size = |name: &str| -> Result<u64> {
        let files = fs::read_dir(bench.dir.join(name))?
            .flatten()
            .filter(|file| file.path().extension() == Some("fatbin".as_ref()));
        Ok(files.flat_map(|file| file.metadata()).map(|metadata| metadata.len()).sum())
    };
    if let (ours @ 1.., Ok(nvcc)) = (size("ours")?, size("nvcc")) {
        println!(
            "\nFatbins: {ours} bytes, and {nvcc} from nvcc: {:.1}x",
            nvcc as f64 / ours as f64
        );
    }
    let contenders = vec![bench.ours(&codes, Cache::Warm), bench.sccache(&codes, Cache::Warm)];
    race.run("New output folder, warm cache, seven targets", contenders)?;
    println!(
        "Ours: {}",
        bench.run_ours(&bench.set.files, &codes)?.lines().next().unwrap_or_default()
    );
    Ok(())
}

pub fn add_target(bench: &Bench) -> Result<()> {
    let codes = [SM_90[0], Code::Machine(Arch::new(120))];
    bench.fresh("cache")?;
    bench.run_ours(&bench.set.files, &codes[..1])?;
    let report = bench.run_ours(&bench.set.files, &codes)?;
    println!(
        "\nAdding sm_120 to sm_90\n{}",
        report.split("\n\nSlowest").next().unwrap_or_default()
    );
    Ok(())
}
