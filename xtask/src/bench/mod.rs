//! `cargo xtask bench build`: times this toolkit and its peers in turn, on the same cores, with the same flags.

mod cases;
mod contenders;
mod edits;
pub mod library_script;
mod race;

use crate::{cargo, sets};
use anyhow::Result;
use contenders::Bench;

#[derive(clap::Args)]
pub struct Args {
    /// What to measure [default: all]
    #[arg(value_enum)]
    cases: Vec<Case>,
    /// The kernels to build
    #[arg(long, default_value = "candle")]
    set: sets::Name,
    /// Build a static library with the host code, and not fatbins
    #[arg(long)]
    library: bool,
    /// How often each contender runs; the median counts
    #[arg(long, default_value_t = 1)]
    rounds: usize,
    /// Leave out the peers whose names start like this, such as `cmake`
    #[arg(long, value_delimiter = ',')]
    skip: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Case {
    /// A cold build for one target
    One,
    /// A cold build of PTX for one target, which is all that cudaforge can match
    Ptx,
    /// A cold build for six targets
    Six,
    /// A cold build for seven targets, its size, and then a new output folder with a warm cache
    Seven,
    /// One more target on a warm cache
    AddTarget,
    /// Edits to single kernels, helpers or launchers of the largest file, and to a comment
    Edit,
}

pub fn run(args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        set: args.set.lay_out(&scratch.path().join("src"))?,
        dir: scratch.path().to_owned(),
        jobs: std::thread::available_parallelism()?.get(),
        ours: cargo::program("cargo-kernels", "cargo-kernels")?,
        is_library: args.library,
        report: Default::default(),
        nvcc: harness::tool("nvcc")?,
    };
    println!("{:?}: {} files, {} cores", args.set, bench.set.files.len(), bench.jobs);
    let race = race::Race { rounds: args.rounds, skip: &args.skip };
    let all: &[Case] = match args.library {
        true => &[Case::One, Case::Seven, Case::AddTarget, Case::Edit],
        false => clap::ValueEnum::value_variants(),
    };
    for case in if args.cases.is_empty() { all } else { &args.cases } {
        match case {
            Case::One => cases::one_target(&bench, &race),
            Case::Ptx => cases::ptx(&bench, &race),
            Case::Six => cases::six_targets(&bench, &race),
            Case::Seven => cases::seven_targets(&bench, &race),
            Case::AddTarget => cases::add_target(&bench),
            Case::Edit => edits::run(&bench),
        }?;
    }
    Ok(())
}
