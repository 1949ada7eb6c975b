//! Questions to nvcc, each asked once and then answered from the cache.

use super::dryrun::{Dryrun, SOURCE};
use super::{Location, Mode, Recipe, Script, explain};
use crate::cache::{Cache, Key, Stamp};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::exec::{Finished, Label, OnceMap, Runner, Stage, Streams};
use cuda_model::{Arch, Code};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// The variables that change what nvcc runs.
const NVCC_VARS: [&str; 12] = [
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "PTXAS_FLAGS",
    "OCG_FLAGS",
    "NVVM_FLAGS",
    "CUDAFE_FLAGS",
    "INCLUDES",
    "SYSTEM_INCLUDES",
    "CICC_PATH",
    "NVVMIR_LIBRARY_DIR",
    "NVHPC_CUDA_HOME",
];

/// A toolkit's version: major, minor and build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32, pub u32);

/// The toolkit that a build uses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Toolkit {
    /// Where it is, and why it was chosen.
    pub location: Location,
    /// The version of its nvcc.
    pub version: Version,
    /// The architectures that it can build, in order.
    pub archs: Vec<Arch>,
}

/// A toolkit's nvcc, with the means to run it.
pub(crate) struct Nvcc<'a> {
    pub toolkit: Toolkit,
    host: Host<'a>,
    recipes: OnceMap<Vec<String>, Result<Arc<Recipe>>>,
}

struct Host<'a> {
    env: &'a Env,
    cache: &'a Cache,
    runner: &'a Runner,
    root: &'a Path,
}

impl Host<'_> {
    fn ask(&self, program: &Path, args: &[&str]) -> Result<Finished> {
        let mut command = self.env.command(program);
        self.runner.run(
            Stage::Query,
            Label::urgent(""),
            command.args(args).current_dir(self.root),
            Streams::default(),
        )
    }
}

impl<'a> Nvcc<'a> {
    pub fn find(
        env: &'a Env,
        cache: &'a Cache,
        runner: &'a Runner,
        root: &'a Path,
    ) -> Result<Self> {
        let (location, host) = (Location::find(env)?, Host { env, cache, runner, root });
        let key = Key::of_conclusion(("toolkit", Stamp::of(&location.nvcc)));
        let (version, archs) = match cache.get(key) {
            Some((known, _)) => known,
            None => {
                let described = describe(&host, &location)?;
                cache.put(key, &described, &[]);
                described
            }
        };
        Ok(Self {
            toolkit: Toolkit { location, version, archs },
            host,
            recipes: OnceMap::default(),
        })
    }

    /// The GPUs of this machine. Without a driver there are none.
    pub fn local_gpus(&self) -> Result<Vec<Arch>> {
        let env = self.host.env;
        env.get("CUDA_VISIBLE_DEVICES");
        let bin = self.toolkit.location.nvcc.with_file_name("");
        let found = match env.which(Path::new("__nvcc_device_query"), &[bin]) {
            Some(query) => self.host.ask(&query, &[])?,
            None => match env.which(Path::new("nvidia-smi"), &[]) {
                Some(smi) => {
                    self.host.ask(&smi, &["--query-gpu=compute_cap", "--format=csv,noheader"])?
                }
                None => return Ok(Vec::new()),
            },
        };
        let words = found.log.split([',', '\n']).filter(|_| found.success);
        Ok(words.flat_map(|word| word.trim().parse()).collect())
    }

    /// How nvcc would compile for `arch` with `flags`.
    pub fn recipe(&self, flags: &[String], arch: Arch, mode: Mode) -> Result<Arc<Recipe>> {
        // The probe's `-G` sets a level too, and cicc refuses two.
        let applies = |flag: &&String| mode != Mode::Probe || !flag.starts_with("-Xcicc=-O");
        let mut options: Vec<_> = flags.iter().filter(applies).cloned().collect();
        options.push(format!("-gencode=arch=compute_{arch},code=[sm_{arch},compute_{arch}]"));
        options.extend(match mode {
            Mode::Build => None,
            Mode::Probe => Some("-G".to_owned()),
            Mode::Check => Some("-fdevice-syntax-only".to_owned()),
        });
        self.recipes.get(options.clone(), || {
            let (env, nvcc) = (self.host.env, &self.toolkit.location.nvcc);
            let args = [&options[..], &["-fatbin".to_owned(), SOURCE.to_owned()]].concat();
            let is_current = |recipe: &Recipe| recipe.setting.still_runs(recipe.tools(), env);
            self.dryrun(&args, is_current, |dryrun| Recipe::new(dryrun, nvcc, &options, env))
                .map(Arc::new)
        })
    }

