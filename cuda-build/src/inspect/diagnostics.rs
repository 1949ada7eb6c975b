//! Cuts a compiler's output into messages, so that each is shown once and not once per target.

use std::collections::BTreeSet;

/// Lines that say nothing about the source.
const NOISE: [&str; 4] = [
    "Remark: The warnings can be suppressed",
    "detected in the compilation of",
    "compilation terminated.",
    "Compilation terminated.",
];

/// The messages of `log`, each with its excerpt and notes.
pub(crate) fn messages(log: &str) -> Vec<String> {
    let mut messages: Vec<String> = Vec::new();
    let mut is_preamble = false;
    for line in log
        .lines()
        .filter(|line| !line.trim().is_empty() && !NOISE.iter().any(|n| line.contains(n)))
    {
        let is_detail = line.starts_with([' ', '\t'])
            || line.contains(": note")
            || line.starts_with("ptxas info");
        match messages.last_mut().filter(|_| is_detail || is_preamble) {
            Some(message) => *message += &format!("\n{line}"),
            None => messages.push(line.to_owned()),
        }
        is_preamble = line.starts_with("In file included from") || (is_preamble && is_detail);
    }
    messages
}

/// `messages` without those that repeat an earlier one's headline.
pub(crate) fn distinct(messages: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let is_new = |message: &String| {
        let headline =
            message.lines().find(|line| line.contains("warning") || line.contains("error"));
        seen.insert(headline.unwrap_or(message).to_owned())
    };
    messages.into_iter().filter(is_new).collect()
}

/// The messages of a failed run, errors last, where a reader of Cargo's output sees them.
pub(crate) fn failure(log: &str) -> String {
    let mut messages = distinct(messages(log));
    messages.sort_by_key(|message| !message.lines().any(|line| line.contains(": warning")));
    messages.join("\n")
}

/// The symbol of a kernel that ptxas refused for its static shared memory, its bytes and the limit.
pub(crate) fn excess_shared(log: &str) -> Option<(&str, u64, u64)> {
    let (before, after) = log.split_once("' uses too much shared data (0x")?;
    let (used, most) = after.split_once(" max)")?.0.split_once(" bytes, 0x")?;
    let number = |hex| u64::from_str_radix(hex, 16).ok();
    Some((before.rsplit_once('\'')?.1, number(used)?, number(most)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_context_and_comes_once() {
        let log = "In file included from a.cu:1:\nb.h:2: warning: \"X\" redefined\n    2 | #define X\n\
                   <command-line>: note: first here\na.cu(3): error: no\n  int;\n\n1 error detected in the compilation of \"t\".\n\
                   a.cu(4): warning #177-D: unused\n  int x;\n";
        let once = distinct(messages(&log.repeat(3)));
        assert_eq!(once.iter().map(|m| m.lines().count()).collect::<Vec<_>>(), [4, 2, 2]);
        assert!(failure(log).ends_with("a.cu(3): error: no\n  int;"));
    }
}
