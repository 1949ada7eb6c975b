//! The list of kernels that `CUDA_BUILD_KERNELS` names.

use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use cuda_model::kernel_list::{BUILD_VAR, Pattern};
use cuda_model::names;
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// How Rust code names the constants that only a compiled kernel has.
const FIGURES: [&str; 4] = ["::STATIC_SHARED_BYTES", "::REGISTERS", "::LOCAL_BYTES", "::RESOURCES"];

#[derive(Debug, Hash)]
pub(crate) struct KernelList {
    /// It is absolute.
    pub path: PathBuf,
    patterns: Vec<Pattern>,
    /// The package's Rust code reads figures of kernels, so those that are left out are compiled too.
    pub needs_figures: bool,
    /// The Rust files whose change can make that so.
    rust_files: Vec<PathBuf>,
}

impl KernelList {
    /// The list, if the variable is set. `package` is the root of the package whose build script this is.
    pub fn read(env: &Env, package: Option<&Path>) -> Result<Option<Self>> {
        let Some(named) = env.get(BUILD_VAR).map(Path::new) else { return Ok(None) };
        // Cargo runs each build script in its own package, and leaves the shell's `PWD` as it is.
        let start = package.and(env.unwatched("PWD")).map_or(Path::new(""), Path::new);
        let path = std::path::absolute(start.join(named)).io_context("find", named)?;
        let text = fs::read_to_string(&path).map_err(|error| {
            let fix = match error.kind() {
                std::io::ErrorKind::InvalidData => "save it as UTF-8",
                _ => "give the absolute path of a list, which can be empty",
            };
            Error::config(format!(
                "{BUILD_VAR} names {}, which cannot be read ({error}); {fix}",
                path.display()
            ))
        })?;
        let mut rust_files = package.map(rust_files).unwrap_or_default();
        let reads_figures = |file: &PathBuf| {
            fs::read_to_string(file).is_ok_and(|code| FIGURES.iter().any(|it| code.contains(it)))
        };
        let needs_figures = rust_files.iter().any(reads_figures);
        rust_files.retain(|_| !needs_figures);
        let patterns = Pattern::lines(&text).map(|(_, pattern)| pattern).collect();
        Ok(Some(Self { path, patterns, needs_figures, rust_files }))
    }

    /// Whether a line matches the kernel with this C++ name.
    pub fn has(&self, kernel: &str) -> bool {
        Pattern::any_matches(&self.patterns, kernel)
    }

    /// Whether a line is the whole C++ name `kernel`, as a recording writes it.
    pub fn spells_out(&self, kernel: &str) -> bool {
        let kernel = names::compact(kernel);
        self.patterns.iter().any(|pattern| pattern.as_str() == kernel)
    }

    /// The files that Cargo must watch for it.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.rust_files.iter().chain([&self.path])
    }
}

/// The Rust files below `package`, outside hidden folders and those that Cargo writes.
fn rust_files(package: &Path) -> Vec<PathBuf> {
    let is_source = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_output = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(is_hidden || is_output)
    };
    let entries = WalkDir::new(package).sort_by_file_name().into_iter().filter_entry(is_source);
    let paths = entries.flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}
