//! The declarations of a translation unit, in order.

use super::declaration::CppDeclaration;
use super::lexer::{Token, group_end};
use super::words::*;
use cuda_model::cpp::outermost;
use std::collections::HashSet;
use std::ops::Range;

/// One declaration, pragma, or brace of a namespace.
#[derive(Debug)]
pub(crate) struct Item {
    pub span: Range<usize>,
    /// Newlines before it in the text.
    pub line: u32,
    pub tokens: usize,
    /// It is needed wherever one of these is mentioned.
    pub names: Vec<Word>,
    /// It is needed always, with its body.
    pub keep: bool,
    /// It comes from the toolkit or a system header.
    pub is_library: bool,
    /// It can be left out of a text that spells none of its names. Of the user's code, that is only
    /// a function, type, alias or host constant with an ordinary name, never an operator, a
    /// specialisation, an explicit instantiation or a device variable.
    pub is_optional: bool,
    /// It is neither a kernel nor marked as device code.
    pub is_host_code: bool,
    /// It is neither a template nor device code, so it may instantiate kernels with nothing naming it.
    pub is_plain_host_code: bool,
    /// A function's body with its braces, unless the front end can observe it from outside.
    pub body: Option<Range<usize>>,
    pub kernel: Option<KernelDefinition>,
}

/// The definition of a kernel or of a kernel template.
#[derive(Debug, PartialEq)]
pub(crate) struct KernelDefinition {
    /// Unqualified.
    pub name: String,
    pub is_template: bool,
    /// With its parentheses.
    pub params: Range<usize>,
}

/// The items of `tokens`.
pub(super) fn read(text: &[u8], tokens: &[Token], is_library: impl Fn(usize) -> bool) -> Vec<Item> {
    let mut items = Vec::new();
    let mut classes = HashSet::new();
    let mut at = 0;
    let span_of =
        |range: &Range<usize>| tokens[range.start].span().start..tokens[range.end - 1].span().end;
    while at < tokens.len() {
        let mut found = match structure_end(text, tokens, at) {
            Some(end) => CppDeclaration {
                end,
                keep: tokens[at].word != SEMICOLON,
                ..CppDeclaration::default()
            },
            None => CppDeclaration::read(tokens, at),
        };
        let span = span_of(&(at..found.end));
        let is_library = is_library(span.start);
        if found.is_class && is_library {
            classes.extend(found.names.first());
        }
        // Nothing spells the use of an operator, and the host can read a variable that no kernel uses.
        let is_device_variable = found.on_device && found.body.is_none() && found.params.is_none();
        if !is_library && (found.is_operator || (is_device_variable && !found.is_template)) {
            found.keep = true;
        } else if found.is_operator && found.names.is_empty() {
            // Nothing names an operator, but it cannot be called without the classes that it takes.
            let params = found.params.clone().unwrap_or_default();
            found.names = operand_classes(&tokens[params], &classes);
            found.keep |= found.names.is_empty();
        }
        let body = found.body.as_ref().filter(|body| can_blank(&tokens[at..body.start], &found));
        let kernel = found.function.filter(|_| found.is_kernel && body.is_some()).map(|name| {
            KernelDefinition {
                name: String::from_utf8_lossy(&text[tokens[name].span()]).into_owned(),
                is_template: found.is_template,
                params: found.params.as_ref().map(span_of).unwrap_or_default(),
            }
        });
        // What has parentheses and no body may be a variable that the host reads, as in `int x(1);`.
        let is_known_form = match found.body {
            Some(_) => found.function.is_some(),
            None => found.params.is_none() && !found.on_device,
        };
        let is_ordinary = is_known_form && !found.is_special;
        items.push(Item {
            span,
            line: tokens[at].line,
            tokens: found.end - at,
            keep: found.keep,
            is_library,
            is_optional: (is_library || is_ordinary)
                && !has_lasting_pragma(text, &tokens[at..found.end], is_library),
            is_host_code: !(found.on_device || found.is_kernel),
            is_plain_host_code: !(found.is_template || found.on_device || found.is_kernel),
            body: body.map(span_of),
            kernel,
            names: found.names,
        });
        at = found.end;
    }
    items
}

/// Whether a function with this `head` means the same to other code with any body. The front end
/// evaluates `constexpr` functions and deduces return types, and `try` needs its handlers.
pub(super) fn can_blank(head: &[Token], found: &CppDeclaration) -> bool {
    found.is_kernel
        || !head.iter().any(|token| matches!(token.word, CONSTEXPR | CONSTEVAL | AUTO | TRY))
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

/// Whether `pragma` is about the next statement or declaration only.
pub(super) fn is_local_pragma(pragma: &[u8]) -> bool {
    matches!(
        pragma_words(pragma).next(),
        Some(b"unroll" | b"nv_exec_check_disable" | b"hd_warning_disable" | b"omp" | b"nv_abi")
    )
}

/// Whether a pragma among `tokens` can change the code after them, as `#pragma pack` does. Libraries
/// restore the warnings that they turn off.
pub(super) fn has_lasting_pragma(text: &[u8], tokens: &[Token], is_library: bool) -> bool {
    let is_about_warnings = |pragma: &[u8]| match Vec::from_iter(pragma_words(pragma))[..] {
        [b"GCC" | b"clang", b"diagnostic", ..] | [b"warning", ..] => true,
        [first, ..] => first.starts_with(b"nv_diag"),
        [] => true,
    };
    tokens.iter().any(|token| {
        token.word == PRAGMA
            && !is_local_pragma(&text[token.span()])
            && !(is_library && is_about_warnings(&text[token.span()]))
    })
}

/// The words after `#pragma`.
fn pragma_words(pragma: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = pragma.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    words.filter(|word| !word.is_empty()).skip(1)
}

/// The classes that are the types of parameters, as in `const pair<A, B>&` but not `traits<T>::type`.
fn operand_classes(params: &[Token], classes: &HashSet<Word>) -> Vec<Word> {
    let list = params.get(1..).unwrap_or_default();
    let mut found = Vec::new();
    let mut last = None;
    for at in outermost(list) {
        match list[at].word {
            SCOPE | STAR => last = None,
            COMMA | CLOSE_PAREN => found.extend(last.take()),
            word if last.is_none() && classes.contains(&word) => last = Some(word),
            _ => {}
        }
    }
    found
}
