//! `cargo xtask bench launch`: this runtime, cudarc and the bare driver, interleaved on one GPU.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each call stays within buffers made a few lines above"
)]

mod allocation;
mod awaiting;
mod bystanders;
mod copies;
mod foreign;
mod images;
mod launchers;
mod launches;
mod nvrtc;
mod pipelines;
mod race;
mod replay;
mod rig;
mod sharing;
mod temporaries;
mod ways;

use anyhow::{Context, Result};

type Case = (&'static str, fn() -> Result<()>);

const CASES: [Case; 13] = [
    ("launches", launches::run),
    ("launchers", launchers::run),
    ("replay", replay::run),
    ("allocation", allocation::run),
    ("copies", copies::run),
    ("temporaries", temporaries::run),
    ("pipelines", pipelines::run),
    ("bystanders", bystanders::run),
    ("foreign", foreign::run),
    ("images", images::run),
    ("awaiting", awaiting::run),
    ("sharing", sharing::run),
    ("nvrtc", nvrtc::run),
];

fn main() -> Result<()> {
    let known = CASES.map(|(name, _)| name);
    let find = |wanted: String| {
        let case = CASES.into_iter().find(|(name, _)| *name == wanted);
        case.with_context(|| format!("there is no case `{wanted}`; try {}", known.join(", ")))
    };
    let wanted = std::env::args().skip(1).map(find).collect::<Result<Vec<_>>>()?;
    let cases = if wanted.is_empty() { &CASES[..] } else { &wanted };
    println!("{:?}; medians in µs, end to end", cuda_rt::Device::new(0)?);
    cases.iter().try_for_each(|(_, run)| run())
}
