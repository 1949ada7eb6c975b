//! Hashes one declaration of lowered C. The loop avoids calls: it sees megabytes in unoptimised build scripts.

use super::{Fingerprint, is_numbered};
use crate::cpp::lexer::Token;
use crate::cpp::words::*;
use crate::inspect::symbols;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// For each name at file scope, its entity and whether it is a type.
pub(super) type Names = ByWord<(usize, bool)>;

/// Sets the tags of records and enums apart from other names, as C does.
pub(super) const TAG: Word = 0x5555;

pub(super) const TYPE_WORDS: [Word; 9] = [
    word(b"int"),
    word(b"float"),
    word(b"unsigned"),
    word(b"void"),
    word(b"long"),
    word(b"char"),
    word(b"double"),
    word(b"short"),
    word(b"signed"),
];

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

/// Adds `tokens` to `part`. They declare the name at `own_name`, which is left out.
pub(super) fn add(
    part: &mut Fingerprint,
    text: &[u8],
    tokens: &[Token],
    own_name: usize,
    names: &Names,
) {
    // Entities and generated names count by the order of their first uses.
    let mut numbers = ByWord::<Word>::default();
    // The local names that hide an entity, each with the depth of its block.
    let mut hiding = Vec::<(Word, usize)>::new();
    let mut open_braces = Vec::new();
    // Whether a name here is being declared, as after `int *`.
    let mut follows_type = false;
    let mut is_extern = false;
    let mut before = END;
    let final_braces = tokens.iter().rposition(|it| it.word != CLOSE_BRACE).map_or(0, |at| at + 1);
    let mut hashed = Vec::with_capacity(tokens.len());
    for (at, token) in tokens.iter().enumerate() {
        let mut value = token.word;
        let was_after_type = follows_type;
        follows_type = false;
        match token.word {
            _ if at == own_name => value = END,
            OPEN_BRACE => {
                let is_bare = matches!(before, OPEN_BRACE | CLOSE_BRACE | SEMICOLON);
                open_braces.push(is_bare.then_some(hashed.len()));
            }
            CLOSE_BRACE => {
                // A bare block that lasts to the end of its function means nothing.
                if let Some(Some(open)) = open_braces.pop().filter(|_| at >= final_braces) {
                    hashed[open] = END;
                    value = END;
                }
                hiding.retain(|&(_, depth)| depth <= open_braces.len());
            }
            SEMICOLON => is_extern = false,
            EXTERN => is_extern = !open_braces.is_empty(),
            STAR | CONST | VOLATILE | RESTRICT | BY_VALUE => follows_type = was_after_type,
            OPEN_PAREN => {
                let opens_declarator =
                    before == BY_VALUE || (at + 1 < tokens.len() && tokens[at + 1].word == STAR);
                follows_type = was_after_type && opens_declarator;
            }
            NUMBER | LITERAL | PRAGMA | COMPARISON => value = word(&text[token.span()]),
            ..IDENTIFIER => {}
            _ if TYPE_WORDS.contains(&token.word) => follows_type = true,
            _ => {
                let name = &text[token.span()];
                let is_member = matches!(before, DOT | ARROW);
                let is_tag = matches!(before, STRUCT | UNION | ENUM);
                let key = if is_tag { token.word ^ TAG } else { token.word };
                let mut entity = if is_member { None } else { names.get(&key).copied() };
                if entity.is_some() && was_after_type && !is_extern {
                    hiding.push((key, open_braces.len()));
                }
                entity = entity.filter(|_| hiding.iter().all(|&(local, _)| local != key));
                follows_type = is_tag || entity.is_some_and(|(_, is_type)| is_type);
                if entity.is_some() || (!is_member && is_generated(name)) {
                    let next = numbers.len() as Word;
                    let number = *numbers.entry(key).or_insert(next);
                    if let Some((index, _)) = entity.filter(|_| number == next) {
                        part.uses.push(index);
                    }
                    value = RENAMED | number << 1 | Word::from(entity.is_some());
                } else if name.len() > 24 {
                    // The field for a base class has the class's symbol in its name.
                    value = word(symbols::identity(&String::from_utf8_lossy(name)).as_bytes());
                }
            }
        }
        hashed.push(value);
        before = token.word;
    }
    for value in hashed {
        if value != END {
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
