//! Builds a case, and holds the result against plain nvcc.

use crate::Case;
use crate::program::SOURCE;
use anyhow::{Result, bail, ensure};
use cuda_build::model::Code;
use cuda_build::verify::{Aspect, Finding, Report};
use cuda_build::{Error, Output};
use harness::Project;
use std::collections::BTreeSet;
use std::process::Command;

/// How a case passed.
#[derive(Debug)]
pub enum Outcome {
    /// Its kernels are nvcc's.
    Built {
        /// Why they are in one image, unless they are in several.
        unsplit: Option<String>,
        /// The comparison.
        report: Report,
    },
    /// Its targets are all PTX, which nvcc embeds although ptxas makes no machine code of it to compare.
    Unassembled,
    /// nvcc rejects it too, with this error.
    Rejected(String),
}

/// Builds `case`, and fails with each way in which the result is not plain nvcc's.
pub fn check(case: &Case) -> Result<Outcome> {
    let project = Project::new(&[]);
    case.files.iter().for_each(|(path, text)| project.write(path, text));
    let mut build = project.build();
    build.file(SOURCE).flags(&case.flags).archs(case.archs()).jobs(1);
    match build.kernels_per_shard(case.kernels_per_shard).try_compile() {
        Ok(output) => compare(case, &output),
        Err(error) => compare_errors(case, &project, &error),
    }
}

fn compare(case: &Case, output: &Output) -> Result<Outcome> {
    let report = output.verify(1)?;
    let has_no_code =
        |it: &Finding| it.aspect == Aspect::Kernels && matches!(it.code, Some(Code::Ptx(_)));
    if report.differences.is_empty() && report.not_compared.iter().any(has_no_code) {
        return Ok(Outcome::Unassembled);
    }
    let mut problems = Vec::from_iter(harness::failures(&report).map(ToString::to_string));
    let ours = warnings(case, output.warnings.iter().flat_map(|warning| warning.lines()));
    let theirs = warnings(case, report.nvcc_warnings.iter().map(String::as_str));
    problems.extend(theirs.difference(&ours).map(|it| format!("only nvcc warns: {it}")));
    problems.extend(ours.difference(&theirs).map(|it| format!("only the build warns: {it}")));
    ensure!(problems.is_empty(), problems.join("\n"));
    let reason = output.timings.unsplit.first().map_or("its kernels make one shard", |it| &it.1);
    let unsplit = (harness::images(output).len() < 2).then(|| reason.to_owned());
    Ok(Outcome::Built { unsplit, report })
}

/// The compilers' warnings among `lines`, without what differs between two runs of nvcc.
fn warnings<'a>(case: &Case, lines: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    // The comparison assembles PTX, which nvcc would not do for a target that is only PTX.
    let is_assembled = case.targets.iter().any(|code| matches!(code, Code::Machine(_)));
    let message = |line: &'a str| match line.split_once("warning") {
        Some((tool, message)) if tool.starts_with("ptxas") => is_assembled.then_some(message),
        Some((_, message)) if message.starts_with(" #") || message.contains("[-W") => Some(line),
        _ => line.find("Warning: ").map(|at| &line[at..]),
    };
    let without_hashes = |message: &str| {
        let is_hashed = |word: &&str| word.contains("_GLOBAL__N_") || word.contains("_INTERNAL_");
        Vec::from_iter(message.split(' ').filter(|word| !is_hashed(word))).join(" ")
    };
    lines.filter_map(message).map(without_hashes).collect()
}

fn compare_errors(case: &Case, project: &Project, ours: &Error) -> Result<Outcome> {
    let mut nvcc = Command::new(harness::tool("nvcc")?);
    nvcc.current_dir(project.path("src")).env("LC_ALL", "C").args(&case.flags);
    nvcc.args(
        case.targets
            .iter()
            .map(|code| format!("-gencode=arch=compute_{},code={code}", code.arch())),
    );
    let theirs = nvcc.args(["-fatbin", SOURCE, "-o", "plain.fatbin"]).output()?;
    if theirs.status.success() {
        bail!("nvcc accepts the file, and the build fails with:\n{ours}");
    }
    let log = String::from_utf8_lossy(&theirs.stderr);
    let is_error = |line: &&str| line.contains("error") || line.contains("fatal");
    let first = log.lines().filter(|line| !line.starts_with(' ')).find(is_error).unwrap_or(&log);
    // Only the front end's errors have a place in the source. The others name temporary files.
    let is_front_end = first.contains("): error");
    ensure!(
        !is_front_end || ours.to_string().contains(first),
        "nvcc fails with:\n{first}\nand the build with:\n{ours}"
    );
    Ok(Outcome::Rejected(first.to_owned()))
}
