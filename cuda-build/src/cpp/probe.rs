//! Writes the text of the signature probe.

use super::Source;
use super::items::{Kernel, Kind};
use super::lexer::{Directives, Token, group_end, lex};
use super::render::{Body, Cut, Lines};
use super::words::*;
use std::collections::{BTreeMap, BTreeSet};

const SEE_TYPES: &str = include_str!("see_types.cuh");

/// What a probe must describe in full, at some cost.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Probe {
    /// For the kernels with each unqualified name, these parameters, or with `None` all.
    pub kernels: BTreeMap<String, BTreeSet<Option<String>>>,
    /// The types of these variables.
    pub globals: BTreeSet<String>,
    /// These fields, in whichever of those types has one.
    pub fields: BTreeSet<String>,
}

impl Source {
    /// Every kernel with an empty body, and every variable on the device.
    pub fn probe(&self, cut: Cut, probe: &Probe) -> Vec<u8> {
        let (kept, with_body) = self.probed(|_| true, cut);
        let see = |name: &String| format!("__cuda_build_see((__typeof__({name})*)0, 0);");
        let body = |index, kernel: &Kernel| {
            let uses = probe
                .kernels
                .get(&kernel.name)
                .map(|wanted| self.uses_of_parameters(kernel, wanted));
            let calls = uses.unwrap_or_default();
            if with_body.contains(&index) { Body::After(calls) } else { Body::Other(calls) }
        };
        let (mut prelude, mut ending) = (String::new(), String::new());
        if !probe.kernels.is_empty() || !probe.globals.is_empty() {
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
        let text = self.write(
            &prelude,
            &kept,
            if self.reads_positions() { Lines::Kept } else { Lines::Dropped },
            body,
        );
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

    /// Statements that use the `wanted` parameters of `kernel`.
    fn uses_of_parameters(&self, kernel: &Kernel, wanted: &BTreeSet<Option<String>>) -> String {
        let text = &self.text[kernel.params.clone()];
        let tokens = lex(text, Directives::Whole).tokens;
        let statement = |(name, is_pack): (Token, bool)| {
            let (name, dots) = (
                String::from_utf8_lossy(&text[name.span()]).into_owned(),
                if is_pack { "..." } else { "" },
            );
            let statement = format!("{{ int uses[] = {{0, __cuda_build_use({name}){dots}}}; }}");
            (wanted.contains(&None) || wanted.contains(&Some(name))).then_some(statement)
        };
        parameter_names(&tokens).into_iter().filter_map(statement).collect()
    }
}

/// The names in a parameter list with its parentheses, and whether each is a pack.
fn parameter_names(tokens: &[Token]) -> Vec<(Token, bool)> {
    const TYPE_WORDS: [&[u8]; 7] =
        [b"int", b"long", b"short", b"char", b"double", b"unsigned", b"__int128"];
    const QUALIFIERS: [&[u8]; 8] = [
        b"const",
        b"volatile",
        b"struct",
        b"class",
        b"enum",
        b"union",
        b"typename",
        b"__restrict__",
    ];
    let is_among = |found: Word, names: &[&[u8]]| names.iter().any(|name| word(name) == found);
    let (mut names, mut at, mut angles) = (Vec::new(), 1, 0);
    let (mut name, mut has_type, mut in_default) = (None, false, false);
    while let Some(&token) = tokens.get(at) {
        let before = tokens[at - 1].word;
        match token.word {
            LESS if !in_default => angles += 1,
            GREATER if !in_default => angles -= 1,
            _ if angles > 0 => {}
            COMMA | CLOSE_PAREN => {
                names.extend(name.take());
                (has_type, in_default) = (false, false);
            }
            EQUALS => in_default = true,
            SCOPE if !in_default => (name, has_type) = (None, false),
            ATTRIBUTE | DECLSPEC => {}
            found if in_default || !is_identifier(found) || is_among(found, &QUALIFIERS) => {}
            found if has_type && !is_among(found, &TYPE_WORDS) => {
                name = Some((token, before == DOT))
            }
            _ => has_type = true,
        }
        at = group_end(tokens, at);
    }
    names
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_names_of_parameters() {
        let text = "(const __attribute__((grid_constant)) P p, unsigned int, const a::B<1, 2>* __restrict__ q, \
                    typename T::U, struct S, float v[4], void (*f)(int x), long n = X<a, b>::c, A... rest)";
        let names = parameter_names(&lex(text.as_bytes(), Directives::Whole).tokens);
        let names: Vec<_> =
            names.iter().map(|(token, is_pack)| (&text[token.span()], *is_pack)).collect();
        assert_eq!(names, [("p", false), ("q", false), ("v", false), ("n", false), ("rest", true)]);
    }
}
