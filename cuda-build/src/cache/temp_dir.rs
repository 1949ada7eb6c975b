//! A folder with a random name. The crate `tempfile` has one too, but brings `rustix`, and together they
//! cost every user over 2 s of compile time.

use cuda_model::files::random_name;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A new folder that only this user can enter. It is removed when this is dropped.
pub(crate) struct TempDir {
    /// It is absolute, since tools run in other folders.
    path: PathBuf,
    is_kept: bool,
}

impl TempDir {
    /// One in `parent` whose name starts with `prefix`.
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        let path = std::path::absolute(parent.join(random_name(prefix)))?;
        // This fails for a path that exists, so nobody else can have prepared the folder.
        private_dirs().recursive(false).create(&path)?;
        Ok(Self { path, is_kept: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Lets the folder stay, and returns its path.
    pub fn keep(mut self) -> PathBuf {
        self.is_kept = true;
        self.path.clone()
    }
}

/// Makes folders, with their parents, that only this user can enter.
pub(super) fn private_dirs() -> fs::DirBuilder {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    builder
}

impl AsRef<Path> for TempDir {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempDir {
    fn drop(&mut self) {
        if !self.is_kept {
            _ = fs::remove_dir_all(&self.path);
        }
    }
}
