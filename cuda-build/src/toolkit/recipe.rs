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
    pub setting: Setting,
}

/// What all the commands of one answer of nvcc share.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Setting {
    /// What nvcc said about the flags.
    pub warnings: Vec<String>,
    /// The variables that its tools need.
    pub vars: Vec<(String, String)>,
    /// Where the toolkit's libraries are.
    pub library_dirs: Vec<PathBuf>,
    /// Whether the code records the lines that it came from.
    pub records_lines: bool,
    /// Whether the host compiler is Microsoft's.
    pub uses_msvc: bool,
    /// Where nvcc looks for programs before `PATH`.
    search: Vec<PathBuf>,
    /// Where cicc finds the maths library, and what is there.
    libdevice_dir: Option<PathBuf>,
    libdevice: Vec<Stamp>,
}

/// One command that nvcc would run.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tool {
    name: PathBuf,
    pub program: PathBuf,
    stamp: Stamp,
    pub args: Vec<String>,
}

impl Recipe {
    /// `options` are what nvcc was asked with, apart from the kind of output and the source.
    pub(super) fn new(dryrun: Dryrun, nvcc: &Path, options: &[String], env: &Env) -> Result<Self> {
        let setting = Setting::new(&dryrun, env);
        let tool = |role: &str, words: Option<Vec<String>>| {
            let why = "with these flags; remove any that choose its kind of output";
            let words = words.ok_or_else(|| {
                Error::toolkit(format!("{} would not run {role} {why}", nvcc.display()))
            })?;
            setting.tool(&words, nvcc, env)
        };
        // nvcc gives cl.exe its arguments in a file, so there nvcc itself preprocesses.
        let through_nvcc = || {
            [&[nvcc.display().to_string(), "-E".into(), "-x=cu".into()], options, &[INPUT.into()]]
                .concat()
        };
        Ok(Self {
            preprocess: tool(
                "a preprocessor",
                if setting.uses_msvc { Some(through_nvcc()) } else { dryrun.preprocessor() },
            )?,
            compile: tool("cicc", dryrun.command("cicc"))?,
            assemble: tool("ptxas", dryrun.command("ptxas"))?,
            pack: tool("fatbinary", dryrun.command("fatbinary"))?,
            setting,
        })
    }

    pub fn tools(&self) -> [&Tool; 4] {
        [&self.preprocess, &self.compile, &self.assemble, &self.pack]
    }

    /// Whether the code is built for a debugger.
    pub fn is_debug(&self) -> bool {
        self.compile.has("-g")
    }
}

impl Setting {
    pub(super) fn new(dryrun: &Dryrun, env: &Env) -> Self {
        let var = |name: &str| dryrun.vars.get(name);
        let mut search: Vec<_> = var("PATH").into_iter().flat_map(std::env::split_paths).collect();
        search.truncate(search.len().saturating_sub(env.path().count()));
        // NVIDIA's wheels have `lib` where nvcc looks for `lib64`.
        let own = var("TOP").map(|top| format!("{top}/lib"));
        let named = var("LIBRARIES").and_then(|options| shlex::split(options)).unwrap_or_default();
        let named = named
            .iter()
            .filter_map(|option| option.strip_prefix("-L"))
            .filter(|dir| !dir.ends_with("stubs"));
        let libdevice_dir = var("NVVMIR_LIBRARY_DIR").cloned();
        let vars =
            [("NVVMIR_LIBRARY_DIR", libdevice_dir.clone()), ("LD_LIBRARY_PATH", own.clone())];
        let (libdevice_dir, cicc) =
            (libdevice_dir.map(PathBuf::from), dryrun.command("cicc").unwrap_or_default());
        Self {
            warnings: dryrun.messages.clone(),
            vars: vars
                .into_iter()
                .filter_map(|(name, value)| Some((name.to_owned(), value?)))
                .collect(),
            library_dirs: named.chain(own.as_deref()).flat_map(std::fs::canonicalize).collect(),
            records_lines: cicc.iter().any(|arg| arg == "-g" || arg == "-generate-line-info"),
            uses_msvc: dryrun.uses_msvc(),
            search,
            libdevice: stamps_in(libdevice_dir.as_deref()),
            libdevice_dir,
        }
    }

    /// The command `words`, with its program found as nvcc would find it.
    pub(super) fn tool(&self, words: &[String], nvcc: &Path, env: &Env) -> Result<Tool> {
        let (name, args) = (&words[0], words[1..].to_vec());
        let program = env.which(Path::new(name), &self.search);
        let stamp = program.as_deref().and_then(Stamp::of);
        let (program, stamp) = program.zip(stamp).ok_or_else(|| {
            let fix = "Complete that toolkit, or set CUDA_HOME to a whole one";
            Error::toolkit(format!("{} needs {name}, which does not exist. {fix}", nvcc.display()))
        })?;
        Ok(Tool { name: name.into(), program, stamp, args })
    }

    /// Whether nvcc would still run the very same programs.
    pub(super) fn still_runs<'a>(
        &self,
        tools: impl IntoIterator<Item = &'a Tool>,
        env: &Env,
    ) -> bool {
        self.libdevice == stamps_in(self.libdevice_dir.as_deref())
            && tools.into_iter().all(|tool| {
                env.which(&tool.name, &self.search).as_ref() == Some(&tool.program)
                    && Stamp::of(&tool.program).as_ref() == Some(&tool.stamp)
            })
    }

    /// Identifies one of its commands.
    pub fn key(&self, tool: &Tool) -> Key {
        Key::of((&tool.stamp, &tool.args, &self.libdevice))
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
