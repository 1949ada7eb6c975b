//! Chooses the paths for Cargo to watch.
//!
//! Cargo compares modification times, through all of a folder. It would run the script every time for a
//! path that is missing, or for a folder that the build writes to, such as a package root with `target/`.

use crate::cache::{Inputs, Presence, Routes, TempDir};
use crate::roots::Roots;
use std::collections::BTreeSet;
use std::fs::File;
use std::io;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use walkdir::WalkDir;

/// Cargo walks a watched folder in every build, which takes some milliseconds for this many entries.
const SMALL_FOLDER: usize = 5000;

pub(super) struct Watchlist<'a> {
    roots: &'a Roots,
    /// Our folder in `OUT_DIR`.
    dir: &'a Path,
    /// `OUT_DIR` without links.
    out_dir: PathBuf,
    /// The links on the way to `OUT_DIR`, such as a `target` that leads to another disk.
    out_links: Vec<PathBuf>,
    routes: Routes,
    paths: BTreeSet<PathBuf>,
    missing: BTreeSet<PathBuf>,
    /// Whether something can change that Cargo cannot see.
    is_blind: bool,
}

impl<'a> Watchlist<'a> {
    pub fn new(roots: &'a Roots, dir: &'a Path) -> Self {
        let routes = Routes::default();
        let route = routes.to(dir);
        let links = route.iter().flat_map(|route| route.links());
        Self {
            roots,
            dir,
            out_dir: dir.parent().and_then(|dir| dir.canonicalize().ok()).unwrap_or_default(),
            out_links: links.map(|link| link.path.clone()).collect(),
            routes,
            paths: BTreeSet::new(),
            missing: BTreeSet::new(),
            is_blind: false,
        }
    }

    /// Adds all that a compiler depended on.
    pub fn add_inputs(&mut self, inputs: &Inputs) {
        self.is_blind |= inputs.volatile;
        for (path, presence) in &inputs.lookups {
            match presence {
                Presence::Missing => self.add_missing(self.roots.absolute(path)),
                Presence::File => self.add_file(path, inputs),
                Presence::Folder => {}
            }
        }
        inputs.files.keys().for_each(|path| self.add_file(path, inputs));
        for folder in &inputs.folders {
            self.add(self.roots.absolute(folder));
            self.add_links(&self.roots.absolute(folder));
        }
    }

    /// Adds a file or a folder, which need not exist.
    pub fn add(&mut self, path: PathBuf) {
        if self.routes.to(&path).is_none() {
            self.add_missing(path);
        } else if self.is_quiet(&path) {
            self.paths.insert(path);
        }
    }

    /// Adds a path where nothing was when the build looked.
    pub fn add_missing(&mut self, path: PathBuf) {
        if !self.is_generated(&path) {
            self.missing.insert(path);
        }
    }

    /// The paths for Cargo.
    pub fn finish(mut self) -> BTreeSet<PathBuf> {
        let missing = std::mem::take(&mut self.missing);
        if cfg!(windows) {
            // Making links takes a privilege there, and a new file shows only in the folder around it.
            let folders = missing.iter().filter_map(|path| path.ancestors().find(|it| it.is_dir()));
            folders.for_each(|folder| self.add(folder.to_owned()));
        } else if !missing.is_empty() {
            let links = link_folder(self.dir, &missing);
            self.is_blind |= links.is_err();
            self.paths.extend(links);
        }
        self.paths.extend(self.is_blind.then(|| self.dir.join("never-exists")));
        self.paths
    }

    fn add_file(&mut self, normalized: &str, inputs: &Inputs) {
        let path = self.roots.absolute(normalized);
        let is_users = Path::new(normalized).is_relative()
            || inputs.folders.iter().any(|folder| normalized.starts_with(folder));
        if is_users {
            self.add_links(&path);
        }
        // One that is gone by now makes Cargo run the script again, as it should.
        if self.is_quiet(&path) || self.routes.to(&path).is_none() && !self.is_generated(&path) {
            self.paths.insert(path);
        }
    }

    /// Adds the links on the way to `path`, each of which can come to point at an older file. Cargo
    /// reads the time of a link itself only in a folder, or if it leads to one.
    fn add_links(&mut self, path: &Path) {
        let Some(route) = self.routes.to(path).filter(|_| !self.is_generated(path)) else { return };
        let bases = Vec::from_iter(self.roots.bases().filter_map(|base| self.routes.to(base)));
        for link in route.links().map(|link| &link.path) {
            if bases.iter().flat_map(|base| base.links()).any(|base| base.path == *link) {
                continue;
            }
            let folder = if link.is_dir() { link } else { link.parent().unwrap_or(link) };
            if self.paths.contains(folder) {
                continue;
            }
            let is_in_package = bases.first().is_some_and(|root| link.starts_with(&root.real));
            if self.is_quiet(folder) && (is_in_package || is_small(folder)) {
                self.paths.insert(folder.to_owned());
            } else {
                self.is_blind |= is_in_package;
            }
        }
    }

    /// Whether the script itself decides what is at `path`.
    fn is_generated(&self, path: &Path) -> bool {
        self.roots.out_dir.as_ref().is_some_and(|out_dir| path.starts_with(out_dir))
    }

    /// Whether `path` exists, and neither is in `OUT_DIR` nor leads there. Cargo follows links.
    fn is_quiet(&self, path: &Path) -> bool {
        let Some(route) = self.routes.to(path) else { return false };
        let entries = route.real.read_dir().into_iter().flatten().flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_symlink()));
        let mut link_targets = links.flat_map(|link| link.path().canonicalize());
        !(route.real.starts_with(&self.out_dir)
            || self.out_dir.starts_with(&route.real)
            || self.out_links.iter().any(|link| link.starts_with(&route.real))
            || link_targets.any(|target| self.out_dir.starts_with(target)))
    }
}

fn is_small(folder: &Path) -> bool {
    WalkDir::new(folder).follow_links(true).into_iter().nth(SMALL_FOLDER).is_none()
}

/// Makes a folder in `dir` with a link to each of the `missing` paths. Cargo passes over a link that
/// leads nowhere. Once it leads somewhere, the link itself is newer than the start of this script.
fn link_folder(dir: &Path, missing: &BTreeSet<PathBuf>) -> io::Result<PathBuf> {
    let folder = TempDir::new(dir, "missing-headers-")?;
    for (number, path) in missing.iter().enumerate() {
        symlink(path, folder.path().join(number.to_string()))?;
    }
    // The folder's own time must be from before the script.
    File::open(folder.path())?.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1))?;
    Ok(folder.keep())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_with_a_link_to_the_target_folder_is_not_watched() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path();
        for dir in ["package/kernels", "disk/out/cuda-build"] {
            std::fs::create_dir_all(home.join(dir)).unwrap();
        }
        symlink("../disk", home.join("package/target")).unwrap();
        for out_dir in ["package/target/out", "disk/out"].map(|dir| home.join(dir)) {
            let dir = out_dir.join("cuda-build");
            let roots = Roots { root: home.join("package"), out_dir: Some(out_dir) };
            let mut list = Watchlist::new(&roots, &dir);
            list.add(home.join("package"));
            list.add(home.join("package/kernels"));
            assert_eq!(Vec::from_iter(list.finish()), [home.join("package/kernels")]);
        }
    }
}
