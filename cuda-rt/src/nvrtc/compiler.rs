//! One run of NVRTC.

use super::library::{Handle, Nvrtc, Status};
use super::source::CudaSource;
use crate::driver;
use crate::error::{Error, Result};
use cuda_model::{Arch, Code, ComputeCapability, Suffix};
use std::ffi::{CStr, CString, c_char, c_int};

/// All that goes into a compilation, but for the headers on disk.
pub struct Invocation<'a> {
    pub nvrtc: &'static Nvrtc,
    pub source: &'a CudaSource,
    /// The target, the user's options and the folders with headers.
    pub options: Vec<String>,
}

/// What a run gave.
pub struct CompilerOutput {
    pub log: String,
    /// Why it failed, if it did. It then has nothing but the log.
    pub failure: Option<Error>,
    pub ptx: Vec<u8>,
    /// It is empty for a virtual architecture.
    pub cubin: Vec<u8>,
    /// The symbol for each name expression.
    pub symbols: Vec<String>,
}

impl<'a> Invocation<'a> {
    pub fn new(
        nvrtc: &'static Nvrtc,
        source: &'a CudaSource,
        gpu: ComputeCapability,
    ) -> Result<Self> {
        let refuse = |why: String| Error::Program {
            problem: format!("cannot compile {}: {why}", source.name),
        };
        let is_target =
            |it: &&String| it.starts_with("-arch") || it.starts_with("--gpu-architecture");
        if let Some(option) = source.options.iter().find(is_target) {
            let fix = "for a target such as sm_90a, call `architecture_specific`";
            return Err(refuse(format!("the GPU gives the target, so remove `{option}`; {fix}")));
        }
        let target =
            target(&nvrtc.archs, gpu.arch(), source.is_architecture_specific).ok_or_else(|| {
                let version = &nvrtc.version;
                refuse(format!(
                    "NVRTC {version} has no target for sm_{}; set CUDA_HOME to a toolkit that has",
                    gpu.arch()
                ))
            })?;
        let mut options = vec![format!("-arch={target}")];
        options.extend(source.options.iter().cloned());
        for dir in source.include_dirs.iter().chain(&nvrtc.include_dirs) {
            let text =
                dir.to_str().ok_or_else(|| refuse(format!("{dir:?} is not UTF-8; rename it")))?;
            options.push(format!("-I{text}"));
        }
        Ok(Self { nvrtc, source, options })
    }

    /// Compiles the source with `ending` after it, and asks for the symbol of each of `expressions`.
    pub fn run(
        &self,
        ending: &str,
        more_options: &[&str],
        expressions: &[String],
    ) -> Result<CompilerOutput> {
        let Self { nvrtc, source, .. } = *self;
        let api = &nvrtc.functions;
        let text = self.c_string(&[&source.text, ending].concat())?;
        let name = self.c_string(&source.name)?;
        let header_names = self.c_strings(source.headers.keys())?;
        let header_texts = self.c_strings(source.headers.values())?;
        let options = self.options.iter().map(String::as_str).chain(more_options.iter().copied());
        let options = self.c_strings(options)?;
        let expressions = self.c_strings(expressions)?;
        let pointers = |texts: &[CString]| Vec::from_iter(texts.iter().map(|it| it.as_ptr()));

        let mut program = NvrtcProgram { nvrtc, handle: std::ptr::null_mut() };
        // SAFETY: each array has as many C strings as its count says, and all outlive the program.
        let status = unsafe {
            let created = (api.nvrtcCreateProgram)(
                &raw mut program.handle,
                text.as_ptr(),
                name.as_ptr(),
                header_names.len() as c_int,
                pointers(&header_texts).as_ptr(),
                pointers(&header_names).as_ptr(),
            );
            nvrtc.check("nvrtcCreateProgram", created)?;
            for expression in &expressions {
                let added = (api.nvrtcAddNameExpression)(program.handle, expression.as_ptr());
                nvrtc.check("nvrtcAddNameExpression", added)?;
            }
            (api.nvrtcCompileProgram)(
                program.handle,
                options.len() as c_int,
                pointers(&options).as_ptr(),
            )
        };
        let log = program.bytes(
            "nvrtcGetProgramLog",
            api.nvrtcGetProgramLogSize,
            api.nvrtcGetProgramLog,
        )?;
        let mut output = CompilerOutput {
            log: driver::text(&log),
            failure: nvrtc.check("NVRTC", status).err(),
            ptx: Vec::new(),
            cubin: Vec::new(),
            symbols: Vec::new(),
        };
        if output.failure.is_none() {
            output.ptx = program.bytes("nvrtcGetPTX", api.nvrtcGetPTXSize, api.nvrtcGetPTX)?;
            output.ptx.pop_if(|last| *last == 0);
            output.cubin =
                program.bytes("nvrtcGetCUBIN", api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)?;
            output.symbols =
                expressions.iter().map(|it| program.symbol(it)).collect::<Result<_>>()?;
        }
        Ok(output)
    }

