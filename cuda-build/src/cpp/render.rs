//! Writes a cut text.

use super::files::{Marker, marker_before};
use super::items::{Item, is_local_pragma};
use super::lexer::{Directives, lex};
use super::words::PRAGMA;
use super::{Kept, KernelDefinition, Source, find};
use std::io::Write;
use std::ops::Range;

/// With a number, the file name of each part of a text whose lines are dropped.
const PART: &str = "cuda-build-part-";

/// Stands for the body of a function that seems not to be needed. It suits any return type.
pub(super) const BLANK: &str = "for (;;) {}";

/// Whether a text says which file and line each part comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lines {
    Kept,
    /// Then it does not change when other code moves.
    Dropped,
}

/// What stands between a kernel's braces.
pub(crate) enum Body {
    Own,
    /// These statements.
    Other(String),
    /// Its own, between these two texts.
    Between(String, String),
}

/// Some of a [`Source`], ready for the compiler.
pub(crate) struct CutText<'a> {
    pub bytes: Vec<u8>,
    lines: Lines,
    parts: Vec<Part<'a>>,
    /// The place in `bytes` of each empty line that was left out.
    empty_lines: Vec<usize>,
}

/// Where a part of a text without lines starts.
struct Part<'a> {
    /// A name with its quotes.
    file: &'a [u8],
    line: i64,
    /// The place of its marker in the cut text.
    marker: usize,
}

impl<'a> CutText<'a> {
    /// A compiler's `message` about this text, with the user's files and lines in it.
    pub fn with_places(&self, message: &str) -> String {
        let mut pieces = message.split(PART);
        let start = pieces.next().unwrap_or_default().to_owned();
        let place = |piece: &str| {
            let (part, rest) = piece.split_once('(')?;
            let (line, rest) = rest.split_once(')')?;
            let &Part { file, line: first_line, marker } =
                self.parts.get(part.parse::<usize>().ok()?)?;
            let line: usize = line.parse().ok()?;
            let line_ends = (marker..self.bytes.len()).filter(|&at| self.bytes[at] == b'\n');
            let start = line_ends.take(line + 1).last()? + 1;
            let empty = self.empty_lines.iter().filter(|at| (marker + 1..=start).contains(at));
            let line = first_line + (line + empty.count()) as i64 - 1;
            Some(format!("{}({line}){rest}", String::from_utf8_lossy(file).trim_matches('"')))
        };
        pieces.fold(start, |text, piece| text + place(piece).as_deref().unwrap_or(piece))
    }

    /// Appends `text`. Where lines are dropped, so are the empty ones that comments leave.
    fn push(&mut self, mut text: &[u8]) {
        // Within a raw string they count.
        if self.lines == Lines::Dropped && find(text, b"R\"").is_none() {
            while let Some(at) = find(text, b"\n\n") {
                self.bytes.extend_from_slice(&text[..at]);
                self.empty_lines.push(self.bytes.len() + 1);
                text = &text[at + 1..];
            }
        }
        self.bytes.extend_from_slice(text);
    }

    /// Says that the next line is `line` of the quoted `file`.
    fn mark(&mut self, file: &'a [u8], line: i64, is_system: bool) {
        match self.lines {
            Lines::Kept => {
                _ = write!(self.bytes, "\n# {} ", line.max(0));
                self.bytes.extend_from_slice(file);
            }
            Lines::Dropped => {
                let marker = self.bytes.len();
                _ = write!(self.bytes, "\n# 1 \"{PART}{}\"", self.parts.len());
                self.parts.push(Part { file, line, marker });
            }
        }
        self.bytes.extend_from_slice(if is_system { b" 3" } else { b"" });
    }
}

