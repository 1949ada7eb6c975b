//! Kernel lists: which kernels a build compiles, and which a run has asked for.

use crate::names::{self, Spelling};

/// The variable that names the list of the kernels to build.
pub const BUILD_VAR: &str = "CUDA_BUILD_KERNELS";

/// The variable that names the list to which a run adds each kernel that it asks for.
pub const RECORD_VAR: &str = "CUDA_RT_RECORD";

/// A kernel's name, with or without namespaces and template arguments. In it, `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(String);

impl Pattern {
    /// Spaces that C++ does not need make no difference.
    pub fn new(text: &str) -> Self {
        Self(names::compact(text))
    }

    /// The pattern on each line of a list, after the number of that line. A comment starts with a `#` that
    /// is first in its line or follows a space; the name of a lambda has one that does neither.
    pub fn lines(list: &str) -> impl Iterator<Item = (usize, Self)> {
        let lines = (1..).zip(list.trim_start_matches('\u{feff}').lines());
        let lines = lines.map(|(number, line)| (number, without_comment(line).trim()));
        let lines = lines.filter(|(_, line)| !line.is_empty());
        lines.map(|(number, line)| (number, Self::new(line)))
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether any of `patterns` matches the kernel with the C++ name `kernel`.
    pub fn any_matches<'a>(patterns: impl IntoIterator<Item = &'a Self>, kernel: &str) -> bool {
        let kernel = names::compact(kernel);
        let spellings = Spelling::ALL.map(|spelling| spelling.of(&kernel, || None));
        patterns.into_iter().any(|pattern| spellings.iter().any(|it| pattern.covers(it)))
    }

    /// Whether it matches the kernel with the C++ name `kernel`.
    pub fn matches(&self, kernel: &str) -> bool {
        Self::any_matches([self], kernel)
    }

    fn covers(&self, text: &str) -> bool {
        let Some((head, last)) = self.0.rsplit_once('*') else { return self.0 == text };
        let mut parts = head.split('*');
        let first = parts.next().unwrap_or_default();
        let middle = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        let skip = |rest: &'_ str, part: &str| rest.find(part).map(|at| at + part.len());
        middle
            .and_then(|middle| {
                parts.try_fold(middle, |rest, part| Some(&rest[skip(rest, part)?..]))
            })
            .is_some()
    }
}

fn without_comment(line: &str) -> &str {
    let starts_comment = |&at: &usize| at == 0 || line[..at].ends_with(char::is_whitespace);
    &line[..line.match_indices('#').map(|(at, _)| at).find(starts_comment).unwrap_or(line.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_any_spelling_as_a_whole() {
        let kernel = "ns::scale<256,unsigned int>";
        for pattern in
            ["scale", "ns::scale", "scale<256, unsigned  int>", "*", "sc*", "ns::*", "*<256,*"]
        {
            assert!(Pattern::new(pattern).matches(kernel), "{pattern}");
        }
        for pattern in ["scal", "cale", "other::scale", "scale<25>", "scale*scale", "*128*", ""] {
            assert!(!Pattern::new(pattern).matches(kernel), "{pattern}");
        }
        assert!(Pattern::new("k<float*>").matches("k<float*>"));
    }

    #[test]
    fn comments_and_empty_lines_are_no_patterns() {
        let lines =
            Vec::from_iter(Pattern::lines("# For one model.\r\n\n  a # Mine.\r\nb<{lambda()#1}>"));
        assert_eq!(lines, [(3, Pattern::new("a")), (4, Pattern::new("b<{lambda()#1}>"))]);
    }
}
