//! Divides lowered C into its entities.

use super::fingerprint::{self, Named, Names, Piece, TAG};
use super::{Entity, EntityKind, Fingerprint, Lowered, UnreadableLowered, is_numbered};
use crate::cpp::lexer::{Directives, Token, group_end, lex};
use crate::cpp::words::*;
use crate::inspect::symbols;
use std::ops::Range;

const KERNEL: Word = word(b"__global__");
const SHARED: Word = word(b"__shared__");
const NOINLINE: Word = word(b"__noinline__");

/// One declaration or definition at file scope. Positions are token indices.
struct LoweredItem {
    tokens: Range<usize>,
    /// What it declares.
    name: usize,
    kind: EntityKind,
    is_tag: bool,
    is_definition: bool,
}

/// An item in its translation unit.
struct PlacedItem {
    item: LoweredItem,
    /// The place in [`Lowered::entities`] of what it declares.
    entity: usize,
    /// The hash of the pragmas that act on it.
    pragmas: u64,
}

/// A translation unit, divided into items.
struct DividedUnit<'a> {
    text: &'a [u8],
    tokens: Vec<Token>,
    names: Names,
    items: Vec<PlacedItem>,
}

impl Lowered {
    /// Reads the device file and the stub file that cicc wrote. A form that is not known is an error.
    pub fn read(text: &[u8], stub_file: &[u8]) -> Result<Self, UnreadableLowered> {
        let (mut lowered, unit) = Self::divide(text, stub_file)?;
        unit.items.iter().for_each(|item| lowered.fingerprint(&unit, item));
        Ok(lowered)
    }

    /// As [`read`](Self::read), but only as far as [`same_declarations`](Self::same_declarations) looks.
    /// That is a small part of a file with many templates.
    pub fn read_declarations(text: &[u8], stub_file: &[u8]) -> Result<Self, UnreadableLowered> {
        let (mut lowered, unit) = Self::divide(text, stub_file)?;
        let mut unread = vec![Vec::new(); lowered.entities.len()];
        unit.items.iter().for_each(|placed| unread[placed.entity].push(placed));
        let variables = lowered.entities.iter().enumerate();
        let variables = variables.filter(|(_, it)| it.kind == EntityKind::Variable);
        let mut pending = Vec::from_iter(variables.map(|(index, _)| index));
        pending.extend(lowered.kernels.values().chain(lowered.enums.values()));
        while let Some(index) = pending.pop() {
            let items = std::mem::take(&mut unread[index]);
            let is_kernel = lowered.entities[index].kind == EntityKind::Kernel;
            for placed in items.iter().filter(|it| !(is_kernel && it.item.is_definition)) {
                lowered.fingerprint(&unit, placed);
            }
            if !items.is_empty() {
                pending.extend(lowered.entities[index].uses());
            }
        }
        // Their symbols would be most of what is cached.
        let unreached = lowered.entities.iter_mut().zip(unread).filter(|(_, it)| !it.is_empty());
        unreached.for_each(|(entity, _)| entity.symbol = String::new());
        Ok(lowered)
    }

