//! Asks the nvcc program, or the wrapper that stands for it, what it would do.
//!
//! The answers of a plain nvcc come from the cache while all that it reads is unchanged. Nothing shows
//! what a wrapper reads, so that is asked in every build.

use super::context::QueryContext;
use super::dryrun::Dryrun;
use super::environment::{EnvChanges, SEARCH_PATH_VARS, is_changeable, is_private};
use super::flags::{Flag, VariableFlags};
use super::locate::NVCC;
use super::{ToolEnv, explain, wrapper};
use crate::cache::{Digest, Stamp, TempDir};
use crate::error::{Error, IoContext, Result, print_to_stderr};
use crate::scheduler::{OnceMap, ProcessOutput};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// The variables that change nvcc's commands, apart from those with flags and those of its profile.
const NVCC_VARS: [&str; 8] = [
    "NVCC_CCBIN",
    "INCLUDES",
    "SYSTEM_INCLUDES",
    "LIBRARIES",
    "CICC_PATH",
    "NVVMIR_LIBRARY_DIR",
    "NV_NVVM_VERSION",
    "NVHPC_CUDA_HOME",
];

const PROFILE: &str = "nvcc.profile";

/// Stands before and after the variables that a shell prints, since a wrapper may print too.
const MARK: &str = "cuda-build-environment";

pub(super) struct NvccProgram<'a> {
    pub context: QueryContext<'a>,
    pub nvcc: PathBuf,
    /// Identifies a plain nvcc with its profile and the variables that it reads. A wrapper has none.
    pub identity: Option<Digest>,
    /// What a wrapper and nvcc together change, for each set of flags.
    environments: OnceMap<Vec<String>, Result<EnvChanges>>,
}

/// An answer of a plain nvcc, as it is cached.
#[derive(Serialize, Deserialize)]
struct CachedDryrun {
    dryrun: Dryrun,
    /// nvcc adapts its commands to the version of the host compiler.
    host_compiler: Option<Digest>,
}

impl<'a> NvccProgram<'a> {
    pub fn new(nvcc: PathBuf, context: QueryContext<'a>) -> Self {
        let profile = std::fs::read(nvcc.with_file_name(PROFILE)).ok();
        let profile = profile.filter(|_| !wrapper::is_wrapper(&nvcc));
        if profile.is_none() {
            context.depend_on_nvcc_wrapper(&nvcc);
        }
        let mut variables = profile_variables(profile.as_deref().unwrap_or_default());
        variables.extend(VariableFlags::names().chain(NVCC_VARS).map(String::from));
        let env = context.env;
        let identity = profile.map(|profile| {
            let values = Vec::from_iter(variables.iter().map(|name| env.unwatched(name)));
            let has_paths = SEARCH_PATH_VARS.map(|name| env.unwatched(name).is_some());
            Digest::with_crate_version((&nvcc, Stamp::of(&nvcc), profile, values, has_paths))
        });
        context.depend_on_variables(variables);
        Self { context, nvcc, identity, environments: OnceMap::default() }
    }

    /// What nvcc prints about itself for `option`, which no flag of the environment may change.
    pub fn describe(&self, option: &str) -> Result<String> {
        let mut command = self.context.env.command(&self.nvcc);
        for name in VariableFlags::names() {
            command.env_remove(name);
        }
        Ok(self.query(command.arg(option))?.log)
    }

    /// What nvcc would run for the user's `flags`, followed by the build's own `request`.
    pub fn dryrun(&self, flags: &[String], request: &[String]) -> Result<Dryrun> {
        let QueryContext { env, cache, root, .. } = self.context;
        let variables = VariableFlags::read(env, root)?;
        variables.check()?;
        let (paths, hashes): (Vec<_>, Vec<_>) = variables.files.iter().cloned().unzip();
        self.context.depend_on_files(paths);
        let key = self.identity.map(|identity| Digest::of((identity, flags, request, hashes)));
        let dryrun = match key.and_then(|key| cache.get::<CachedDryrun>(key)) {
            Some((known, _)) if self.host_compiler(&known.dryrun)? == known.host_compiler => {
                known.dryrun
            }
            _ => {
                let dryrun = self.run_dry(&[flags, request].concat())?;
                if let Some(key) = key {
                    let host_compiler = self.host_compiler(&dryrun)?;
                    cache.put(key, &CachedDryrun { dryrun: dryrun.clone(), host_compiler }, &[]);
                }
                dryrun
            }
        };
        if let Some(bin) = dryrun.vars.get("_HERE_").map(PathBuf::from) {
            let real = [bin.join(NVCC), bin.join(PROFILE)];
            self.context.depend_on_files(real.into_iter().filter(|file| file.is_file()));
        }
        if Flag::parse(flags).iter().any(Flag::is_verbose)
            || variables.variables_with(Flag::is_verbose).next().is_some()
        {
            print_to_stderr(&dryrun);
        }
        Ok(dryrun)
    }

