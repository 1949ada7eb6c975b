//! The first difference between a Rust type and a C++ type, and its message.

use super::{ConstText, Layout};
use std::fmt;

/// How a Rust type differs from a C++ type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The innermost field that has the difference.
    pub(super) place: Option<FieldPath>,
    /// Whether it is in what a field points to.
    pub(super) is_behind_pointer: bool,
    pub(super) problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FieldPath {
    pub record: &'static str,
    pub field: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    Type {
        rust: &'static Layout,
        cpp: &'static Layout,
    },
    /// A read-only argument stands for a pointer that the kernel may write through.
    ReadOnly,
    /// A size, an alignment or an offset differs.
    Bytes {
        what: &'static str,
        rust: usize,
        cpp: usize,
    },
    OnlyInCpp,
    OnlyInRust,
    /// A Rust enum has this variant, and C++ has no enumerator for it.
    Variant {
        name: &'static str,
        value: i128,
    },
    /// `Void` stands for this pointee in a slice.
    Untyped(&'static Layout),
    /// This struct is beyond the limits of the comparison of pointees.
    OutOfReach(&'static str),
    /// A `*const` stands for a pointer that a host function may write through.
    ConstPointer,
    /// A host function has this type where Rust has one without bytes.
    Nothing(&'static Layout),
    /// A host function takes it in registers, and the Rust type does not show whether it has floats.
    Undescribed {
        can_be_trusted: bool,
    },
    /// A host function takes floats in registers, and the Rust type has padding fields beside them.
    PaddingInRegisters,
}

pub(super) type Fit = Result<(), Mismatch>;

pub(super) const fn fail(problem: Problem) -> Fit {
    Err(Mismatch { place: None, is_behind_pointer: false, problem })
}

impl Mismatch {
    /// Says what differs, between `before` and `after`.
    pub const fn describe(&self, before: &str, after: &str) -> ConstText {
        let mut text = ConstText::new(before);
        match self.place {
            Some(FieldPath { record, field }) if !field.is_empty() => {
                text.push("field `").push(field).push("` of `").push(record).push("` ")
            }
            Some(FieldPath { record, .. }) => text.push("a field of `").push(record).push("` "),
            None if self.is_behind_pointer => text.push("what a field of it points to "),
            None => text.push("it "),
        };
        match self.problem {
            Problem::Type { rust, cpp } => {
                text.push("has `").layout(rust).push("` where C++ has `").layout(cpp).push("`")
            }
            Problem::ReadOnly => {
                text.push("is read-only, but the kernel may write to it; use `&mut`")
            }
            Problem::Bytes { what, rust, cpp } => {
                text.push("has ").push(what).push(" ").number(rust as i128);
                text.push(" in Rust and ").number(cpp as i128).push(" in C++")
            }
            Problem::OnlyInCpp => text.push(
                "is missing in Rust; add it, or mark its stand-in with `#[device(name = \"..\")]`",
            ),
            Problem::OnlyInRust => {
                text.push("is not in C++; if it is padding, start its name with `_`")
            }
            Problem::Untyped(cpp) => {
                text.push("points to `").layout(cpp).push("`, and `Void` would take any buffer")
            }
            Problem::OutOfReach(name) => {
                text.push("is `")
                    .push(name)
                    .push("`, behind too many pointers or structs to compare; ");
                text.push("make one of those pointers a `DevicePtr<Void>`")
            }
            Problem::ConstPointer => text.push("is `*const`, but C++ may write to it; use `*mut`"),
            Problem::Nothing(cpp) => {
                text.push("is nothing in Rust, where C++ has `").layout(cpp).push("`")
            }
            Problem::Undescribed { can_be_trusted } => {
                text.push(
                    "travels in registers, which differ for floats and integers; \
                     derive `cuda_rt::DeviceRepr` for the Rust type, so that its fields can be compared",
                );
                text.push(match can_be_trusted {
                    true => {
                        ", or compare them yourself and add `unsafe(same_fields)` to the attribute"
                    }
                    false => "",
                })
            }
            Problem::PaddingInRegisters => text.push(
                "has padding fields, which would move its floats to other registers; \
                 remove them, or pass a pointer",
            ),
            Problem::Variant { name, value } => {
                text.push("has the variant `").push(name).push("` = ").number(value);
                text.push(", which is not its value in C++")
            }
        };
        text.push(after);
        text
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.describe("", "").as_str())
    }
}