    /// The entities of `text` without their fingerprints, and what those are made from.
    fn divide<'a>(
        text: &'a [u8],
        stub_file: &[u8],
    ) -> Result<(Self, DividedUnit<'a>), UnreadableLowered> {
        let tokens = lex(text, Directives::Whole).tokens;
        let mut lowered = Self { launch_stubs: launch_stubs(stub_file), ..Self::default() };
        let mut names = Names::default();
        let mut items = Vec::new();
        let mut packing = 0;
        let mut pragmas = 0;
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            if token.word == PRAGMA {
                match &text[token.span()] {
                    b"#pragma pack()" => packing = 0,
                    line if line.starts_with(b"#pragma pack") => packing = word(line),
                    line if line.starts_with(b"#pragma") => pragmas ^= word(line),
                    _ => {}
                }
                at += 1;
            } else if matches!(token.word, GNU_ASM | SHORT_ASM) {
                // These only align member functions for a host's assembler.
                at = group_end(&tokens, at + 1);
            } else if token.word == SEMICOLON {
                at += 1;
            } else {
                let item = LoweredItem::read(text, &tokens, at)
                    .ok_or(UnreadableLowered::UnknownForm { line: token.line + 1 })?;
                at = item.tokens.end;
                if let Some(pieces) = item.alias(&tokens, &names) {
                    names.insert(tokens[item.name].word, Named::Alias(pieces));
                    continue;
                }
                let known = lowered.entities.len();
                let entity = lowered.declare(text, &tokens, &item, &mut names)?;
                // cicc declares an unused variable for each empty parameter pack that a constant expression
                // meets, all under the pack's name. How often says nothing.
                let repeats = |earlier: &PlacedItem| {
                    earlier.entity == entity
                        && earlier.item.text(text, &tokens) == item.text(text, &tokens)
                };
                let may_repeat = entity < known && item.kind == EntityKind::Variable;
                if may_repeat && !item.is_definition && items.iter().rev().any(repeats) {
                    continue;
                }
                if item.is_definition && lowered.entities[entity].kind == EntityKind::Kernel {
                    lowered.kernels.insert(lowered.entities[entity].symbol.clone(), entity);
                }
                let pragmas = std::mem::take(&mut pragmas) ^ packing.rotate_left(1);
                items.push(PlacedItem { item, entity, pragmas });
            }
        }
        Ok((lowered, DividedUnit { text, tokens, names, items }))
    }

    /// Adds an item to the fingerprints of its entity.
    fn fingerprint(&mut self, unit: &DividedUnit, placed: &PlacedItem) {
        let item = &placed.item;
        let entity = &mut self.entities[placed.entity];
        let part = match item.is_definition {
            true => entity.definition.get_or_insert_default(),
            false if item.is_tag => return,
            false => &mut entity.declaration,
        };
        part.hash ^= placed.pragmas;
        // A kernel's prototype stands for its signature, of which launch bounds are no part.
        let is_signature = entity.kind == EntityKind::Kernel && !item.is_definition;
        let start = if is_signature { item.name } else { item.tokens.start };
        let tokens = &unit.tokens[start..item.tokens.end];
        fingerprint::add(part, unit.text, tokens, item.name - start, &unit.names);
    }

    /// The entity that `item` declares, which is added if it is new.
    fn declare(
        &mut self,
        text: &[u8],
        tokens: &[Token],
        item: &LoweredItem,
        names: &mut Names,
    ) -> Result<usize, UnreadableLowered> {
        let name = tokens[item.name];
        let key = if item.is_tag { name.word ^ TAG } else { name.word };
        let is_type = item.kind == EntityKind::Type;
        let new = if is_type { Named::Type } else { Named::Value }(self.entities.len());
        let index = match (names.entry(key).or_insert(new), is_type) {
            (&mut Named::Type(index), true) | (&mut Named::Value(index), false) => index,
            _ => return Err(UnreadableLowered::Redeclared { line: name.line + 1 }),
        };
        if index == self.entities.len() {
            self.entities.push(Entity {
                symbol: symbols::identity(&String::from_utf8_lossy(&text[name.span()])),
                kind: item.kind,
                has_no_values: false,
                declaration: Fingerprint::default(),
                definition: None,
            });
        }
        let entity = &mut self.entities[index];
        if entity.kind == EntityKind::Function {
            entity.kind = item.kind;
        }
        let own = &tokens[item.tokens.clone()];
        let ending = own.iter().rev().map(|token| token.word).take(4);
        entity.has_no_values |= ending.eq([SEMICOLON, CLOSE_BRACE, OPEN_BRACE, EQUALS]);
        // The symbol of an unnamed enum ends in a count, as in `Ut4_E`.
        let stem = entity.symbol.strip_suffix("_E").unwrap_or_default();
        let is_counted = stem.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("Ut");
        let is_named = !is_counted && !is_numbered(entity.symbol.as_bytes());
        if own[0].word == ENUM && item.is_tag && is_named {
            self.enums.insert(entity.symbol.clone(), index);
        }
        // Code that names an enumerator depends on its enum.
        for pair in own.windows(2).filter(|_| own[0].word == ENUM && item.is_tag) {
            if matches!(pair[0].word, OPEN_BRACE | COMMA) && is_identifier(pair[1].word) {
                names.insert(pair[1].word, Named::Value(index));
            }
        }
        Ok(index)
    }
}

