//! NVRTC's library, and the functions of `nvrtc.h` that this crate uses.

use super::locate;
use crate::error::{Error, Result};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;
use std::sync::LazyLock;

/// An `nvrtcResult`. Zero is success.
pub type Status = c_int;
/// An `nvrtcProgram`.
pub type Handle = *mut c_void;
type Text = *const c_char;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[expect(non_snake_case, reason = "the fields are the library's symbols")]
        pub struct NvrtcFunctions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl NvrtcFunctions {
            /// # Safety
            /// `library` must be NVRTC, and stay loaded.
            unsafe fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each type is the one that `nvrtc.h` gives the symbol.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

functions! {
    nvrtcVersion(*mut c_int, *mut c_int) -> Status;
    nvrtcGetErrorString(Status) -> Text;
    nvrtcGetNumSupportedArchs(*mut c_int) -> Status;
    nvrtcGetSupportedArchs(*mut c_int) -> Status;
    nvrtcCreateProgram(*mut Handle, Text, Text, c_int, *const Text, *const Text) -> Status;
    nvrtcDestroyProgram(*mut Handle) -> Status;
    nvrtcAddNameExpression(Handle, Text) -> Status;
    nvrtcCompileProgram(Handle, c_int, *const Text) -> Status;
    nvrtcGetLoweredName(Handle, Text, *mut Text) -> Status;
    nvrtcGetProgramLogSize(Handle, *mut usize) -> Status;
    nvrtcGetProgramLog(Handle, *mut c_char) -> Status;
    nvrtcGetPTXSize(Handle, *mut usize) -> Status;
    nvrtcGetPTX(Handle, *mut c_char) -> Status;
    nvrtcGetCUBINSize(Handle, *mut usize) -> Status;
    nvrtcGetCUBIN(Handle, *mut c_char) -> Status;
}

/// The NVRTC of this process. It is never unloaded.
pub struct Nvrtc {
    pub functions: NvrtcFunctions,
    /// Such as `13.0`.
    pub version: String,
    /// The architectures that it compiles for, such as 90.
    pub archs: Vec<c_int>,
    /// The folders with CUDA's headers.
    pub include_dirs: Vec<PathBuf>,
    /// What tells it from every other build of NVRTC, where that is known. Its version does not.
    pub identity: Option<String>,
}

impl Nvrtc {
    /// Loads the library at the first call.
    pub fn get() -> Result<&'static Self> {
        static NVRTC: LazyLock<Result<Nvrtc>> = LazyLock::new(|| {
            let mut first_failure = None;
            for path in locate::candidates() {
                match Nvrtc::load(path) {
                    Ok(nvrtc) => return Ok(nvrtc),
                    Err(error) => _ = first_failure.get_or_insert(error),
                }
            }
            let cause = first_failure.map_or(String::new(), |error| {
                std::error::Error::source(&error).unwrap_or(&error).to_string()
            });
            Err(Error::Program {
                problem: format!(
                    "cannot load NVRTC ({cause}); set CUDA_HOME to a toolkit that has it, \
                     or run `cargo kernels toolkit install --with nvrtc`"
                ),
            })
        });
        NVRTC.as_ref().map_err(Error::clone)
    }

    fn load(path: PathBuf) -> Result<Self, libloading::Error> {
        // SAFETY: the library of this name is NVRTC, which any thread may load. It is leaked.
        let functions = unsafe { NvrtcFunctions::find(Box::leak(Box::new(Library::new(&path)?))) }?;
        let [mut major, mut minor, mut count] = [0; 3];
        // SAFETY: the calls store integers, the last one as many as the one before it said. They fail only for null.
        let archs = unsafe {
            (functions.nvrtcVersion)(&raw mut major, &raw mut minor);
            (functions.nvrtcGetNumSupportedArchs)(&raw mut count);
            let mut archs = vec![0; count as usize];
            (functions.nvrtcGetSupportedArchs)(archs.as_mut_ptr());
            archs
        };
        let address = functions.nvrtcVersion as usize;
        let mapped = locate::mapped_files().into_iter().find(|(range, _)| range.contains(&address));
        let mapped = mapped.map(|(_, file)| file);
        let file = mapped.as_ref().unwrap_or(&path);

        // NVRTC opens this by its bare name, which finds it only on the search path or if it is loaded.
        let builtins = match cfg!(windows) {
            true => format!("nvrtc-builtins64_{major}{minor}.dll"),
            false => format!("libnvrtc-builtins.so.{major}.{minor}"),
        };
        // SAFETY: the library of this name is part of NVRTC.
        let builtins = unsafe {
            Library::new(file.with_file_name(&builtins)).or_else(|_| Library::new(&builtins))
        }?;
        std::mem::forget(builtins);
        Ok(Self {
            functions,
            version: format!("{major}.{minor}"),
            archs,
            include_dirs: locate::include_dirs(file),
            identity: mapped.and_then(identity),
        })
    }

    /// Turns the `status` of `call` into a `Result`.
    pub fn check(&self, call: &str, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the function gives a static C string for any status.
        let name = unsafe { CStr::from_ptr((self.functions.nvrtcGetErrorString)(status)) };
        Err(Error::Program { problem: format!("{call} returned {}", name.to_string_lossy()) })
    }
}

/// The stamps of the mapped `library` and of its built-in headers. Linux puts ` (deleted)` after the name of a
/// file that was replaced since it was mapped, so that one has none.
fn identity(library: PathBuf) -> Option<String> {
    let mut files = Vec::from_iter(locate::mapped_files().into_iter().map(|(_, file)| file));
    files.retain(|file| file.to_string_lossy().contains("/libnvrtc-builtins."));
    files.dedup();
    let stamp = |file: &PathBuf| Some(format!("{file:?} {}\n", stamp(&file.metadata().ok()?)));
    files.first()?;
    files.iter().chain([&library]).map(stamp).collect()
}

/// A text that changes whenever a file is written, also if its size and time of modification are restored.
pub fn stamp(file: &std::fs::Metadata) -> String {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = ();
    format!("{} {:?} {changed:?}", file.len(), file.modified().ok())
}
