//! The headers that a text could make the preprocessor look for, whatever its conditions come to.

use cuda_model::cpp::lexer::{Directives, Token, lex};
use std::fmt;

/// A name in an `#include` or a `__has_include`.
#[derive(Debug, PartialEq)]
pub struct HeaderName {
    pub name: String,
    /// Whether the search starts in the folder of the file that has it.
    pub is_quoted: bool,
}

/// Why a text's meaning depends on more than the headers that it names.
#[derive(Debug, PartialEq)]
pub enum Unknowable {
    ComputedHeader,
    Clock,
    Trigraph,
}

impl fmt::Display for Unknowable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ComputedHeader => "names a header in a way that only the preprocessor can follow",
            Self::Clock => "uses the date or the time",
            Self::Trigraph => "has a trigraph",
        })
    }
}

/// CUDA's headers define this macro as `__has_include`.
const CCCL_HAS_INCLUDE: &str = "_CCCL_HAS_INCLUDE";

pub fn header_names(text: &str) -> Result<Vec<HeaderName>, Unknowable> {
    if text.contains("??") && ["??=", "??/", "??'"].iter().any(|it| text.contains(it)) {
        return Err(Unknowable::Trigraph);
    }
    let text = text.replace("\\\r\n", "").replace("\\\n", "");
    let text = text.trim_start_matches('\u{feff}');
    let tokens = lex(text.as_bytes(), Directives::Tokenised).tokens;
    let mut names = Vec::new();
    for line in tokens.chunk_by(|a, b| a.line == b.line) {
        let word = |at: usize| line.get(at).and_then(|it| text.get(it.span())).unwrap_or_default();
        let after_hash = match (word(0), word(1)) {
            ("#", _) => Some(1),
            ("%", ":") => Some(2),
            _ => None,
        };
        let directive = after_hash.map_or("", word);
        if let ("include" | "include_next" | "import" | "embed", Some(at)) = (directive, after_hash)
        {
            names.push(header_name(text, line.get(at + 1))?);
        }
        let defined = after_hash.filter(|_| directive == "define").map(|at| word(at + 1));
        for (at, token) in line.iter().enumerate() {
            if text.as_bytes()[token.span().start] != b'_' {
                continue;
            }
            match word(at) {
                "__DATE__" | "__TIME__" | "__TIMESTAMP__" => return Err(Unknowable::Clock),
                "__has_include" | "__has_include_next" | "__has_embed" | CCCL_HAS_INCLUDE => {
                    if defined == Some(CCCL_HAS_INCLUDE)
                        || (defined.is_none() && word(at + 1) != "(")
                    {
                        continue;
                    }
                    let found =
                        header_name(text, line.get(at + 2).filter(|_| word(at + 1) == "("))?;
                    // A macro would look beside the file that uses it.
                    if found.is_quoted && defined.is_some() {
                        return Err(Unknowable::ComputedHeader);
                    }
                    names.push(found);
                }
                _ => {}
            }
        }
    }
    Ok(names)
}

/// Reads the name that starts with the token `first`.
fn header_name(text: &str, first: Option<&Token>) -> Result<HeaderName, Unknowable> {
    let rest = first.and_then(|first| text.get(first.span().start..)).unwrap_or_default();
    let is_quoted = rest.starts_with('"');
    let name = rest
        .strip_prefix(['"', '<'])
        .and_then(|rest| rest.split_once(if is_quoted { '"' } else { '>' }));
    // The lexer takes these for the start of a comment or a literal, and would miss what follows.
    let is_plain = |name: &str| !["\n", "/*", "'", "\"", "\\"].iter().any(|it| name.contains(it));
    match name {
        Some((name, _)) if is_plain(name) => Ok(HeaderName { name: name.to_owned(), is_quoted }),
        _ => Err(Unknowable::ComputedHeader),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_lookup_is_found() {
        let text = "\u{feff}#include \"a\"\n # /**/ include /**/ <b>\n%:include_next<c>\n#inc\\\nlude <d>\n\
            #if 0\n#include <e>\n#endif\n#if defined(__has_include) && __has_include (<f>)\n\
            #define _CCCL_HAS_INCLUDE(x) __has_include(x)\n#define G _CCCL_HAS_INCLUDE(<g>)\n\
            /* \n */ #include <h>\n// #include NOT\n\"#include NOT\"";
        let names = header_names(text).unwrap();
        assert_eq!(String::from_iter(names.iter().map(|it| &*it.name)), "abcdefgh");
        assert!(names[0].is_quoted && !names[1].is_quoted);
    }

    #[test]
    fn what_cannot_be_followed_is_refused() {
        for text in [
            "#include NAME",
            "#if __has_include(NAME)",
            "#define HAS __has_include",
            "#define HAS(x) __has_include(x)",
            "#define HAS __has_include(\"a\")",
            "#include <a/*b>",
            "??=include <a>",
            "auto now = __TIME__;",
        ] {
            assert!(header_names(text).is_err(), "{text}");
        }
    }
}
