//! What a module was built from, in a form that is the same on every machine and in every release.

use super::without_comments::WithoutComments;
use crate::cache::{Digest, Inputs, Presence};
use crate::config::targets::ArchLimits;
use crate::config::{ModuleUnits, Unit};
use crate::error::list;
use crate::roots::Roots;
use cuda_model::Code;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use walkdir::WalkDir;

/// Stands for the module's own source, wherever that is.
const SOURCE: &str = "<source>";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    /// What the build script says about it. A setting at its default has no entry.
    settings: BTreeSet<String>,
    /// The package's files that it read, each with its hash, or with none where a header was looked for in vain.
    files: BTreeMap<String, Option<String>>,
    /// What remains of those files without their comments. Every byte counts in a file that has no entry.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    without_comments: BTreeMap<String, WithoutComments>,
    /// The path of the module's own source, until this is stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

/// Which edits leave a stored module up to date. None of them changes a token.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tolerance {
    /// Those after which all code stands where it stood. Kernels are then the same.
    NothingMoved,
    /// Also those that move code, unless a file names `__LINE__`. Signatures are then the same.
    MovedUnlessLinesCount,
    /// All of them.
    Moved,
}

/// Why a stored module is not what the package would build now.
pub(crate) enum Outdated {
    NewModule(String),
    RemovedModule(String),
    Setting {
        module: String,
        setting: String,
    },
    File(String),
    /// Only comments or spaces have changed in this file, but its code stands elsewhere.
    Moved(String),
}

impl fmt::Display for Outdated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewModule(name) => write!(f, "{name} is new"),
            Self::RemovedModule(name) => write!(f, "{name} is no longer built"),
            Self::Setting { module, setting } => {
                write!(f, "the setting `{setting}` of {module} has changed")
            }
            Self::File(path) => write!(f, "{path} has changed"),
            Self::Moved(path) => write!(f, "the code in {path} has moved"),
        }
    }
}

impl Provenance {
    /// What the provenance of the file `name` of `library` is stored under. No module has such a name.
    pub fn key_in_library(library: &str, name: &str) -> String {
        format!("<library {library}> {name}")
    }

    /// `module` is without the flags of the environment.
    pub fn of(module: ModuleUnits, inputs: &Inputs, roots: &Roots) -> Self {
        let absent = inputs
            .lookups
            .iter()
            .filter(|(_, found)| **found != Presence::Folder)
            .map(|(path, _)| path);
        let own = inputs
            .files
            .keys()
            .chain(absent)
            .filter(|path| is_own(path) && **path != module.common.path);
        let files = own
            .map(String::as_str)
            .chain([SOURCE])
            .map(|path| (path.to_owned(), text(path, module.common, roots).as_deref().map(hash)));
        Self {
            settings: settings(module),
            files: files.collect(),
            without_comments: BTreeMap::new(),
            source: Some(module.common.path.clone()),
        }
    }

    /// Adds what lets comments change in the package at `root`. That reads each file as tokens, which only
    /// a result that is stored needs.
    #[cfg(feature = "cli")]
    pub(super) fn allow_comment_edits(&mut self, root: &Path) {
        let source = self.source.take().unwrap_or_default();
        let entry = |(path, built): (&String, &Option<String>)| {
            let text = read(&root.join(if path == SOURCE { &source } else { path }))?;
            let is_as_built = built.as_ref() == Some(&hash(&text));
            Some((path.clone(), WithoutComments::of(&text).filter(|_| is_as_built)?))
        };
        self.without_comments = self.files.iter().filter_map(entry).collect();
    }

