//! The host compiler's preprocessor. It does not run when nothing that it could read has changed.

mod arguments;
mod asm;
mod has_include;
mod lookups;
mod search_path;
mod volatile;

pub(crate) use arguments::macro_definitions;

use self::search_path::SearchPath;
use super::failure::failure;
use super::{Session, own_headers};
use crate::cache::{Digest, Inputs};
use crate::config::Unit;
use crate::cpp::{PROBE_ONLY, Source, find};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::inspect::symbols::{ALIAS, CONSTANT};
use crate::roots::OUT_DIR;
use crate::scheduler::{Label, Stage, Streams, URGENT};
use crate::toolkit::{ToolCommand, ToolEnv};
use cuda_model::Arch;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

/// The variables that change what the host compiler's preprocessor reads or writes.
const HOST_VARS: [&str; 10] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
    "SOURCE_DATE_EPOCH",
    "SDKROOT",
    "INCLUDE",
    "NIX_CFLAGS_COMPILE",
    "CCC_OVERRIDE_OPTIONS",
];

/// Hundreds of times the largest real text.
const MAX_TEXT_BYTES: u64 = 1 << 30;

/// What the preprocessor says about an error that is sure to come again from the same inputs.
const LASTING_ERRORS: [&str; 2] = ["#error", "No such file or directory"];

pub(crate) struct Preprocessed {
    /// If it failed, the text up to there.
    pub source: Source,
    pub inputs: Inputs,
    pub log: String,
    pub error: Option<Error>,
}

/// One run of the preprocessor.
struct PreprocessorRun {
    started: SystemTime,
    success: bool,
    /// Its messages about the source.
    log: String,
    search: Option<SearchPath>,
    text: Vec<u8>,
}

