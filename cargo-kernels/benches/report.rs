//! Times `cargo kernels report`, as a process, on 10,000 records.

use harness::{Project, capture};
use std::fs::{self, File};
use std::process::Command;
use std::time::Instant;

const KERNELS: usize = 500;
const RUNS: usize = 7;

fn main() -> anyhow::Result<()> {
    // One real kernel in four variants for five targets, copied under many names with other figures.
    let source = "__global__ void k(float* p, int n) { __shared__ float t[B]; t[n] = *p; __syncthreads(); *p = *t; }";
    let project = Project::new(&[("k.cu", source)]);
    let mut build = project.build();
    build
        .archs("sm_75;sm_80;sm_86;sm_90;sm_120")
        .file_with("k.cu", |f| f.block_sizes("B", [64, 128, 256, 512]));
    let mut manifest = build.try_compile()?.manifest;
    for variant in &mut manifest.modules[0].variants {
        variant.kernels = vec![variant.kernels[0].clone(); KERNELS];
        for (index, kernel) in variant.kernels.iter_mut().enumerate() {
            kernel.name = format!("attention::forward_{index:03}<float,128>");
            let figures = kernel.builds.iter_mut().flat_map(|build| &mut build.resources);
            figures.for_each(|figures| figures.registers += index as u32 % 100);
        }
    }
    fs::write(project.path("out/manifest.json"), serde_json::to_vec(&manifest)?)?;

    let report = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-kernels"));
        command
            .current_dir(project.path(""))
            .args(["kernels", "report", "--dir", "out"])
            .args(args);
        command
    };
    fs::write(project.path("old.json"), capture(&mut report(&["--json"]))?)?;
    anyhow::ensure!(capture(&mut report(&[]))?.contains("10000 records"));
    for args in [&[][..], &["--json"], &["--baseline", "old.json"], &["--html", "page.html"]] {
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let start = Instant::now();
            capture(report(args).stdout(File::create(project.path("printed"))?))?;
            times.push(start.elapsed());
        }
        times.sort();
        println!("report {:22}{:>8.0?} (median of {RUNS})", args.join(" "), times[RUNS / 2]);
    }
    Ok(())
}