    /// The first difference between this and what is there now.
    pub fn change(
        &self,
        module: ModuleUnits,
        roots: &Roots,
        tolerance: Tolerance,
    ) -> Option<Outdated> {
        if let Some(setting) = settings(module).symmetric_difference(&self.settings).next() {
            return Some(Outdated::Setting {
                module: module.common.name.clone(),
                setting: setting.clone(),
            });
        }
        let may_move = match tolerance {
            Tolerance::NothingMoved => false,
            Tolerance::MovedUnlessLinesCount => {
                self.without_comments.values().all(|file| !file.uses_line_macro)
                    && !self.settings.iter().any(|setting| setting.contains("__LINE__"))
            }
            Tolerance::Moved => true,
        };
        let change = |(path, stored): (&String, &Option<String>)| {
            let text = text(path, module.common, roots);
            // A header beside the package is not published with it.
            let is_left_behind = text.is_none() && path.starts_with("../");
            // A missing folder stands for all the headers that were looked for in it.
            let is_new_folder = stored.is_none() && may_hold_header(&roots.absolute(path));
            if !is_new_folder && (is_left_behind || text.as_deref().map(hash) == *stored) {
                return None;
            }
            let name = if path == SOURCE { &module.common.path } else { path }.clone();
            match self.without_comments.get(path).zip(text.as_deref().and_then(WithoutComments::of))
            {
                Some((then, now)) if then.tokens == now.tokens => {
                    (!may_move && then.places != now.places).then_some(Outdated::Moved(name))
                }
                _ => Some(Outdated::File(name)),
            }
        };
        self.files.iter().find_map(change)
    }

    /// The places in the package where a header was looked for in vain.
    pub(super) fn absent(&self) -> impl Iterator<Item = &String> {
        self.files.iter().filter(|(_, hash)| hash.is_none()).map(|(path, _)| path)
    }

    /// The files to watch.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.files
            .iter()
            .filter(|(path, hash)| hash.is_some() && *path != SOURCE)
            .map(|(path, _)| path)
    }
}

/// Paths outside the package and `OUT_DIR` differ between machines.
fn is_own(path: &str) -> bool {
    Path::new(path).is_relative()
}

/// Whether `folder` has a file that an `#include` could mean, as none of a Rust package's own can be.
fn may_hold_header(folder: &Path) -> bool {
    let is_rusts = |path: &Path| {
        path.extension().is_some_and(|it| ["rs", "toml", "lock", "md"].iter().any(|own| it == *own))
    };
    let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().flatten();
    entries.any(|entry| entry.file_type().is_file() && !is_rusts(entry.path()))
}

fn text(path: &str, unit: &Unit, roots: &Roots) -> Option<Vec<u8>> {
    read(&roots.absolute(if path == SOURCE { &unit.path } else { path }))
}

/// Git may change line endings in a checkout.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = std::fs::read(path).ok()?;
    bytes.retain(|&byte| byte != b'\r');
    Some(bytes)
}

fn hash(text: &[u8]) -> String {
    Digest::of_bytes(text).short()
}

/// Stored files hold these very words, so they cannot follow changes in the wording of messages.
fn settings(module: ModuleUnits) -> BTreeSet<String> {
    let unit = module.common;
    let mut all = BTreeSet::new();
    let mut note = |name: &str, values: Vec<String>| {
        all.extend((!values.is_empty()).then(|| format!("{name} {}", values.join(" "))))
    };
    note("include", unit.includes.iter().filter(|dir| is_own(dir)).cloned().collect());
    note("define", unit.defines.clone());
    note(
        "define_below",
        unit.defines_below.iter().map(|(arch, define)| format!("{arch}:{define}")).collect(),
    );
    note("flags", unit.flags.clone());
    let ArchLimits { min, supported, virtual_arch } = &unit.limits;
    let listed = supported.as_ref().map(|archs| list(archs.iter().map(|&it| Code::Machine(it))));
    let allowed = listed.or(min.map(|min| format!("sm_{min} or later")));
    note(
        "archs",
        allowed.into_iter().chain(virtual_arch.map(|arch| format!("from {arch}"))).collect(),
    );
    note(
        "variants",
        module
            .variants
            .iter()
            .filter(|unit| !unit.choice.macros.is_empty())
            .map(|unit| format!("[{}]", unit.choice))
            .collect(),
    );
    note("targets", unit.fixed_archs.iter().cloned().collect());
    note("only", unit.only.iter().flatten().cloned().collect());
    note("instantiate", unit.instances.clone());
    note("constant", unit.constants.clone());
    note(
        "dynamic_shared_bytes",
        unit.dynamic_shared.iter().map(|(kernel, bytes)| format!("{kernel}={bytes}")).collect(),
    );
    note("link_with", unit.linked.iter().filter(|path| is_own(path)).cloned().collect());
    let switches =
        [("no-split", !unit.split), ("relocatable", unit.relocatable), ("lto", unit.lto)];
    note(
        "with",
        switches.iter().filter(|(_, on)| *on).map(|(name, _)| (*name).to_owned()).collect(),
    );
    all
}
