//! Makes one object of a library, and beside it what describes the object.

use super::device_code::FrontEndOutput;
use super::host_text::without_device_code;
use super::nvcc_job::{NvccJob, RESULT, SYNTAX_ONLY};
use super::run::ToolOutput;
use super::{Files, NvccOutput, Preprocessed, Session};
use crate::cache::Digest;
use crate::config::Unit;
use crate::cpp::Source;
use crate::error::{Error, IoContext, Result, unless_rejected};
use crate::inspect::HostObject;
use crate::scheduler::Label;
use crate::toolkit::{Phase, SCRATCH, ToolCommand};
use cuda_model::{Arch, Code};
use std::collections::BTreeMap;

/// Has the host compiler describe all types in full. Version 4 is what every compiler writes alike. The
/// last option keeps the temporary folder out of the text that sccache hashes.
const GCC_DEBUG_OPTIONS: [&str; 5] =
    ["-g", "-gdwarf-4", "-femit-class-debug-always", "-fno-var-tracking", "-fno-working-directory"];
const CLANG_DEBUG_OPTIONS: [&str; 3] = ["-g", "-gdwarf-4", "-fstandalone-debug"];

/// The starts of the options that change what debug information an object has, or where it is.
const AFFECT_DEBUG_INFO: [&str; 3] = ["-g", "-fdebug-types", "-femit-struct-debug"];

const STUB_OPTION: &str = "--stub_file_name";

/// Names the file with the part of symbols that differs between the files of one link.
const MODULE_ID_OPTION: &str = "--module_id_file_name";

const FATBIN: &str = "embedded.fatbin";

/// The ending of the preprocessed text that cudafe++ takes host code from.
const HOST_TEXT: &str = ".cpp4.ii";

/// An object whose source has been preprocessed. Its device code comes from nvcc's commands or from shards.
pub(crate) struct ObjectJob<'a>(NvccJob<'a>);

/// What takes the place of the files with which nvcc's host code registers device code.
pub(crate) struct Registration {
    pub stub: String,
    /// The text that the stub includes for the device code, unless nvcc's commands have written that.
    pub embedding: Option<String>,
}

/// What cudafe++ made of the source. A source with host code alone has nothing here.
#[derive(Default)]
pub(crate) struct HostFrontEnd {
    files: Files,
    log: String,
    /// The part of symbols that differs between the files of one link.
    pub module_id: Vec<u8>,
}

impl HostFrontEnd {
    /// Identifies the host code.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.files)
    }
}

/// What the host compiler made.
pub(crate) struct HostCode {
    shipped: Vec<u8>,
    described: Option<Vec<u8>>,
    log: String,
}

/// An object, and what its build passed through.
pub(crate) struct ObjectOutput {
    /// Its bytes are what is shipped.
    pub output: NvccOutput,
    /// The same object with debug information, unless the host compiler refuses to write that.
    pub described: Option<Vec<u8>>,
    /// The text that host code is compiled from.
    pub host_source: Option<Source>,
    pub device_code: DeviceCode,
}

/// The device code that an object embeds.
#[derive(Default, Hash)]
pub(crate) struct DeviceCode {
    pub fatbin: Vec<u8>,
    /// Each cubin and PTX module of the fatbin.
    pub entries: Vec<(Code, Vec<u8>)>,
    /// The PTX for each virtual architecture, embedded or not.
    pub ptx: Vec<Vec<u8>>,
}

impl<'a> ObjectJob<'a> {
    /// Starts what nvcc would do with `options`, which make an object: to the source of `unit`, or to
    /// `files` if there are any.
    pub fn start(
        session: &'a Session<'a>,
        unit: &'a Unit,
        label: Label<'a>,
        options: &[String],
        files: Files,
    ) -> Result<Self> {
        let mut job = NvccJob::start(session, unit, label, options, files)?;
        for packer in job.commands.tools.iter_mut().filter(|tool| tool.phase() == Phase::Fatbin) {
            // Without this it writes the fatbin only as text for the host compiler.
            packer.args.retain(|arg| !arg.starts_with("--create="));
            packer.args.push(format!("--create={SCRATCH}{FATBIN}"));
        }
        Ok(Self(job))
    }

    /// Separates the host code from the device code.
    pub fn run_host_front_end(&self) -> Result<HostFrontEnd> {
        let Some(tool) = in_phase(&self.0, Phase::HostFrontEnd).next() else {
            return Ok(HostFrontEnd::default());
        };
        let ToolOutput { mut files, log } = self.0.run_command(tool, &Files::new())?;
        if let Some(text) = value_of(tool, "--gen_c_file_name").and_then(|it| files.get_mut(it)) {
            *text = without_device_code(text);
        }
        let module_id = value_of(tool, MODULE_ID_OPTION).and_then(|name| files.get(name));
        Ok(HostFrontEnd { module_id: module_id.cloned().unwrap_or_default(), files, log })
    }

