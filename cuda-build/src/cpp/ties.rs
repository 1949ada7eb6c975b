//! What keeps the kernels of a file together, or its text uncut.

use super::Source;
use super::items::{Item, Kind};
use super::lexer::{Directives, Token, group_end, lex};
use super::words::*;
use std::collections::BTreeSet;

/// The alignment that dynamic shared memory has in any case.
const LEAST_ALIGNMENT: u32 = 16;

impl Source {
    /// Why its kernels must stay in one module, if they must.
    pub fn tie(&self) -> Option<String> {
        if !self.can_be_cut() {
            return Some("it asks for its own line numbers, or has a kernel in a form that cannot be cut out".to_owned());
        }
        let reached = self.reach(self.kernels().map(|(index, _)| index), |_| true);
        let mut alignments = BTreeSet::new();
        self.items[..self.compiled_items].iter().zip(reached).find_map(|(item, reached)| {
            let why = match item.kind {
                Kind::State if reached || !item.is_library => "a variable that kernels can share",
                _ if reached && !item.is_library => {
                    let text = &self.text[item.span.clone()];
                    let tokens = lex(text, Directives::Whole).tokens;
                    // A module aligns the dynamic shared memory of all its kernels alike.
                    alignments.extend(dynamic_alignments(text, &tokens));
                    tie(&tokens, item).or((alignments.len() > 1)
                        .then_some("dynamic shared memory of another alignment"))?
                }
                _ => return None,
            };
            Some(format!("{} has {why}", self.position(item)))
        })
    }

    /// Whether its kernels are the same when other text is left out.
    pub fn can_be_cut(&self) -> bool {
        self.is_understood && !self.reads_positions()
    }

    /// Whether device code asks the compiler for its place in the source, which cutting changes.
    pub(super) fn reads_positions(&self) -> bool {
        let roots =
            self.kernels().map(|(index, _)| index).chain(self.compiled_items..self.items.len());
        let reached = self.reach(roots, |_| true);
        (0..self.items.len()).any(|index| reached[index] && self.facts(index).reads_position)
    }
}

fn tie(tokens: &[Token], item: &Item) -> Option<&'static str> {
    // For each open brace, whether it is a class's.
    let (mut scopes, mut statement) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.word {
            OPEN_BRACE => scopes.push(starts_class(&tokens[statement..at])),
            CLOSE_BRACE => _ = scopes.pop(),
            NOINLINE | CUDA_NOINLINE if item.kernel().is_none() => {
                return Some("a function that is not inlined");
            }
            VIRTUAL => return Some("a virtual function"),
            MUTABLE if scopes.last() == Some(&true) => {
                return Some("a mutable member, which even a constant can change");
            }
            STATIC
                if scopes
                    .last()
                    .is_some_and(|&in_class| is_writable(&tokens[statement..], in_class)) =>
            {
                return Some("a static variable");
            }
            _ => {}
        }
        if matches!(token.word, SEMICOLON | OPEN_BRACE | CLOSE_BRACE) {
            statement = at + 1;
        }
    }
    None
}

/// The words of `tokens` outside template arguments, with each group as its opening bracket and the
/// groups of attributes and the like left out.
fn outline(tokens: &[Token]) -> impl Iterator<Item = Word> {
    let (mut at, mut angles, mut before) = (0, 0, END);
    std::iter::from_fn(move || {
        loop {
            let word = tokens.get(at)?.word;
            at = group_end(tokens, at);
            let is_operand =
                word == OPEN_PAREN && matches!(before, ATTRIBUTE | DECLSPEC | ALIGNAS | DECLTYPE);
            angles += i32::from(word == LESS && before != OPERATOR)
                - i32::from(word == GREATER && angles > 0);
            before = word;
            if !is_operand && (angles == 0 || word == SEMICOLON) {
                return Some(word);
            }
        }
    })
}

fn starts_class(head: &[Token]) -> bool {
    outline(head).any(|word| matches!(word, CLASS | STRUCT | UNION))
        && outline(head).all(|word| word != OPEN_PAREN)
}

/// Whether the static declaration that starts `tokens` is of a variable that is neither constant nor
/// shared memory. Only a class has static functions.
fn is_writable(tokens: &[Token], in_class: bool) -> bool {
    let mut is_const = false;
    for word in outline(tokens) {
        match word {
            CONSTEXPR | OPERATOR => return false,
            OPEN_PAREN if in_class => return false,
            CONST => is_const = true,
            STAR => is_const = false,
            SEMICOLON | EQUALS | OPEN_PAREN | OPEN_BRACE | OPEN_BRACKET => break,
            _ => {}
        }
    }
    !is_const && !head(tokens).iter().any(|token| matches!(token.word, SHARED | MSVC_SHARED))
}

/// The alignment of each `extern __shared__` array, as written; `None` for the least.
fn dynamic_alignments<'a>(text: &'a [u8], tokens: &[Token]) -> Vec<Option<&'a [u8]>> {
    let alignment = |statement: &[Token]| {
        let at = statement.iter().position(|token| matches!(token.word, ALIGNED | ALIGNAS))? + 1;
        let inside = statement.get(at + 1..group_end(statement, at) - 1)?;
        let written = &text[inside.first()?.span().start..inside.last()?.span().end];
        let is_least =
            str::from_utf8(written).ok()?.parse().is_ok_and(|bytes: u32| bytes <= LEAST_ALIGNMENT);
        (!is_least).then_some(written)
    };
    let has = |statement: &[Token], words: &[Word]| {
        statement.iter().any(|token| words.contains(&token.word))
    };
    let statements =
        tokens.split(|token| matches!(token.word, SEMICOLON | OPEN_BRACE | CLOSE_BRACE));
    statements
        .filter(|it| has(it, &[EXTERN]) && has(it, &[SHARED, MSVC_SHARED]))
        .map(alignment)
        .collect()
}

/// A declaration up to its initialiser or end.
fn head(tokens: &[Token]) -> &[Token] {
    tokens
        .split(|token| matches!(token.word, SEMICOLON | EQUALS | OPEN_BRACE))
        .next()
        .unwrap_or_default()
}
