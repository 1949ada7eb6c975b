//! Compares the types of a foreign function with C++, in a constant.

use super::host_types::HostType;
use cuda_model::layout::{ConstText, Layout, Strictness};

/// What C++ has for one parameter or the result.
pub struct Expected {
    /// It is zero for the result, and parameters count from one.
    pub position: usize,
    /// The C++ type.
    pub cpp: &'static Layout,
    /// The result and the parameters of the function that it points to, if it points to one.
    pub callback: &'static [Expected],
    /// The error's text before the difference.
    pub before: &'static str,
}

const fn at(
    mut first: Option<&'static HostType>,
    mut position: usize,
) -> Option<&'static HostType> {
    while position > 0
        && let Some(skipped) = first
    {
        first = skipped.next;
        position -= 1;
    }
    first
}

/// Says how `types` differ from each of `expected`, if they do. The text ends with `declaration`.
pub const fn differences(
    types: Option<&'static HostType>,
    expected: &[Expected],
    strictness: Strictness,
    declaration: &str,
) -> Option<ConstText> {
    let mut text = ConstText::new("");
    push_differences(&mut text, types, expected, strictness);
    if text.as_str().is_empty() {
        return None;
    }
    text.push(declaration);
    Some(text)
}

const fn push_differences(
    text: &mut ConstText,
    types: Option<&'static HostType>,
    mut expected: &[Expected],
    strictness: Strictness,
) {
    while let [first, rest @ ..] = expected
        && let Some(rust) = at(types, first.position)
    {
        match first.callback.is_empty() || !is_meant_as_callback(rust, strictness) {
            true => push_value_difference(text, rust, first, strictness),
            false => push_callback_differences(text, rust, first, strictness),
        }
        expected = rest;
    }
}

/// Whether `rust` is more than a bare address, or a type that is taken on trust.
const fn is_meant_as_callback(rust: &HostType, strictness: Strictness) -> bool {
    rust.callback.is_some()
        || (rust.layout.is_undescribed() && !matches!(strictness, Strictness::SameCallOnTrust))
}

const fn push_value_difference(
    text: &mut ConstText,
    rust: &'static HostType,
    &Expected { position, cpp, before, .. }: &Expected,
    strictness: Strictness,
) {
    let is_result = position == 0;
    let is_exact = matches!(strictness, Strictness::SameTypes);
    if rust.is_shared_reference
        && !is_result
        && matches!(cpp, Layout::Pointer { to_const: false, .. })
    {
        text.push(before).push("C++ may write to it; use `&mut` or a raw pointer\n");
    } else if is_result
        && is_exact
        && matches!(rust.layout, Layout::Pointer { to_const: false, .. })
        && matches!(cpp, Layout::Pointer { to_const: true, .. })
    {
        text.push(before).push("C++ returns a pointer to `const`; use `*const`\n");
    } else if let Err(mismatch) = rust.layout.fits_host_value(
        cpp,
        // A result may always become `*const`.
        match rust.layout {
            Layout::Pointer { to_const: true, .. } if is_result && is_exact => Strictness::SameCall,
            _ => strictness,
        },
    ) {
        text.push(mismatch.describe(before, "\n").as_str());
    }
}

/// C++ calls a callback, so all that counts is that the call is the same.
const fn push_callback_differences(
    text: &mut ConstText,
    rust: &'static HostType,
    &Expected { callback, before, .. }: &Expected,
    strictness: Strictness,
) {
    if rust.callback.is_none() {
        text.push(before).push(
            "declare an `extern \"C\" fn` of values and raw pointers, or an `Option` of one\n",
        );
    } else if at(rust.callback, callback.len() - 1).is_none()
        || at(rust.callback, callback.len()).is_some()
    {
        text.push(before).push("the function has another number of parameters in C++\n");
    } else if matches!(strictness, Strictness::SameTypes) {
        push_differences(text, rust.callback, callback, Strictness::SameCall);
    } else {
        push_differences(text, rust.callback, callback, strictness);
    }
}

/// Whether safe code could make up an address in the parameter at `position`.
pub const fn may_hold_address(types: Option<&'static HostType>, position: usize) -> bool {
    matches!(at(types, position), Some(it) if it.layout.is_undescribed() || it.layout.may_hold_address())
}