    /// Takes the files and the messages of that step, which all of nvcc's later commands need.
    pub fn add(&mut self, mut front_end: HostFrontEnd) {
        self.0.files.append(&mut front_end.files);
        self.0.note_messages(&front_end.log);
    }

    /// The text that host code is compiled from.
    pub fn host_source(&self) -> Option<&Source> {
        let mut texts = self.0.texts.iter();
        texts.find(|(name, _)| name.ends_with(HOST_TEXT)).map(|(_, text)| &text.source)
    }

    /// Takes the text of device code for each virtual architecture.
    pub fn take_device_texts(&mut self) -> BTreeMap<Arch, Preprocessed> {
        let NvccJob { commands, texts, .. } = &mut self.0;
        let text_of = |tool: &ToolCommand| {
            let text = tool.args.iter().find_map(|arg| texts.remove(arg.strip_prefix(SCRATCH)?));
            virtual_arch(tool).zip(text)
        };
        commands
            .tools
            .iter()
            .filter(|tool| tool.phase() == Phase::Ptx)
            .filter_map(text_of)
            .collect()
    }

    /// The run of the front end that writes the stub, with its architecture.
    fn stub_writer(&self) -> Result<(Arch, &ToolCommand)> {
        let job = &self.0;
        let writer =
            in_phase(job, Phase::Ptx).find(|it| value_of(it, STUB_OPTION) == stub_name(job));
        writer
            .and_then(|tool| Some((virtual_arch(tool)?, tool)))
            .ok_or_else(|| Error::toolkit("none of nvcc's commands writes a stub for host code"))
    }

    /// The architecture whose kernels host code knows.
    pub fn stub_arch(&self) -> Result<Arch> {
        self.stub_writer().map(|(arch, _)| arch)
    }

    /// Runs the front end for that architecture, without code generation, and gives its module ID too. It
    /// need not wait for cudafe++, but then it may find another ID than that.
    ///
    /// Another `text` than the source's gets no warnings, since the user did not write it.
    pub fn check_device_code(
        &self,
        text: Option<Vec<u8>>,
        front_end: Option<&HostFrontEnd>,
    ) -> Result<(FrontEndOutput, Vec<u8>)> {
        let mut tool = self.stub_writer().map(|(_, tool)| tool.clone())?;
        let mut files = front_end.map(|it| it.files.clone()).unwrap_or_default();
        if let Some(text) = text {
            let mut inputs = tool.args.iter().filter_map(|it| it.strip_prefix(SCRATCH));
            files.extend(inputs.find(|it| it.ends_with(".ii")).map(|name| (name.to_owned(), text)));
            tool.args.splice(..0, (!tool.has("-w")).then(|| "-w".to_owned()));
        }
        tool.args.splice(..0, front_end.is_none().then(|| "--gen_module_id_file".to_owned()));
        tool.args.insert(0, SYNTAX_ONLY.to_owned());
        let mut made = self.0.run_command(&tool, &files)?;
        let mut take = |option| {
            value_of(&tool, option).and_then(|name| made.files.remove(name)).unwrap_or_default()
        };
        let stub_file = take(STUB_OPTION);
        let device_file = take("--gen_device_file_name");
        let module_id = take(MODULE_ID_OPTION);
        Ok((FrontEndOutput { ptx: Vec::new(), log: made.log, device_file, stub_file }, module_id))
    }

    /// Compiles all device code with nvcc's own commands. Returns the stub that host code includes.
    pub fn compile_device_code(&mut self) -> Result<Vec<u8>> {
        let job = &mut self.0;
        job.run_phases(|phase| (Phase::Ptx..Phase::HostObject).contains(&phase))?;
        Ok(stub_name(job).and_then(|name| job.files.get(name)).cloned().unwrap_or_default())
    }

    /// The fatbin that those commands made.
    pub fn fatbin(&self) -> &[u8] {
        self.0.files.get(FATBIN).map_or(&[], Vec::as_slice)
    }

