//! Holds each kernel of a build against what plain nvcc makes of its file.

use crate::{capture, tool};
use anyhow::{Context, Result};
use cuda_build::model::Code;
use cuda_build::model::manifest::Module;
use object::{Object, ObjectSection};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// How a module's kernels for one target compare.
#[derive(Debug, Default)]
pub struct Comparison {
    /// Kernels whose machine code is the same, byte for byte.
    pub identical: usize,
    /// Kernels that differ only in the constant-bank slots that hold addresses.
    pub other_slots: usize,
    /// Kernels that differ otherwise, or that only one side has.
    pub different: Vec<String>,
    /// Kernels whose registers, shared bytes, local bytes, barriers or spills are not what `ptxas -v` says for plain nvcc.
    pub other_figures: Vec<String>,
}

struct Text {
    cubin: PathBuf,
    symbol: String,
    bytes: Vec<u8>,
}

/// Compares `module`, built into `out`, with `nvcc -cubin` of its source in `root`.
pub fn compare(
    root: &Path,
    out: &Path,
    module: &Module,
    flags: &[impl AsRef<str>],
    code: Code,
) -> Result<Comparison> {
    let (scratch, arch) = (tempfile::tempdir()?, code.arch());
    let plain = scratch.path().join("plain.cubin");
    let mut nvcc = Command::new(tool("nvcc")?);
    nvcc.current_dir(root).args([
        "-cubin",
        "-Xptxas=-v",
        &format!("-gencode=arch=compute_{arch},code={code}"),
    ]);
    let log = capture(
        nvcc.args(flags.iter().map(AsRef::as_ref)).arg(&module.name).arg("-o").arg(&plain),
    )?;
    let (mut theirs, mut result) = (kernels(&plain)?, Comparison::default());

    let (variant, cuobjdump) = (&module.variants[0], tool("cuobjdump")?);
    for image in variant.images.iter().filter(|image| image.codes.contains(&code)) {
        let dir = tempfile::tempdir_in(&scratch)?;
        capture(
            Command::new(&cuobjdump)
                .current_dir(&dir)
                .args(["-xelf", &format!("{code}.")])
                .arg(out.join(&image.file)),
        )?;
        for (name, ours) in kernels(&fs::read_dir(&dir)?.next().context("no cubin")??.path())? {
            match theirs.remove(&name) {
                Some(plain) if plain.bytes == ours.bytes => result.identical += 1,
                Some(plain)
                    if instructions(&cuobjdump, &plain)? == instructions(&cuobjdump, &ours)? =>
                {
                    result.other_slots += 1
                }
                _ => result.different.push(name),
            }
        }
    }
    result.different.extend(theirs.into_keys());

    let reported = figures(&log);
    for build in
        variant.kernels.iter().flat_map(|kernel| &kernel.builds).filter(|build| build.code == code)
    {
        let ours = build.resources.and_then(|r| {
            let (spills, barriers) = (r.spills?, r.barriers? as usize);
            Some([
                r.registers as usize,
                r.static_shared_bytes,
                r.local_bytes,
                barriers,
                spills.store_bytes,
                spills.load_bytes,
            ])
        });
        let plain = reported.get(&stable(&build.symbol)).copied();
        result
            .other_figures
            .extend((ours != plain).then(|| format!("{}: {ours:?}, not {plain:?}", build.symbol)));
    }
    Ok(result)
}

fn kernels(cubin: &Path) -> Result<BTreeMap<String, Text>> {
    let (bytes, mut found) = (fs::read(cubin)?, BTreeMap::new());
    for section in object::File::parse(&*bytes)?.sections() {
        if let Some(symbol) = section.name()?.strip_prefix(".text.") {
            found.insert(
                stable(symbol),
                Text { cubin: cubin.into(), symbol: symbol.into(), bytes: section.data()?.into() },
            );
        }
    }
    Ok(found)
}

/// A symbol without the hashes that name its anonymous namespaces.
fn stable(symbol: &str) -> String {
    let found = symbol.find("_GLOBAL__N_").or(symbol.find("_INTERNAL_"));
    let part = found.and_then(|at| Some((at, symbol[at - 2..at].parse::<usize>().ok()?)));
    part.map_or(symbol.into(), |(at, length)| {
        stable(&[&symbol[..at - 2], &symbol[at + length..]].concat())
    })
}

/// The disassembly, with each slot of the address bank `c[0x4]` numbered by its first use.
fn instructions(cuobjdump: &Path, text: &Text) -> Result<Vec<String>> {
    let listing =
        capture(Command::new(cuobjdump).args(["-sass", "-fun", &text.symbol]).arg(&text.cubin))?;
    let mut slots = Vec::new();
    let instruction = |line: &str| {
        let instruction = line.split_once("*/")?.1.split_once(';')?.0.trim();
        let Some((before, rest)) = instruction.split_once("c[0x4][") else {
            return Some(instruction.to_owned());
        };
        let (slot, after) = rest.split_once(']')?;
        slots.extend((!slots.iter().any(|seen| seen == slot)).then(|| slot.to_owned()));
        Some(format!("{before}slot{}{after}", slots.iter().position(|seen| seen == slot)?))
    };
    let instructions: Vec<_> = listing.lines().filter_map(instruction).collect();
    anyhow::ensure!(!instructions.is_empty(), "cuobjdump shows no code for {}", text.symbol);
    Ok(instructions)
}

/// Registers, shared bytes, stack bytes, barriers, spill stores and spill loads by kernel, from `ptxas -v`.
fn figures(log: &str) -> BTreeMap<String, [usize; 6]> {
    let entry = |text: &str| {
        let number = |unit| text.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
        let stack = number(" bytes cumulative stack").or(number(" bytes stack frame"))?;
        Some((
            stable(text.split('\'').next()?),
            [
                number(" registers")?,
                number(" bytes smem").unwrap_or(0),
                stack,
                number(" barriers")?,
                number(" bytes spill stores")?,
                number(" bytes spill loads")?,
            ],
        ))
    };
    log.split("Compiling entry function '").skip(1).filter_map(entry).collect()
}
