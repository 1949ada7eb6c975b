//! The declarations of a translation unit, in order.

use super::declaration::Declaration;
use super::lexer::{Token, group_end};
use super::words::*;
use std::collections::HashSet;
use std::ops::Range;

/// One declaration, pragma, or brace of a namespace.
#[derive(Debug)]
pub(super) struct Item {
    pub span: Range<usize>,
    /// Newlines before it in the text.
    pub line: u32,
    pub tokens: usize,
    /// It is needed wherever one of these is mentioned.
    pub names: Vec<Word>,
    /// It is needed always.
    pub keep: bool,
    /// It comes from the toolkit or a system header.
    pub is_library: bool,
    /// It is neither a template nor device code, so it may instantiate kernels with nothing naming it.
    pub is_plain_host_code: bool,
    pub kind: Kind,
}

#[derive(Debug, PartialEq)]
pub(super) enum Kind {
    Kernel(Kernel),
    /// A variable that kernels can write, or that the host can write for them.
    State,
    /// Something else on the device with no body: a prototype, a table, or a variable like `T x(1);`.
    DeviceDeclaration,
    Other,
}

/// The definition of a kernel or of a kernel template.
#[derive(Debug, PartialEq)]
pub(super) struct Kernel {
    /// Unqualified.
    pub name: String,
    pub is_template: bool,
    /// With its parentheses.
    pub params: Range<usize>,
    /// With its braces.
    pub body: Range<usize>,
}

impl Item {
    pub fn kernel(&self) -> Option<&Kernel> {
        if let Kind::Kernel(kernel) = &self.kind { Some(kernel) } else { None }
    }
}

/// The items of `tokens`, and whether every kernel definition among them was recognised.
pub(super) fn read(
    text: &[u8],
    tokens: &[Token],
    is_library: impl Fn(usize) -> bool,
) -> (Vec<Item>, bool) {
    let (mut items, mut classes, mut complete, mut at) = (Vec::new(), HashSet::new(), true, 0);
    while at < tokens.len() {
        let found = match structure_end(text, tokens, at) {
            Some(end) => {
                Declaration { end, keep: tokens[at].word != SEMICOLON, ..Declaration::default() }
            }
            None => Declaration::read(tokens, at),
        };
        let own = &tokens[at..found.end];
        let span = own[0].span().start..own[own.len() - 1].span().end;
        let is_library = is_library(span.start);
        let kind = kind(text, tokens, &found, is_library);
        let is_understood = found.is_kernel && !found.keep;
        let reaches_beyond = own.len() > 1 && has_lasting_pragma(text, own);
        complete &= if is_understood { !reaches_beyond } else { !marks_kernel(own) };
        let is_plain_host_code = !(found.is_template || found.on_device || found.is_kernel);
        let Declaration { mut names, mut keep, .. } = found;
        keep |= reaches_beyond;
        if found.is_class && is_library {
            classes.extend(names.first());
        }
        if found.is_operator && names.is_empty() {
            // Nothing names an operator, but it cannot be called without the classes that it takes.
            let params = found.params.filter(|_| is_library).unwrap_or_default();
            names = operand_classes(&tokens[params], &classes);
            keep |= names.is_empty();
        }
        items.push(Item {
            span,
            line: own[0].line,
            tokens: own.len(),
            names,
            keep,
            is_library,
            is_plain_host_code,
            kind,
        });
        at = found.end;
    }
    (items, complete)
}

/// The end of what starts at `at`, if that is not a declaration.
fn structure_end(text: &[u8], tokens: &[Token], at: usize) -> Option<usize> {
    let word = |at: usize| tokens.get(at).map_or(END, |token| token.word);
    match tokens[at].word {
        CLOSE_BRACE | SEMICOLON => Some(at + 1),
        PRAGMA => {
            let pragma = text[tokens[at].span()].trim_ascii_end();
            let binds_to_next = pragma.ends_with(b"nv_exec_check_disable")
                || pragma.ends_with(b"hd_warning_disable");
            (!binds_to_next).then_some(at + 1)
        }
        EXTERN if word(at + 1) == LITERAL && word(at + 2) == OPEN_BRACE => Some(at + 3),
        NAMESPACE | INLINE if tokens[at].word == NAMESPACE || word(at + 1) == NAMESPACE => {
            let mut at = at;
            loop {
                match word(at) {
                    OPEN_BRACE => return Some(at + 1),
                    EQUALS | SEMICOLON | END => return None,
                    _ => at = group_end(tokens, at),
                }
            }
        }
        _ => None,
    }
}

fn kind(text: &[u8], tokens: &[Token], found: &Declaration, is_library: bool) -> Kind {
    // With its name in parentheses, a template or one of the toolkit's declarations returns an array.
    let is_variable = found.function.is_none()
        && !found.is_operator
        && !((found.is_template || is_library) && found.params.is_some());
    let span =
        |range: &Range<usize>| tokens[range.start].span().start..tokens[range.end - 1].span().end;
    match (&found.body, found.function) {
        (Some(body), Some(name)) if found.is_kernel && !found.keep => Kind::Kernel(Kernel {
            name: String::from_utf8_lossy(&text[tokens[name].span()]).into_owned(),
            is_template: found.is_template,
            params: found.params.as_ref().map(span).unwrap_or_default(),
            body: span(body),
        }),
        (Some(_), _) => Kind::Other,
        // `extern __shared__` only names the dynamic shared memory of each launch.
        _ if found.is_shared && found.is_extern => Kind::Other,
        _ if found.is_shared || (found.on_device && is_variable && !found.is_const) => Kind::State,
        _ if found.on_device => Kind::DeviceDeclaration,
        _ => Kind::Other,
    }
}

/// Whether a pragma among `tokens` can change the code after them, as `#pragma pack` does.
fn has_lasting_pragma(text: &[u8], tokens: &[Token]) -> bool {
    const LOCAL: [&[u8]; 5] =
        [b"unroll", b"diag", b"nv_exec_check_disable", b"hd_warning_disable", b"warning"];
    tokens.iter().any(|token| {
        token.word == PRAGMA
            && LOCAL.iter().all(|word| super::find(&text[token.span()], word).is_none())
    })
}

/// Whether `__global__` occurs other than in a friend declaration with no body.
fn marks_kernel(tokens: &[Token]) -> bool {
    let (len, mut at) = (tokens.len(), 1);
    while at < len {
        if matches!(tokens[at].word, GLOBAL | MSVC_GLOBAL) && tokens[at - 1].word == OPEN_PAREN {
            let is_attribute =
                tokens[at].word == MSVC_GLOBAL || (at > 2 && tokens[at - 3].word == ATTRIBUTE);
            let end =
                tokens[at..].iter().find(|token| matches!(token.word, SEMICOLON | OPEN_BRACE));
            if is_attribute && end.is_none_or(|token| token.word == OPEN_BRACE) {
                return true;
            }
        }
        at += 1;
    }
    false
}

/// The classes that are the types of parameters, as in `const pair<A, B>&` but not `traits<T>::type`.
fn operand_classes(params: &[Token], classes: &HashSet<Word>) -> Vec<Word> {
    let (mut found, mut depth, mut last) = (Vec::new(), 0, None);
    for token in params {
        match token.word {
            LESS => depth += 1,
            GREATER => depth -= 1,
            _ if depth != 0 => {}
            SCOPE | STAR => last = None,
            COMMA | CLOSE_PAREN => found.extend(last.take()),
            word if last.is_none() && classes.contains(&word) => last = Some(word),
            _ => {}
        }
    }
    found
}
