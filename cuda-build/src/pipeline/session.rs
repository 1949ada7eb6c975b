//! The start and the end that all builds with a toolkit share.

use super::context::BuildContext;
use crate::cache::{Cache, FsSnapshot};
use crate::config::Unit;
use crate::error::{IoContext, Result, print_to_stderr};
use crate::inspect::diagnostics;
use crate::output::editor;
use crate::scheduler::{JobSlots, Progress, Scheduler, Timings, parallel_map};
use crate::toolkit::Nvcc;
use crate::tools::Session;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

/// How many files are in work at once, at least; a large machine has two for each core. With many, the longest steps of all can start first.
const OPEN_FILES: usize = 16;

/// What a build has to say besides its result.
#[derive(Default)]
pub(super) struct Feedback {
    pub warnings: Vec<String>,
    pub timings: Timings,
}

impl BuildContext<'_> {
    /// Finds the toolkit, opens the cache, and runs `work` with them.
    pub fn with_session<T>(&self, work: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
        let scratch =
            self.cargo.as_ref().map_or_else(|| self.env.temp_dir(), |cargo| cargo.dir.clone());
        let snapshot = FsSnapshot::new(self.roots.clone(), &scratch);
        let cache = Cache::open(&self.env)?;
        let scheduler = self.scheduler()?;
        let nvcc = Nvcc::find(&self.env, &cache, &scheduler, &self.roots.root)?;
        let result = work(&Session::new(&self.env, &cache, &scheduler, nvcc, snapshot, scratch));
        cache.trim();
        result
    }

    /// As [`with_session`](Self::with_session), for `work` that compiles. Afterwards this completes
    /// `feedback` with the steps that ran, and passes it on to Cargo.
    pub fn with_feedback<T>(
        &self,
        feedback: &mut Feedback,
        work: impl FnOnce(&Session, &mut Feedback) -> Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        let value = self.with_session(|session| {
            let value = work(session, feedback)?;
            let (steps, slow_steps) = session.scheduler.history();
            feedback.timings.steps = steps;
            feedback.warnings.extend(slow_steps);
            feedback.warnings.extend(session.cache.problem().map(str::to_owned));
            Ok(value)
        })?;
        feedback.warnings = diagnostics::distinct(std::mem::take(&mut feedback.warnings));
        feedback.timings.wall = started.elapsed();
        if let Some(cargo) = &self.cargo {
            feedback.warnings.iter().for_each(|warning| cargo.warn(warning));
            let path = cargo.dir.join("timings.txt");
            let earlier = fs::read_to_string(&path).unwrap_or_default();
            fs::write(&path, format!("{earlier}{}\n", feedback.timings))
                .io_context("write", &path)?;
        }
        Ok(value)
    }

    fn scheduler(&self) -> Result<Scheduler> {
        let jobs = self.build.jobs.or(self.env.parsed("NUM_JOBS", "a number")?);
        let jobs =
            jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let seconds =
            self.env.parsed::<u64>("CUDA_BUILD_TIME_LIMIT", "a whole number of seconds")?;
        let time_limit = self.build.time_limit.or(seconds.map(Duration::from_secs));
        let slots = JobSlots::new(jobs.max(1)).io_context("use", Path::new("Cargo's jobserver"))?;
        Scheduler::new(slots, time_limit, self.build.observer.clone())
    }
}

/// Applies `work` to the index of each unit, largest source first, and returns the results in order.
pub(super) fn each_unit<T: Send>(
    session: &Session,
    units: &[Unit],
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    // An editor needs this most when the code does not compile.
    if session.env.switch("CUDA_BUILD_COMPILE_COMMANDS")? == Some(true) {
        editor::write(session.roots(), &session.nvcc.toolkit, &session.lasting_headers()?, units)?;
    }
    let size = |&index: &usize| {
        session.roots().absolute(&units[index].path).metadata().map_or(0, |file| file.len())
    };
    let mut order: Vec<_> = (0..units.len()).collect();
    order.sort_by_cached_key(|index| std::cmp::Reverse(size(index)));
    session.scheduler.report(Progress::Planned(units.len()));
    let mut done = parallel_map(&order, (2 * session.width()).max(OPEN_FILES), |&index| {
        let result = work(index).inspect_err(|_| session.scheduler.cancel())?;
        session.scheduler.report(Progress::Built(&units[index].title()));
        Ok((index, result))
    })?;
    done.sort_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

/// Ends the process with the error, if there is one.
pub(super) fn or_exit<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        print_to_stderr(format_args!("error: {error}\n"));
        std::process::exit(1)
    })
}