    /// Compiles the host code, with nvcc's own registration unless there is another. It needs the
    /// `front_end` unless that has been [added](Self::add).
    pub fn compile_host_code(
        &self,
        front_end: Option<&HostFrontEnd>,
        registration: Option<Registration>,
    ) -> Result<HostCode> {
        let job = &self.0;
        let mut files = front_end.map(|it| it.files.clone()).unwrap_or_default();
        if let Some(Registration { stub, embedding }) = registration {
            let included =
                in_phase(job, Phase::Ptx).find_map(|it| value_of(it, "--include_file_name"));
            let texts = [stub_name(job).zip(Some(stub)), included.zip(embedding)];
            let texts = texts.map(|it| it.map(|(name, text)| (name.to_owned(), text.into_bytes())));
            files.extend(texts.into_iter().flatten());
        }
        let compiler = in_phase(job, Phase::HostObject).last();
        let compiler =
            compiler.ok_or_else(|| Error::toolkit("none of nvcc's commands compiles host code"))?;
        let is_clang = job.session.nvcc.any_plan(&job.unit.flags)?.has_clang();
        let mut compiler = if is_clang { compiler.clone() } else { for_sccache(compiler) };
        // The linker would compile the code again, without the hooks that note a failed launch.
        compiler.args.retain(|arg| !arg.starts_with("-flto"));
        let compiler = &compiler;
        let run = |tool| {
            let ToolOutput { mut files, log } = job.run_command(tool, &files)?;
            let shipped = files.remove(RESULT).ok_or("the host compiler does not write it");
            let shipped = shipped.io_context("find", RESULT.as_ref())?;
            Ok(HostCode { shipped, described: None, log })
        };
        let mut with_debug_info = compiler.clone();
        with_debug_info.args.retain(|arg| !affects_debug_info(arg));
        let is_as_asked = with_debug_info.args == compiler.args;
        let added = if is_clang { &CLANG_DEBUG_OPTIONS[..] } else { &GCC_DEBUG_OPTIONS };
        with_debug_info.args.extend(added.iter().map(|&option| option.to_owned()));
        let Some(HostCode { shipped: bytes, log, .. }) = unless_rejected(run(&with_debug_info))?
        else {
            return run(compiler);
        };
        // Debug information does not change the code, so one run mostly serves both ends.
        let strip = || HostObject::parse(&bytes)?.without_debug_info(&job.unit.path);
        let code = match is_as_asked.then(strip) {
            Some(Ok(shipped)) => HostCode { shipped, described: None, log },
            _ => run(compiler)?,
        };
        Ok(HostCode { described: Some(bytes), ..code })
    }

    /// The object with this `host` code.
    pub fn finish(self, host: HostCode) -> Result<ObjectOutput> {
        let Self(mut job) = self;
        job.note_messages(&host.log);
        job.files.insert(RESULT.to_owned(), host.shipped);
        let host_text =
            std::mem::take(&mut job.texts).into_iter().find(|(name, _)| name.ends_with(HOST_TEXT));
        Ok(ObjectOutput {
            described: host.described,
            host_source: host_text.map(|(_, text)| text.source),
            device_code: device_code(&job),
            output: job.finish()?,
        })
    }
}

/// `gcc` with another spelling for preprocessed input, since sccache refuses `-x cpp-output`.
fn for_sccache(gcc: &ToolCommand) -> ToolCommand {
    let respell = |arg: &String| match &arg[..] {
        "cpp-output" => vec!["c".to_owned(), "-fpreprocessed".to_owned()],
        "c++-cpp-output" => vec!["c++".to_owned(), "-fpreprocessed".to_owned()],
        _ => vec![arg.clone()],
    };
    let mut tool = gcc.clone();
    tool.args = gcc.args.iter().flat_map(respell).collect();
    tool
}

fn affects_debug_info(arg: &str) -> bool {
    !arg.starts_with("-gcc") && AFFECT_DEBUG_INFO.iter().any(|start| arg.starts_with(start))
}

/// The file of the one stub that host code includes, which is that of the highest architecture.
fn stub_name<'a>(job: &'a NvccJob) -> Option<&'a str> {
    in_phase(job, Phase::HostFrontEnd).find_map(|tool| value_of(tool, STUB_OPTION))
}

/// The argument after `option`. For a file, that is its bare name.
fn value_of<'a>(tool: &'a ToolCommand, option: &str) -> Option<&'a str> {
    let value = tool.args.iter().skip_while(|arg| *arg != option).nth(1)?;
    Some(value.strip_prefix(SCRATCH).unwrap_or(value))
}

fn virtual_arch(cicc: &ToolCommand) -> Option<Arch> {
    value_of(cicc, "-arch")?.strip_prefix("compute_")?.parse().ok()
}

fn device_code(job: &NvccJob) -> DeviceCode {
    let ptx = job.files.iter().filter(|(name, _)| name.ends_with(".ptx"));
    // As in `--image3=kind=elf,sm=90a,file=NAME`.
    let entry = |arg: &String| {
        let (kind, rest) = arg.strip_prefix("--image3=kind=")?.split_once(",sm=")?;
        let (arch, file) = rest.split_once(",file=")?;
        let code = match kind {
            "elf" => Code::Machine(arch.parse().ok()?),
            "ptx" => Code::Ptx(arch.parse().ok()?),
            _ => return None,
        };
        Some((code, job.files.get(file.strip_prefix(SCRATCH)?)?.clone()))
    };
    DeviceCode {
        fatbin: job.files.get(FATBIN).cloned().unwrap_or_default(),
        entries: in_phase(job, Phase::Fatbin).flat_map(|it| &it.args).filter_map(entry).collect(),
        ptx: ptx.map(|(_, text)| text.clone()).collect(),
    }
}

fn in_phase<'a>(job: &'a NvccJob, phase: Phase) -> impl Iterator<Item = &'a ToolCommand> {
    job.commands.tools.iter().filter(move |tool| tool.phase() == phase)
}