impl Session<'_> {
    /// All that preprocessing `unit` with `tool` depends on, apart from headers.
    pub fn preprocess_key(&self, unit: &Unit, tool_env: &ToolEnv, tool: &ToolCommand) -> Digest {
        let roots = self.roots();
        let out_dir = roots.out_dir.as_ref().filter(|_| self.hidden_out_dir(tool_env).is_none());
        let command = (
            tool_env.key(tool),
            &unit.includes,
            unit.defines_on(arguments::device_arch(&tool.args)),
            &unit.choice.macros,
            wrapper(unit, ""),
        );
        Digest::with_crate_version((
            command,
            &unit.path,
            self.snapshot.hash(&unit.path),
            out_dir,
            HOST_VARS.map(|v| self.env.get(v)),
        ))
    }

    pub fn preprocess(&self, unit: &Unit, arch: Arch) -> Result<Preprocessed> {
        let plan = self.plan(unit, arch)?;
        self.preprocess_with(
            unit,
            Label::urgent(&unit.title()).on(arch),
            &plan.tool_env,
            &plan.preprocess,
        )
    }

    pub(super) fn preprocess_with(
        &self,
        unit: &Unit,
        label: Label,
        tool_env: &ToolEnv,
        tool: &ToolCommand,
    ) -> Result<Preprocessed> {
        let key = self.preprocess_key(unit, tool_env, tool);
        let own_dirs = self.own_dirs(unit, &tool.args);
        let (inputs, (success, log), source) = match self.cache.get_traced(key, &self.snapshot) {
            Some((inputs, said, text)) => (inputs, said, self.read(text, &own_dirs)),
            None => {
                let PreprocessorRun { started, success, log, search, mut text } =
                    self.run_preprocessor(unit, tool_env, tool, label)?;
                let is_host_code = arguments::device_arch(&tool.args).is_none();
                let has_unseen_files = is_host_code && volatile::assembler_reads_files(&text);
                if has_unseen_files {
                    // Later steps are cached by this text, which does not show what the assembler reads.
                    let unique =
                        format!("extern int __cuda_build_{};\n", Digest::of(started).short());
                    text.splice(..0, unique.into_bytes());
                }
                let source = self.read(text.clone(), &own_dirs);
                let is_repeatable = success || LASTING_ERRORS.iter().any(|it| log.contains(it));
                // A wrapper can add other flags next time, by rules that no question reveals.
                let is_incomplete = search.is_none() || !is_repeatable || tool.is_wrapped();
                let mut inputs =
                    self.inputs(unit, &tool.args, &source, &search.unwrap_or_default(), started);
                inputs.folders.extend(own_dirs.iter().cloned());
                inputs.volatile |= has_unseen_files || volatile::reads_clock(&text);
                inputs.incomplete = is_incomplete;
                self.cache.put_traced(key, &inputs, &(success, &log), &text);
                (inputs, (success, log), source)
            }
        };
        match (!success).then(|| failure(label, &log)) {
            Some(error) if error.kind() != ErrorKind::Compile => Err(error),
            error => Ok(Preprocessed { source, inputs, log, error }),
        }
    }

    /// `text`, which is made from the preprocessed text of `unit` for `arch`, and so has no inputs of its own.
    pub fn edited_text(&self, unit: &Unit, arch: Arch, text: Vec<u8>) -> Result<Preprocessed> {
        let own_dirs = self.own_dirs(unit, &self.plan(unit, arch)?.preprocess.args);
        let source = self.read(text, &own_dirs);
        Ok(Preprocessed { source, inputs: Inputs::default(), log: String::new(), error: None })
    }

    /// Lexing takes about as long as preprocessing, so it counts as a job.
    fn read(&self, text: Vec<u8>, own_dirs: &[String]) -> Source {
        let _slot = self.scheduler.slots.acquire(URGENT);
        Source::new(text, own_dirs)
    }

    /// `OUT_DIR`, where it is replaced in the text so that all profiles share the result.
    fn hidden_out_dir(&self, tool_env: &ToolEnv) -> Option<&str> {
        self.roots().plain_out_dir().filter(|_| !tool_env.records_lines)
    }

    fn run_preprocessor(
        &self,
        unit: &Unit,
        tool_env: &ToolEnv,
        tool: &ToolCommand,
        label: Label,
    ) -> Result<PreprocessorRun> {
        let roots = self.roots();
        let scratch = self.scratch()?;
        let path = roots.argument(&unit.path);
        let output = scratch.path().join("out");
        let input = scratch.path().join("in");
        let wrapper = wrapper(unit, &path.to_string_lossy());
        if let Some(text) = &wrapper {
            if unit.path.contains('"') {
                return Err(Error::config(format!(
                    "{}: a file with these settings cannot have `\"` in its path; rename it",
                    unit.name
                )));
            }
            fs::write(&input, text).io_context("write", &input)?;
        }
        let mut command = tool_env.command(&tool.program, self.env);
        // These show the search path and each `#include`. Without them, every build preprocesses.
        command.current_dir(&roots.root).args(["-v", "-dI"].iter().filter(|_| !tool_env.uses_msvc));
        command.args(
            unit.includes
                .iter()
                .map(|dir| OsString::from_iter(["-I".as_ref(), roots.argument(dir).as_os_str()])),
        );
        let defines = unit.defines_on(arguments::device_arch(&tool.args));
        command.args(defines.iter().map(|define| format!("-D{define}")));
        command.args(unit.choice.macros.iter().map(|(name, value)| format!("-D{name}={value}")));
        // On standard output the text survives an error, and shows which files led to it.
        let standard = Path::new("-");
        // cl.exe cannot read its standard input, and finds the file from its own folder or an `-I`.
        let wrapped = if tool_env.uses_msvc { &input } else { standard };
        command.args((tool_env.uses_msvc && wrapper.is_some()).then_some("-I."));
        command.args(tool.args_for(if wrapper.is_some() { wrapped } else { &path }, standard));
        if arguments::writes_unnamed_dependency_file(&tool.args) {
            // The compiler would name that file after the output, and put it in the package root.
            command.arg("-MF").arg(scratch.path().join("dependencies"));
        }
        let header_dir = own_headers::write(scratch.path())?;
        command.arg("-I").arg(&header_dir);
        let streams = Streams { input: wrapper.is_some().then_some(&input), output: Some(&output) };
        let started = SystemTime::now();
        let finished = self.scheduler.run(Stage::Preprocess, label, &mut command, streams)?;
        if output.metadata().io_context("read", &output)?.len() > MAX_TEXT_BYTES {
            return Err(Error::config(format!(
                "{} is over 1 GiB once preprocessed; divide it",
                unit.name
            )));
        }
        let mut log = finished.log.replace(&*header_dir.to_string_lossy(), own_headers::PLACE);
        let mut text = own_headers::hide(fs::read(&output).io_context("read", &output)?);
        if let Some(out_dir) = self.hidden_out_dir(tool_env) {
            log = log.replace(out_dir, OUT_DIR);
            text = replace(
                &text,
                format!("\"{out_dir}/").as_bytes(),
                format!("\"{OUT_DIR}/").as_bytes(),
            );
        }
        let (search, log) = SearchPath::split(&log);
        Ok(PreprocessorRun { started, success: finished.success, log, search, text })
    }
}

/// The file followed by what the build script adds to it, if it adds anything.
fn wrapper(unit: &Unit, path: &str) -> Option<String> {
    let mut added = String::new();
    for (name, value) in &unit.choice.macros {
        added += &format!(
            "#line 1 \"variants\"\n#if !defined({name}) || ({name}) != {value}\n\
             #error the source redefines or undefines {name}, which each variant sets. Remove that, or put its #define under #ifndef {name}\n#endif\n"
        );
    }
    for (number, kernel) in unit.instances.iter().enumerate() {
        added += &format!(
            "#line 1 \"instantiate\"\nvoid __cuda_build_instance{number}(const void** p) {{ *p = (const void*)&{kernel}; }}\n"
        );
    }
    added += &format!("{PROBE_ONLY}\n");
    for (number, kernel) in unit.instances.iter().enumerate() {
        added += &format!(
            "#line 1 \"instantiate\"\n__device__ const void* {ALIAS}{number} = (const void*)&{kernel};\n"
        );
    }
    for (number, (setting, name)) in unit.expressions().enumerate() {
        added +=
            &format!("#line 1 \"{setting}\"\n__device__ auto {CONSTANT}{number} = ({name});\n");
    }
    (added.len() > PROBE_ONLY.len() + 1).then(|| format!("#include \"{path}\"\n{added}"))
}

fn replace(mut text: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(text.len());
    while let Some(at) = find(text, from) {
        replaced.extend_from_slice(&text[..at]);
        replaced.extend_from_slice(to);
        text = &text[at + from.len()..];
    }
    replaced.extend_from_slice(text);
    replaced
}
