//! Everything on disk that preprocessing depended on.
//!
//! A dependency file lists only the headers that were found. A build goes stale just as well when a
//! header appears earlier on the search path, or where `__has_include` found none.

use super::{Session, headers};
use crate::cache::{Inputs, Presence};
use crate::config::Unit;
use crate::cpp::{Include, Origin, Source, find};
use crate::places::OUT_DIR;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The folders that the preprocessor searches, as it prints them under `-v`.
#[derive(Debug, Default, PartialEq)]
pub(super) struct SearchPath {
    quoted: Vec<String>,
    angled: Vec<String>,
    missing: Vec<String>,
}

impl SearchPath {
    /// Splits the preprocessor's log into the search path and its messages about the source.
    pub fn split(log: &str) -> (Option<Self>, String) {
        let Some((listing, messages)) = log.split_once("End of search list.\n") else {
            return (None, log.to_owned());
        };
        let (mut path, mut list) = (Self::default(), None);
        for line in listing.lines() {
            if let Some(dir) = line.strip_prefix("ignoring nonexistent directory \"") {
                path.missing.push(dir.trim_end_matches('"').to_owned());
            } else if line.ends_with("search starts here:") {
                list = Some(line.contains('<'));
            } else if let (Some(is_angled), Some(dir)) = (list, line.strip_prefix(' '))
                && dir != headers::PLACE
            {
                if is_angled { &mut path.angled } else { &mut path.quoted }.push(dir.to_owned());
            }
        }
        let is_chatter = |line: &str| {
            ["COMPILER_PATH=", "LIBRARY_PATH=", "COLLECT_"].iter().any(|c| line.starts_with(c))
        };
        (Some(path), messages.split_inclusive('\n').filter(|line| !is_chatter(line)).collect())
    }
}

/// What a source file depends on that the preprocessor's output does not show.
#[derive(Default)]
pub(super) struct Scan {
    /// The headers that it asks about.
    asked: Vec<Include>,
    /// It reads the clock, embeds a file, or asks about a header whose name a macro makes.
    is_volatile: bool,
}

impl Scan {
    fn of(text: &[u8], path: &String) -> Self {
        let volatile: [&[u8]; 4] = [b"__TIME__", b"__DATE__", b"__TIMESTAMP__", b"#embed"];
        let mut scan = Self {
            is_volatile: volatile.iter().any(|word| find(text, word).is_some()),
            asked: Vec::new(),
        };
        // Libraries wrap the operator in macros such as `_CCCL_HAS_INCLUDE`.
        for word in [b"has_include", b"HAS_INCLUDE"] {
            let mut rest = text;
            while let Some(at) = find(rest, word) {
                rest = &rest[at + word.len()..];
                let call = rest
                    .strip_prefix(b"_next")
                    .unwrap_or(rest)
                    .trim_ascii_start()
                    .strip_prefix(b"(");
                match call.map(<[u8]>::trim_ascii_start) {
                    Some([b'<' | b'"', ..]) => scan.asked.extend(Include::parse(rest, Some(path))),
                    Some(_) => scan.is_volatile = true,
                    None => {}
                }
            }
        }
        scan
    }
}

