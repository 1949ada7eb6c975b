//! Runs nvcc, cuobjdump and nvdisasm.

use crate::cache::{TempDir, temporary};
use crate::error::{Error, IoContext, Result};
use crate::output::record::{BuildRecord, Compilation};
use crate::roots::OUT_DIR;
use crate::tools::own_headers;
use cuda_model::manifest::Image;
use cuda_model::{Arch, Code, Suffix, ptx};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// With a number, names the variable that says whether an enum is signed.
pub(super) const IS_SIGNED: &str = "__cuda_verify_is_signed";

/// What a tool made, unless it refused its input.
pub(super) type Outcome<T> = std::result::Result<T, Refusal>;

/// A tool's refusal of its input. That is a finding, and no error of the comparison.
pub(super) struct Refusal {
    /// All that the tool printed.
    pub log: String,
}

/// What plain nvcc makes of a file for one architecture.
pub(super) struct Plain {
    pub ptx: String,
    pub cubin: Vec<u8>,
    /// Its warnings, and the output of `ptxas -v`.
    pub log: String,
}

/// The PTX of `nvcc -G`.
pub(super) struct DebugPtx {
    pub text: String,
    /// The enums that it has an [`IS_SIGNED`] variable for, in the order of their numbers.
    pub enums: Vec<String>,
}

/// The tools of one compilation for one virtual architecture.
pub(super) struct Tools<'a> {
    record: &'a BuildRecord,
    compilation: &'a Compilation,
    virtual_arch: Arch,
    scratch: temporary::Folder,
    /// The folder of this crate's device headers.
    header_dir: PathBuf,
}

/// Why plain nvcc cannot be given this file, if it cannot.
pub(super) fn unfit_for_nvcc(record: &BuildRecord, compilation: &Compilation) -> Option<String> {
    let path = Path::new(&record.root).join(&compilation.source);
    let special = path.to_string_lossy().chars().find(|c| "$`\"".contains(*c))?;
    Some(format!("nvcc passes its path to a shell, which would act on the `{special}` in it"))
}

impl<'a> Tools<'a> {
    pub fn new(
        record: &'a BuildRecord,
        compilation: &'a Compilation,
        virtual_arch: Arch,
    ) -> Result<Self> {
        let scratch = temporary::Folder::in_temp_dir()?;
        let header_dir = own_headers::write(scratch.path())?;
        let tools = Self { record, compilation, virtual_arch, scratch, header_dir };
        tools.write("preprocessor-options", tools.preprocessor_options())?;
        Ok(tools)
    }

