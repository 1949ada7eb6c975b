//! Hashes one declaration of lowered C. The loop avoids calls: it sees megabytes in unoptimised build scripts.

use super::{ASSERT_FAIL, Fingerprint, is_numbered};
use crate::cpp::lexer::{Token, group_end};
use crate::cpp::words::*;
use crate::inspect::symbols;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// The names at file scope.
pub(super) type Names = ByWord<Named>;

/// What a name stands for. Numbers are places in [`Lowered::entities`](super::Lowered::entities).
pub(super) enum Named {
    Value(usize),
    Type(usize),
    /// A typedef, as the type that it names. Within a template, a type is written with whichever
    /// typedef first instantiated it, and that can be in another shard.
    Alias(Vec<Piece>),
}

/// One word of a type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece {
    Word(Word),
    Type(usize),
}

/// Sets the tags of records and enums apart from other names, as C does.
pub(super) const TAG: Word = 0x5555;

const ASSERT_CALL: Word = word(ASSERT_FAIL.as_bytes());
const RESTRICT: Word = word(b"__restrict__");
const BY_VALUE: Word = word(b"__val_param");

/// Marks the hash of a number that stands for a name.
const RENAMED: Word = 1 << 62;

type ByWord<T> = HashMap<Word, T, BuildHasherDefault<WordHasher>>;

/// A [`Word`] is a hash already.
#[derive(Default)]
pub(super) struct WordHasher(Word);

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = word(bytes);
    }

    fn write_u64(&mut self, word: Word) {
        self.0 = word.rotate_right(16);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The words of a declaration as they are hashed.
struct Canonical<'a> {
    /// [`END`] stands for one that is left out.
    words: Vec<Word>,
    /// Entities and generated names count by the order of their first uses.
    numbers: ByWord<Word>,
    uses: &'a mut Vec<usize>,
}

impl Canonical<'_> {
    /// Whether `key` is new.
    fn push_number(&mut self, key: Word, is_entity: bool) -> bool {
        let next = self.numbers.len() as Word;
        let number = *self.numbers.entry(key).or_insert(next);
        self.words.push(RENAMED | number << 1 | Word::from(is_entity));
        number == next
    }

    fn push_entity(&mut self, index: usize) {
        if self.push_number((index as Word).wrapping_mul(PRIME) & !IDENTIFIER, true) {
            self.uses.push(index);
        }
    }

    /// Turns a final `((unsigned)1U` into `1U`, and says whether it did. `literal` is the last word. A template
    /// argument has a cast to its own type if the first instantiation wrote it with a typedef.
    fn drop_own_cast(&mut self, literal: &[u8]) -> bool {
        let last = self.words.len() - 1;
        if last == 0 || self.words[last - 1] != CLOSE_PAREN {
            return false;
        }
        let digits = literal.iter().take_while(|byte| byte.is_ascii_digit()).count();
        // With more digits it may not fit the type of its suffix.
        let cast: &[Word] = match &literal[digits..] {
            _ if digits > 9 => return false,
            b"" => &[OPEN_PAREN, OPEN_PAREN, INT, CLOSE_PAREN],
            b"U" => &[OPEN_PAREN, OPEN_PAREN, UNSIGNED, CLOSE_PAREN],
            b"L" => &[OPEN_PAREN, OPEN_PAREN, LONG, CLOSE_PAREN],
            b"UL" => &[OPEN_PAREN, OPEN_PAREN, UNSIGNED, LONG, CLOSE_PAREN],
            _ => return false,
        };
        let has_cast = self.words[..last].ends_with(cast);
        if has_cast {
            self.words.drain(last - cast.len()..last);
        }
        has_cast
    }

    fn push_type(&mut self, pieces: &[Piece]) {
        // `const Pointer` is `int *const`.
        let mut qualifiers = Vec::new();
        while pieces.contains(&Piece::Word(STAR))
            && matches!(self.words.last(), Some(&(CONST | VOLATILE)))
        {
            qualifiers.splice(0..0, self.words.pop());
        }
        for &piece in pieces {
            match piece {
                Piece::Word(word) => self.words.push(word),
                Piece::Type(index) => self.push_entity(index),
            }
        }
        self.words.extend(qualifiers);
    }
}

/// What `typedef TYPE name;` stands for, given the `tokens` of its type. Arrays, functions and types
/// with attributes have none, and stay entities.
pub(super) fn alias(tokens: &[Token], names: &Names) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut before = END;
    for token in tokens {
        match names.get(&key(before, token.word)) {
            Some(Named::Type(index)) => pieces.push(Piece::Type(*index)),
            Some(Named::Alias(other))
                if pieces.is_empty() || !other.contains(&Piece::Word(STAR)) =>
            {
                pieces.extend(other)
            }
            None if is_identifier(token.word) || token.word == STAR => {
                pieces.push(Piece::Word(token.word))
            }
            _ => return None,
        }
        before = token.word;
    }
    Some(pieces)
}

