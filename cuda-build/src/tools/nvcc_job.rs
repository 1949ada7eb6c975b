//! Does what one call of nvcc would do, with each of its commands as a cached step.

use super::ptxas_threads::hide_thread_count;
use super::run::{Files, OutputFiles, ToolOutput, ToolRun};
use super::{Preprocessed, Session};
use crate::cache::{Digest, Inputs};
use crate::config::Unit;
use crate::error::{IoContext, Result};
use crate::inspect::diagnostics;
use crate::scheduler::{LONG, Label, Stage, URGENT, parallel_map};
use crate::toolkit::{NvccCommands, Phase, SCRATCH, ToolCommand};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

/// The name of the file that nvcc is asked to write.
pub(super) const RESULT: &str = "result.out";

/// The endings of the large files that cicc writes and no later command reads. The first is lowered code.
const UNREAD_FILES: &[&str] = &[".gpu", ".cudafe1.c"];

/// The endings of the files that host code includes: the code that registers kernels, and the fatbin.
const INCLUDED_FILES: [&str; 2] = [".stub.c", ".fatbin.c"];

/// With this option cicc generates no code. It still writes the stub, and the lowered code that is read then.
pub(super) const SYNTAX_ONLY: &str = "--device-syntax-only";

/// What nvcc's commands made, and what that depended on.
#[derive(Default)]
pub(crate) struct NvccOutput {
    pub bytes: Vec<u8>,
    pub inputs: Inputs,
    pub warnings: Vec<String>,
}

/// One call of nvcc that is under way.
pub(super) struct NvccJob<'a> {
    pub session: &'a Session<'a>,
    pub unit: &'a Unit,
    label: Label<'a>,
    pub commands: NvccCommands,
    /// What it was given, and what its commands have written so far.
    pub files: Files,
    /// What each preprocessor made, by the name of its file.
    pub texts: BTreeMap<String, Preprocessed>,
    output: NvccOutput,
}

impl Session<'_> {
    /// Does what nvcc would do with `options`: to the source of `unit`, or to `files` if there are any.
    pub fn nvcc_job(
        &self,
        unit: &Unit,
        label: Label,
        options: &[String],
        files: Files,
    ) -> Result<NvccOutput> {
        let mut job = NvccJob::start(self, unit, label, options, files)?;
        job.run_phases(|_| true)?;
        job.finish()
    }

    /// All that the result of such a job on the source of `unit` depends on, apart from headers.
    pub fn nvcc_job_key(&self, unit: &Unit, options: &[String]) -> Result<Digest> {
        let NvccCommands { preprocessors, tools, tool_env } =
            self.nvcc.commands(&unit.flags, options, &[], RESULT)?;
        let texts =
            preprocessors.iter().map(|(tool, _)| self.preprocess_key(unit, &tool_env, tool));
        let tools = tools.iter().map(|tool| tool_env.key(tool));
        Ok(Digest::of((Vec::from_iter(texts), Vec::from_iter(tools), self.package())))
    }

    fn package(&self) -> Option<&OsStr> {
        self.env.unwatched("CARGO_PKG_NAME")
    }

    /// What stands for the path of `unit` in the symbols that must differ between the files of one link, such
    /// as those of anonymous namespaces. The front end adds the name of the file's first external definition.
    fn link_identity(&self, unit: &Unit) -> String {
        // A device link also takes files that have no such definition. Elsewhere the name outlasts an edit.
        let digest = match unit.relocatable {
            true => Digest::of_bytes(&self.snapshot.read(&unit.path).unwrap_or_default()),
            false => Digest::of(self.package()),
        };
        format!("{} {}", unit.title(), digest.short())
    }
}

impl<'a> NvccJob<'a> {
    /// Asks nvcc for its commands, and runs the preprocessors among them.
    pub fn start(
        session: &'a Session<'a>,
        unit: &'a Unit,
        label: Label<'a>,
        options: &[String],
        files: Files,
    ) -> Result<Self> {
        let commands =
            session.nvcc.commands(&unit.flags, options, &Vec::from_iter(files.keys()), RESULT)?;
        let texts = parallel_map(&commands.preprocessors, session.width(), |(tool, name)| {
            let label = Label::urgent(label.file);
            let text = session.preprocess_with(unit, label, &commands.tool_env, tool)?;
            text.error.clone().map_or(Ok((name.clone(), text)), Err)
        })?;
        let output =
            NvccOutput { warnings: commands.tool_env.warnings.clone(), ..NvccOutput::default() };
        let mut job =
            Self { session, unit, label, commands, files, texts: BTreeMap::new(), output };
        for (name, text) in texts {
            job.output.inputs.extend(&text.inputs);
            job.note_messages(&text.log);
            job.files.insert(name.clone(), text.source.uncut().to_vec());
            job.texts.insert(name, text);
        }
        Ok(job)
    }

