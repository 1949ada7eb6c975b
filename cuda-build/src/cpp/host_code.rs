//! Tells the user's host code from device code.

use super::items::{Item, is_local_pragma};
use super::lexer::{Directives, lex};
use super::render::BLANK;
use super::words::Word;
use super::{Kept, Source, find};
use std::collections::BTreeSet;

impl Source {
    /// The text without the user's host functions, so that an edit to one does not change it. Where other
    /// code names such a function, only its body goes. Every line keeps its number.
    pub fn without_host_functions(&self) -> Vec<u8> {
        let items = &self.items[..self.compiled_items];
        let is_host_function = |it: &Item| !it.is_library && it.is_host_code && it.body.is_some();
        let others =
            (0..items.len()).filter(|&it| !items[it].is_library && !is_host_function(&items[it]));
        let kept = self.select(others, |_| true);
        // An alias names its function in a string.
        let has_alias = |it: &Item| find(&self.text[it.span.clone()], b"((alias").is_some();
        let keeps_all = items.iter().any(|item| !item.is_library && has_alias(item));
        let mut text = Vec::with_capacity(self.text.len());
        let mut copied = 0;
        for (item, kept) in items.iter().zip(kept).filter(|(item, _)| is_host_function(item)) {
            let body = item.body.clone().filter(|_| keeps_all || kept != Kept::Dropped);
            let removed = body.clone().unwrap_or(item.span.clone());
            text.extend_from_slice(&self.text[copied..removed.start]);
            text.extend(body.map(|_| format!("{{ {BLANK} }}")).unwrap_or_default().bytes());
            for line in self.text[removed.clone()].split(|&byte| byte == b'\n').skip(1) {
                let lasts = line.starts_with(b"#") && !is_local_pragma(line);
                text.push(b'\n');
                text.extend_from_slice(if lasts { line } else { b"" });
            }
            copied = removed.end;
        }
        text.extend_from_slice(&self.uncut()[copied..]);
        text
    }

    /// The words of the host code that may pass a device variable to the runtime: all of the user's, and a
    /// library's where it names a call such as `cudaMemcpyToSymbol`.
    pub fn words_of_host_code(&self) -> BTreeSet<Word> {
        let texts = self.items.iter().filter_map(|item| {
            let text = &self.text[item.span.clone()];
            let may_pass = !item.is_library || find(text, b"Symbol").is_some();
            (may_pass && (item.is_host_code || find(text, b"((host))").is_some())).then_some(text)
        });
        texts.flat_map(|text| lex(text, Directives::Whole).tokens).map(|token| token.word).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_functions_go_and_lines_stay() {
        let text = "int named() {\nreturn 1; }\ntemplate <class T> void launch() {\n#pragma unroll\n}\n\
                    __attribute__((global)) void k(decltype(named()) n) {}\n";
        let cut = Source::new(text.into(), &[]).without_host_functions();
        let expected = "int named() { for (;;) {} }\n\n\n\n\n__attribute__((global)) void k(decltype(named()) n) {}\n";
        assert_eq!(String::from_utf8(cut).unwrap(), expected);
    }
}
