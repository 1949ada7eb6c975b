//! Writes the texts that are compiled: a shard, or the whole of a file.

use super::files::marker_before;
use super::items::{Item, Kernel};
use super::{Shard, Source};
use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;

/// The comment in the PTX of a kernel whose body was left out. Such entries are deleted, so that a
/// stray reference to one fails the shard.
pub(crate) const STUB_MARK: &str = "cuda_build_stub";

const INSTANCE_HASH: &str =
    "__attribute__((device)) constexpr unsigned __cuda_build_hash(const char* s) {
  unsigned h = 2166136261u;
  while (*s) h = (h ^ (unsigned char)*s++) * 16777619u;
  return h ^ h >> 16;
}
";

/// Whether a text says which file and line each part comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lines {
    Kept,
    /// Then it does not change when other code moves.
    Dropped,
}

/// How much of the text is left out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cut {
    /// Toolkit and system declarations that nothing needs.
    Library,
    /// Nothing.
    Nothing,
}

/// What stands between a kernel's braces.
pub(super) enum Body {
    Own,
    Other(String),
    /// Its own, after these statements.
    After(String),
    /// Its own if the condition holds, and otherwise a stub.
    If(String),
}

fn stub() -> String {
    format!("asm volatile(\"trap; // {STUB_MARK}\");")
}

impl Source {
    /// The kernels of `shard` and what they need.
    pub fn shard(&self, shard: &Shard, lines: Lines) -> Option<Vec<u8>> {
        let is_own = |kernel: &Kernel| shard.kernels.binary_search(&kernel.name).is_ok();
        let own: Vec<_> = self.kernels().filter(|(_, kernel)| is_own(kernel)).collect();
        let roots = self.roots(&own);
        let kept = self.reach(roots, |index| self.items[index].kernel().is_some_and(is_own));
        let (part, parts) = shard.part;
        let body = |_, kernel: &Kernel| match is_own(kernel) {
            true if parts > 1 && kernel.is_template => {
                Body::If(format!("__cuda_build_hash(__PRETTY_FUNCTION__) % {parts} == {part}"))
            }
            true if part == 0 => Body::Own,
            _ => Body::Other(stub()),
        };
        let prelude = if parts > 1 { INSTANCE_HASH } else { "" };
        (!own.is_empty()).then(|| self.write(prelude, &kept[..self.compiled_items], lines, body))
    }

    /// All of the user's code. Kernels that `wanted` refuses are stubs.
    pub fn whole(&self, cut: Cut, wanted: impl Fn(&str) -> bool) -> Vec<u8> {
        let has_body =
            |index: usize| self.items[index].kernel().is_some_and(|kernel| wanted(&kernel.name));
        if cut == Cut::Nothing && self.kernels().all(|(index, _)| has_body(index)) {
            return self.uncut().to_vec();
        }
        let all = (0..self.items.len())
            .filter(|&index| cut == Cut::Nothing || !self.items[index].is_library);
        let kept = self.reach(all.chain(self.roots(&self.kernels().collect::<Vec<_>>())), has_body);
        let body =
            |index, _: &Kernel| if has_body(index) { Body::Own } else { Body::Other(stub()) };
        self.write("", &kept[..self.compiled_items], Lines::Kept, body)
    }

    /// The items without which `kernels` would not all exist.
    pub(super) fn roots(&self, kernels: &[(usize, &Kernel)]) -> BTreeSet<usize> {
        let templates =
            kernels.iter().filter(|(_, kernel)| kernel.is_template).map(|&(index, _)| index);
        let mut roots = self.instantiators(templates);
        roots.extend(kernels.iter().map(|&(index, _)| index));
        roots
    }

    /// The file and line of `item`, for messages.
    pub(super) fn position(&self, item: &Item) -> String {
        let (line, file) = self.place(item);
        format!("{}:{line}", String::from_utf8_lossy(file).trim_matches('"'))
    }

    fn place(&self, item: &Item) -> (i64, &[u8]) {
        match marker_before(&self.markers, item.span.start) {
            Some(marker) => {
                (i64::from(item.line) + marker.line_shift, &self.text[marker.quoted.clone()])
            }
            None => (i64::from(item.line) + 1, b"\"\""),
        }
    }

    pub(super) fn write(
        &self,
        prelude: &str,
        kept: &[bool],
        lines: Lines,
        body: impl Fn(usize, &Kernel) -> Body,
    ) -> Vec<u8> {
        // The flag 3 marks a system header. Cutting would otherwise cause warnings about unused code.
        let mut out = format!("# 1 \"kernels.cu\" 3\n{prelude}").into_bytes();
        // The last item written, if the next can follow it on its line.
        let mut open: Option<&Item> = None;
        for (index, item) in self.items.iter().enumerate().take(kept.len()) {
            let previous = open.take();
            if !kept[index] {
                continue;
            }
            match previous.filter(|previous| previous.line == item.line && lines == Lines::Kept) {
                Some(previous) => out.extend(&self.text[previous.span.end..item.span.start]),
                None if lines == Lines::Kept => {
                    let (line, file) = self.place(item);
                    _ = write!(out, "\n# {line} ");
                    out.extend(
                        [
                            file,
                            if marker_before(&self.markers, item.span.start)
                                .is_some_and(|it| it.is_quiet)
                            {
                                b" 3\n"
                            } else {
                                b"\n"
                            },
                        ]
                        .concat(),
                    );
                }
                None => out.push(b'\n'),
            }
            let copy = |out: &mut Vec<u8>, span| self.copy(out, span, lines);
            let (before, with_own, after) = match item.kernel().map(|kernel| body(index, kernel)) {
                None | Some(Body::Own) => {
                    copy(&mut out, item.span.clone());
                    open = Some(item);
                    continue;
                }
                Some(Body::Other(text)) => (text, false, String::new()),
                Some(Body::After(text)) => (text, true, String::new()),
                Some(Body::If(test)) => {
                    (format!("if constexpr ({test})"), true, format!("else {{ {} }}", stub()))
                }
            };
            let own = item.kernel().map(|kernel| kernel.body.clone()).unwrap_or_default();
            copy(&mut out, item.span.start..own.start);
            _ = write!(out, "{{ {before} ");
            copy(&mut out, if with_own { own } else { 0..0 });
            _ = write!(out, " {after} }}");
        }
        out.push(b'\n');
        out
    }

    fn copy(&self, out: &mut Vec<u8>, span: Range<usize>, lines: Lines) {
        let mut at = span.start;
        if lines == Lines::Dropped {
            let first = self.markers.partition_point(|marker| marker.span.start < span.start);
            for marker in
                self.markers[first..].iter().take_while(|marker| marker.span.end <= span.end)
            {
                out.extend_from_slice(&self.text[at..marker.span.start]);
                at = marker.span.end;
            }
        }
        out.extend_from_slice(&self.text[at..span.end]);
    }
}