    /// Runs the commands of the `wanted` phases.
    pub fn run_phases(&mut self, wanted: impl Fn(Phase) -> bool) -> Result<()> {
        let mut tools = self.commands.tools.clone();
        tools.retain(|tool| wanted(tool.phase()));
        tools.sort_by_key(|tool| tool.phase_and_stage());
        for phase in tools.chunk_by(|a, b| a.phase() == b.phase()) {
            let outputs = parallel_map(phase, self.session.width(), |it| {
                self.run_command(it, &Files::new())
            })?;
            let mut written = Files::new();
            for ToolOutput { files, log } in outputs {
                written.extend(files);
                self.note_messages(&log);
            }
            // A file stays as the first phase that had it left it.
            written.append(&mut self.files);
            self.files = written;
        }
        Ok(())
    }

    pub fn note_messages(&mut self, log: &str) {
        self.output.warnings.extend(diagnostics::messages(log));
    }

    pub fn finish(mut self) -> Result<NvccOutput> {
        let bytes = self.files.remove(RESULT).ok_or("nvcc's steps do not write it");
        Ok(NvccOutput { bytes: bytes.io_context("find", Path::new(RESULT))?, ..self.output })
    }

    /// Runs `tool`, which is one of its commands, on the files that this reads. It has `more` of them
    /// than the job does.
    pub fn run_command(&self, tool: &ToolCommand, more: &Files) -> Result<ToolOutput> {
        let Self { session, unit, label, ref commands, ref files, .. } = *self;
        let (phase, stage) = tool.phase_and_stage();
        let is_check = tool.has(SYNTAX_ONLY);
        let is_named = |name: &str| {
            let marked = format!("{SCRATCH}{name}");
            tool.args.iter().any(|arg| arg.trim_end_matches('"').ends_with(&marked))
        };
        let is_included = |name: &str| {
            phase == Phase::HostObject && INCLUDED_FILES.iter().any(|it| name.ends_with(it))
        };
        let mut inputs = BTreeMap::from_iter(files.iter().chain(more));
        inputs.retain(|name, _| is_named(name) || is_included(name));

        let mut args = tool.args.clone();
        if let Some(at) = args.iter().position(|arg| arg == "--orig_src_path_name") {
            let identity = session.link_identity(unit);
            args.splice(at + 1..at + 2, [identity].into_iter().chain(session.seed(tool)));
        }
        let mut threads = None;
        if stage == Stage::Assemble && !unit.relocatable {
            let plan = session.nvcc.any_plan(&unit.flags)?;
            threads = inputs.values().find_map(|ptx| session.thread_option(&plan, ptx));
            args.extend(threads.clone());
        }
        let suits_sccache = match phase {
            // sccache needs the file after `-o`, and does not know that of link-time optimisation.
            Phase::Ptx => !is_check && !unit.relocatable,
            Phase::MachineCode => stage == Stage::Assemble,
            Phase::HostFrontEnd | Phase::HostObject => true,
            Phase::Fatbin => false,
        };
        let run = ToolRun {
            stage: if is_check { Stage::Check } else { stage },
            tool,
            tool_env: &commands.tool_env,
            args,
            inputs: inputs.into_iter().map(|(name, bytes)| (&name[..], &bytes[..])).collect(),
            outputs: OutputFiles::AllExcept(if is_check {
                &UNREAD_FILES[1..]
            } else {
                UNREAD_FILES
            }),
            suits_sccache,
        };
        // A file's size says nothing of its headers. Its shards wait for these, and its host code is one long step.
        let priority = match phase {
            _ if is_check => URGENT,
            Phase::HostFrontEnd | Phase::HostObject => LONG,
            _ => label.priority,
        };
        let mut output = session.run(Label { priority, ..label }, run)?;
        output
            .files
            .values_mut()
            .filter(|_| threads.is_some())
            .for_each(|it| hide_thread_count(it));
        Ok(output)
    }
}
