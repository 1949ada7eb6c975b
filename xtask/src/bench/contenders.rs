//! The ways to build a set: ours and each peer's.

use super::race::Contender;
use crate::sets::Set;
use anyhow::Result;
use cuda_build::model::Code;
use harness::{capture, each};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

pub struct Bench {
    pub set: Set,
    /// Holds `src`, and a folder for each contender's output and cache.
    pub dir: PathBuf,
    pub jobs: usize,
    pub ours: PathBuf,
    pub nvcc: PathBuf,
    /// Whether host code is compiled too, into objects.
    pub is_library: bool,
    /// The timing report of our last build.
    pub report: Mutex<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    Cold,
    Warm,
}

impl Bench {
    /// Empties the folder `name`.
    pub fn fresh(&self, name: &str) -> Result<()> {
        let dir = self.dir.join(name);
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        Ok(fs::create_dir(dir)?)
    }

    /// Prints where the time of our last build went.
    pub fn print_profile(&self) {
        let report = std::mem::take(&mut *self.report.lock().unwrap());
        let from =
            |start: &'static str| report.lines().skip_while(move |it| !it.starts_with(start));
        let lines = from("Stages:").take(1).chain(from("Slowest steps:").take(4));
        lines.for_each(|line| println!("{line}"));
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir.join("src"));
        command
    }

    /// Runs `cargo kernels build`, or the build script of a library, and returns its timing report.
    pub fn run_ours(&self, files: &[String], codes: &[Code]) -> Result<String> {
        let mut command;
        if self.is_library {
            command = crate::cargo::as_build_script(&self.dir.join("src"), &self.dir.join("ours"))?;
            command.args(["bench", "library-script"]);
        } else {
            command = self.command(&self.ours);
            command.args(["kernels", "build", "--timings", "--out", "../ours"]);
        }
        command.env("CUDA_BUILD_CACHE", self.dir.join("cache"));
        command.args(["--arch", &Vec::from_iter(codes.iter().map(Code::to_string)).join(";")]);
        let printed = capture(command.args(files).arg("--").args(&self.set.flags))?;
        let is_for_cargo = |line: &&str| line.starts_with("cargo:") || line.contains(" = ");
        let report = String::from_iter(printed.split_inclusive('\n').skip_while(is_for_cargo));
        self.report.lock().unwrap().clone_from(&report);
        Ok(report)
    }

    pub fn ours<'a>(&'a self, codes: &'a [Code], cache: Cache) -> Contender<'a> {
        Contender {
            name: if self.is_library { "compile_library" } else { "cargo kernels build" }.into(),
            prepare: Box::new(move || {
                self.fresh("ours").and(if cache == Cache::Cold {
                    self.fresh("cache")
                } else {
                    Ok(())
                })
            }),
            run: Box::new(|| self.run_ours(&self.set.files, codes).map(drop)),
        }
    }

    /// Runs nvcc on each file, as many at once as there are cores, largest first.
    pub fn run_nvcc(&self, files: &[String], codes: &[Code], option: &str) -> Result<()> {
        each(files, self.jobs, |file| {
            let mut command = self.command(&self.nvcc);
            let (mode, extension) =
                if self.is_library { ("-c", "o") } else { ("-fatbin", "fatbin") };
            command.args([
                mode,
                option,
                file,
                "-o",
                &format!("../nvcc/{}.{extension}", file.replace('/', "_")),
            ]);
            capture(command.args(codes.iter().map(gencode)).args(&self.set.flags)).map(drop)
        })
    }

    pub fn nvcc<'a>(&'a self, codes: &'a [Code], option: String) -> Contender<'a> {
        Contender {
            name: format!("nvcc {option}"),
            prepare: Box::new(|| self.fresh("nvcc")),
            run: Box::new(move || self.run_nvcc(&self.set.files, codes, &option)),
        }
    }

    /// Configuring is not timed.
    pub fn cmake<'a>(&'a self, codes: &'a [Code], threads: usize) -> Contender<'a> {
        let prepare = move || {
            let arch = |code: &Code| {
                format!(
                    "{}-{}",
                    code.arch(),
                    if let Code::Ptx(_) = code { "virtual" } else { "real" }
                )
            };
            let flags = self.set.flags.join(" ").replace("-I", "-I${CMAKE_SOURCE_DIR}/");
            let project = format!(
                "cmake_minimum_required(VERSION 3.27)\nset(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)\n\
                 set(CMAKE_CUDA_ARCHITECTURES {})\nproject(bench CUDA)\nadd_library(kernels OBJECT {})\n\
                 set_property(TARGET kernels PROPERTY CUDA_FATBIN_COMPILATION {})\n\
                 target_compile_options(kernels PRIVATE {flags} --threads={threads})\n",
                Vec::from_iter(codes.iter().map(arch)).join(" "),
                self.set.files.join(" "),
                if self.is_library { "OFF" } else { "ON" },
            );
            fs::write(self.dir.join("src/CMakeLists.txt"), project)?;
            self.fresh("cmake")?;
            let mut command = self.command("cmake");
            // NVIDIA's wheels have `lib` where nvcc looks for `lib64`.
            command
                .env("CUDACXX", &self.nvcc)
                .env("LIBRARY_PATH", self.nvcc.with_file_name("../lib"));
            capture(command.args(["-G", "Ninja", "-B", "../cmake"])).map(drop)
        };
        let run = || {
            capture(self.command("ninja").args(["-C", "../cmake", &format!("-j{}", self.jobs)]))
                .map(drop)
        };
        Contender {
            name: "cmake with ninja".into(),
            prepare: Box::new(prepare),
            run: Box::new(run),
        }
    }

    /// sccache fails on a fatbin with several targets, so there it makes one file for each and is spared the
    /// packing.
    pub fn sccache<'a>(&'a self, codes: &'a [Code], cache: Cache) -> Contender<'a> {
        let prepare = move || {
            self.stop_sccache();
            self.fresh("sccache-out")?;
            if cache == Cache::Cold {
                self.fresh("sccache")?;
            }
            capture(self.sccache_command().arg("--start-server")).map(drop)
        };
        let run = move || {
            // A fatbin's PTX is what its machine code comes from, so it would cost nothing more.
            let machine = codes.chunks(1).filter(|code| matches!(code, [Code::Machine(_)]));
            let (mode, targets) =
                if self.is_library { ("-c", vec![codes]) } else { ("-cubin", machine.collect()) };
            let of_file = |file| targets.iter().map(move |codes| (file, codes));
            let steps = Vec::from_iter(self.set.files.iter().flat_map(of_file));
            let result = each(&steps, self.jobs, |(file, codes)| {
                let output = format!("../sccache-out/{}.{}.out", file.replace('/', "_"), codes[0]);
                let mut command = self.sccache_command();
                command.arg(&self.nvcc).args([mode, file, "-o", &output]);
                capture(command.args(codes.iter().map(gencode)).args(&self.set.flags)).map(drop)
            });
            let stats = capture(self.sccache_command().arg("--show-stats"));
            self.stop_sccache();
            let missed = stats?
                .lines()
                .any(|line| line.starts_with("Cache misses") && !line.ends_with(" 0"));
            anyhow::ensure!(cache == Cache::Cold || !missed, "sccache missed on a warm cache");
            result
        };
        Contender { name: "sccache".into(), prepare: Box::new(prepare), run: Box::new(run) }
    }

    /// A server of the benchmark's own, on a socket in its folder.
    fn sccache_command(&self) -> Command {
        let mut command = self.command("sccache");
        command
            .env("SCCACHE_DIR", self.dir.join("sccache"))
            .env("SCCACHE_SERVER_UDS", self.dir.join("sccache.socket"));
        command
    }

    fn stop_sccache(&self) {
        // There may be none to stop.
        _ = capture(self.sccache_command().arg("--stop-server"));
    }

    pub fn cudaforge(&self, program: PathBuf, code: Code) -> Contender<'_> {
        let run = move || {
            let mut command = self.command(&program);
            command.env("NVCC", &self.nvcc).env("CUDAFORGE_THREADS", self.jobs.to_string());
            command
                .arg(code.arch().to_string())
                .arg(self.dir.join("cudaforge"))
                .args(&self.set.files);
            capture(command.arg("--").args(&self.set.flags)).map(drop)
        };
        Contender {
            name: "cudaforge".into(),
            prepare: Box::new(|| self.fresh("cudaforge")),
            run: Box::new(run),
        }
    }
}

fn gencode(code: &Code) -> String {
    format!("-gencode=arch=compute_{},code={code}", code.arch())
}
