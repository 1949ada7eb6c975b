//! One whole build, from the settings to the output.

use crate::cache::{Cache, Disk, Inputs};
use crate::config::{Build, Unit};
use crate::env::Env;
use crate::error::{Error, IoContext, Result};
use crate::exec::{Progress, Runner, Slots, Timings, parallel_map};
use crate::inspect::diagnostics;
use crate::output::{self, Script};
use crate::pipeline::{self, Built};
use crate::places::Places;
use crate::steps::Session;
use crate::targets::{Request, defaults};
use crate::toolkit::{Mode, Nvcc, Toolkit};
use cuda_model::manifest::Manifest;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How many files are in work at once, at least. With many, the longest steps of all can start first.
const OPEN_FILES: usize = 16;

/// What a build produced.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// The folder with `manifest.json` and the fatbins.
    pub dir: PathBuf,
    /// The manifest. In a build script it includes the files of earlier builds.
    pub manifest: Manifest,
    /// Each warning once. A build script has passed them to Cargo already.
    pub warnings: Vec<String>,
    /// Where the time went.
    pub timings: Timings,
}

impl Build {
    /// Builds the kernels. On an error it prints that and ends the process.
    pub fn compile(&self) -> Output {
        self.try_compile().unwrap_or_else(|error| {
            eprintln!("error: {error}");
            std::process::exit(1)
        })
    }

    /// Builds the kernels.
    ///
    /// # Errors
    /// If there is no toolkit, a setting or target is impossible, or a compiler rejects a file.
    pub fn try_compile(&self) -> Result<Output> {
        let started = Instant::now();
        let (mut output, script) = self.with_session(|session, script| {
            let result = self.run(session, script.as_ref());
            session.cache.trim();
            let mut output = result?;
            let (steps, slow) = session.runner.history();
            output.timings.steps = steps;
            output
                .warnings
                .extend(slow.into_iter().chain(session.cache.problem().map(str::to_owned)));
            Ok((output, script))
        })?;
        output.timings.wall = started.elapsed();
        if let Some(script) = script {
            output.warnings.iter().for_each(|warning| script.warn(warning));
            let report = script.dir.join("timings.txt");
            let earlier = std::fs::read_to_string(&report).unwrap_or_default();
            std::fs::write(&report, format!("{earlier}{}\n", output.timings))
                .doing("write", &report)?;
        }
        Ok(output)
    }

    /// The toolkit that this build uses.
    ///
    /// # Errors
    /// If there is none, or it cannot be run.
    pub fn toolkit(&self) -> Result<Toolkit> {
        self.with_session(|session, _| Ok(session.nvcc.toolkit.clone()))
    }

    fn with_session<T>(
        &self,
        work: impl FnOnce(&Session, Option<Script>) -> Result<T>,
    ) -> Result<T> {
        let env = Env::new(&self.env);
        let cargo_var = |name| env.unwatched(name).filter(|_| self.out_dir.is_none());
        let root = self
            .root
            .as_deref()
            .or(cargo_var("CARGO_MANIFEST_DIR").map(Path::new))
            .unwrap_or(Path::new("."));
        let places = Places {
            root: std::path::absolute(root).doing("find", root)?,
            out_dir: cargo_var("OUT_DIR").map(PathBuf::from),
        };
        let triple = cargo_var("TARGET").map(|triple| triple.to_string_lossy().into_owned());
        let script = places
            .out_dir
            .as_deref()
            .zip(triple)
            .map(|(dir, triple)| Script::start(dir, triple))
            .transpose()?;
        let (root, disk) = (places.root.clone(), Disk::new(places));
        let (cache, runner) = (Cache::open(&env)?, self.runner(&env)?);
        let nvcc = Nvcc::find(&env, &cache, &runner, &root)?;
        let scratch = script.as_ref().map_or_else(|| env.temp_dir(), |script| script.dir.clone());
        work(&Session::new(&env, &cache, &runner, nvcc, disk, scratch), script)
    }

    fn runner(&self, env: &Env) -> Result<Runner> {
        let jobs = self.jobs.or(env.parsed("NUM_JOBS", "a number")?);
        let jobs =
            jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let seconds = env.parsed::<u64>("CUDA_BUILD_TIME_LIMIT", "a whole number of seconds")?;
        let slots = Slots::new(jobs.max(1)).doing("use", Path::new("Cargo's jobserver"))?;
        Runner::new(
            slots,
            self.time_limit.or(seconds.map(Duration::from_secs)),
            self.observer.clone(),
        )
    }