impl Session<'_> {
    /// What preprocessing `unit` into `source`, with the arguments `args`, depended on.
    pub(super) fn inputs(
        &self,
        unit: &Unit,
        args: &[String],
        source: &Source,
        search: Option<SearchPath>,
    ) -> Inputs {
        let command_line = Vec::from_iter(unit.all_defines().chain(args).cloned()).join(" ");
        let volatile = search.is_none()
            || source.files.is_empty()
            || Scan::of(command_line.as_bytes(), &unit.path).is_volatile;
        let mut inputs = Inputs { volatile, ..Inputs::default() };
        // The header of an `-include` option is looked for in the root first.
        let forced = args.windows(2).filter(|pair| pair[0] == "-include" || pair[0] == "-imacros");
        let forced = Vec::from_iter(forced.map(|pair| Include {
            name: pair[1].clone(),
            from: Some(String::new()),
            next: false,
        }));
        let search = search.unwrap_or_default();
        let mut scans = Vec::new();
        for (path, &origin) in source.files.iter().filter(|(path, _)| !path.starts_with('<')) {
            let scan = self.scans.get(path.clone(), || {
                Arc::new(Scan::of(&self.disk.read(path).unwrap_or_default(), path))
            });
            match self.disk.hash(path) {
                Some(hash) => _ = inputs.files.insert(path.clone(), hash),
                None => inputs.volatile = true,
            }
            inputs.volatile |=
                self.disk.changed_meanwhile(path) || (origin == Origin::User && scan.is_volatile);
            inputs.folders.extend((origin == Origin::User).then(|| folder(path).to_owned()));
            scans.push(scan);
        }
        for dir in &search.missing {
            inputs.lookups.insert(dir.clone(), Presence::Missing);
        }
        for include in
            source.includes.iter().chain(&forced).chain(scans.iter().flat_map(|scan| &scan.asked))
        {
            let beside = include.from.as_deref().map(folder);
            let quoted = search.quoted.iter().filter(|_| beside.is_some());
            for dir in beside.into_iter().chain(quoted.chain(&search.angled).map(String::as_str)) {
                if self.look(dir, &include.name, &mut inputs) && !include.next {
                    break;
                }
            }
        }
        inputs
    }

    /// The header folders that the user names, as named and with links resolved, as gcc may print them.
    pub(super) fn own_dirs(&self, unit: &Unit, args: &[String]) -> Vec<String> {
        const OPTIONS: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];
        let values = args.iter().zip(args.iter().skip(1)).filter_map(|(arg, next)| {
            let value = OPTIONS.iter().find_map(|option| arg.strip_prefix(option))?;
            Some(PathBuf::from(if value.is_empty() { next } else { value }))
        });
        let listed = ["CPATH", "CPLUS_INCLUDE_PATH"]
            .into_iter()
            .filter_map(|name| self.env.get(name))
            .flat_map(std::env::split_paths);
        let named = values
            .chain(listed)
            .map(|dir| dir.to_string_lossy().into_owned())
            .chain(unit.includes.iter().cloned());
        let (places, mut dirs) = (&self.disk.places, Vec::new());
        for dir in named {
            let real = places.absolute(&dir).canonicalize().ok();
            if !real
                .iter()
                .flat_map(|real| real.ancestors().take(2))
                .any(|dir| dir.join("cuda_runtime.h").exists())
            {
                // A folder in the package is at another place in the next checkout.
                dirs.extend(
                    real.filter(|real| {
                        !real.starts_with(&places.root) && !dir.starts_with(OUT_DIR)
                    })
                    .map(|real| real.to_string_lossy().into_owned()),
                );
                dirs.push(dir);
            }
        }
        dirs
    }

    /// Records whether `dir` has the header `name`. One missing folder stands for all below it.
    fn look(&self, dir: &str, name: &str, inputs: &mut Inputs) -> bool {
        let full = if Path::new(name).is_absolute() || dir == "." {
            name.to_owned()
        } else {
            format!("{dir}/{name}")
        };
        let name_start = full.len() - name.len();
        let folders = name.match_indices('/').map(|(at, _)| name_start + at).filter(|&end| end > 0);
        for path in folders.chain([full.len()]).map(|end| &full[..end]) {
            let presence = self.disk.presence(path);
            if presence != Presence::Folder || path.len() == full.len() {
                if !inputs.files.contains_key(path) && !inputs.lookups.contains_key(path) {
                    inputs.volatile |=
                        presence == Presence::File && self.disk.changed_meanwhile(path);
                    inputs.lookups.insert(path.to_owned(), presence);
                }
                return presence == Presence::File && path.len() == full.len();
            }
        }
        false
    }
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}
