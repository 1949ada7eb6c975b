//! Questions to nvcc, each asked once and then answered from the cache.

use super::dryrun::{Dryrun, SOURCE};
use super::{Location, Mode, Recipe, explain};
use crate::cache::{Cache, Key, Stamp};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::exec::{Finished, Label, OnceMap, Runner, Stage, Streams};
use cuda_model::{Arch, Code};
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
    recipes: OnceMap<Key, Result<Arc<Recipe>>>,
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
        let Host { env, cache, .. } = self.host;
        let nvcc = &self.toolkit.location.nvcc;
        let vars = NVCC_VARS.map(|name| env.get(name));
        let key = Key::of_conclusion(("recipe", nvcc, flags, arch, mode, vars));
        self.recipes.get(key, || {
            let key = Key::of((key, Stamp::of(nvcc)));
            let words = flags.iter().map(|flag| flag.as_ref()).chain(vars.into_iter().flatten());
            let mut words = words.map(std::ffi::OsStr::to_string_lossy);
            // nvcc reads an options file itself, out of the key's sight.
            let cacheable =
                !words.any(|word| word.contains("-optf") || word.contains("-options-file"));
            let cached =
                cache.get::<Recipe>(key).filter(|(recipe, _)| cacheable && recipe.is_current(env));
            if let Some((recipe, _)) = cached {
                return Ok(Arc::new(recipe));
            }
            let gencode = format!("-gencode=arch=compute_{arch},code=[sm_{arch},compute_{arch}]");
            let mut args = vec!["--dryrun", "-fatbin", &gencode, SOURCE];
            // The probe's `-G` sets a level too, and cicc refuses two.
            let applies = |flag: &&str| mode != Mode::Probe || !flag.starts_with("-Xcicc=-O");
            args.extend(flags.iter().map(String::as_str).filter(applies));
            args.extend(match mode {
                Mode::Build => None,
                Mode::Probe => Some("-G"),
                Mode::Check => Some("-fdevice-syntax-only"),
            });
            let answer = self.host.ask(nvcc, &args)?;
            let dryrun = Dryrun::parse(&answer.log);
            if !answer.success {
                return Err(Error::toolkit(explain(&dryrun.messages.join("\n"))));
            }
            let recipe = Recipe::new(dryrun, nvcc, env)?;
            cache.put(key, &recipe, &[]);
            Ok(Arc::new(recipe))
        })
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