    /// Runs `nvcc -cubin` on the file.
    pub fn plain_nvcc(&self, arch: Arch) -> Result<Outcome<Plain>> {
        let source = self.source();
        if self.compilation.is_ptx {
            let text = ptx::clean(&fs::read(&source).io_context("read", &source)?);
            return self.assemble(&text, arch);
        }
        let input = match self.compilation.instances.is_empty() {
            true => PathBuf::from(&self.compilation.source),
            false => self.write("instances.cu", self.source_with_instances())?,
        };
        let kept = self.folder()?;
        let mut nvcc = self.nvcc(&self.compilation.flags);
        nvcc.args(["-x=cu", "--keep", "--keep-dir"]).arg(kept.path()).arg(input);
        let (cubin, log) = match self.cubin(nvcc, self.virtual_arch, arch)? {
            Ok(made) => made,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let ptx = file_ending_in(kept.path(), ".ptx")?;
        let ptx =
            ptx.ok_or_else(|| Error::toolkit("`nvcc --keep` left no PTX; use another toolkit"))?;
        Ok(Ok(Plain { ptx: String::from_utf8_lossy(&ptx).into_owned(), cubin, log }))
    }

    /// Runs `nvcc -cubin` on PTX.
    pub fn assemble(&self, ptx: &[u8], arch: Arch) -> Result<Outcome<Plain>> {
        let mut nvcc = self.nvcc(&self.compilation.flags);
        nvcc.arg(self.write("module.ptx", ptx)?);
        let ptx = String::from_utf8_lossy(ptx).into_owned();
        Ok(self.cubin(nvcc, arch, arch)?.map(|(cubin, log)| Plain { ptx, cubin, log }))
    }

    /// Runs `nvcc -G -ptx` on the file, with all its bodies. Debug information does not say whether
    /// an enum is signed, so the compiler is asked that about each of `enums` that it can name.
    pub fn debug_ptx(&self, enums: BTreeSet<&str>) -> Result<Outcome<DebugPtx>> {
        let mut enums = Vec::from_iter(enums.into_iter().map(str::to_owned));
        let flags = without_optimization(&self.compilation.flags);
        let output = self.scratch.path().join("debug.ptx");
        loop {
            // Debug information leaves out a parameter that is `__grid_constant__`.
            let mut text = "#undef __grid_constant__\n#define __grid_constant__\n".to_owned();
            text += &self.source_with_instances();
            text += "#line 1 \"enum-signs\"\n";
            for (number, name) in enums.iter().enumerate() {
                text += &format!(
                    "__device__ bool {IS_SIGNED}{number} = (__underlying_type({name}))-1 < 0;\n"
                );
            }
            let mut nvcc = self.nvcc(&flags);
            nvcc.args(["-G", "-w", "-ptx", &format!("-arch=compute_{}", self.virtual_arch)]);
            let Err(Refusal { log }) =
                run(nvcc.arg(self.write("debug.cu", text)?).arg("-o").arg(&output))?
            else {
                let text = fs::read(&output).io_context("read", &output)?;
                return Ok(Ok(DebugPtx { text: String::from_utf8_lossy(&text).into(), enums }));
            };
            let asked = enums.len();
            let lines = enums.into_iter().zip(1..);
            let accepted = lines.filter(|(_, line)| !log.contains(&format!("enum-signs({line})")));
            enums = accepted.map(|(name, _)| name).collect();
            if enums.len() == asked {
                return Ok(Err(Refusal { log }));
            }
        }
    }

    /// The cubin or PTX that `image`, whose file is in `dir`, holds for `code`.
    pub fn extract(&self, dir: &Path, image: &Image, code: Code) -> Result<Outcome<Vec<u8>>> {
        let (option, extension) = match code {
            Code::Machine(_) => ("-xelf", "cubin"),
            Code::Ptx(_) => ("-xptx", "ptx"),
        };
        let arch = code.arch();
        let fatbin = dir.join(&image.file);
        let folder = self.folder()?;
        let mut cuobjdump = self.command(self.beside_nvcc("cuobjdump"));
        cuobjdump.current_dir(&folder).args([option, &format!(".sm_{}", arch.number)]);
        let outcome =
            run(cuobjdump.arg(std::path::absolute(&fatbin).io_context("find", &fatbin)?))?;
        let read = |arch: Arch| file_ending_in(folder.path(), &format!(".sm_{arch}.{extension}"));
        let extracted = match read(arch)? {
            // cuobjdump calls the machine code of sm_100f sm_100, and no image has both.
            None if arch.suffix == Suffix::Family => read(Arch::new(arch.number))?,
            extracted => extracted,
        };
        Ok(outcome.and_then(|log| extracted.ok_or(Refusal { log })))
    }

    /// Runs nvdisasm on bare instructions.
    pub fn disassemble(&self, instructions: &[u8], arch: Arch) -> Result<String> {
        // Toolkit 12.9 takes no family here, and the specific architecture has all its instructions.
        let arch =
            if arch.suffix == Suffix::Family { arch.with_suffix(Suffix::Specific) } else { arch };
        let mut nvdisasm = self.command(self.beside_nvcc("nvdisasm"));
        nvdisasm.arg(format!("--binary=SM{arch}")).arg(self.write("instructions", instructions)?);
        run(&mut nvdisasm)?.map_err(|Refusal { log }| {
            Error::toolkit(format!(
                "nvdisasm cannot read sm_{arch} code; use the toolkit's own: {log}"
            ))
        })
    }

    /// How nvcc spells the start of some paths here, each with the build's spelling. `assert` puts
    /// paths into the code.
    pub fn path_spellings(&self) -> Vec<(String, String)> {
        let folder = |path: &OsStr| Path::new(path).join("").to_string_lossy().into_owned();
        let out_dir = self.record.out_dir.iter().map(|dir| (folder(dir), format!("{OUT_DIR}/")));
        let own_headers = (folder(self.header_dir.as_ref()), format!("{}/", own_headers::PLACE));
        out_dir.chain([own_headers, (folder(&self.record.root), String::new())]).collect()
    }

    fn source(&self) -> PathBuf {
        Path::new(&self.record.root).join(&self.compilation.source)
    }

    /// The file, and host code that instantiates the kernel templates that the build script names.
    fn source_with_instances(&self) -> String {
        let mut text = format!("#include \"{}\"\n", self.source().display());
        for (number, kernel) in self.compilation.instances.iter().enumerate() {
            text +=
                &format!("void* __cuda_verify_instance{number}() {{ return (void*)&{kernel}; }}\n");
        }
        text
    }

    /// The includes and defines, as a file of options for the host compiler. On nvcc's own command
    /// line they would be split at commas and then read by a shell.
    fn preprocessor_options(&self) -> String {
        let Compilation { includes, defines, defines_below, choice, .. } = self.compilation;
        let includes = includes.iter().map(|dir| format!("-I{}", dir.display()));
        let macros = choice.macros.iter().map(|(name, value)| format!("{name}={value}"));
        let defines = defines.iter().cloned().chain(macros).map(|define| format!("-D{define}"));
        let applies = |(below, _): &&(Arch, String)| self.virtual_arch.number < below.number;
        let redefines = defines_below.iter().filter(applies).flat_map(|(_, define)| {
            let name = define.split(['=', '(']).next().unwrap_or(define);
            [format!("-U{name}"), format!("-D{define}")]
        });
        let quote =
            |option: String| format!("\"{}\"\n", option.replace('\\', r"\\").replace('"', "\\\""));
        // A library's file is compiled for all its targets in one call, which each of them can see.
        let archs = BTreeSet::from_iter(self.compilation.targets.iter().map(|(_, it)| it.number));
        let list = Vec::from_iter(archs.iter().map(|number| format!("{number}0"))).join(",");
        let list = self.compilation.library.iter().flat_map(|_| {
            ["-U__CUDA_ARCH_LIST__".to_owned(), format!("-D__CUDA_ARCH_LIST__={list}")]
        });
        includes.chain(defines).chain(redefines).chain(list).map(quote).collect()
    }

    fn nvcc(&self, flags: &[impl AsRef<OsStr>]) -> Command {
        let mut nvcc = self.command(&self.record.nvcc);
        let scratch = self.scratch.path();
        nvcc.arg(format!("-Xcompiler=@{}", scratch.join("preprocessor-options").display()));
        nvcc.args(flags).arg("-I").arg(&self.header_dir);
        nvcc
    }

    /// Has `nvcc` make a cubin, and returns that and the log.
    fn cubin(&self, mut nvcc: Command, from: Arch, to: Arch) -> Result<Outcome<(Vec<u8>, String)>> {
        let output = self.scratch.path().join("plain.cubin");
        nvcc.args(["-cubin", "-Xptxas=-v", &format!("-gencode=arch=compute_{from},code=sm_{to}")]);
        Ok(match run(nvcc.arg("-o").arg(&output))? {
            Ok(log) => Ok((fs::read(&output).io_context("read", &output)?, log)),
            Err(refusal) => Err(refusal),
        })
    }

    /// A command in the build's folder and environment.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, value) in &self.record.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.current_dir(&self.record.root).env("LC_ALL", "C");
        // A tool that is killed leaves its own temporary files, which then go with this folder.
        command.env("TMPDIR", self.scratch.path());
        command
    }