impl LoweredItem {
    fn text<'a>(&self, text: &'a [u8], tokens: &[Token]) -> &'a [u8] {
        &text[tokens[self.tokens.start].span().start..tokens[self.tokens.end - 1].span().end]
    }

    fn alias(&self, tokens: &[Token], names: &Names) -> Option<Vec<Piece>> {
        let is_simple =
            tokens[self.tokens.start].word == TYPEDEF && self.name + 2 == self.tokens.end;
        fingerprint::alias(
            tokens.get(self.tokens.start + 1..self.name).filter(|_| is_simple)?,
            names,
        )
    }

    fn read(text: &[u8], tokens: &[Token], start: usize) -> Option<Self> {
        let word = |at: usize| tokens.get(at).map_or(END, |token| token.word);
        if matches!(word(start), STRUCT | UNION | ENUM)
            && matches!(word(start + 2), OPEN_BRACE | SEMICOLON)
        {
            let (end, is_definition) = end_of(tokens, start, false)?;

            return Some(Self {
                tokens: start..end,
                name: start + 1,
                kind: EntityKind::Type,
                is_tag: true,
                is_definition,
            });
        }
        let mut name = None;
        let mut is_const = false;
        let mut at = start;
        let is_function = loop {
            match word(at) {
                STRUCT | UNION | ENUM => at += 1,
                // These parentheses are around the name, as in `int (*pointer)(int)`.
                OPEN_PAREN if matches!(word(at + 1), STAR | OPEN_PAREN) => {}
                OPEN_PAREN => break true,
                CLOSE_PAREN | OPEN_BRACKET | OPEN_BRACE | EQUALS | SEMICOLON | END => break false,
                STAR => is_const = false,
                CONST => is_const = true,
                VOLATILE => {}
                found if !is_identifier(found) => {}
                _ if !is_specifier(&text[tokens[at].span()]) => name = Some(at),
                _ if word(at + 1) == OPEN_PAREN => at = group_end(tokens, at + 1) - 1,
                _ => {}
            }
            at += 1;
        };
        let name = name.filter(|&name| {
            !matches!(word(name), INT | FLOAT | UNSIGNED | VOID | LONG | CHAR | DOUBLE | SHORT)
        })?;
        let (end, is_definition) = end_of(tokens, at, is_function)?;
        let has = |wanted| tokens[start..name].iter().any(|token| token.word == wanted);
        // A numbered constant other than a string is a temporary that a static reference keeps alive.
        let is_temporary = is_numbered(&text[tokens[name].span()]) && !has(CHAR);
        let kind = match is_function {
            _ if has(TYPEDEF) => EntityKind::Type,
            true if has(KERNEL) => EntityKind::Kernel,
            true if has(NOINLINE) => EntityKind::OutOfLineFunction,
            true => EntityKind::Function,
            false if has(SHARED) && has(EXTERN) => {
                EntityKind::DynamicShared(alignment(text, &tokens[start..end]).unwrap_or(0))
            }
            false if has(SHARED) => EntityKind::StaticShared,
            false if is_const && !is_temporary && !has(VOLATILE) => EntityKind::ReadOnly,
            false => EntityKind::Variable,
        };
        Some(Self { tokens: start..end, name, kind, is_tag: false, is_definition })
    }
}

/// The end of the item that goes on at `at`, and whether it has a body, fields or an initialiser.
fn end_of(tokens: &[Token], mut at: usize, is_function: bool) -> Option<(usize, bool)> {
    let mut is_definition = false;
    loop {
        match tokens.get(at)?.word {
            SEMICOLON => return Some((at + 1, is_definition)),
            OPEN_BRACE if is_function => return Some((group_end(tokens, at), true)),
            OPEN_BRACE | EQUALS => is_definition = true,
            _ => {}
        }
        at = group_end(tokens, at);
    }
}

/// Whether `name` has the form of `__device__` and `__attribute__`.
fn is_specifier(name: &[u8]) -> bool {
    name.starts_with(b"__") && name.ends_with(b"__")
}

fn alignment(text: &[u8], tokens: &[Token]) -> Option<usize> {
    let number = tokens.get(tokens.iter().position(|token| token.word == GNU_ALIGNED)? + 2)?;
    str::from_utf8(&text[number.span()]).ok()?.parse().ok()
}

fn launch_stubs(stub_file: &[u8]) -> std::collections::BTreeSet<String> {
    let text = String::from_utf8_lossy(stub_file);
    let symbols = text.split("__device_stub_").skip(1).filter(|rest| rest.starts_with("_Z"));
    symbols.filter_map(|rest| Some(symbols::identity(rest.split_once('(')?.0))).collect()
}
