//! Which declarations some kernels need: all those with a name that a needed one mentions.

use super::Source;
use super::items::Item;
use super::lexer::{Directives, Token, group_end, lex};
use super::words::*;
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// Names that the compiler may look up although the source never spells them.
const IMPLICIT: &str = "initializer_list type_info align_val_t strong_ordering \
    weak_ordering partial_ordering malloc free memcpy memset";

/// The names that the compiler looks up for the syntax that starts `tokens`.
fn implied_by(tokens: &[Token]) -> &'static str {
    let word = |at: usize| tokens.get(at).map_or(END, |token| token.word);
    match word(0) {
        FOR if tokens[..group_end(tokens, 1)].iter().any(|token| token.word == COLON) => {
            "begin end"
        }
        AUTO if (1..5).any(|at| word(at) == OPEN_BRACKET) => "get tuple_size tuple_element",
        SHIFT_LEFT if word(1) == LESS => {
            "dim3 __cudaPushCallConfiguration cudaLaunchKernel cudaConfigureCall"
        }
        _ => "",
    }
}

fn words_of(names: &str) -> impl Iterator<Item = Word> {
    names.split_ascii_whitespace().map(|name| word(name.as_bytes()))
}

pub(super) struct Graph {
    /// Each name with an item that declares it, in order.
    declared: Vec<(Word, u32)>,
    facts: Vec<OnceLock<Facts>>,
    always: OnceLock<Vec<bool>>,
    users: OnceLock<Vec<Vec<u32>>>,
}

/// What one item's tokens show. Most items are never reached, so this is worked out on demand.
pub(super) struct Facts {
    /// The items that it needs. For a kernel, those that its head needs.
    pub needs: Vec<u32>,
    /// The items that a kernel's body needs.
    pub body_needs: Vec<u32>,
    pub unrolls: usize,
    /// It uses `__builtin_LINE` or its kin.
    pub reads_position: bool,
}

impl Graph {
    pub fn new(items: &[Item]) -> Self {
        let named = items
            .iter()
            .zip(0..)
            .flat_map(|(item, index)| item.names.iter().map(move |&n| (n, index)));
        let mut declared: Vec<_> = named.collect();
        declared.sort_unstable();
        Self {
            declared,
            facts: items.iter().map(|_| OnceLock::new()).collect(),
            always: OnceLock::new(),
            users: OnceLock::new(),
        }
    }

    fn declaring(&self, name: Word) -> impl Iterator<Item = u32> {
        let first = self.declared.partition_point(|&(word, _)| word < name);
        self.declared[first..]
            .iter()
            .take_while(move |&&(word, _)| word == name)
            .map(|&(_, index)| index)
    }

    fn needs(&self, text: &[u8], tokens: &[Token]) -> Vec<u32> {
        let mut names = BTreeSet::new();
        let (mut before, mut two_before) = (END, END);
        for (at, token) in tokens.iter().enumerate() {
            if matches!(token.word, FOR | AUTO | SHIFT_LEFT) {
                names.extend(words_of(implied_by(&tokens[at..])));
            }
            // A member comes with its class. In `x.Base::f` the name is a class's.
            let is_member = before == DOT
                && two_before != DOT
                && tokens.get(at + 1).is_none_or(|next| !matches!(next.word, SCOPE | LESS));
            (before, two_before) = (token.word, before);
            if is_identifier(token.word) && !is_member && names.insert(token.word) {
                // The compiler turns `__builtin_sinf` into a call of `sinf`.
                names.extend(text[token.span()].strip_prefix(b"__builtin_").map(word));
            }
        }
        names.into_iter().flat_map(|name| self.declaring(name)).collect()
    }
}

