//! Times the build after one edit.

use super::cases::SM_90;
use super::contenders::Bench;
use super::race::{measure, median};
use anyhow::{Result, ensure};
use std::fs;

/// The most edits of one kind.
const SAMPLE: usize = 9;

/// A statement that is put at the start of each function of some kind.
struct Edit {
    kind: &'static str,
    /// What starts the definition of such a function.
    mark: &'static str,
    statement: &'static str,
}

const TRAP: &str = "if (threadIdx.z == 77) __trap();";
const KERNEL: Edit = Edit { kind: "kernel", mark: "__global__ void", statement: TRAP };
const HELPER: Edit = Edit { kind: "helper", mark: "\nstatic __device__ ", statement: TRAP };
const LAUNCHER: Edit =
    Edit { kind: "launcher", mark: "\nextern \"C\" void", statement: "cudaPeekAtLastError();" };
const COMMENT: Edit = Edit { kind: "comment", statement: "// A new line.\n", ..KERNEL };

/// Edits evenly spaced functions of the largest file, one at a time.
pub fn run(bench: &Bench) -> Result<()> {
    let files = &bench.set.files[..1];
    let path = bench.dir.join("src").join(&files[0]);
    let original = fs::read_to_string(&path)?;
    bench.fresh("nvcc")?;
    let nvcc = measure(|| bench.run_nvcc(files, &SM_90, "--threads=1"))?.0;
    bench.run_ours(files, &SM_90)?;
    println!("\nEdits to {}, one target; nvcc takes {nvcc:.2} s", files[0]);
    for edit in [KERNEL, if bench.is_library { LAUNCHER } else { HELPER }, COMMENT] {
        let bodies = edit.bodies(&original);
        ensure!(!bodies.is_empty(), "{} has no {} to edit", files[0], edit.kind);
        let mut times = Vec::new();
        let mut device_compiles = 0;
        for &at in bodies.iter().step_by(bodies.len().div_ceil(SAMPLE)) {
            let (before, after) = original.split_at(at + 1);
            fs::write(&path, format!("{before} {}{after}", edit.statement))?;
            let build = || {
                device_compiles +=
                    usize::from(compiles_device_code(&bench.run_ours(files, &SM_90)?));
                Ok(())
            };
            times.push(measure(build)?.0);
        }
        let count = times.len();
        let worst = times.iter().copied().fold(0.0, f64::max);
        let tenfold = times.iter().filter(|&&time| time * 10.0 <= nvcc).count();
        let middle = median(times);
        println!(
            "{count} {}s: median {middle:.2} s ({:.1}x), worst {worst:.2} s ({:.1}x), {tenfold} at 10x or better, \
             {device_compiles} compiled device code",
            edit.kind,
            nvcc / middle,
            nvcc / worst
        );
    }
    Ok(fs::write(&path, original)?)
}

impl Edit {
    /// Where the body of each such function opens in `text`, unless that is in a macro.
    fn bodies(&self, text: &str) -> Vec<usize> {
        let body = |(at, _)| {
            let end = at + text[at..].find(['{', ';', '\\'])?;
            let (head, rest) = text.split_at(end);
            let is_in_macro = rest.lines().next()?.ends_with('\\');
            (rest.starts_with('{') && head.trim_end().ends_with(')') && !is_in_macro).then_some(end)
        };
        text.match_indices(self.mark).filter_map(body).collect()
    }
}

/// Whether a timing `report` has a step that generates PTX or machine code.
fn compiles_device_code(report: &str) -> bool {
    let stages = report.lines().find(|line| line.starts_with("Stages:"));
    stages.is_some_and(|line| line.contains("compile") || line.contains("assemble"))
}
