//! Third-party kernels for tests and benchmarks. They come from the registry and are never committed.

use std::io;
use std::path::PathBuf;
use std::process::Command;

/// The device-only files directly under `src/` of candle-kernels: "the candle set".
pub const CANDLE_FILES: [&str; 11] = [
    "affine.cu",
    "binary.cu",
    "cast.cu",
    "conv.cu",
    "fill.cu",
    "indexing.cu",
    "quantized.cu",
    "reduce.cu",
    "sort.cu",
    "ternary.cu",
    "unary.cu",
];

/// The nvcc flags that candle builds them with.
pub const CANDLE_FLAGS: [&str; 3] = ["--expt-relaxed-constexpr", "-std=c++17", "-O3"];

/// Those of [`CANDLE_FILES`] that take over half of their compile time.
pub const SLOW_CANDLE_FILES: [&str; 2] = ["binary.cu", "quantized.cu"];

/// Machine code for seven architectures, plus PTX for the last.
pub const SEVEN_TARGETS: &str = "75-real;80-real;86-real;89-real;90-real;100-real;120";

/// The folder that holds [`CANDLE_FILES`].
pub fn candle() -> io::Result<PathBuf> {
    Ok(source("candle-kernels", "0.11.1")?.join("src"))
}

/// The unpacked source of a crate. `CORPUS_DIR` names a folder of such sources on a machine without Cargo.
pub fn source(name: &str, version: &str) -> io::Result<PathBuf> {
    let folder = format!("{name}-{version}");
    if let Some(dir) = std::env::var_os("CORPUS_DIR") {
        return Ok(PathBuf::from(dir).join(folder));
    }
    if let Some(found) = unpacked(&folder) {
        return Ok(found);
    }
    // `cargo info` unpacks this one crate, without its dependencies and without running its build script.
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["info", &format!("{name}@{version}")])
        .current_dir(std::env::temp_dir())
        .output()?;
    unpacked(&folder).ok_or_else(|| {
        let reason = String::from_utf8_lossy(&output.stderr);
        io::Error::other(format!("cannot fetch {folder} from the registry: {reason}"))
    })
}

/// The folder of CUTLASS's headers within `CORPUS_DIR`.
pub const CUTLASS_FOLDER: &str = "nvidia-cutlass-4.2.0.0";

/// The include folder of CUTLASS, from NVIDIA's wheel, which pip puts into the workspace's `target`.
pub fn cutlass() -> io::Result<PathBuf> {
    if let Some(dir) = std::env::var_os("CORPUS_DIR") {
        return Ok(PathBuf::from(dir).join(CUTLASS_FOLDER));
    }
    let target = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../target");
    let wheel = PathBuf::from(target).join(CUTLASS_FOLDER);
    let include = wheel.join("cutlass_library/source/include");
    if !include.exists() {
        let output = Command::new("python3")
            .args(["-m", "pip", "install", "--no-deps", "--no-compile", "nvidia-cutlass==4.2.0.0"])
            .arg("--target")
            .arg(&wheel)
            .output()?;
        if !output.status.success() {
            let reason = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(format!("cannot fetch CUTLASS with pip: {reason}")));
        }
    }
    include.canonicalize()
}

fn unpacked(folder: &str) -> Option<PathBuf> {
    let home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")))?;
    let registries = std::fs::read_dir(home.join("registry/src")).ok()?;
    registries.flatten().map(|r| r.path().join(folder)).find(|p| p.join(".cargo-ok").exists())
}
