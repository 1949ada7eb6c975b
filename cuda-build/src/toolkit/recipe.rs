//! The commands that nvcc would run for one architecture and set of flags.

use super::dryrun::{Dryrun, INPUT, OUTPUT, SCRATCH};
use crate::cache::{Key, Stamp};
use crate::env::Env;
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What a recipe is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// The code that is embedded.
    Build,
    /// PTX with debug information.
    Probe,
    /// Errors and warnings only.
    Check,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub preprocess: Tool,
    pub compile: Tool,
    pub assemble: Tool,
    pub pack: Tool,
    /// What nvcc said about the flags.
    pub warnings: Vec<String>,
    /// Where nvcc looks for programs before `PATH`.
    search: Vec<PathBuf>,
    /// Where cicc finds the maths library.
    pub libdevice_dir: Option<PathBuf>,
    libdevice: Vec<Stamp>,
}

/// One command of a [`Recipe`].
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tool {
    name: PathBuf,
    pub program: PathBuf,
    stamp: Stamp,
    pub args: Vec<String>,
}

impl Recipe {
    pub(super) fn new(dryrun: Dryrun, nvcc: &Path, env: &Env) -> Result<Self> {
        let nvcc_path = dryrun.vars.get("PATH").into_iter().flat_map(std::env::split_paths);
        let mut search: Vec<_> = nvcc_path.collect();
        search.truncate(search.len().saturating_sub(env.path().count()));
        let tool = |role: &str, words: Option<&[String]>| {
            let nvcc = nvcc.display();
            let [name, args @ ..] = words.unwrap_or_default() else {
                let why = "with these flags; remove any that choose its kind of output";
                return Err(Error::toolkit(format!("{nvcc} would not run {role} {why}")));
            };
            let program = env.which(Path::new(name), &search);
            let stamp = program.as_deref().and_then(Stamp::of);
            let (program, stamp) = program.zip(stamp).ok_or_else(|| {
                let fix = "Complete that toolkit, or set CUDA_HOME to a whole one";
                Error::toolkit(format!("{nvcc} needs {name}, which does not exist. {fix}"))
            })?;
            Ok(Tool { name: name.into(), program, stamp, args: args.to_vec() })
        };
        let libdevice_dir = dryrun.vars.get("NVVMIR_LIBRARY_DIR").map(PathBuf::from);
        Ok(Self {
            preprocess: tool("a preprocessor", dryrun.preprocessor())?,
            compile: tool("cicc", dryrun.command("cicc"))?,
            assemble: tool("ptxas", dryrun.command("ptxas"))?,
            pack: tool("fatbinary", dryrun.command("fatbinary"))?,
            libdevice: stamps_in(libdevice_dir.as_deref()),
            libdevice_dir,
            search,
            warnings: dryrun.messages,
        })
    }

    pub fn tools(&self) -> [&Tool; 4] {
        [&self.preprocess, &self.compile, &self.assemble, &self.pack]
    }

    /// Whether nvcc would still run the very same programs.
    pub(super) fn is_current(&self, env: &Env) -> bool {
        self.libdevice == stamps_in(self.libdevice_dir.as_deref())
            && self.tools().iter().all(|tool| {
                env.which(&tool.name, &self.search).as_ref() == Some(&tool.program)
                    && Stamp::of(&tool.program).as_ref() == Some(&tool.stamp)
            })
    }

    /// Identifies one of its commands.
    pub fn key(&self, tool: &Tool) -> Key {
        Key::of((&tool.stamp, &tool.args, &self.libdevice))
    }

    /// Whether the code is built for a debugger.
    pub fn is_debug(&self) -> bool {
        self.compile.has("-g")
    }

    /// Whether the code records the lines that it came from.
    pub fn records_lines(&self) -> bool {
        self.is_debug() || self.compile.has("-generate-line-info")
    }
}

impl Tool {
    /// Whether an argument is `option`, with or without a value.
    pub fn has(&self, option: &str) -> bool {
        self.args.iter().any(|arg| arg.split('=').next() == Some(option))
    }

    /// Its arguments for one run. Files that nothing reads go beside the output.
    pub fn args_for(&self, input: &Path, output: &Path) -> Vec<OsString> {
        let fill = |arg: &String| match (arg.strip_suffix(OUTPUT), arg.strip_prefix(SCRATCH)) {
            _ if arg == INPUT => input.into(),
            (Some(option), _) => OsString::from_iter([option.as_ref(), output.as_os_str()]),
            (_, Some(name)) => output.with_file_name(name).into(),
            _ => arg.into(),
        };
        self.args.iter().map(fill).collect()
    }
}

fn stamps_in(dir: Option<&Path>) -> Vec<Stamp> {
    let files =
        dir.into_iter().flat_map(|dir| walkdir::WalkDir::new(dir).min_depth(1).sort_by_file_name());
    files.flatten().filter_map(|file| Stamp::of(file.path())).collect()
}
