//! Temporary files and folders that a later build removes if this one is killed.
//!
//! Each is locked while it is in use, and the system releases the lock however the process ends.

use super::TempDir;
use cuda_model::files::{AtomicFile, TEMPORARY_PREFIX};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

/// Where there are no locks, what was last written this long ago counts as abandoned.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// A folder that is removed when this is dropped.
pub(crate) struct Folder {
    dir: TempDir,
    /// Fields are dropped in order, so the lock outlasts the folder.
    _lock: Option<File>,
}

impl Folder {
    pub fn new(parent: &Path) -> io::Result<Self> {
        let (dir, _lock) = locked(|| TempDir::new(parent, TEMPORARY_PREFIX))?;
        Ok(Self { dir, _lock })
    }

    /// One in the system's temporary folder, which is first cleared of those that are abandoned.
    #[cfg(any(test, feature = "cli", feature = "verify"))]
    pub fn in_temp_dir() -> crate::Result<Self> {
        use crate::error::IoContext;
        let parent = std::env::temp_dir();
        clear_abandoned(&parent);
        Self::new(&parent).io_context("make a folder in", &parent)
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

impl AsRef<Path> for Folder {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

/// Writes `path` by way of a file in `staging`, so that readers see all of the bytes or none.
pub(crate) fn write(staging: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (file, _lock) = locked(|| AtomicFile::new_in(staging))?;
    file.commit(path, bytes)
}

/// Removes from `dir` what killed builds left there. What cannot be removed does no harm.
pub(crate) fn clear_abandoned(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) {
            continue;
        }
        let found = entry.metadata().ok().filter(|it| it.is_dir() || it.is_file());
        let Some(metadata) = found else { continue };
        let path = entry.path();
        let lock = try_lock(&path);
        let is_abandoned = match &lock {
            Ok(lock) => lock.is_some(),
            Err(_) => metadata
                .modified()
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)),
        };
        if is_abandoned {
            _ = if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
}

/// What `make` creates, with its lock if the file system has locks.
fn locked<T: AsRef<Path>>(make: impl Fn() -> io::Result<T>) -> io::Result<(T, Option<File>)> {
    loop {
        let made = make()?;
        // Until it is locked, another build takes it for abandoned. Then this one makes another.
        match try_lock(made.as_ref()) {
            Ok(Some(lock)) if made.as_ref().exists() => return Ok((made, Some(lock))),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Ok((made, None)),
            _ => {}
        }
    }
}

/// The lock of `path`, or `None` if it is taken.
#[cfg(unix)]
fn try_lock(path: &Path) -> io::Result<Option<File>> {
    use std::os::fd::AsRawFd;
    let file = File::open(path)?;
    // SAFETY: the descriptor stays open for as long as `file` lives.
    if unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } == 0 {
        return Ok(Some(file));
    }
    let error = io::Error::last_os_error();
    if error.kind() == io::ErrorKind::WouldBlock { Ok(None) } else { Err(error) }
}

#[cfg(not(unix))]
fn try_lock(_: &Path) -> io::Result<Option<File>> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicBool, Ordering};

    #[test]
    fn a_new_folder_in_the_temporary_folder_clears_an_abandoned_one() {
        let abandoned = TempDir::new(&std::env::temp_dir(), TEMPORARY_PREFIX).unwrap();
        let folder = Folder::in_temp_dir().unwrap();
        assert!(folder.path().exists() && !abandoned.path().exists());
    }

    #[test]
    fn clearing_never_takes_what_is_in_use() {
        let dir = tempfile::tempdir().unwrap();
        let dir = dir.path();
        let is_done = AtomicBool::new(false);
        let use_both = |_| {
            let folder = Folder::new(dir)?;
            write(dir, &folder.path().join("file"), b"whole")
        };
        let result = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    clear_abandoned(dir);
                }
            });
            let result = (0..2000).try_for_each(use_both);
            is_done.store(true, Ordering::Relaxed);
            result
        });
        result.unwrap();
        assert_eq!(fs::read_dir(dir).unwrap().count(), 0);
    }
}