/// The key in [`Names`] of `name`, which follows the token `before`.
fn key(before: Word, name: Word) -> Word {
    if matches!(before, STRUCT | UNION | ENUM) { name ^ TAG } else { name }
}

/// Adds `tokens` to `part`. They declare the name at `own_name`, which is left out.
pub(super) fn add(
    part: &mut Fingerprint,
    text: &[u8],
    tokens: &[Token],
    own_name: usize,
    names: &Names,
) {
    let words = Vec::with_capacity(tokens.len());
    let mut out = Canonical { words, numbers: ByWord::default(), uses: &mut part.uses };
    // The local names that hide one at file scope, each with the depth of its block.
    let mut hiding = Vec::<(Word, usize)>::new();
    let mut open_braces = Vec::new();
    // Whether a name here is being declared, as after `int *`.
    let mut follows_type = false;
    let mut is_extern = false;
    // The place of the last argument in the latest call for a failed `assert`.
    let mut assert_text = usize::MAX;
    let final_braces = tokens.iter().rposition(|it| it.word != CLOSE_BRACE).map_or(0, |at| at + 1);
    for (at, token) in tokens.iter().enumerate() {
        let before = if at == 0 { END } else { tokens[at - 1].word };
        let mut value = token.word;
        let was_after_type = follows_type;
        follows_type = false;
        match token.word {
            _ if at == own_name => continue,
            OPEN_BRACE => {
                let is_bare = matches!(before, OPEN_BRACE | CLOSE_BRACE | SEMICOLON);
                open_braces.push(is_bare.then_some(out.words.len()));
            }
            CLOSE_BRACE => {
                // A bare block that lasts to the end of its function means nothing.
                if let Some(Some(open)) = open_braces.pop().filter(|_| at >= final_braces) {
                    out.words[open] = END;
                    value = END;
                }
                hiding.retain(|&(_, depth)| depth <= open_braces.len());
            }
            CLOSE_PAREN if before == NUMBER && out.drop_own_cast(&text[tokens[at - 1].span()]) => {
                continue;
            }
            SEMICOLON => is_extern = false,
            EXTERN => is_extern = !open_braces.is_empty(),
            STAR | CONST | VOLATILE | RESTRICT | BY_VALUE => follows_type = was_after_type,
            OPEN_PAREN if was_after_type => {
                follows_type =
                    before == BY_VALUE || tokens.get(at + 1).is_some_and(|it| it.word == STAR)
            }
            NUMBER | LITERAL | PRAGMA | COMPARISON => value = word(&text[token.span()]),
            ..IDENTIFIER => {}
            INT | FLOAT | UNSIGNED | VOID | LONG | CHAR | DOUBLE | SHORT | SIGNED => {
                follows_type = true
            }
            _ => {
                let name = &text[token.span()];
                let is_member = matches!(before, DOT | ARROW);
                let key = key(before, token.word);
                let mut named = if is_member { None } else { names.get(&key) };
                if named.is_some() {
                    hiding
                        .extend((was_after_type && !is_extern).then_some((key, open_braces.len())));
                    named = named.filter(|_| hiding.iter().all(|&(local, _)| local != key));
                }
                follows_type =
                    key != token.word || matches!(named, Some(Named::Type(_) | Named::Alias(_)));
                if token.word == ASSERT_CALL && named.is_some() {
                    assert_text = group_end(tokens, at + 1) - 2;
                }
                match named {
                    Some(Named::Value(index))
                        if at == assert_text && before == COMMA && is_numbered(name) =>
                    {
                        part.assert_texts.push(*index);
                        out.words.push(ASSERT_CALL);
                    }
                    Some(Named::Value(index) | Named::Type(index)) => out.push_entity(*index),
                    Some(Named::Alias(pieces)) => out.push_type(pieces),
                    None if !is_member && is_generated(name) => _ = out.push_number(key, false),
                    // The field for a base class has the class's symbol in its name.
                    None if name.len() > 24 => out
                        .words
                        .push(word(symbols::identity(&String::from_utf8_lossy(name)).as_bytes())),
                    None => out.words.push(value),
                }
                continue;
            }
        }
        out.words.push(value);
    }
    let words = out.words;
    for (at, &value) in words.iter().enumerate() {
        // `int32_t` is written as `signed int`, and that is `int`.
        let is_redundant =
            value == SIGNED && matches!(words.get(at + 1), Some(&(INT | SHORT | LONG)));
        if value != END && !is_redundant {
            part.hash = (part.hash.rotate_left(29) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
}

/// Whether `name` has a count or a place in the text in it. The members of a parameter pack are
/// named as in `__1_40_12_rest`.
fn is_generated(name: &[u8]) -> bool {
    name[0] == b'_'
        && (matches!(name, [_, b'_', b'0'..=b'9', ..])
            || name.starts_with(b"__cuda_local_var_")
            || is_numbered(name))
}
