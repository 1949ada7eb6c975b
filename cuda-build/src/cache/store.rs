//! Entries on disk. Each is one file: a checksum, a line of JSON and a blob.

use super::temp_dir::private_dirs;
use super::{Digest, temporary};
use crate::env::Env;
use crate::error::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

const DEFAULT_LIMIT_MIB: u64 = 5 << 10;

/// The build cache, which all profiles and checkouts of one user share.
///
/// It never fails a build: a damaged entry is a miss, and a write that fails is a warning.
#[derive(Debug)]
pub struct Cache {
    pub(super) dir: Option<PathBuf>,
    pub(super) limit: u64,
    pub(super) written: AtomicU64,
    problem: OnceLock<String>,
}

impl Cache {
    pub(crate) fn open(env: &Env) -> Result<Self> {
        let limit: Option<u64> = env.parsed("CUDA_BUILD_CACHE_MIB", "a number of mebibytes")?;
        let base = match env.unwatched("CUDA_BUILD_CACHE") {
            Some(value) if value == "off" => None,
            Some(dir) if Path::new(dir).is_relative() => {
                return Err(Error::config(format!(
                    "CUDA_BUILD_CACHE is {dir:?}, which would be another folder for each package; \
                     set it to an absolute path, or to `off`"
                )));
            }
            Some(dir) => Some(PathBuf::from(dir)),
            None => env.user_dir(),
        };
        let mut cache = Self {
            dir: base.map(|base| base.join("steps")),
            limit: limit.unwrap_or(DEFAULT_LIMIT_MIB).saturating_mul(1 << 20),
            written: AtomicU64::new(0),
            problem: OnceLock::new(),
        };
        if let Some(Err(error)) = cache.dir.as_deref().map(make_private) {
            cache.note(&error);
            cache.dir = None;
        }
        cache.dir().into_iter().for_each(temporary::clear_abandoned);
        Ok(cache)
    }

    /// Its folder, unless it is off or unusable.
    pub fn dir(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    /// Why it could not be used or written, if so.
    pub fn problem(&self) -> Option<&str> {
        self.problem.get().map(String::as_str)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: Digest) -> Option<(T, Vec<u8>)> {
        let path = self.path(key)?;
        let bytes = fs::read(&path).ok()?;
        let (checksum, rest) = bytes.split_first_chunk::<32>()?;
        let (json, blob) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
        if checksum != Digest::of((key, json, blob)).bytes() {
            return None;
        }
        // The time of last use decides what is evicted; failing to record it loses nothing else.
        _ = File::options().write(true).open(&path).and_then(|f| f.set_modified(SystemTime::now()));
        Some((serde_json::from_slice(json).ok()?, blob.to_vec()))
    }

    pub(crate) fn put(&self, key: Digest, value: &impl Serialize, blob: &[u8]) {
        let Some((dir, path)) = self.dir().zip(self.path(key)) else { return };
        // JSON cannot hold a path that is not UTF-8. Such a step just runs again.
        let Ok(mut json) = serde_json::to_vec(value) else { return };
        json.push(b'\n');
        let parts = [Digest::of((key, &json[..], blob)).bytes(), &json[..], blob].concat();
        let made = private_dirs().create(path.parent().unwrap_or(dir));
        match made.and_then(|()| temporary::write(dir, &path, &parts)) {
            Ok(()) => _ = self.written.fetch_add(parts.len() as u64, Ordering::Relaxed),
            Err(error) => self.note(&error),
        }
    }

    fn path(&self, key: Digest) -> Option<PathBuf> {
        let hex = key.to_string();
        Some(self.dir()?.join(&hex[..2]).join(&hex[2..]))
    }

    fn note(&self, error: &io::Error) {
        let dir = self.dir().unwrap_or(Path::new("")).display();
        _ = self.problem.set(format!(
            "cannot use the kernel cache in {dir}: {error}. Builds are right without it, but slower; \
             set CUDA_BUILD_CACHE to a writable folder of your own, or to `off`"
        ));
    }
}

/// Entries end up in the user's binaries, so nobody else may be able to write them.
fn make_private(dir: &Path) -> io::Result<()> {
    private_dirs().create(dir)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let metadata = fs::metadata(dir)?;
        // SAFETY: `geteuid` has no preconditions.
        if metadata.uid() != unsafe { libc::geteuid() } || metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("another user can write to it"));
        }
    }
    Ok(())
}
