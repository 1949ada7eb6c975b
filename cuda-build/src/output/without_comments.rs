//! Hashes of a source file that an edit to a comment leaves as they are.

use crate::cache::Digest;
use crate::cpp::find;
use crate::cpp::lexer::{Directives, Token, lex};
use serde::{Deserialize, Serialize};

/// Stored files hold these hashes, so what goes into them cannot change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct WithoutComments {
    /// The hash of the tokens, wherever they stand.
    pub tokens: String,
    /// The hash of each token's line and column, which `assert` and `-lineinfo` put into kernels.
    pub places: String,
    /// Whether the file names `__LINE__` or its kin, through which even a signature can depend on a place.
    pub uses_line_macro: bool,
}

const POSITION_NAMES: [&[u8]; 4] =
    [b"__LINE__", b"__builtin_LINE", b"__builtin_COLUMN", b"source_location"];

impl WithoutComments {
    /// `text` has no carriage returns. Gives `None` where compilers could disagree with the lexer on what a comment is.
    pub fn of(text: &[u8]) -> Option<Self> {
        let has = |part: &[u8]| find(text, part).is_some();
        let is_loose_splice =
            |line: &[u8]| line.trim_ascii_end().ends_with(b"\\") && !line.ends_with(b"\\");
        let has_trigraph = has(b"??/") || has(b"??'") || has(b"??=");
        if has_trigraph || text.split(|&byte| byte == b'\n').any(is_loose_splice) {
            return None;
        }
        let Spliced { text, line_starts } = Spliced::of(text);
        let spelling = |token: &Token| &text[token.span()];
        let line_at = |at: usize| line_starts.partition_point(|&start| start <= at);
        let lexed = lex(&text, Directives::Tokenised).tokens;
        let mut tokens = Vec::new();
        let mut places = Vec::new();
        for line in lexed.chunk_by(|a, b| a.line == b.line) {
            // `%:` is the digraph for `#`.
            let is_directive = matches!(spelling(&line[0]), b"#" | b"%");
            let count = |word: &[u8]| line.iter().filter(|it| spelling(it) == word).count();
            // In `#include <a//b.h>` the slashes start no comment.
            let names_header = line.iter().any(|it| find(spelling(it), b"include").is_some());
            let whole = &text[line[0].span().start..line[line.len() - 1].span().end];
            let has_comment = find(whole, b"/*").is_some();
            if is_directive && names_header && (count(b"<") > count(b">") || has_comment) {
                return None;
            }
            tokens.extend(is_directive.then_some(b'\n'));
            for (index, token) in line.iter().enumerate() {
                let own = spelling(token);
                let span = token.span();
                let number = line_at(span.start);
                // A raw string keeps a backslash at the end of a line.
                let lines = 1 + own.iter().filter(|&&byte| byte == b'\n').count();
                let is_raw = !own.starts_with(b"\"") && own.ends_with(b"\"");
                if is_raw && line_at(span.end - 1) >= number + lines {
                    return None;
                }
                // The lexer splits `++`, and `#define F(x)` differs from `#define F (x)`.
                let touches =
                    index.checked_sub(1).map(|before| &line[before]).is_some_and(|before| {
                        before.end == token.start
                            && (is_directive
                                || !(stands_alone(own) || stands_alone(spelling(before))))
                    });
                tokens.extend(format!("{}{}:", if touches { '+' } else { ' ' }, own.len()).bytes());
                tokens.extend(own);
                places
                    .extend(format!("{number}:{} ", span.start - line_starts[number - 1]).bytes());
            }
            tokens.extend(is_directive.then_some(b'\n'));
        }
        Some(Self {
            tokens: Digest::of_bytes(&tokens).short(),
            places: Digest::of_bytes(&places).short(),
            uses_line_macro: lexed.iter().any(|token| POSITION_NAMES.contains(&spelling(token))),
        })
    }
}

/// Whether `token` never joins its neighbour, so that a comment may come between them.
fn stands_alone(token: &[u8]) -> bool {
    matches!(token, b"(" | b")" | b"[" | b"]" | b"{" | b"}" | b"," | b";")
}

/// A text in which each line that ended in a backslash is joined to the next.
struct Spliced {
    text: Vec<u8>,
    /// Where each of the original lines starts in it.
    line_starts: Vec<usize>,
}

impl Spliced {
    fn of(original: &[u8]) -> Self {
        let mut spliced = Self { text: Vec::new(), line_starts: Vec::new() };
        for line in original.split_inclusive(|&byte| byte == b'\n') {
            spliced.line_starts.push(spliced.text.len());
            spliced.text.extend(line.strip_suffix(b"\\\n").unwrap_or(line));
        }
        spliced
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> Option<WithoutComments> {
        WithoutComments::of(text.as_bytes())
    }

    #[test]
    fn comments_do_not_count() {
        let plain = of("#define N 1\nint f(int n);\n").unwrap();
        assert_eq!(of("#define N 1 // one\nint f(int n); /* it's\n*/\n// end").unwrap(), plain);
        for moved in [
            "// start\n#define N 1\nint f(int n);",
            "#define N /* a\nb */ 1\nint f(/* count */ int n);",
            "#define N \\\n 1\nint f(\n  // count\n  int n\n);",
        ] {
            let moved = of(moved).unwrap();
            assert_eq!(moved.tokens, plain.tokens);
            assert_ne!(moved.places, plain.places);
        }
        assert!(of("char a[__builtin_LINE()];").unwrap().uses_line_macro);
        assert!(of("char a[__LINE__];").unwrap().uses_line_macro && !plain.uses_line_macro);
    }

    #[test]
    fn code_that_looks_like_a_comment_counts() {
        for (before, after) in [
            ("// a\nint x;", "// a \\\nint x;"),
            ("s = \"// a\";", "s = \"// b\";"),
            ("s = R\"(\" // a\n)\";", "s = R\"(\" // b\n)\";"),
            ("c = '\"'; s = \"/*\"; int x; /**/", "c = '\"'; s = \"/*\"; long x; /**/"),
            ("#define F(x) y", "#define F/**/(x) y"),
            ("#define A 1\nint x;", "#define A 1 /*\n*/ int x;"),
            ("a ++ b", "a +/**/+ b"),
            ("unsigned x;", "un/**/signed x;"),
        ] {
            assert_ne!(of(before).unwrap().tokens, of(after).unwrap().tokens, "{after}");
        }
        for unclear in [
            "// a ??/\nint x;",
            "// a \\ \nint x;",
            "#include <a//b.h>",
            "#include <a/*b*/c.h>",
            "s = R\"(a\\\nb)\";",
        ] {
            assert_eq!(of(unclear), None, "{unclear}");
        }
    }
}
