//! Writes the texts that are compiled: shards, the check and the signature probe.

use super::items::{Item, Kernel, Kind};
use super::lexer::{Directives, lex};
use super::source::marker_before;
use super::words::{DOT, word};
use super::{Shard, Source};
use std::collections::{BTreeMap, BTreeSet};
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

const SEE_TYPES: &str = include_str!("see_types.cuh");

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

/// What the signature probe compiles.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Probe {
    /// For each kernel name, the parameters whose types must be described in full.
    pub params: BTreeMap<String, BTreeSet<String>>,
    /// The variables whose types must be.
    pub globals: BTreeSet<String>,
    /// The fields to follow within those types.
    pub fields: BTreeSet<String>,
}

/// What stands between a kernel's braces.
enum Body {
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

    /// Every kernel with an empty body, and every variable on the device.
    pub fn probe(&self, cut: Cut, probe: &Probe) -> Vec<u8> {
        let (kept, with_body) = self.probed(|_| true, cut);
        let see = |name: &String| format!("__cuda_build_see((__typeof__({name})*)0, 0);");
        let body = |index, kernel: &Kernel| {
            let wanted = probe.params.get(&kernel.name).into_iter().flatten();
            let calls: String =
                wanted.filter(|name| self.has_parameter(index, name)).map(see).collect();
            if with_body.contains(&index) { Body::After(calls) } else { Body::Other(calls) }
        };
        let (mut prelude, mut ending) = (String::new(), String::new());
        if !probe.params.is_empty() || !probe.globals.is_empty() {
            let fields: Vec<_> = probe.fields.iter().zip(0..).collect();
            let follow = fields.iter().map(|(name, number)| {
                format!(
                    "template <class T> __attribute__((device)) auto __cuda_build_field{number}(T*, int) -> \
                     decltype(void((decltype(T::{name})*)0)) {{ __cuda_build_see((decltype(T::{name})*)0, 0); }}\n\
                     template <class T> __attribute__((device)) void __cuda_build_field{number}(T*, long) {{}}\n"
                )
            });
            let calls =
                fields.iter().map(|(_, number)| format!("__cuda_build_field{number}((T*)0, 0);"));
            prelude = SEE_TYPES.replace("FOLLOW_FIELDS", &follow.collect::<String>());
            prelude = prelude.replace("SEE_FIELDS", &calls.collect::<String>());
            let globals: String = probe.globals.iter().map(see).collect();
            ending = format!(
                "\nextern \"C\" __attribute__((global)) void __cuda_build_globals() {{ {globals} }}\n"
            );
        }
        let text = self.write(&prelude, &kept, Lines::Dropped, body);
        [without_grid_constants(text), ending.into_bytes()].concat()
    }

    /// The text with its bodies, for a file that does not compile without them.
    pub fn probe_with_bodies(&self) -> Vec<u8> {
        without_grid_constants(self.text.clone())
    }

    /// The user's part of a probe of the kernels `names`. Where it is equal, so are their signatures.
    pub fn signature_text(&self, names: &BTreeSet<&str>) -> Vec<u8> {
        let (mut kept, with_body) = self.probed(|name| names.contains(name), Cut::Library);
        kept.iter_mut().zip(&self.items).for_each(|(kept, item)| *kept &= !item.is_library);
        let body = |index, _: &Kernel| {
            if with_body.contains(&index) { Body::Own } else { Body::Other(String::new()) }
        };
        self.write("", &kept, Lines::Dropped, body)
    }

    /// The items that a probe keeps, and the kernels that keep their bodies since those may instantiate others.
    fn probed(&self, wanted: impl Fn(&str) -> bool, cut: Cut) -> (Vec<bool>, BTreeSet<usize>) {
        let kernels: Vec<_> = self.kernels().filter(|(_, kernel)| wanted(&kernel.name)).collect();
        let is_parent = |&index: &usize| {
            let is_child = |&need: &u32| {
                let (item, own) = (&self.items[need as usize], &self.items[index]);
                item.kernel().is_some_and(|kernel| kernel.is_template) && item.names != own.names
            };
            let facts = self.own_code(index).into_iter().map(|index| self.facts(index));
            facts.flat_map(|facts| facts.needs.iter().chain(&facts.body_needs)).any(is_child)
        };
        let has_templates = self.kernels().any(|(_, kernel)| kernel.is_template);
        let with_body: BTreeSet<_> =
            kernels.iter().map(|k| k.0).filter(|i| has_templates && is_parent(i)).collect();
        let others = self.items.iter().enumerate().filter(|&(index, item)| {
            cut == Cut::Nothing
                || index >= self.compiled_items
                || (!item.is_library && matches!(item.kind, Kind::State | Kind::DeviceDeclaration))
                || (!item.is_library && has_templates && item.is_plain_host_code)
        });
        let roots = self.roots(&kernels).into_iter().chain(others.map(|(index, _)| index));
        (self.reach(roots, |index| with_body.contains(&index)), with_body)
    }

    /// The items without which `kernels` would not all exist.
    fn roots(&self, kernels: &[(usize, &Kernel)]) -> BTreeSet<usize> {
        let templates =
            kernels.iter().filter(|(_, kernel)| kernel.is_template).map(|&(index, _)| index);
        let mut roots = self.instantiators(templates);
        roots.extend(kernels.iter().map(|&(index, _)| index));
        roots
    }

    /// Whether the kernel's head has `name`, other than as a pack.
    fn has_parameter(&self, index: usize, name: &str) -> bool {
        let item = &self.items[index];
        let head = item.span.start..item.kernel().map_or(item.span.end, |kernel| kernel.body.start);
        let tokens = lex(&self.text[head], Directives::Whole).tokens;
        tokens.windows(2).any(|pair| pair[1].word == word(name.as_bytes()) && pair[0].word != DOT)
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

    fn write(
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
                    out.extend([file, if item.is_library { b" 3\n" } else { b"\n" }].concat());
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

/// The debug information of a kernel leaves out its `__grid_constant__` parameters.
fn without_grid_constants(mut text: Vec<u8>) -> Vec<u8> {
    const MARK: &[u8] = b"__attribute__((grid_constant))";
    let mut at = 0;
    while let Some(found) = super::find(&text[at..], &MARK[15..]).map(|found| at + found) {
        at = found + MARK.len() - 15;
        if text[..at].ends_with(MARK) {
            text[at - MARK.len()..at].fill(b' ');
        }
    }
    text
}
