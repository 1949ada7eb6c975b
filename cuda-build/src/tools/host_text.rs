//! Takes the device code out of the text that cudafe++ writes for the host compiler. Pure.

/// `text` without its `#if 0` blocks, in which cudafe++ keeps the bodies of device functions. The host
/// compiler skips those anyway, and without them an edit to a kernel can leave its input as it was.
///
/// cudafe++ writes each string on one line, raw ones too, so a line that starts with `#` is a directive.
pub(super) fn without_device_code(text: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = crate::cpp::find(rest, b"\n#if 0\n") {
        let (before, block) = rest.split_at(start + 1);
        kept.extend_from_slice(before);
        let Some(length) = skipped_length(block) else {
            rest = block;
            break;
        };
        // The block's last line end stays, so that a block right after it is found.
        kept.pop();
        rest = &block[length - 1..];
    }
    kept.extend_from_slice(rest);
    kept
}

/// The length of the conditional at the start of `text`, unless it has another branch or no end.
fn skipped_length(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let mut length = 0;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        length += line.len();
        match line {
            [b'#', b'i', b'f', ..] => depth += 1,
            [b'#', b'e', b'l', ..] if depth == 1 => return None,
            b"#endif\n" if depth == 1 => return Some(length),
            [b'#', b'e', b'n', b'd', ..] => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> String {
        String::from_utf8(without_device_code(text.as_bytes())).unwrap()
    }

    #[test]
    fn blocks_go_with_all_that_is_in_them() {
        assert_eq!(cut("a\n#if 0\nb\n#if 0\nc\n#endif\nd\n#endif\n#if 0\n#endif\ne\n"), "a\ne\n");
    }

    #[test]
    fn what_the_compiler_could_see_stays() {
        for text in ["a\n#if 0\nb\n#else\nc\n#endif\n", "a\n#if 0\nb\n", "a\n#if 01\nb\n#endif\n"] {
            assert_eq!(cut(text), text);
        }
    }
}