    /// The error for a compilation that failed for this reason.
    pub fn error(&self, why: impl std::fmt::Display) -> Error {
        Error::Program { problem: format!("cannot compile {}: {why}", self.source.name) }
    }

    fn c_strings(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<CString>> {
        texts.into_iter().map(|text| self.c_string(text.as_ref())).collect()
    }

    fn c_string(&self, text: &str) -> Result<CString> {
        CString::new(text).map_err(|error| {
            let before = text[..error.nul_position()].rsplit('\n').next().unwrap_or_default();
            self.error(format_args!("there is a NUL after {before:?}; remove it"))
        })
    }
}

/// Machine code, which any driver of the same major version loads. For a GPU that is newer than NVRTC, PTX.
fn target(known: &[c_int], gpu: Arch, is_specific: bool) -> Option<Code> {
    let nearest = *known.iter().filter(|&&arch| arch <= gpu.number.into()).max()?;
    let nearest = Arch::new(nearest as u16);
    match (nearest == gpu, is_specific && gpu.number >= 90) {
        (true, true) => Some(Code::Machine(gpu.with_suffix(Suffix::Specific))),
        (true, false) => Some(Code::Machine(gpu)),
        (false, true) => None,
        (false, false) => Some(Code::Ptx(nearest)),
    }
}

struct NvrtcProgram {
    nvrtc: &'static Nvrtc,
    handle: Handle,
}

impl NvrtcProgram {
    /// Reads one of its results with the pair of functions for that.
    fn bytes(
        &self,
        call: &str,
        size: unsafe extern "C" fn(Handle, *mut usize) -> Status,
        read: unsafe extern "C" fn(Handle, *mut c_char) -> Status,
    ) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: the program is alive, and the call stores one integer.
        self.nvrtc.check(call, unsafe { size(self.handle, &raw mut len) })?;
        let mut bytes = vec![0u8; len];
        if len > 0 {
            // SAFETY: there is room for as many bytes as NVRTC asked for.
            self.nvrtc.check(call, unsafe { read(self.handle, bytes.as_mut_ptr().cast()) })?;
        }
        Ok(bytes)
    }

    fn symbol(&self, expression: &CStr) -> Result<String> {
        let mut symbol = std::ptr::null();
        // SAFETY: on success the call stores a C string that lives as long as the program.
        unsafe {
            let find = self.nvrtc.functions.nvrtcGetLoweredName;
            let status = find(self.handle, expression.as_ptr(), &raw mut symbol);
            self.nvrtc.check("nvrtcGetLoweredName", status)?;
            Ok(CStr::from_ptr(symbol).to_string_lossy().into_owned())
        }
    }
}

impl Drop for NvrtcProgram {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the program is alive, and nothing uses it afterwards.
            unsafe { (self.nvrtc.functions.nvrtcDestroyProgram)(&raw mut self.handle) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_is_the_gpu_or_the_nearest_ptx() {
        let target = |gpu, is_specific| {
            target(&[75, 80, 90], Arch::new(gpu), is_specific).map(|code| code.to_string())
        };
        assert_eq!(target(90, false).unwrap(), "sm_90");
        assert_eq!(target(90, true).unwrap(), "sm_90a");
        assert_eq!(target(80, true).unwrap(), "sm_80");
        assert_eq!(target(120, false).unwrap(), "compute_90");
        assert_eq!([target(120, true), target(70, false)], [None, None]);
    }
}
