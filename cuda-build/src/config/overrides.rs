//! The arguments for nvcc, from the build script and the environment.

use super::file::Shared;
use super::optimization::Optimization;
use super::{Build, KernelList};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::toolkit::{Flag, VariableFlags};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The variables that [`EnvOverrides`] reads and that can change a kernel's code.
pub(crate) const CODE_VARS: [&str; 3] = [FLAGS_VAR, DEBUG_VAR, QUICK_VAR];

const FLAGS_VAR: &str = "CUDAFLAGS";
const DEBUG_VAR: &str = "CUDA_BUILD_DEBUG";
const QUICK_VAR: &str = "CUDA_BUILD_QUICK";

/// What the environment adds to every file.
#[derive(Default)]
pub(crate) struct EnvOverrides {
    flags: Vec<String>,
    /// The flag that names the host compiler unless another flag does, or why there is no compiler.
    default_host_compiler: Option<Result<String>>,
    /// The header folders of dependencies.
    pub(super) includes: Vec<PathBuf>,
    pub(super) debug: Option<bool>,
    pub(super) quick: Option<bool>,
    pub list: Option<Arc<KernelList>>,
}

impl EnvOverrides {
    /// `target` and `host` are Rust's triples.
    pub fn of(
        build: &Build,
        env: &Env,
        root: &Path,
        target: Option<&str>,
        host: &str,
    ) -> Result<Self> {
        let text = env.get(FLAGS_VAR).unwrap_or_default();
        let mut flags = text.to_str().and_then(shlex::split).ok_or_else(|| {
            Error::config(format!(
                "{FLAGS_VAR} is {text:?}; close its quotes, and keep it to UTF-8"
            ))
        })?;
        check(&flags, Some(FLAGS_VAR))?;
        let chosen = env.get("CUDAHOSTCXX").map(|path| ccbin("CUDAHOSTCXX", path.as_ref(), env));
        flags.extend(chosen.transpose()?);
        let is_named = VariableFlags::read(env, root)?
            .variables_with(Flag::names_host_compiler)
            .next()
            .is_some();
        let default_host_compiler =
            if is_named { None } else { default_host_compiler(env, target.unwrap_or(host), host) };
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
            default_host_compiler,
            debug: env.switch(DEBUG_VAR)?,
            quick: env.switch(QUICK_VAR)?,
            list: None,
        })
    }

    /// The arguments for nvcc of a file that has the settings `own`, in a build that has `all`.
    pub(super) fn flags_of(
        &self,
        optimization: Optimization,
        all: &Shared,
        own: &Shared,
    ) -> Result<Vec<String>> {
        let mut flags =
            self.after(&[&optimization.flags()?[..], &all.flags, &own.flags].concat())?;
        if own.quick.or(all.quick).or(self.quick).unwrap_or(false) {
            flags.push("-Ofc=max".to_owned());
        }
        Ok(flags)
    }

    /// The build script's flags `own`, followed by those of the environment.
    pub fn after(&self, own: &[String]) -> Result<Vec<String>> {
        check(own, None)?;
        let mut flags = [own, &self.flags].concat();
        if !Flag::parse(&flags).iter().any(Flag::names_host_compiler) {
            flags.extend(self.default_host_compiler.clone().transpose()?);
        }
        Ok(flags)
    }
}

/// The flag for the host compiler where no other names one. That compiler must be the target's, which
/// decides types such as `char` and `long`.
fn default_host_compiler(env: &Env, target: &str, host: &str) -> Option<Result<String>> {
    if let Some(path) = env.get("NVCC_CCBIN") {
        return Some(ccbin("NVCC_CCBIN", path.as_ref(), env));
    }
    // nvcc finds the machine's own gcc, but not Visual Studio.
    if target == host && !target.ends_with("msvc") {
        return None;
    }
    let found = cc::Build::new()
        .cpp(true)
        .target(target)
        .host(host)
        .opt_level(0)
        .debug(false)
        .cargo_metadata(false)
        .cargo_warnings(false)
        .try_get_compiler();
    Some(match found {
        Ok(found) => ccbin(&format!("the C++ compiler for {target}"), found.path(), env),
        Err(error) => Err(Error::toolkit(format!(
            "no C++ compiler for {target}: {error}. Name one in CUDAHOSTCXX"
        ))
        .caused_by(error)),
    })
}

/// The flag that names the compiler `path`, which `origin` gave.
fn ccbin(origin: &str, path: &Path, env: &Env) -> Result<String> {
    env.watch_path_for(path, &[]);
    let found = path.is_dir().then(|| path.to_owned()).or_else(|| env.which(path, &[]));
    found.map(|found| format!("-ccbin={}", found.display())).ok_or_else(|| {
        Error::toolkit(format!(
            "{origin} is {path:?}, which does not exist. Install it, or name another in CUDAHOSTCXX"
        ))
    })
}

/// Fails if a build cannot honour one of the flags in `words`. `origin` is their variable, if any.
fn check(words: &[String], origin: Option<&str>) -> Result<()> {
    if let Some(word) = words.iter().find(|word| word.contains(char::is_control)) {
        return Err(Error::config(format!("the flag {word:?} has a control character; remove it")));
    }
    for flag in Flag::parse(words) {
        // Vendored kernels are held against the flags alone.
        if flag.names_flag_file() {
            let fix = "an edit to that file would go unnoticed; pass its contents with `flags`";
            return Err(flag.refusal(origin, fix));
        }
        flag.check(origin)?;
    }
    Ok(())
}
