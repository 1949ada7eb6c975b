//! What a build was asked to do, in enough detail to ask plain nvcc for the same.

use crate::config::targets::Target;
use crate::config::{Build, Language, Unit};
use crate::error::{IoContext, Result};
use crate::tools::Session;
use cuda_model::manifest::{Library, VariantParams};
use cuda_model::{Arch, Code};
use serde::Serialize;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

/// The file beside a build script's manifest that has one [`BuildRecord`] to a line.
pub(crate) const RECORDS: &str = "builds.jsonl";

/// The settings of one build. Paths are `OsString`s, which JSON holds even where they are not UTF-8.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "verify", derive(serde::Deserialize))]
pub(crate) struct BuildRecord {
    pub nvcc: OsString,
    /// The lowest architecture of the toolkit.
    pub oldest_arch: Arch,
    /// The folder that the compilers run in.
    pub root: OsString,
    /// Cargo's `OUT_DIR`, in a build script.
    pub out_dir: Option<OsString>,
    /// The variables that matter to the compilers, with `None` for those that are unset.
    pub env: Vec<(OsString, Option<OsString>)>,
    pub compilations: Vec<Compilation>,
}

/// The settings of one file in one variant.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "verify", derive(serde::Deserialize))]
pub(crate) struct Compilation {
    /// Its module's name in the manifest.
    pub name: String,
    /// The library that it is part of.
    pub library: Option<String>,
    /// Its name in messages.
    pub title: String,
    pub choice: VariantParams,
    pub source: OsString,
    pub is_ptx: bool,
    /// Whether its device code is compiled apart and then linked.
    pub is_linked: bool,
    pub flags: Vec<String>,
    pub includes: Vec<OsString>,
    /// `NAME` or `NAME=value`.
    pub defines: Vec<String>,
    /// The same for the architectures below each one, highest first. A later one replaces an earlier.
    pub defines_below: Vec<(Arch, String)>,
    pub instances: Vec<String>,
    /// The patterns of `only`. The manifest of a library says which kernels they leave out.
    pub only: Option<BTreeSet<String>>,
    /// Each entry of its fatbins, with the virtual architecture that the entry is compiled from.
    pub targets: Vec<(Code, Arch)>,
}

impl BuildRecord {
    /// `targets` has those of each of the `units`, which can be those of a `library`.
    pub fn new(
        build: &Build,
        session: &Session,
        units: &[Unit],
        targets: &[Vec<Target>],
        library: Option<&str>,
    ) -> Self {
        let roots = session.roots();
        let compilation = |(unit, targets): (&Unit, &Vec<Target>)| Compilation {
            name: unit.name.clone(),
            library: library.map(str::to_owned),
            title: library
                .map_or_else(|| unit.title(), |name| Library::file_title(name, &unit.title())),
            choice: unit.choice.clone(),
            source: roots.argument(&unit.path).into(),
            is_ptx: unit.language == Language::Ptx,
            is_linked: unit.relocatable,
            flags: unit.flags.clone(),
            includes: unit.includes.iter().map(|dir| roots.argument(dir).into()).collect(),
            defines: unit.defines.clone(),
            defines_below: unit.defines_below.clone(),
            instances: unit.instances.clone(),
            only: unit.only.clone().filter(|_| library.is_none()),
            targets: targets.iter().map(|target| (target.code, target.virtual_arch)).collect(),
        };
        let watched = session.env.watched().into_iter().chain(["PATH"]);
        let watched =
            watched.map(|name| (name.into(), session.env.unwatched(name).map(Into::into)));
        let own = build.env.iter().cloned();
        let own = own.map(|(name, value)| (name, Some(value).filter(|value| !value.is_empty())));
        Self {
            nvcc: session.nvcc.toolkit.location.nvcc.clone().into(),
            oldest_arch: session.nvcc.toolkit.oldest_arch(),
            root: roots.root.clone().into(),
            out_dir: roots.out_dir.clone().map(Into::into),
            env: watched.chain(own).collect(),
            compilations: units.iter().zip(targets).map(compilation).collect(),
        }
    }

    /// Adds it to the records in `dir`, which are those of the script's earlier builds.
    pub fn append_to(&self, dir: &Path) -> Result<()> {
        let path = dir.join(RECORDS);
        let line = serde_json::to_string(self).io_context("write", &path)? + "\n";
        let file = std::fs::File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).io_context("write", &path)
    }
}
