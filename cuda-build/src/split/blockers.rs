//! What keeps a file uncut, since the effect of a cut could not be checked.

use crate::cpp::lexer::{Directives, Token, group_end, lex};
use crate::cpp::words::*;
use crate::cpp::{Source, find};
use crate::toolkit::Recipe;

/// The options of cicc with which its output for one kernel depends on the others.
const WHOLE_MODULE_OPTIONS: [&str; 2] = ["-split-compile", "--keep-device-functions"];

/// Why the `sources` of a file must be compiled uncut with `recipe`, if they must.
pub(crate) fn blocker<'a>(
    recipe: &Recipe,
    mut sources: impl Iterator<Item = &'a Source>,
) -> Option<String> {
    let option = WHOLE_MODULE_OPTIONS.iter().find(|option| recipe.compile.has(option));
    option
        .map(|option| format!("`{option}` acts on the file as a whole"))
        .or_else(|| sources.find_map(hidden_attribute))
}

/// Lowered code has the first two launch bounds of a kernel, but not the third, nor attributes such
/// as `__cluster_dims__` and `__maxnreg__`. Their text is in every shard as it is in the file, so
/// only an argument that the compiler works out could come out differently.
fn hidden_attribute(source: &Source) -> Option<String> {
    let mut users = source.items.iter().filter(|item| !item.is_library || item.kernel.is_some());
    users.find_map(|item| {
        let head =
            &source.text[item.span.start..item.body.as_ref().map_or(item.span.end, |it| it.start)];
        find(head, b"global")?;
        let tokens = lex(head, Directives::Whole).tokens;
        let attribute = (0..tokens.len()).find_map(|at| computed_attribute(&tokens[at..]))?;
        let name = String::from_utf8_lossy(&head[attribute.span()]);
        Some(format!("a kernel has the attribute `{name}` with an argument that is not a number"))
    })
}

/// The name of the attribute that starts `tokens`, if lowered code hides one of its computed arguments.
fn computed_attribute(tokens: &[Token]) -> Option<Token> {
    if !matches!(tokens[0].word, ATTRIBUTE | SHORT_ATTRIBUTE | DECLSPEC) {
        return None;
    }
    let inside = tokens.get(1..group_end(tokens, 1))?;
    let name = inside.iter().position(|token| is_identifier(token.word))?;
    let mut hidden = inside.get(name + 2..)?;
    match inside[name].word {
        ALIGNED | GNU_ALIGNED => return None,
        LAUNCH_BOUNDS => hidden = after_argument(after_argument(hidden)?)?,
        _ => {}
    }
    hidden.iter().any(|token| is_identifier(token.word)).then_some(inside[name])
}

/// What follows the first argument of `tokens` and its comma.
fn after_argument(tokens: &[Token]) -> Option<&[Token]> {
    let mut at = 0;
    let mut angles = 0;
    loop {
        match tokens.get(at)?.word {
            LESS => angles += 1,
            GREATER if angles > 0 => angles -= 1,
            COMMA if angles == 0 => return Some(&tokens[at + 1..]),
            _ => {}
        }
        at = group_end(tokens, at);
    }
}