    /// How nvcc would make `result` from `files`, or from a source if there are none.
    pub fn script(&self, options: &[String], files: &[&String], result: &str) -> Result<Script> {
        let (env, nvcc) = (self.host.env, &self.toolkit.location.nvcc);
        let named: Vec<String> = [result]
            .into_iter()
            .chain(files.iter().map(|file| file.as_str()))
            .map(String::from)
            .collect();
        let args = [
            options,
            &["-o".to_owned()],
            &named,
            &Vec::from_iter(files.is_empty().then(|| SOURCE.to_owned())),
        ]
        .concat();
        let is_current = |script: &Script| {
            script
                .setting
                .still_runs(script.preprocessors.iter().map(|it| &it.0).chain(&script.tools), env)
        };
        self.dryrun(&args, is_current, |mut dryrun| {
            dryrun.files = named;
            Script::new(dryrun, nvcc, env)
        })
    }

    /// What `read` makes of nvcc's answer to `args`.
    fn dryrun<T: Serialize + DeserializeOwned>(
        &self,
        args: &[String],
        is_current: impl Fn(&T) -> bool,
        read: impl FnOnce(Dryrun) -> Result<T>,
    ) -> Result<T> {
        let (Host { env, cache, .. }, nvcc) = (&self.host, &self.toolkit.location.nvcc);
        let vars = NVCC_VARS.map(|name| env.get(name));
        let key = Key::of_conclusion(("dryrun", nvcc, Stamp::of(nvcc), args, vars));
        let mut words = args
            .iter()
            .map(|arg| arg.as_ref())
            .chain(vars.into_iter().flatten())
            .map(std::ffi::OsStr::to_string_lossy);
        // nvcc reads an options file itself, out of the key's sight.
        let cacheable = !words.any(|word| word.contains("-optf") || word.contains("-options-file"));
        if let Some((known, _)) = cache.get(key).filter(|(known, _)| cacheable && is_current(known))
        {
            return Ok(known);
        }
        let answer = self.host.ask(
            nvcc,
            &Vec::from_iter(["--dryrun"].into_iter().chain(args.iter().map(String::as_str))),
        )?;
        let dryrun = Dryrun::parse(&answer.log);
        if !answer.success {
            return Err(Error::toolkit(explain(&dryrun.messages.join("\n"))));
        }
        read(dryrun).inspect(|found| cache.put(key, found, &[]))
    }
}

fn describe(host: &Host, location: &Location) -> Result<(Version, Vec<Arch>)> {
    let unusable = |what: &str, log: &str| {
        let (nvcc, reason) = (location.nvcc.display(), &location.reason);
        let fix = "Set CUDA_HOME to a CUDA toolkit, 12.0 or later";
        Error::toolkit(format!("{nvcc} ({reason}) does not tell {what}. {fix}. It said:\n{log}"))
    };
    let log = host.ask(&location.nvcc, &["--version"])?.log;
    let version = parse_version(&log).ok_or_else(|| unusable("its version", &log))?;
    let log = host.ask(&location.nvcc, &["--list-gpu-code"])?.log;
    let mut archs: Vec<_> = log.lines().flat_map(str::parse).map(Code::arch).collect();
    archs.sort();
    if archs.is_empty() {
        return Err(unusable("its architectures", &log));
    }
    Ok((version, archs))
}

/// Reads `Cuda compilation tools, release 13.0, V13.0.88`.
fn parse_version(log: &str) -> Option<Version> {
    let mut numbers = log.split_once(", V")?.1.split(['.', '\n']).map(|n| n.trim().parse().ok());
    Some(Version(numbers.next()??, numbers.next()??, numbers.next()??))
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