    /// The program `name` of nvcc's folder. Where that has none, as beside a wrapper, `PATH` decides.
    fn beside_nvcc(&self, name: &str) -> PathBuf {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let beside = Path::new(&self.record.nvcc).with_file_name(&file);
        if beside.exists() { beside } else { file.into() }
    }

    fn folder(&self) -> Result<TempDir> {
        TempDir::new(self.scratch.path(), "run-")
            .io_context("make a folder in", self.scratch.path())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        let written =
            fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, contents));
        written.io_context("write", &path).map(|()| path)
    }
}

/// `flags` without those that `-G` cannot go with: `-dopt` turns it off, and cicc refuses a second level.
fn without_optimization(flags: &[String]) -> Vec<&String> {
    let mut kept = Vec::new();
    let mut flags = flags.iter().peekable();
    while let Some(flag) = flags.next() {
        let (name, glued) =
            flag.split_once('=').map_or((&**flag, None), |(name, value)| (name, Some(value)));
        let value = glued.or(flags.peek().map(|it| it.as_str())).unwrap_or_default();
        if !(["-dopt", "--dopt"].contains(&name) || name == "-Xcicc" && value.starts_with("-O")) {
            kept.push(flag);
        } else if glued.is_none() {
            flags.next();
        }
    }
    kept
}

/// Runs `command`, and returns all that it printed.
fn run(command: &mut Command) -> Result<Outcome<String>> {
    let output = command.output().map_err(|error| {
        Error::toolkit(format!(
            "cannot run {}: {error}. The comparison needs a toolkit with nvcc, cuobjdump and nvdisasm, as `cargo kernels toolkit install` gives",
            command.get_program().display())).caused_by(error) })?;
    let log =
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end().to_owned();
    Ok(if output.status.success() { Ok(log) } else { Err(Refusal { log }) })
}

/// The contents of the file in `dir` whose name has this ending.
fn file_ending_in(dir: &Path, ending: &str) -> Result<Option<Vec<u8>>> {
    let mut paths = fs::read_dir(dir).io_context("read", dir)?.flatten().map(|entry| entry.path());
    let path = paths.find(|path| path.to_string_lossy().ends_with(ending));
    path.map(|path| fs::read(&path).io_context("read", &path)).transpose()
}
