//! Every file that a compilation could read. NVRTC does not tell which ones it did.

use super::library::stamp;
use super::lookups::{Unknowable, header_names};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

/// Each place where a header could be looked for, and what is there.
pub struct HeaderSnapshot {
    include_dirs: Vec<PathBuf>,
    places: BTreeMap<PathBuf, Option<HeaderFile>>,
    /// The files that were searched for more names, each under the real path of its folder.
    followed: HashSet<PathBuf>,
}

#[derive(PartialEq)]
struct HeaderFile {
    stamp: String,
    hash: blake3::Hash,
}

/// Why the headers of a source are not known.
pub enum UnknownHeaders {
    Text(PathBuf, Unknowable),
    Unreadable(PathBuf, io::Error),
}

impl fmt::Display for UnknownHeaders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(path, why) => write!(f, "{} {why}", path.display()),
            Self::Unreadable(path, error) => write!(f, "cannot read {}: {error}", path.display()),
        }
    }
}

impl HeaderSnapshot {
    pub fn new(include_dirs: Vec<PathBuf>) -> Self {
        Self { include_dirs, places: BTreeMap::new(), followed: HashSet::new() }
    }

    /// Adds all that `text`, which is called `name`, could lead to. Each folder counts, not just the first
    /// that has a header, so nothing depends on the order of the search.
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), UnknownHeaders> {
        let mut pending = self.places_for(Path::new(name), text)?;
        while let Some(path) = pending.pop() {
            if self.places.contains_key(&path) {
                continue;
            }
            let unreadable = |error| UnknownHeaders::Unreadable(path.clone(), error);
            let found = read(&path).map_err(unreadable)?;
            if let Some((_, bytes)) = &found {
                // With `..` or links, one file has endless spellings.
                let dir = Path::new(".").join(&path).with_file_name("").canonicalize();
                let real = dir.map_err(unreadable)?.join(path.file_name().unwrap_or_default());
                if self.followed.insert(real) {
                    pending.extend(self.places_for(&path, &String::from_utf8_lossy(bytes))?);
                }
            }
            self.places.insert(path, found.map(|(file, _)| file));
        }
        Ok(())
    }

    /// The files that exist, each with the hash of its bytes.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &blake3::Hash)> {
        self.places.iter().filter_map(|(path, file)| Some((&**path, &file.as_ref()?.hash)))
    }

    /// A place that is no longer as it was.
    pub fn change(&self) -> Option<&Path> {
        let differs = |(path, then): &(&PathBuf, &Option<HeaderFile>)| {
            !read(path).is_ok_and(|now| now.map(|(file, _)| file) == **then)
        };
        self.places.iter().find(differs).map(|(path, _)| &**path)
    }

    fn places_for(&self, file: &Path, text: &str) -> Result<Vec<PathBuf>, UnknownHeaders> {
        let names = header_names(text).map_err(|why| UnknownHeaders::Text(file.to_owned(), why))?;
        let mut places = Vec::new();
        for header in names {
            let is_beside = header.is_quoted || Path::new(&header.name).is_absolute();
            let own = is_beside.then(|| file.parent().unwrap_or(Path::new("")));
            let dirs = own.into_iter().chain(self.include_dirs.iter().map(PathBuf::as_path));
            places.extend(dirs.map(|dir| dir.join(&header.name)));
        }
        Ok(places)
    }
}

/// `None` if there is no file.
fn read(path: &Path) -> io::Result<Option<(HeaderFile, Vec<u8>)>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => {
            let bytes = fs::read(path)?;
            Ok(Some((HeaderFile { stamp: stamp(&metadata), hash: blake3::hash(&bytes) }, bytes)))
        }
        Ok(metadata) if metadata.is_dir() => Ok(None),
        Ok(_) => Err(io::Error::other("it is no regular file")),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_during_the_compilation_is_noticed() {
        let dir = std::env::temp_dir().join(cuda_model::files::random_name("headers-"));
        fs::create_dir_all(dir.join("sub")).unwrap();
        fs::write(dir.join("a.h"), "#include \"sub/../a.h\"\n#include <b.h>").unwrap();
        let mut snapshot = HeaderSnapshot::new(vec![dir.clone()]);
        assert!(snapshot.add("k.cu", "#include <a.h>").is_ok());
        assert_eq!(snapshot.change(), None);
        fs::write(dir.join("b.h"), "").unwrap();
        assert_eq!(snapshot.change(), Some(&*dir.join("b.h")));
        fs::write(dir.join("a.h"), "").unwrap();
        assert_eq!(snapshot.change(), Some(&*dir.join("a.h")));
        fs::remove_dir_all(dir).unwrap();
    }
}