    /// What the commands of `dryrun`, which nvcc gave for `flags`, share.
    pub fn tool_env(&self, dryrun: &Dryrun, flags: &[String]) -> Result<ToolEnv> {
        let environment = if self.identity.is_some() || cfg!(windows) {
            dryrun.environment.clone()
        } else {
            self.environments.get(flags.to_vec(), || self.wrapped_environment(flags))?
        };
        Ok(ToolEnv::new(dryrun, environment, &self.context))
    }

    /// The places that a flag of this build can come from, for a message.
    pub fn flag_sources(&self, flags: &[String]) -> String {
        let own = (!flags.is_empty()).then(|| "the build's flags or CUDAFLAGS".to_owned());
        let set = VariableFlags::names().filter(|name| self.context.env.get(name).is_some());
        let hidden = match self.identity {
            Some(_) => self.nvcc.with_file_name(PROFILE).display().to_string(),
            None => format!("the wrapper {}", self.nvcc.display()),
        };
        Vec::from_iter(own.into_iter().chain(set.map(String::from)).chain([hidden])).join(", or ")
    }

    fn query(&self, command: &mut Command) -> Result<ProcessOutput> {
        match self.identity {
            Some(_) => self.context.query(command),
            None => self.context.query_unrecorded(command),
        }
    }

    fn run_dry(&self, args: &[String]) -> Result<Dryrun> {
        let answer = self.query(self.context.env.command(&self.nvcc).arg("--dryrun").args(args))?;
        let mut dryrun = Dryrun::parse(&answer.log);
        // A wrapper that filters nvcc's output can lose its exit status.
        if !answer.success || answer.log.contains("nvcc fatal") {
            return Err(Error::toolkit(explain(&dryrun.messages.join("\n"))));
        }
        dryrun.environment = EnvChanges::assigning(&dryrun.vars, self.context.env);
        Ok(dryrun)
    }

    /// Identifies the host compiler of `dryrun`, if it is found.
    fn host_compiler(&self, dryrun: &Dryrun) -> Result<Option<Digest>> {
        let Some(words) = dryrun.host_command() else { return Ok(None) };
        let identify = |program: PathBuf| match dryrun.uses_msvc() {
            true => Ok(self.context.files_key(&[program])),
            false => Ok(self.context.host_identity(&program, words, &dryrun.environment)?.key),
        };
        self.context.program(&words[0], &dryrun.environment).map(identify).transpose()
    }

    /// A dry run shows only the variables that nvcc sets. A program that `nvcc --run` starts sees the
    /// wrapper's too.
    fn wrapped_environment(&self, flags: &[String]) -> Result<EnvChanges> {
        let env = self.context.env;
        let dir = env.temp_dir();
        let folder = TempDir::new(&dir, "cuda-build-").io_context("write to", &dir)?;
        let path = folder.path().join("script");
        let script = fs::write(&path, format!("printf {MARK}; /usr/bin/env -0; printf {MARK}\n"))
            .and_then(|()| fs::File::open(&path))
            .io_context("write to", &dir)?;
        let mut command = env.command(&self.nvcc);
        command.args(flags).args(["--run", "/bin/sh"]).stdin(script);
        let log = self.context.query_unrecorded(&mut command)?.log;
        let listing = log.split(MARK).nth(1).filter(|listing| listing.contains('\0'));
        let listing = listing.ok_or_else(|| {
            Error::toolkit(format!(
                "cannot learn the environment that {} gives its tools. Have it pass `--run` on to \
                 nvcc, or set CUDACXX to the real nvcc. It said:\n{}",
                self.nvcc.display(),
                explain(&log)
            ))
        })?;
        let pairs = listing.split('\0').filter_map(|entry| entry.split_once('='));
        let vars = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Ok(EnvChanges::replacing(&vars, env))
    }
}

/// The variables that `profile` can read or add to.
fn profile_variables(profile: &[u8]) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(profile);
    let assigned = text.lines().filter_map(|line| line.split(['=', '+', '?']).next());
    let read = text.split("$(").skip(1).filter_map(|rest| rest.split(')').next());
    let is_setting =
        |name: &&str| is_changeable(name) && !is_private(name) && !SEARCH_PATH_VARS.contains(name);
    assigned.chain(read).map(str::trim).filter(is_setting).map(String::from).collect()
}
