//! What a step read from disk, and whether that is still so.

use super::Key;
use crate::places::Places;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

/// Identifies a program without reading its many megabytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let path = path.canonicalize().ok()?;
        let metadata = path.metadata().ok()?;
        Some(Self { path, bytes: metadata.len(), modified: metadata.modified().ok()? })
    }
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Presence {
    Missing,
    File,
    Folder,
}

/// All that preprocessing depended on. Paths are spelled as [`Places`] spells them.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Inputs {
    /// The files that were read.
    pub files: BTreeMap<String, Key>,
    /// The other places where a header was looked for.
    pub lookups: BTreeMap<String, Presence>,
    /// The folders of the user's own files, where a new header could take another's place.
    pub folders: BTreeSet<String>,
    /// Whether the result also depends on something that cannot be recorded, such as the clock.
    pub volatile: bool,
}

impl Inputs {
    pub fn extend(&mut self, other: &Self) {
        self.files.extend(other.files.clone());
        self.lookups.extend(other.lookups.clone());
        self.folders.extend(other.folders.clone());
        self.volatile |= other.volatile;
    }
}

/// The file system as one build sees it. Each path is looked at once.
pub(crate) struct Disk {
    pub places: Places,
    started: SystemTime,
    hashes: Mutex<HashMap<String, Option<Key>>>,
    presences: Mutex<HashMap<String, Presence>>,
    saw_an_edit: AtomicBool,
}

impl Disk {
    pub fn new(places: Places) -> Self {
        let (hashes, presences) = Default::default();
        Self {
            places,
            started: SystemTime::now(),
            hashes,
            presences,
            saw_an_edit: AtomicBool::new(false),
        }
    }

    pub fn read(&self, path: &str) -> std::io::Result<Vec<u8>> {
        let bytes = fs::read(self.places.absolute(path));
        let found = bytes.as_deref().ok().map(Key::of_bytes);
        self.saw_an_edit
            .fetch_or(remember(&self.hashes, path, || found) != found, Ordering::Relaxed);
        bytes
    }

    /// Whether [`read`](Self::read) has given other bytes for a file than those that its hash is of.
    pub fn saw_an_edit(&self) -> bool {
        self.saw_an_edit.load(Ordering::Relaxed)
    }

    pub fn hash(&self, path: &str) -> Option<Key> {
        remember(&self.hashes, path, || self.read(path).ok().map(|bytes| Key::of_bytes(&bytes)))
    }

    pub fn presence(&self, path: &str) -> Presence {
        remember(&self.presences, path, || match self.places.absolute(path).metadata() {
            Ok(metadata) if metadata.is_dir() => Presence::Folder,
            Ok(_) => Presence::File,
            Err(_) => Presence::Missing,
        })
    }

    /// Whether a step would read the same again.
    pub(super) fn still_has(&self, inputs: &Inputs) -> bool {
        inputs.files.iter().all(|(path, &hash)| self.hash(path) == Some(hash))
            && inputs.lookups.iter().all(|(path, &presence)| self.presence(path) == presence)
    }

    /// Whether the file changed during this build, so that its hash may not be of what was compiled.
    pub fn changed_meanwhile(&self, path: &str) -> bool {
        let changed = self.places.absolute(path).metadata().ok().and_then(|m| change_time(&m));
        changed.is_none_or(|time| time >= self.started)
    }
}

fn remember<T: Copy>(memo: &Mutex<HashMap<String, T>>, path: &str, look: impl FnOnce() -> T) -> T {
    if let Some(&known) = memo.lock().unwrap().get(path) {
        return known;
    }
    let found = look();
    *memo.lock().unwrap().entry(path.to_owned()).or_insert(found)
}

/// Tools that copy files set the modification time back; they cannot do that to this one.
#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanos) =
        (metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds, nanos))
}

#[cfg(not(unix))]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}
