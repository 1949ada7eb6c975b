//! A crate with the `extern` blocks of mistral.rs, each under `#[launcher]`.

use crate::cargo::{self, cargo, write_if_changed};
use anyhow::{Result, ensure};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::{DiagnosticLevel, DiagnosticSpan};
use harness::crates::by_path;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use walkdir::WalkDir;

const QUANT: &str = "mistralrs-quant";
const PAGED_ATTN: &str = "mistralrs-paged-attn";
const VERSION: &str = "0.8.1";

/// Each library with the crate whose blocks declare its functions.
const LIBRARIES: [(&str, &str); 3] =
    [("quant", QUANT), ("paged_attn", PAGED_ATTN), ("quant_sm75", QUANT)];

/// What the blocks import from candle, which takes long to build.
const PRELUDE: &str =
    "#![allow(warnings)]\nextern crate self as candle_core;\npub mod cuda { pub use cudarc; }\n";

/// What building the crate gave.
pub struct CheckedBlocks {
    /// The file, the line and the first line of each error, sorted.
    pub mismatches: Vec<String>,
    /// Where the linker finds the libraries and the CUDA runtime.
    pub link_paths: Vec<PathBuf>,
}

/// Writes the crate into `dir`. Each library's blocks are a program of their own.
pub fn lay_out(dir: &Path) -> Result<()> {
    let manifest = format!(
        "[workspace]\n[package]\nname = \"mistralrs-blocks\"\nedition = \"2021\"\n\
         [build-dependencies]\ncuda-build = {{ {} }}\ncorpus = {{ {} }}\n\
         [dependencies]\ncuda-kernel-rt = {{ {} }}\nfloat8 = \"0.7\"\nhalf = \"2\"\npaste = \"1\"\n\
         cudarc = {{ version = \"0.19\", default-features = false, features = [\"std\", \"driver\", \"dynamic-loading\", \"cuda-13000\"] }}\n\
         [features]\nsm75 = []\n\
         [profile.dev]\ndebug = \"line-tables-only\"\n",
        by_path("cuda-build"),
        by_path("tests/support/corpus"),
        by_path("cuda-rt"),
    );
    write_if_changed(&dir.join("Cargo.toml"), &manifest)?;
    write_if_changed(&dir.join("build.rs"), include_str!("libraries.rs"))?;
    if !dir.join("Cargo.lock").exists() {
        fs::copy(cargo::root().join("Cargo.lock"), dir.join("Cargo.lock"))?;
    }
    for (library, package) in LIBRARIES {
        let sources = corpus::source(package, VERSION)?.join("src");
        let program = dir.join("src/bin").join(library);
        let mut main = format!("{PRELUDE}fn main() {{}}\n");
        for entry in WalkDir::new(&sources).sort_by_file_name() {
            let path = entry?.into_path();
            let relative = path.strip_prefix(&sources)?.to_string_lossy();
            if relative.ends_with("ffi.rs") {
                // On the same line, so that errors have the original's line numbers.
                let attribute = format!("#[cuda_rt::launcher({library:?})] extern \"C\" {{");
                let checked = fs::read_to_string(&path)?.replace("extern \"C\" {", &attribute);
                write_if_changed(&program.join(&*relative), &checked)?;
                let module = relative.replace(['/', '.'], "_");
                main += &format!("#[path = {relative:?}] mod {module};\n");
            }
        }
        write_if_changed(&program.join("main.rs"), &main)?;
    }
    Ok(())
}

/// Builds the crate in `dir` for the targets `archs`, or else for those of a release.
pub fn check(dir: &Path, archs: Option<&str>) -> Result<CheckedBlocks> {
    let mut checked = build(dir, archs, &["--bin=quant", "--bin=paged_attn"])?;
    checked
        .mismatches
        .extend(build(dir, archs, &["--bin=quant_sm75", "--features=sm75"])?.mismatches);
    checked.mismatches.sort();
    Ok(checked)
}

/// Builds the programs that `selection` names.
fn build(dir: &Path, archs: Option<&str>, selection: &[&str]) -> Result<CheckedBlocks> {
    let mut command = cargo();
    command
        .current_dir(dir)
        .args(["build", "--keep-going", "--message-format=json"])
        .args(selection);
    match archs {
        Some(archs) => command.env("CUDAARCHS", archs),
        None => command.env_remove("CUDAARCHS").arg("--release"),
    };
    let output = command.stderr(Stdio::inherit()).output()?;
    let mut checked = CheckedBlocks { mismatches: Vec::new(), link_paths: Vec::new() };
    for message in Message::parse_stream(&output.stdout[..]).flatten() {
        match message {
            Message::BuildScriptExecuted(script)
                if script.linked_libs.iter().any(|it| it.as_str().contains("=quant")) =>
            {
                let paths = script.linked_paths.iter().map(|path| path.as_str());
                checked.link_paths.extend(paths.map(link_path));
            }
            Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => {
                let text = it.message.message.trim_start_matches("evaluation panicked: ");
                let text = text.split([';', '\n']).next().unwrap_or_default();
                let place = it.message.spans.iter().find(|span| span.is_primary).map(|span| {
                    let span = outside_macros(span);
                    let file = span.file_name.trim_start_matches("src/bin/");
                    format!("{file}:{}", span.line_start)
                });
                checked.mismatches.push(format!("{}: {text}", place.unwrap_or(it.target.name)));
            }
            _ => {}
        }
    }
    ensure!(!checked.link_paths.is_empty(), "the libraries were not built");
    Ok(checked)
}

/// The place that rustc shows for `span`, which may be inside `panic!`.
fn outside_macros(span: &DiagnosticSpan) -> &DiagnosticSpan {
    match &span.expansion {
        Some(expansion) if !span.file_name.starts_with("src/") => outside_macros(&expansion.span),
        _ => span,
    }
}

/// The folder in the value of a `rustc-link-search`.
fn link_path(instruction: &str) -> PathBuf {
    instruction.trim_start_matches("native=").into()
}
