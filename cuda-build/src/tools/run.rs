//! Runs one tool on files, or takes the result from the cache.
//!
//! Every step after preprocessing goes through [`Session::run`], whether it serves a fatbin, a device link
//! or a library. The tool sees only the files that it is given, in a folder of its own, so the key covers
//! all that it reads.

use super::Session;
use super::failure::failure;
use crate::cache::Digest;
use crate::error::{IoContext, Result};
use crate::scheduler::{Label, Stage, Streams};
use crate::toolkit::{SCRATCH, ToolCommand, ToolEnv};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

/// The contents of files, by name.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// One run of a tool.
pub(super) struct ToolRun<'a> {
    pub stage: Stage,
    pub tool: &'a ToolCommand,
    pub tool_env: &'a ToolEnv,
    /// All of its arguments. [`SCRATCH`] stands before the name of each file in its folder.
    pub args: Vec<String>,
    /// The names and contents of the files that are put there.
    pub inputs: Vec<(&'a str, &'a [u8])>,
    pub outputs: OutputFiles,
    /// Whether sccache knows the tool, and gives back all of its outputs.
    pub suits_sccache: bool,
}

/// Which files to keep of those that a tool writes.
#[derive(Hash)]
pub(super) enum OutputFiles {
    /// These, each of which it must write.
    Named(Vec<String>),
    /// All but those with one of these endings.
    AllExcept(&'static [&'static str]),
}

/// What a tool wrote and what it printed.
pub(super) struct ToolOutput {
    pub files: Files,
    pub log: String,
}

impl Session<'_> {
    /// The output of `run`. The tool starts only if the cache does not have it.
    pub(super) fn run(&self, label: Label, run: ToolRun) -> Result<ToolOutput> {
        // Line information has absolute paths, which the front end takes from the folder that it runs in.
        let root = (run.stage == Stage::Compile && run.tool_env.records_lines)
            .then_some(&*self.roots().root);
        let key =
            Digest::of((run.tool_env.key(run.tool), &run.args, &run.inputs, &run.outputs, root));
        if let Some(((sizes, log), bytes)) = self.cache.get::<(Vec<(String, usize)>, String)>(key) {
            let mut rest = &bytes[..];
            let file = |(name, size)| (name, rest.split_off(..size).unwrap_or_default().to_vec());
            return Ok(ToolOutput { files: sizes.into_iter().map(file).collect(), log });
        }
        let output = self.execute(label, run, root)?;
        let sizes = Vec::from_iter(output.files.iter().map(|(name, bytes)| (name, bytes.len())));
        let bytes = Vec::from_iter(output.files.values().map(Vec::as_slice)).concat();
        self.cache.put(key, &(sizes, &output.log), &bytes);
        Ok(output)
    }

    /// Runs the tool in `root`, or without one in the folder of its files.
    fn execute(&self, label: Label, mut run: ToolRun, root: Option<&Path>) -> Result<ToolOutput> {
        let scratch = self.scratch()?;
        let dir = scratch.path();
        for (name, bytes) in &run.inputs {
            fs::write(dir.join(name), bytes).io_context("write to", dir)?;
        }
        let _nvvm_folder = self.supply_nvvm(&mut run.args, run.tool_env)?;
        // sccache would take a wrapper for the program behind it, and miss a change of that.
        let launcher = self
            .sccache()
            .filter(|_| run.suits_sccache && root.is_none() && !run.tool.is_wrapped());
        // The number of threads is no part of our key, but would be of sccache's.
        let slots = match launcher {
            None => self.share_out_threads(label, &mut run.args),
            Some(_) => Vec::new(),
        };
        let mut command = run.tool_env.command(launcher.unwrap_or(&run.tool.program), self.env);
        command.args(launcher.map(|_| &run.tool.program)).current_dir(root.unwrap_or(dir));
        // Bare names keep the folder out of sccache's keys, and away from fatbinary, which splits at commas.
        let prefix = if root.is_some() { dir.join("").into() } else { OsString::new() };
        command.args(run.args.iter().map(|arg| with_prefix(arg, &prefix)));
        let finished =
            self.scheduler.run_in(slots, run.stage, label, &mut command, Streams::default())?;
        if !finished.success {
            return Err(failure(label, &finished.log));
        }
        // A tool may not notice that the disk was full, and what it left must not be cached.
        let room = dir.join("room");
        fs::write(&room, [0; 4096])
            .and_then(|()| fs::remove_file(room))
            .io_context("write to", dir)?;
        Ok(ToolOutput { files: run.read_outputs(dir)?, log: finished.log })
    }

    /// As in `cc`, Cargo's `RUSTC_WRAPPER` applies if it is sccache.
    fn sccache(&self) -> Option<&Path> {
        let wrapper = Path::new(self.env.unwatched("RUSTC_WRAPPER")?);
        wrapper.file_stem()?.eq_ignore_ascii_case("sccache").then_some(wrapper)
    }
}

impl ToolRun<'_> {
    fn read_outputs(self, dir: &Path) -> Result<Files> {
        let names = match self.outputs {
            OutputFiles::Named(names) => names,
            OutputFiles::AllExcept(endings) => {
                let mut names = Vec::new();
                for entry in fs::read_dir(dir).io_context("read", dir)? {
                    let name =
                        entry.io_context("read", dir)?.file_name().to_string_lossy().into_owned();
                    let is_input = self.inputs.iter().any(|(input, _)| *input == name);
                    if !is_input && !endings.iter().any(|ending| name.ends_with(ending)) {
                        names.push(name);
                    }
                }
                names
            }
        };
        let read = |name: String| {
            let path = dir.join(&name);
            Ok((name, fs::read(&path).io_context("read", &path)?))
        };
        names.into_iter().map(read).collect()
    }
}

/// `arg` with `prefix` for each [`SCRATCH`].
fn with_prefix(arg: &str, prefix: &OsString) -> OsString {
    Vec::from_iter(arg.split(SCRATCH).map(OsString::from)).join(&**prefix)
}
