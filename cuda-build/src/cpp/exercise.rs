//! What holds for the lexer and the cutter on any bytes. Tests and the fuzzer share it.

use super::lexer::{Directives, lex};
use super::{Body, Conditions, Kept, Lines, Source};

/// Reads and cuts `text` in every way.
///
/// # Panics
/// If the items do not cover the tokens, or a text that keeps everything has other tokens.
pub fn exercise(text: &[u8]) {
    Conditions::scan(text);
    let source = Source::new(text.to_vec(), &[]);
    let words =
        |text: &[u8]| Vec::from_iter(lex(text, Directives::Whole).tokens.iter().map(|it| it.word));
    let original = words(&source.text);
    assert_eq!(source.items.iter().map(|item| item.tokens).sum::<usize>(), original.len());
    let kernels = Vec::from_iter(source.kernels().map(|(index, _)| index));
    for lines in [Lines::Kept, Lines::Dropped] {
        let all = vec![Kept::Defined; source.items.len()];
        let whole = source.cut("", &all, lines, |_, _| Body::Own);
        // A stray `#` would start a directive where an item starts a line, and C++ allows none.
        if !original.contains(&super::words::HASH) {
            assert_eq!(words(&whole.bytes), original);
        }
        for &kernel in &kernels {
            assert!(source.own_code(kernel).contains(&kernel));
            let kept = source.select(source.instantiators(&[kernel]), |index| index == kernel);
            assert_eq!(kept[kernel], Kept::Defined);
            let cut = source.cut("", &kept, lines, |_, _| Body::Other(String::new()));
            cut.with_places(&String::from_utf8_lossy(text));
        }
    }
}
