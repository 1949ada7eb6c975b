//! A text without the positions of the user's code, which a comment or a new line changes.

use super::files::marker_before;
use super::lexer::{Directives, lex};
use super::{Source, find};

/// With these, a position can be a value.
const POSITION_BUILTINS: [&[u8]; 3] = [b"LINE", b"COLUMN", b"source_location"];

impl Source {
    /// Bytes that are equal for two texts only if the front end sees the same tokens from the same files
    /// in both. There are none if the text can ask for a position.
    pub fn without_positions(&self) -> Option<Vec<u8>> {
        if asks_for_position(&self.text) {
            return None;
        }
        let mut bytes = Vec::with_capacity(self.text.len());
        let mut origin = &b""[..];
        for item in &self.items {
            let marker = marker_before(&self.markers, item.span.start);
            let marker = marker.map_or(&b""[..], |it| &self.text[it.span.clone()]);
            note_origin(&mut bytes, &mut origin, marker);
            let text = &self.text[item.span.clone()];
            if item.is_library {
                bytes.extend_from_slice(text);
            } else {
                let lexed = lex(text, Directives::Whole);
                let mut markers = lexed.directives.iter().peekable();
                let mut end = 0;
                for token in &lexed.tokens {
                    while let Some(marker) = markers.next_if(|it| it.start < token.start) {
                        note_origin(&mut bytes, &mut origin, &text[marker.span()]);
                    }
                    // The lexer has `++` as two tokens, so the space in `+ +` counts. A line ends a pragma.
                    if token.start > end {
                        bytes.push(b'\n');
                    }
                    bytes.extend_from_slice(&text[token.span()]);
                    end = token.end;
                }
            }
            bytes.push(b'\n');
        }
        Some(bytes)
    }
}

/// Writes the file and flags of `marker`, unless they are the `current` ones. They decide on warnings.
fn note_origin<'a>(bytes: &mut Vec<u8>, current: &mut &'a [u8], marker: &'a [u8]) {
    let origin = &marker[find(marker, b"\"").unwrap_or(0)..];
    if origin != *current {
        bytes.extend_from_slice(&[b"\n# ", origin, b"\n"].concat());
        *current = origin;
    }
}

fn asks_for_position(mut text: &[u8]) -> bool {
    const PREFIX: &[u8] = b"builtin_";
    while let Some(at) = find(text, PREFIX) {
        text = &text[at + PREFIX.len()..];
        if POSITION_BUILTINS.iter().any(|name| text.starts_with(name)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(body: &str) -> Option<Vec<u8>> {
        let text = format!("# 1 \"k.cu\"\nint f(int a) {{ {body} }}\n");
        Source::new(text.into(), &[]).without_positions()
    }

    #[test]
    fn lines_and_indentation_do_not_count() {
        assert!(bytes("return a;").is_some());
        assert_eq!(bytes("return a;"), bytes("\n\n# 40 \"k.cu\"\n    return\n a;"));
    }

    #[test]
    fn all_else_does() {
        for (first, second) in [
            ("return a++ + a;", "return a+ ++ a;"),
            ("g(\"a b\");", "g(\"a  b\");"),
            ("g(R\"(a\nb)\");", "g(R\"(a\n\nb)\");"),
            ("\n#pragma unroll 2\nx;", "\n#pragma unroll\n2 x;"),
            ("return a;", "\n# 1 \"k.cu\" 3\nreturn a;"),
        ] {
            assert_ne!(bytes(first), bytes(second), "{first}");
        }
        assert_eq!(bytes("return __builtin_LINE();"), None);
    }
}
