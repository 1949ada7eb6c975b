//! One run of a tool, watched for time, memory and cancellation.

use super::reaper::Reaper;
use super::slots::JobSlot;
use super::{JobSlots, Label, Observer, Progress, Stage, Step, memory};
use crate::error::{Error, ErrorKind, IoContext, Result};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

/// Free memory under which the youngest compiler is stopped, to run again with fewer beside it.
const MEMORY_TO_CONTINUE: u64 = 128 << 20;

/// The signal of the system's out-of-memory killer, and of `Child::kill`.
const SIGKILL: i32 = 9;

const TO_TRY: &str =
    "Try fewer targets in CUDAARCHS, `only([..])` on the file, or CUDA_BUILD_QUICK=1";

/// Runs the tools of one build.
pub(crate) struct Scheduler {
    pub slots: JobSlots,
    reaper: Reaper,
    time_limit: Option<Duration>,
    slow_after: Duration,
    observer: Option<Observer>,
    cancelled: AtomicBool,
    steps: Mutex<Vec<Step>>,
    slow: Mutex<Vec<String>>,
}

/// The files, if any, behind a tool's standard input and output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Streams<'a> {
    pub input: Option<&'a Path>,
    pub output: Option<&'a Path>,
}

/// A tool that ended by itself.
pub(crate) struct ProcessOutput {
    pub success: bool,
    /// What it printed.
    pub log: String,
}

impl Scheduler {
    pub fn new(
        slots: JobSlots,
        time_limit: Option<Duration>,
        observer: Option<Observer>,
    ) -> Result<Self> {
        let reaper = Reaper::start().io_context("run", Path::new("/bin/sh"))?;
        let slow_after = time_limit.map_or(Duration::MAX, |t| t / 2).min(Duration::from_secs(120));

        Ok(Self {
            slots,
            reaper,
            time_limit,
            slow_after,
            observer,
            cancelled: AtomicBool::new(false),
            steps: Mutex::default(),
            slow: Mutex::default(),
        })
    }

    pub fn report(&self, progress: Progress<'_>) {
        self.observer.iter().for_each(|observer| observer(progress));
    }

    /// Stops the tools that run and those that wait.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// The steps that ran, and a warning for each slow one.
    pub fn history(&self) -> (Vec<Step>, Vec<String>) {
        (self.steps.lock().unwrap().clone(), self.slow.lock().unwrap().clone())
    }

    /// Runs `command` once a slot is free.
    pub fn run(
        &self,
        stage: Stage,
        label: Label,
        command: &mut Command,
        streams: Streams,
    ) -> Result<ProcessOutput> {
        self.run_in(Vec::new(), stage, label, command, streams)
    }

    /// As [`run`](Self::run), for a tool with one thread for each of the slots that are `held` already.
    pub fn run_in<'a>(
        &'a self,
        mut held: Vec<JobSlot<'a>>,
        stage: Stage,
        label: Label,
        command: &mut Command,
        streams: Streams,
    ) -> Result<ProcessOutput> {
        let mut step = label.step(stage);
        self.reaper.adopt(command);
        loop {
            let slot = held.pop().unwrap_or_else(|| self.slots.acquire(label.priority));
            self.unless_cancelled()?;
            self.report(Progress::Started(&step));
            let started = Instant::now();
            let (status, log) = self.supervise(command, streams, &step, &slot)?;
            held.clear();
            step.time = started.elapsed();
            self.steps.lock().unwrap().push(step.clone());
            let log = String::from_utf8_lossy(&log).into_owned();
            match signal(status) {
                None => return Ok(ProcessOutput { success: status.success(), log }),
                Some(SIGKILL) if slot.back_off() => {}
                Some(SIGKILL) => {
                    let why = "the compiler was killed, most likely for lack of memory, though it ran alone";
                    return Err(Error::new(ErrorKind::Killed, format!("{step}: {why}. {TO_TRY}")));
                }
                Some(_) => {
                    return Ok(ProcessOutput {
                        success: false,
                        log: format!("{log}the compiler died of {status}"),
                    });
                }
            }
        }
    }

    fn supervise(
        &self,
        command: &mut Command,
        streams: Streams,
        step: &Step,
        slot: &JobSlot,
    ) -> Result<(ExitStatus, Vec<u8>)> {
        let program = Path::new(command.get_program()).to_owned();
        let (mut child, log) = spawn(command, streams).io_context("run", &program)?;
        let started = Instant::now();
        let mut warned = false;
        let log = loop {
            if let Ok(log) = log.recv_timeout(Duration::from_millis(100)) {
                break log;
            }
            if !warned && started.elapsed() > self.slow_after {
                warned = true;
                let warning = format!("{step} has run for over {:.0?}. {TO_TRY}", self.slow_after);
                self.report(Progress::Slow(&warning));
                self.slow.lock().unwrap().push(warning);
            }
            let short_of_memory = memory::available().is_some_and(|free| free < MEMORY_TO_CONTINUE);
            let may_continue = self.unless_cancelled().and_then(|()| self.in_time(step, started));
            if may_continue.is_err() || (short_of_memory && slot.is_youngest_of_several()) {
                _ = child.kill();
                _ = child.wait();
                break may_continue.map(|()| Vec::new())?;
            }
        };
        Ok((child.wait().io_context("wait for", &program)?, log))
    }

    fn unless_cancelled(&self) -> Result<()> {
        match self.cancelled.load(Ordering::Relaxed) {
            true => Err(Error::new(ErrorKind::Cancelled, "another step failed")),
            false => Ok(()),
        }
    }

    fn in_time(&self, step: &Step, started: Instant) -> Result<()> {
        match self.time_limit.filter(|&limit| started.elapsed() > limit) {
            None => Ok(()),
            Some(limit) => Err(Error::new(
                ErrorKind::Killed,
                format!(
                    "{step} ran past the time limit of {limit:?}. {TO_TRY}; or raise CUDA_BUILD_TIME_LIMIT"
                ),
            )),
        }
    }
}

/// Starts `command`. The receiver gets all that it printed once it ends.
fn spawn(command: &mut Command, streams: Streams) -> io::Result<(Child, mpsc::Receiver<Vec<u8>>)> {
    let (mut reader, writer) = io::pipe()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut log = Vec::new();
        _ = reader.read_to_end(&mut log);
        _ = sender.send(log);
    })?;
    match streams.input {
        Some(path) => command.stdin(File::open(path)?),
        None => command.stdin(Stdio::null()),
    };
    match streams.output {
        Some(path) => command.stdout(File::create(path)?),
        None => command.stdout(writer.try_clone()?),
    };
    let child = command.stderr(writer).spawn();
    // The command holds the pipe's write ends, which would keep the reader from ever finishing.
    command.stdout(Stdio::null()).stderr(Stdio::null());
    Ok((child?, receiver))
}

#[cfg(unix)]
fn signal(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(not(unix))]
fn signal(_: ExitStatus) -> Option<i32> {
    None
}