impl Source {
    /// The first items, each as far as `kept` says, after `prelude`. `body` gives each kernel's body.
    pub fn cut(
        &self,
        prelude: &str,
        kept: &[Kept],
        lines: Lines,
        body: impl Fn(usize, &KernelDefinition) -> Body,
    ) -> CutText<'_> {
        let bytes = format!("# 1 \"kernels.cu\" 3\n{prelude}").into_bytes();
        let mut out = CutText { bytes, lines, parts: Vec::new(), empty_lines: Vec::new() };
        // The last item written, if the next can follow it on its line.
        let mut open: Option<&Item> = None;
        for (index, (item, &kept)) in self.items.iter().zip(kept).enumerate() {
            let previous = open.take();
            if kept == Kept::Dropped {
                continue;
            }
            match previous.filter(|previous| previous.line == item.line && lines == Lines::Kept) {
                Some(previous) => out.bytes.extend(&self.text[previous.span.end..item.span.start]),
                None => self.mark_start(&mut out, item),
            }
            let replacement = match &item.kernel {
                Some(kernel) => body(index, kernel),
                None if kept == Kept::Declared => Body::Other(BLANK.to_owned()),
                None => Body::Own,
            };
            match (replacement, item.body.clone()) {
                (Body::Own, _) | (_, None) => {
                    self.copy(&mut out, item.span.clone());
                    open = Some(item);
                }
                (Body::Other(statements), Some(own)) => {
                    self.copy(&mut out, item.span.start..own.start);
                    _ = write!(out.bytes, "{{ {statements} ");
                    self.copy_pragmas(&mut out.bytes, own);
                    out.bytes.push(b'}');
                }
                (Body::Between(before, after), Some(own)) => {
                    self.copy(&mut out, item.span.start..own.start);
                    _ = write!(out.bytes, "{{ {before} ");
                    self.copy(&mut out, own);
                    _ = write!(out.bytes, " {after} }}");
                }
            }
        }
        out.bytes.push(b'\n');
        out
    }

    fn mark_start<'a>(&'a self, out: &mut CutText<'a>, item: &Item) {
        match marker_before(&self.markers, item.span.start) {
            Some(marker) => self.mark(out, marker, i64::from(item.line) + marker.line_shift),
            None => out.mark(b"\"kernels.cu\"", i64::from(item.line) + 1, false),
        }
        out.bytes.push(b'\n');
    }

    /// Marks `line` of the file of `marker`. The flag 3 means a system header, which gets no warnings.
    fn mark<'a>(&'a self, out: &mut CutText<'a>, marker: &Marker, line: i64) {
        let is_system = self.text[marker.quoted.end..marker.span.end].contains(&b'3');
        out.mark(&self.text[marker.quoted.clone()], line, is_system);
    }

    fn copy<'a>(&'a self, out: &mut CutText<'a>, span: Range<usize>) {
        let mut at = span.start;
        let first = self.markers.partition_point(|marker| marker.span.start < span.start);
        for marker in self.markers[first..].iter().take_while(|it| it.span.end <= span.end) {
            out.push(&self.text[at..marker.span.start]);
            let digits = self.text[marker.span.start..marker.quoted.start].iter();
            let line = digits.filter(|byte| byte.is_ascii_digit()).map(|&byte| byte as char);
            self.mark(out, marker, String::from_iter(line).parse().unwrap_or(1));
            at = marker.span.end;
        }
        out.push(&self.text[at..span.end]);
    }

    /// A pragma such as `pack` acts on the code after a body, so it stays when the body goes.
    fn copy_pragmas(&self, out: &mut Vec<u8>, body: Range<usize>) {
        let text = &self.text[body];
        if find(text, b"pragma").is_none() {
            return;
        }
        for token in lex(text, Directives::Whole).tokens {
            if token.word == PRAGMA && !is_local_pragma(&text[token.span()]) {
                out.extend([b"\n", &text[token.span()], b"\n"].concat());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_lines_change_the_messages_and_not_the_text() {
        let cut = |gap: &str, literal: &str| {
            let text = format!("# 5 \"k.cu\"\nint f() {{\n{gap}g({literal});\n{gap}h(); }}\n");
            let source = Source::new(text.into(), &[]);
            let cut = source.cut("", &[Kept::Defined], Lines::Dropped, |_, _| Body::Own);
            let places = [1, 2, 3].map(|line| cut.with_places(&format!("{PART}0({line})")));
            (cut.bytes, places)
        };
        let plain = cut("", "0");
        let spaced = cut("\n\n", "0");
        assert_eq!(plain.0, spaced.0);
        assert_eq!(plain.1, ["k.cu(5)", "k.cu(6)", "k.cu(7)"]);
        assert_eq!(spaced.1, ["k.cu(5)", "k.cu(8)", "k.cu(11)"]);
        assert_ne!(cut("", "R\"(\n\n)\"").0, cut("", "R\"(\n)\"").0);
    }
}
