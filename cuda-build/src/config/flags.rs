//! The arguments for nvcc, from the build script and the environment.

use super::Build;
use super::file::Shared;
use super::optimization::Optimization;
use crate::env::Env;
use crate::error::{Error, Result};
use std::path::PathBuf;

const TARGETS: &str = "targets come from CUDAARCHS, `archs`, `min_arch` and `supported_archs`";
const OUTPUT: &str = "the build chooses what nvcc writes, and where";
const LINKING: &str = "use `relocatable`, `link_with` and `lto`";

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
#[derive(Default)]
pub(crate) struct Ambient {
    pub flags: Vec<String>,
    /// The header folders of dependencies.
    pub(super) includes: Vec<PathBuf>,
    pub(super) debug: Option<bool>,
    pub(super) quick: Option<bool>,
}

impl Ambient {
    /// `target` and `host` are Rust's triples.
    pub fn of(build: &Build, env: &Env, target: Option<&str>, host: &str) -> Result<Self> {
        let text = env.get("CUDAFLAGS").unwrap_or_default();
        let mut flags = text.to_str().and_then(shlex::split).ok_or_else(|| {
            Error::config(format!("CUDAFLAGS is {text:?}; close its quotes, and keep it to UTF-8"))
        })?;
        flags.extend(
            host_compiler(env, target.unwrap_or(host), host)?
                .map(|path| format!("-ccbin={}", path.display())),
        );
        let mut includes = Vec::new();
        for links in &build.header_crates {
            let name = format!("DEP_{}_INCLUDE", links.to_uppercase().replace('-', "_"));
            let fix = format!("add the crate with `links = {links:?}` to [dependencies]");
            let dirs = env
                .unwatched(&name)
                .ok_or_else(|| Error::config(format!("Cargo has not set {name}; {fix}")))?;
            includes.extend(std::env::split_paths(dirs));
        }
        Ok(Self {
            includes,
            flags,
            debug: env.switch("CUDA_BUILD_DEBUG")?,
            quick: env.switch("CUDA_BUILD_QUICK")?,
        })
    }

    /// The arguments for nvcc of a file that has the settings `own`, in a build that has `all`.
    pub(super) fn flags_of(
        &self,
        optimization: Optimization,
        all: &Shared,
        own: &Shared,
    ) -> Result<Vec<String>> {
        let mut flags = [&optimization.flags()?[..], &all.flags, &own.flags, &self.flags].concat();
        check(&flags)?;
        if own.quick.or(all.quick).or(self.quick).unwrap_or(false) {
            flags.push("-Ofc=max".to_owned());
        }
        Ok(flags)
    }
}

/// The compiler to name to nvcc. It must be the target's, which decides types such as `char` and `long`.
fn host_compiler(env: &Env, target: &str, host: &str) -> Result<Option<PathBuf>> {
    let (origin, path) = match env.first(&["CUDAHOSTCXX", "NVCC_CCBIN"]) {
        Some((var, value)) => (var.to_owned(), PathBuf::from(value)),
        // nvcc finds the machine's own gcc, but not Visual Studio.
        None if target == host && !target.ends_with("msvc") => return Ok(None),
        None => {
            let mut cc = cc::Build::new();
            let found = cc
                .cpp(true)
                .target(target)
                .host(host)
                .opt_level(0)
                .debug(false)
                .cargo_metadata(false)
                .cargo_warnings(false)
                .try_get_compiler();
            let found = found.map_err(|error| {
                Error::toolkit(format!(
                    "no C++ compiler for {target}: {error}. Name one in CUDAHOSTCXX"
                ))
            })?;
            (format!("the C++ compiler for {target}"), found.path().to_owned())
        }
    };
    let found = path.is_dir().then(|| path.clone()).or_else(|| env.which(&path, &[]));
    found.map(Some).ok_or_else(|| {
        Error::toolkit(format!(
            "{origin} is {path:?}, which does not exist. Install it, or name another in CUDAHOSTCXX"
        ))
    })
}

fn check(flags: &[String]) -> Result<()> {
    let mut is_value = false;
    for flag in flags {
        if flag
            .split([',', '=', ' '])
            .any(|part| part.starts_with('@') || ["-optf", "--options-file"].contains(&part))
            && !flag.starts_with("-D")
        {
            let fix = "an edit to that file would go unnoticed; pass its contents with `flags`";
            return Err(Error::config(format!("remove the flag `{flag}`: {fix}")));
        }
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
