//! Tokens of C++ text. Each is a slice of the text, which gives its place.

/// The words, literals and single marks of `text`, without comments and preprocessor lines.
pub(super) fn split(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some(first) = rest.chars().next() {
        let (length, is_token) = match rest.as_bytes() {
            [b'/', b'/', ..] | [b'#', ..] => (until(rest, '\n'), false),
            [b'/', b'*', ..] => (rest[2..].find("*/").map_or(rest.len(), |at| at + 4), false),
            [b'"' | b'\'', ..] => (1 + until(&rest[1..], first), true),
            // A quote inside a number separates digits.
            [b'0'..=b'9', ..] => {
                (rest.find(|c| !is_word(c) && c != '\'').unwrap_or(rest.len()), true)
            }
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), true),
        };
        tokens.extend(is_token.then(|| &rest[..length]));
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The length up to and with the first `end` or line break that no backslash escapes.
fn until(text: &str, end: char) -> usize {
    let mut is_escaped = false;
    let stop = text.find(|c| {
        let stops = !is_escaped && (c == end || c == '\n');
        is_escaped = (c == '\\' && !is_escaped) || (c == '\r' && is_escaped);
        stops
    });
    stop.map_or(text.len(), |at| at + 1)
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
}

/// The number of tokens before the first of `stops` that is outside all brackets.
pub(super) fn length_until(tokens: &[&str], stops: &[&str]) -> Option<usize> {
    let mut depth = 0usize;
    tokens.iter().position(|token| {
        let is_stop = depth == 0 && stops.contains(token);
        match *token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_stop
    })
}
