//! Tells a wrapper from the program that it stands for, and finds what the wrapper may run or read.
//!
//! This reads a script as words, so it can find too much or too little. Too much costs a rebuild.
//! Callers ask the program itself where they can, and otherwise trust only a search that reached it.

use super::environment::{is_changeable, is_variable};
use crate::env::Env;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// Each of the toolkit's programs is larger than this, and a script or a compiled stub is smaller.
const MAX_WRAPPER_BYTES: u64 = 128 << 10;

/// How many scripts are read for one wrapper.
const MAX_SCRIPTS: usize = 64;

/// Whether `program` is a script, a small stub, or a link to a launcher such as ccache.
pub(super) fn is_wrapper(program: &Path) -> bool {
    let real = program.canonicalize().unwrap_or(program.to_owned());
    is_script(&real) || is_small(&real) || !is_named_after(&real, program)
}

pub(super) fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// What a wrapper names, directly or through other scripts.
#[derive(Default)]
pub(super) struct Mentions {
    /// The files, in the order in which they are found.
    pub files: Vec<PathBuf>,
    pub variables: BTreeSet<String>,
}

/// Where the names in a wrapper are looked up.
pub(super) struct Search<'a> {
    pub env: &'a Env,
    /// The folder that the wrapper runs in.
    pub root: &'a Path,
    /// The folders of its `PATH`.
    pub path: &'a [PathBuf],
}

impl Mentions {
    pub fn of(wrapper: &Path, search: &Search) -> Self {
        let mut mentions = Self::default();
        if !is_script(wrapper) {
            // A launcher runs the next program of its own name.
            let name = wrapper.file_name().unwrap_or_default();
            mentions.add(search.path.iter().map(|dir| dir.join(name)));
            mentions.variables.insert("PATH".to_owned());
        }
        if is_small(wrapper) {
            let text = fs::read(wrapper).unwrap_or_default();
            mentions.scan(wrapper, &String::from_utf8_lossy(&text), search);
        }
        let mut next = 0;
        let mut scripts = 0;
        while let Some(file) = mentions.files.get(next).cloned().filter(|_| scripts < MAX_SCRIPTS) {
            next += 1;
            // A file without `#!` can still be sourced, or hold the path of the real program.
            if let Some(text) = is_small(&file).then(|| fs::read_to_string(&file).ok()).flatten() {
                mentions.scan(&file, &text, search);
                scripts += 1;
            }
        }
        mentions
    }

    /// Whether the program that `wrapper` stands for is among the files.
    pub fn reach_real_program(&self, wrapper: &Path) -> bool {
        self.files.iter().any(|file| is_named_after(file, wrapper) && !is_wrapper(file))
    }

    fn scan(&mut self, script: &Path, text: &str, search: &Search) {
        let real = script.canonicalize().unwrap_or(script.to_owned());
        let folders = [script.parent(), real.parent()];
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let mut seen = BTreeSet::new();
        for word in lines.flat_map(words).filter(|word| seen.insert(*word)) {
            let name = self.expand(word, search.env);
            // In `$(dirname $0)/real` the word starts with a slash.
            let beside = folders.iter().flatten().map(|dir| dir.join(name.trim_start_matches('/')));
            let on_path = search.path.iter().filter(|_| !name.contains('/'));
            self.add(beside.chain([search.root.join(&name)]));
            self.add(on_path.map(|dir| dir.join(&name)));
        }
    }

    /// `word` with the values of its variables, which are noted.
    fn expand(&mut self, word: &str, env: &Env) -> String {
        let mut parts = word.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts.map(|part| part.trim_start_matches('{')) {
            let end = part.find(|c: char| c != '_' && !c.is_ascii_alphanumeric());
            let (name, rest) = part.split_at(end.unwrap_or(part.len()));
            if is_variable(name) {
                self.variables.extend(is_changeable(name).then(|| name.to_owned()));
                expanded += &env.unwatched(name).unwrap_or_default().to_string_lossy();
            }
            expanded += rest.trim_start_matches('}');
        }
        expanded
    }

    fn add(&mut self, candidates: impl Iterator<Item = PathBuf>) {
        // What the kernel shows under these folders is new on every look.
        let is_live = |path: &Path| ["/proc", "/sys", "/dev"].iter().any(|it| path.starts_with(it));
        for file in candidates.filter(|path| !is_live(path) && path.is_file()) {
            if !self.files.contains(&file) {
                self.files.push(file);
            }
        }
    }
}

/// The parts of a line that could be paths. A file that the line writes to is no input.
fn words(line: &str) -> Vec<&str> {
    let is_separator = |c: char| !(c.is_alphanumeric() || "/._-+${}".contains(c));
    let mut words = Vec::new();
    for (index, part) in line.split('>').enumerate() {
        let read = if index == 0 { part } else { after_first_word(part) };
        // Only quotes show a path with a space in it.
        words.extend(read.split(is_separator).chain(read.split(['"', '\''])));
    }
    words.retain(|word| !word.is_empty());
    words
}

fn after_first_word(text: &str) -> &str {
    text.trim_start().split_once([' ', ';']).map_or("", |(_, rest)| rest)
}

fn is_small(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.len() < MAX_WRAPPER_BYTES)
}

/// Whether the name of `file` starts with that of `program`, as `ptxas.real` does with `ptxas`.
fn is_named_after(file: &Path, program: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(program.file_stem().unwrap_or_default().as_encoded_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_names_what_it_reads_and_not_what_it_writes() {
        let found = words("date >> /log; exec '/my kit/nvcc' $(cat ${KIT}/flags) 2>/errors");
        assert!(found.contains(&"/my kit/nvcc") && found.contains(&"${KIT}/flags"), "{found:?}");
        assert!(!found.iter().any(|word| word.contains("/log") || word.contains("/errors")));
    }
}
