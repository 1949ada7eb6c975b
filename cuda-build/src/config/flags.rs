//! The arguments for nvcc, from the build script and the environment.

use crate::env::Env;
use crate::error::{Error, Result};

const TARGETS: &str = "targets come from CUDAARCHS, `archs`, `min_arch` and `supported_archs`";
const OUTPUT: &str = "the build chooses what nvcc writes, and where";
const LINKING: &str =
    "each file is compiled on its own, with no device link; include the other files in it";

/// Options that would make nvcc do other steps than the build expects, by their short and long names.
const REFUSED: [(&[&str], &str); 3] = [
    (&["arch", "gpu-architecture", "code", "gpu-code", "gencode", "generate-code"], TARGETS),
    (
        &[
            "o",
            "output-file",
            "odir",
            "output-directory",
            "c",
            "compile",
            "ptx",
            "cubin",
            "fatbin",
            "E",
            "preprocess",
            "lib",
            "shared",
            "run",
            "keep",
            "keep-dir",
            "save-temps",
            "dryrun",
            "M",
            "MM",
            "MD",
            "MMD",
            "MF",
            "x",
        ],
        OUTPUT,
    ),
    (
        &[
            "rdc",
            "relocatable-device-code",
            "dc",
            "device-c",
            "dlink",
            "device-link",
            "dlto",
            "lto",
        ],
        LINKING,
    ),
];

/// What the environment adds to every file.
pub(super) fn from_env(env: &Env) -> Result<Vec<String>> {
    let text = env.get("CUDAFLAGS").unwrap_or_default();
    let mut flags = text.to_str().and_then(shlex::split).ok_or_else(|| {
        Error::config(format!("CUDAFLAGS is {text:?}; close its quotes, and keep it to UTF-8"))
    })?;
    if let Some((var, compiler)) = env.first(&["CUDAHOSTCXX", "NVCC_CCBIN"]) {
        let path = std::path::Path::new(compiler);
        let found = path.is_dir().then(|| path.to_owned()).or_else(|| env.which(path, &[]));
        let found = found.ok_or_else(|| {
            Error::toolkit(format!(
                "{var} is {compiler:?}, which does not exist. Correct {var} or unset it"
            ))
        })?;
        flags.push(format!("-ccbin={}", found.display()));
    }
    Ok(flags)
}

pub(super) fn check(flags: &[String]) -> Result<()> {
    let mut is_value = false;
    for flag in flags {
        // What follows `-Xcompiler` and its kin is meant for another tool.
        let takes_value =
            (flag.starts_with("-X") || flag.ends_with("-options")) && !flag.contains('=');
        if std::mem::replace(&mut is_value, takes_value)
            || !flag.starts_with('-')
            || flag.ends_with("=false")
        {
            continue;
        }
        let name = flag.trim_start_matches('-').split('=').next().unwrap_or_default();
        if let Some((_, why)) = REFUSED.iter().find(|(names, _)| names.contains(&name)) {
            return Err(Error::config(format!("remove the flag `{flag}`: {why}")));
        }
    }
    match flags.iter().find(|flag| flag.contains(char::is_control)) {
        Some(flag) => {
            Err(Error::config(format!("the flag {flag:?} has a control character; remove it")))
        }
        None => Ok(()),
    }
}