    fn run(&self, session: &Session, script: Option<&Script>) -> Result<Output> {
        let (places, toolkit) = (&session.disk.places, &session.nvcc.toolkit);
        let dir = script.map(|script| script.dir.clone()).or(self.out_dir.clone());
        let dir = dir.ok_or_else(|| {
            Error::config("this is not a build script; name a folder with `out_dir`")
        })?;
        std::fs::create_dir_all(&dir).doing("create", &dir)?;
        let units = self.units(session.env, places)?;
        let built = build_all(session, &units, &self.request(session, script.is_some())?)?;

        let unchecked = pipeline::judge(session, &units, &built)?;

        let modules = output::modules(&units, &built, toolkit.version);
        let manifest = match script {
            Some(script) => {
                let mut inputs = Inputs::default();
                built.iter().for_each(|built| inputs.extend(&built.inputs));
                let recipe = session.nvcc.recipe(&units[0].flags, toolkit.archs[0], Mode::Build)?;
                let programs = recipe.tools().map(|tool| tool.program.clone());
                let dirs = self.dirs().iter().map(|dir| places.root.join(dir));
                let others = dirs.chain(programs).chain(toolkit.location.watch.clone()).collect();
                script.watch(places, &inputs, others, &session.env.watched())?;
                script.write(modules, &built)?
            }
            None => output::write_standalone(
                &dir,
                modules.into_iter().map(|module| module.0).collect(),
                &built,
            )?,
        };
        let unsplit = units
            .iter()
            .zip(&built)
            .filter_map(|(unit, built)| Some((unit.title(), built.unsplit.clone()?)));
        let timings = Timings { unsplit: unsplit.collect(), ..Timings::default() };
        let warnings = diagnostics::distinct(
            built.into_iter().flat_map(|built| built.warnings).chain(unchecked),
        );
        Ok(Output { dir, manifest, warnings, timings })
    }

    fn request(&self, session: &Session, in_script: bool) -> Result<Request> {
        let (env, known) = (session.env, &session.nvcc.toolkit.archs);
        let asked = match &self.archs {
            Some(list) => Some(("the target list", list.as_ref())),
            None => env.first(&["CUDAARCHS", "CUDA_COMPUTE_CAP"]),
        };
        if let Some((origin, list)) = asked {
            let request =
                Request::parse(&list.to_string_lossy(), known, || session.nvcc.local_gpus());
            return request.map_err(|error| {
                error.about(format!(
                    "{origin} {list:?} with toolkit {}",
                    session.nvcc.toolkit.version
                ))
            });
        }
        let cargo_var = |name| env.unwatched(name).filter(|_| in_script);
        let is_cross = cargo_var("TARGET") != cargo_var("HOST");
        let local = match cargo_var("PROFILE").is_some_and(|profile| profile == "debug") {
            true if is_cross => Some(Vec::new()),
            true => Some(session.nvcc.local_gpus()?),
            false => None,
        };
        let for_arm = cargo_var("CARGO_CFG_TARGET_ARCH").unwrap_or(std::env::consts::ARCH.as_ref())
            == "aarch64";
        Ok(defaults(known, local.as_deref(), for_arm))
    }
}

/// Builds the units, largest source first, and returns them in their own order.
fn build_all(session: &Session, units: &[Unit], request: &Request) -> Result<Vec<Built>> {
    let plan = |(index, unit)| Ok((index, unit, pipeline::targets(session, unit, request)?));
    let mut planned = units.iter().enumerate().map(plan).collect::<Result<Vec<(_, &Unit, _)>>>()?;
    let size =
        |unit: &Unit| session.disk.places.absolute(&unit.path).metadata().map_or(0, |m| m.len());
    planned.sort_by_cached_key(|(_, unit, _)| std::cmp::Reverse(size(unit)));
    session.runner.report(Progress::Planned(units.len()));
    let mut built =
        parallel_map(&planned, session.width().max(OPEN_FILES), |(index, unit, targets)| {
            let built =
                pipeline::build(session, unit, targets).inspect_err(|_| session.runner.cancel())?;
            session.runner.report(Progress::Built(&unit.title()));
            Ok((*index, built))
        })?;
    built.sort_by_key(|(index, _)| *index);
    Ok(built.into_iter().map(|(_, built)| built).collect())
}
