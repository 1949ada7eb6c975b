//! The folder of saved picks. Each has a file of its own, so processes need no lock.

use super::entry::{FORMAT, Reading, Subject};
use crate::{Error, Result};
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

const VARIABLE: &str = "CUDA_TUNE_CACHE";

#[derive(Debug, Default)]
pub enum Store {
    /// Where the environment says.
    #[default]
    Usual,
    In(PathBuf),
}

impl Store {
    /// The name of the variant that was picked for `subject`, if that is saved and whole.
    pub fn read(&self, subject: &Subject) -> Result<Option<String>> {
        let Ok(Some(dir)) = self.dir() else { return Ok(None) };
        let path = dir.join(subject.file_name());
        match subject.read(&String::from_utf8_lossy(&fs::read(&path).unwrap_or_default())) {
            Reading::Pick(pick) => Ok(Some(pick)),
            Reading::Useless => Ok(None),
            Reading::Later(format) => Err(Error::Tuning {
                problem: format!(
                    "{} has format {format} and this release reads {FORMAT}; upgrade, delete it, or set {VARIABLE} to another folder",
                    path.display()
                ),
            }),
        }
    }

    /// A reader sees the old file or the new one, never half of one.
    pub fn write(&self, subject: &Subject, pick: &str) -> Result<(), String> {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        let Some(dir) = self.dir()? else { return Ok(()) };
        let (path, count) = (dir.join(subject.file_name()), WRITES.fetch_add(1, Ordering::Relaxed));
        let partial = path.with_extension(format!("{}-{count}.partial", std::process::id()));
        let written = fs::create_dir_all(&dir)
            .and_then(|()| fs::write(&partial, subject.text(pick)))
            .and_then(|()| fs::rename(&partial, &path));
        written.map_err(|error| {
            _ = fs::remove_file(&partial);
            format!(
                "cannot write {} ({error}); choose a folder that can be written",
                path.display()
            )
        })
    }

    /// `None` where saving is turned off.
    fn dir(&self) -> Result<Option<PathBuf>, String> {
        let var = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        match (self, var(VARIABLE)) {
            (Self::In(dir), _) => Ok(Some(dir.clone())),
            (Self::Usual, Some(dir)) => Ok((dir.as_os_str() != "off").then_some(dir)),
            (Self::Usual, None) => (var("XDG_CACHE_HOME").or(var("LOCALAPPDATA")))
                .or_else(|| Some(var("HOME")?.join(".cache")))
                .map(|cache| Some(cache.join("cuda-rt/tuning")))
                .ok_or(format!("there is no cache folder to save in; set {VARIABLE}")),
        }
    }
}
