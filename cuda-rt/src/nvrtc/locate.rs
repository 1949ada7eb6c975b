//! Where NVRTC and CUDA's headers may be.

use cuda_model::files::user_cache_dir;
use std::env::{split_paths, var_os};
use std::fs;
use std::path::{Path, PathBuf};

/// The names of the library in CUDA 13 and 12.
const NAMES: [&str; 2] = match cfg!(windows) {
    true => ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"],
    false => ["libnvrtc.so.13", "libnvrtc.so.12"],
};

/// What to try to load, best first. A bare name is left to the system's search.
pub fn candidates() -> Vec<PathBuf> {
    let inside = |root: PathBuf| {
        let dirs = ["lib64", "lib", "bin/x64", "bin"].map(|dir| root.join(dir));
        dirs.into_iter().flat_map(|dir| NAMES.map(|name| dir.join(name))).filter(|it| it.is_file())
    };
    let named = named_toolkits().flat_map(inside);
    named.chain(NAMES.map(PathBuf::from)).chain(usual_toolkits().flat_map(inside)).collect()
}

/// The folders with CUDA's headers. Those that came with the `library` come before any other toolkit's.
pub fn include_dirs(library: &Path) -> Vec<PathBuf> {
    // The wheels of CUDA 12 give each part a folder, and Debian has `/usr/lib/x86_64-linux-gnu`.
    let above = library.ancestors().skip(2).take(2);
    let beside = above.flat_map(|dir| [dir.to_owned(), dir.join("cuda_runtime")]);
    let roots = beside.chain(named_toolkits()).chain(usual_toolkits());
    let found = roots.map(|root| root.join("include")).find(|it| it.join("cuda_fp16.h").is_file());
    // CUDA 13 has moved CUB and libcu++ into `cccl`.
    found
        .into_iter()
        .flat_map(|dir| [dir.clone(), dir.join("cccl")])
        .filter(|it| it.is_dir())
        .collect()
}

/// The files that this process has mapped, each time with the range of addresses. Only Linux tells.
pub fn mapped_files() -> Vec<(std::ops::Range<usize>, PathBuf)> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    let mapping = |line: &str| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let address = |digits| usize::from_str_radix(digits, 16).ok();
        Some((address(start)?..address(end)?, line[line.find('/')?..].into()))
    };
    String::from_utf8_lossy(&maps).lines().filter_map(mapping).collect()
}

fn named_toolkits() -> impl Iterator<Item = PathBuf> {
    let values = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(var_os);
    values.filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn usual_toolkits() -> impl Iterator<Item = PathBuf> {
    let nvcc = format!("nvcc{}", std::env::consts::EXE_SUFFIX);
    let path = var_os("PATH").unwrap_or_default();
    let nvcc = split_paths(&path).find_map(|dir| dir.join(&nvcc).canonicalize().ok());
    let on_path = nvcc.and_then(|nvcc| Some(nvcc.parent()?.parent()?.to_owned()));
    let standard = ["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from);
    on_path.into_iter().chain(managed_toolkit()).chain(standard)
}

/// The toolkit that `cargo kernels toolkit install` chose last.
fn managed_toolkit() -> Option<PathBuf> {
    let toolkits = user_cache_dir(var_os)?.join("cuda-build/toolkits");
    let version = fs::read_to_string(toolkits.join("current")).ok()?;
    let major = version.trim().split('.').next()?;
    Some(toolkits.join(version.trim()).join(format!("nvidia/cu{major}")))
}
