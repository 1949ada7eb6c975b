//! The little that both the build and the runtime do with files.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Starts the name of each temporary file and folder, so that what a killed process left can be found.
pub const TEMPORARY_PREFIX: &str = ".cuda-build-temporary-";

/// The user's cache folder. `variable` gives the value of an environment variable.
pub fn user_cache_dir(variable: impl Fn(&'static str) -> Option<OsString>) -> Option<PathBuf> {
    let dir = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    dir("XDG_CACHE_HOME")
        .or_else(|| dir("LOCALAPPDATA"))
        .or_else(|| Some(dir("HOME")?.join(".cache")))
}

/// A file name that starts with `prefix`. Containers that share a folder can have the same process ids, so
/// the rest is random.
pub fn random_name(prefix: &str) -> String {
    format!("{prefix}{:016x}", RandomState::new().hash_one(std::process::id()))
}

/// A temporary file that takes another's place in one step, so that a reader sees the old bytes or all of
/// the new ones. It is removed if it is dropped before that.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    path: PathBuf,
    is_committed: bool,
}

impl AtomicFile {
    /// An empty one in `dir`, which must be on the file system of its final place.
    ///
    /// # Errors
    /// If `dir` cannot be written.
    pub fn new_in(dir: &Path) -> io::Result<Self> {
        let path = dir.join(random_name(TEMPORARY_PREFIX));
        Ok(Self { file: File::create_new(&path)?, path, is_committed: false })
    }

    /// Writes `bytes`, and moves the file to `path`.
    ///
    /// # Errors
    /// If either fails. `path` is then as it was.
    pub fn commit(mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        fs::rename(&self.path, path)?;
        self.is_committed = true;
        Ok(())
    }
}

impl AsRef<Path> for AtomicFile {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        if !self.is_committed {
            _ = fs::remove_file(&self.path);
        }
    }
}