impl Source {
    pub(super) fn facts(&self, index: usize) -> &Facts {
        self.graph.facts[index].get_or_init(|| {
            let item = &self.items[index];
            let text = &self.text[item.span.clone()];
            let tokens = lex(text, Directives::Whole).tokens;
            let body_start =
                item.kernel().map_or(text.len(), |kernel| kernel.body.start - item.span.start);
            let (head, body) =
                tokens.split_at(tokens.partition_point(|token| token.span().start < body_start));
            let is_unroll = |token: &&Token| {
                token.word == PRAGMA && text[token.span()].starts_with(b"#pragma unroll")
            };
            Facts {
                needs: self.graph.needs(text, head),
                body_needs: self.graph.needs(text, body),
                reads_position: tokens
                    .iter()
                    .any(|token| matches!(token.word, LINE | COLUMN | FILE | LOCATION)),
                unrolls: tokens.iter().filter(is_unroll).count(),
            }
        })
    }

    /// Marks `roots` and all that they need. The bodies of kernels count only where `has_body` says so.
    pub(super) fn reach(
        &self,
        roots: impl IntoIterator<Item = usize>,
        has_body: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let always = self.graph.always.get_or_init(|| {
            let kept = (0..self.items.len()).filter(|&index| self.items[index].keep);
            let implicit = words_of(IMPLICIT).flat_map(|name| self.graph.declaring(name));
            let mut reached = vec![false; self.items.len()];
            self.spread(
                &mut reached,
                kept.chain(implicit.map(|index| index as usize)).collect(),
                |_| false,
            );
            reached
        });
        let mut reached = always.clone();
        let mut roots: Vec<_> = roots.into_iter().collect();
        // A kernel that is always mentioned was reached without its body.
        roots.extend(
            self.kernels()
                .map(|(index, _)| index)
                .filter(|&index| always[index] && has_body(index)),
        );
        roots.iter().for_each(|&index| reached[index] = false);
        self.spread(&mut reached, roots, has_body);
        reached
    }

    fn spread(
        &self,
        reached: &mut [bool],
        mut pending: Vec<usize>,
        has_body: impl Fn(usize) -> bool,
    ) {
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                let facts = self.facts(index);
                let body: &[_] = if facts.body_needs.is_empty() || !has_body(index) {
                    &[]
                } else {
                    &facts.body_needs
                };
                pending.extend(
                    facts.needs.iter().chain(body).map(|&i| i as usize).filter(|&i| !reached[i]),
                );
            }
        }
    }

    /// One kernel and the user's declarations that it needs, other kernels left out.
    pub(super) fn own_code(&self, kernel: usize) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::from([kernel]), vec![kernel]);
        while let Some(facts) = pending.pop().map(|index| self.facts(index)) {
            for index in facts.needs.iter().chain(&facts.body_needs).map(|&index| index as usize) {
                let item = &self.items[index];
                if !item.is_library && item.kernel().is_none() && reached.insert(index) {
                    pending.push(index);
                }
            }
        }
        reached
    }

    /// For each item, those that need it.
    pub(super) fn users(&self) -> &[Vec<u32>] {
        self.graph.users.get_or_init(|| {
            let mut users = vec![Vec::new(); self.items.len()];
            // System code instantiates a user's template only through the user's code, and its own
            // templates only if it has some.
            let library_has_templates =
                self.kernels().any(|(i, k)| k.is_template && self.items[i].is_library);
            for index in (0..self.items.len())
                .filter(|&i| library_has_templates || !self.items[i].is_library)
            {
                let facts = self.facts(index);
                facts
                    .needs
                    .iter()
                    .chain(&facts.body_needs)
                    .for_each(|&need| users[need as usize].push(index as u32));
            }
            users
        })
    }

    /// `templates` and all that leads to them, which is where their instantiations come from.
    pub(super) fn instantiators(
        &self,
        templates: impl IntoIterator<Item = usize>,
    ) -> BTreeSet<usize> {
        let mut pending: Vec<_> = templates.into_iter().collect();
        let mut found = BTreeSet::from_iter(pending.iter().copied());
        while let Some(index) = pending.pop() {
            pending.extend(
                self.users()[index]
                    .iter()
                    .map(|&user| user as usize)
                    .filter(|&user| found.insert(user)),
            );
        }
        found
    }
}
