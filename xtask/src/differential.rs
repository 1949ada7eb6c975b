//! `cargo xtask differential`.

use anyhow::{Context, Result, ensure};
use differential::{Case, Outcome, check};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(clap::Args)]
pub struct Args {
    /// The seeds, from the first up to but without the last
    #[arg(long, value_name = "FROM..TO", default_value = "0..100", value_parser = range)]
    seeds: Range<u64>,
    /// The most cases to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    /// Where each failing case is kept, in a folder named after its seed
    #[arg(long, value_name = "DIR", default_value = "target/differential")]
    keep: PathBuf,
}

#[derive(Default)]
struct Totals {
    split: usize,
    whole: usize,
    rejected: usize,
    unassembled: usize,
    failed: Vec<u64>,
    /// Of the cases that passed.
    kernels: cuda_build::verify::Report,
}

pub fn run(args: &Args) -> Result<()> {
    let jobs = args.jobs.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let totals = Mutex::new(Totals::default());
    harness::each(&Vec::from_iter(args.seeds.clone()), jobs, |&seed| {
        let case = Case::draw(seed);
        let result = check(&case);
        let mut totals = totals.lock().unwrap();
        match result {
            Ok(Outcome::Built { unsplit, report }) => {
                match unsplit {
                    Some(why) => {
                        totals.whole += 1;
                        println!("seed {seed}: not split: {why}");
                    }
                    None => totals.split += 1,
                }
                report
                    .not_compared
                    .iter()
                    .for_each(|it| println!("seed {seed}: not compared: {it}"));
                totals.kernels.merge(report);
            }
            Ok(Outcome::Unassembled) => {
                totals.unassembled += 1;
                println!("seed {seed}: not compared: ptxas makes no machine code of its PTX");
            }
            Ok(Outcome::Rejected(error)) => {
                totals.rejected += 1;
                println!("seed {seed}: rejected, as by nvcc: {error}");
            }
            Err(why) => {
                totals.failed.push(seed);
                let why = format!("{why:#}");
                println!("seed {seed}: FAILED\n  {}", why.replace('\n', "\n  "));
                let dir = args.keep.join(format!("seed-{seed}"));
                keep(&case, &why, &dir)
                    .with_context(|| format!("cannot write {}", dir.display()))?;
            }
        }
        Ok(())
    })?;
    let Totals { split, whole, rejected, unassembled, mut failed, kernels } =
        totals.into_inner()?;
    failed.sort();
    println!(
        "{split} cases passed split, {whole} passed whole, {rejected} were rejected as by nvcc, \
         {unassembled} were not compared, {} failed",
        failed.len()
    );
    println!("The kernels of those that passed: {}", kernels.summary());
    ensure!(
        failed.is_empty(),
        "the seeds {failed:?} failed; their files are in {}",
        args.keep.display()
    );
    Ok(())
}

/// Writes the files of `case` into `dir`, with the failure and the command that shows it.
fn keep(case: &Case, why: &str, dir: &Path) -> Result<()> {
    let note = ("failure.txt".to_owned(), format!("{}\n\n{why}\n", case.command()));
    for (path, text) in case.files.iter().chain([&note]) {
        let path = dir.join(path);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, text)?;
    }
    Ok(())
}

fn range(text: &str) -> Result<Range<u64>, &'static str> {
    let parse = |(from, to): (&str, &str)| Some(from.parse().ok()?..to.parse().ok()?);
    let range = text.split_once("..").and_then(parse).filter(|range| !range.is_empty());
    range.ok_or("give a range with at least one seed, such as 0..1000")
}
