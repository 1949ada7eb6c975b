//! Whether two texts of one file declare the same. Libraries such as CUTLASS give many device functions
//! another body on each architecture, which changes no signature.

use super::Source;
use super::declaration::CppDeclaration;
use super::items::{can_blank, has_lasting_pragma};
use super::lexer::{Directives, Token, group_end, lex};
use super::words::*;
use std::collections::BTreeSet;

const ACCESS: [Word; 3] = [word(b"public"), word(b"protected"), word(b"private")];

/// Compares declarations, apart from the bodies of device functions that the front end does not evaluate.
pub(crate) struct OutlineComparer {
    /// The names that lead to a kernel template. A body with one of them counts, since it may instantiate that.
    instantiating: BTreeSet<Word>,
}

impl OutlineComparer {
    /// For comparisons of `source` with other texts.
    pub fn new(source: &Source) -> Self {
        let templates = source.kernels().filter(|(_, kernel)| kernel.is_template);
        let items = source.instantiators(&Vec::from_iter(templates.map(|(index, _)| index)));
        let names = items.into_iter().flat_map(|index| &source.items[index].names);
        Self { instantiating: names.copied().collect() }
    }

    /// Whether the lists of declarations are the same, one by one.
    pub fn are_same(&self, first: &[&[u8]], second: &[&[u8]]) -> bool {
        first.len() == second.len()
            && first.iter().zip(second).all(|(a, b)| a == b || self.outline(a) == self.outline(b))
    }

    /// The spellings of the tokens that count.
    fn outline<'a>(&self, text: &'a [u8]) -> Vec<&'a [u8]> {
        let tokens = lex(text, Directives::Whole).tokens;
        let mut outline = Vec::new();
        let mut at = 0;
        while at < tokens.len() {
            let (counted_end, next) = self.step(text, &tokens, at);
            outline.extend(tokens[at..counted_end].iter().map(|token| &text[token.span()]));
            at = next;
        }
        outline
    }

    /// For the declaration that starts at `at`, where the tokens that count end, and where the next one
    /// starts. After the head of a class, the next one is its first member.
    fn step(&self, text: &[u8], tokens: &[Token], at: usize) -> (usize, usize) {
        if ACCESS.contains(&tokens[at].word) || matches!(tokens[at].word, COLON | CLOSE_BRACE) {
            return (at + 1, at + 1);
        }
        let found = CppDeclaration::read(tokens, at);
        if let Some(body) = &found.body {
            let is_inert = (found.on_device || found.is_kernel)
                && can_blank(&tokens[at..body.start], &found)
                && !has_lasting_pragma(text, &tokens[body.clone()], false)
                && !tokens[body.clone()].iter().any(|it| self.instantiating.contains(&it.word));
            return (if is_inert { body.start + 1 } else { found.end }, found.end);
        }
        let mut open = at;
        while open < found.end && tokens[open].word != OPEN_BRACE {
            open = group_end(tokens, open);
        }
        let end = if found.is_class { found.end.min(open + 1) } else { found.end };
        (end, end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `template` declares the same with 1 and with 2 for each `@`.
    fn is_same(template: &str) -> bool {
        let kernel = "template <int N> __attribute__((global)) void k() {} void launch() { k<0>; }";
        let comparer = OutlineComparer::new(&Source::new(kernel.into(), &[]));
        let text =
            |value| template.replace("DEVICE", "__attribute__((device))").replace('@', value);
        comparer.are_same(&[text("1").as_bytes()], &[text("2").as_bytes()])
    }

    #[test]
    fn the_body_of_a_device_function_does_not_count() {
        for text in [
            "DEVICE int f() { return @; }",
            "template <class T> struct A : B<T> { public: DEVICE A() : x(0) { g(@); } int x; };",
            "class A { struct B { DEVICE int operator()(int a[]) const { return @; } } b; };",
        ] {
            assert!(is_same(text), "{text}");
        }
    }

    #[test]
    fn all_that_can_reach_a_signature_does() {
        for text in [
            "struct A { DEVICE void f() {} int x[@]; };",
            "struct A { DEVICE void f(int a = @) {} };",
            "struct A { DEVICE static constexpr int f() { return @; } };",
            "struct A { DEVICE auto f() { return B<@>(); } };",
            "struct A { DEVICE void f() { k<@><<<1, 1>>>(); } };",
            "struct A { void f() { stream << B<@>(); } };",
            "DEVICE void f() { launch(@); }",
            "DEVICE void f() {\n#pragma pack(@)\n}",
            "DEVICE struct __attribute__((aligned(8))) { int x[@]; } v;",
            "constexpr int n = [] DEVICE () { return @; }();",
            "enum E { a = @ };",
        ] {
            assert!(!is_same(text), "{text}");
        }
    }
}
