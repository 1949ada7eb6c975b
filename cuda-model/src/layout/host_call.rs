//! The rule for which Rust type may stand for a parameter or the result of a C++ host function.
//!
//! It differs from the rule for kernels in two ways. Any Rust type can occur, also one whose fields are
//! not known. And the host's calling convention picks registers by type, so more than the bytes matters.

use super::Layout;
use super::mismatch::{Fit, Problem, fail};
use crate::signature::Scalar;

/// The largest struct that can travel in registers: four doubles, on Arm64.
pub const MOST_REGISTER_BYTES: usize = 32;

/// How closely a declaration must follow C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// It must make the same call. This is for `extern` blocks, which exist before they are checked.
    SameCall,
    /// The same, where the author vouches for the fields of each type that does not describe them.
    SameCallOnTrust,
    /// It must also have the same signedness and constness, and a pointer only for a pointer.
    SameTypes,
}

impl Strictness {
    const fn is_lenient(self) -> bool {
        !matches!(self, Self::SameTypes)
    }
}

impl Layout {
    /// The layout of a type whose fields are not known.
    ///
    /// Every bit pattern is a float. So a type of one word that lacks some, as an enum does, has an integer
    /// in it, and each calling convention passes it as one.
    pub const fn undescribed<T>() -> Self {
        let size = size_of::<T>();
        let align = align_of::<T>();
        match size <= 8 && size == align && size_of::<Option<T>>() == size {
            true => Self::Enum { name: "", size, is_signed: false, values: &[] },
            false => Self::Record { name: "", size, align, fields: &[] },
        }
    }

    /// Whether [`undescribed`](Self::undescribed) made it.
    pub const fn is_undescribed(&self) -> bool {
        matches!(
            self,
            Self::Record { name, fields: [], .. } | Self::Enum { name, values: [], .. } if name.is_empty()
        )
    }

    /// Whether this Rust type may be passed or returned where a host function has the C++ type `cpp`.
    ///
    /// # Errors
    /// Gives the first difference.
    pub const fn fits_host_value(&'static self, cpp: &'static Self, strictness: Strictness) -> Fit {
        let is_lenient = strictness.is_lenient();
        match (*self, *cpp) {
            (_, Self::Void) if self.size() == 0 => Ok(()),
            (_, Self::Void) => fail(Problem::Type { rust: self, cpp }),
            _ if self.is_undescribed() => self.fits_by_size(cpp, strictness),
            // CUDA's 16-bit floats are structs of one integer, which no caller widens.
            (Self::Scalar(Scalar::U16 | Scalar::I16), Self::Scalar(Scalar::F16 | Scalar::Bf16))
                if is_lenient =>
            {
                Ok(())
            }
            (Self::Pointer { to_const: true, .. }, Self::Pointer { to_const: false, .. })
                if !is_lenient =>
            {
                fail(Problem::ConstPointer)
            }
            (Self::Pointer { to: rust, .. }, Self::Pointer { to: cpp, .. }) => {
                rust.fits_host_pointee(cpp, strictness)
            }
            // Integers below 32 bits are widened by their sign, so there the sign changes the call.
            _ if is_lenient
                && self.is_integer_or_pointer()
                && cpp.is_integer_or_pointer()
                && self.size() == cpp.size()
                && self.size() >= 4 =>
            {
                Ok(())
            }
            _ => match self.fits(cpp) {
                Ok(()) if self.has_padding_beside_floats(cpp) => fail(Problem::PaddingInRegisters),
                fit => fit,
            },
        }
    }

    const fn fits_host_pointee(&'static self, cpp: &'static Self, strictness: Strictness) -> Fit {
        let is_lenient = strictness.is_lenient();
        match (*self, *cpp) {
            (Self::Void, _) | (_, Self::Void | Self::Opaque(_)) => Ok(()),
            // A type without bytes is Rust's way to declare an opaque one.
            _ if self.is_undescribed() && self.size() == 0 => Ok(()),
            _ if self.is_undescribed() => self.fits_size(cpp),
            (Self::Pointer { to: rust, .. }, Self::Pointer { to: cpp, .. }) => {
                rust.fits_host_pointee(cpp, strictness)
            }
            // C passes an array as a pointer to its first element.
            (Self::Array { of, .. }, _) if is_lenient && !matches!(cpp, Self::Array { .. }) => {
                of.fits_host_pointee(cpp, strictness)
            }
            (_, Self::Array { of, .. }) if is_lenient && !matches!(self, Self::Array { .. }) => {
                self.fits_host_pointee(of, strictness)
            }
            // Rust code keeps `bool`s and 8-bit floats in bytes.
            (Self::Scalar(Scalar::U8 | Scalar::I8), _) if is_lenient && cpp.size() == 1 => Ok(()),
            // Code on either side keeps 16-bit floats in integers where it lacks their types.
            (Self::Scalar(Scalar::F16 | Scalar::Bf16), Self::Scalar(Scalar::U16 | Scalar::I16))
            | (Self::Scalar(Scalar::U16 | Scalar::I16), Self::Scalar(Scalar::F16 | Scalar::Bf16))
                if is_lenient =>
            {
                Ok(())
            }
            _ if is_lenient
                && self.is_integer_or_pointer()
                && cpp.is_integer_or_pointer()
                && self.size() == cpp.size() =>
            {
                Ok(())
            }
            _ => self.fits_pointee(cpp),
        }
    }

    /// All that can be said of a value whose Rust type is undescribed.
    const fn fits_by_size(&'static self, cpp: &'static Self, strictness: Strictness) -> Fit {
        let has_same_registers = match strictness {
            Strictness::SameCall => matches!(self, Self::Enum { .. }) && !cpp.holds_float(),
            Strictness::SameCallOnTrust => true,
            Strictness::SameTypes => false,
        };
        if self.size() == 0 {
            fail(Problem::Nothing(cpp))
        } else if self.size() != cpp.size() {
            self.fits_size(cpp)
        } else if self.align() != cpp.align() {
            fail(Problem::Bytes { what: "alignment", rust: self.align(), cpp: cpp.align() })
        } else if cpp.size() <= MOST_REGISTER_BYTES && !has_same_registers {
            fail(Problem::Undescribed { can_be_trusted: strictness.is_lenient() })
        } else {
            Ok(())
        }
    }

    const fn is_integer_or_pointer(&self) -> bool {
        match *self {
            Self::Scalar(scalar) => !scalar.is_float() && !matches!(scalar, Scalar::Bool),
            _ => matches!(self, Self::Pointer { .. }),
        }
    }

    /// Whether a part of it belongs in a floating-point register. CUDA's 16-bit floats are integers to the host.
    const fn holds_float(&self) -> bool {
        match *self {
            Self::Scalar(scalar) => matches!(scalar, Scalar::F32 | Scalar::F64),
            Self::Array { of: inner, .. } | Self::Linked { record: inner, .. } => {
                inner.holds_float()
            }
            Self::Record { mut fields, .. } => {
                while let [field, rest @ ..] = fields {
                    if field.layout.holds_float() {
                        return true;
                    }
                    fields = rest;
                }
                false
            }
            _ => false,
        }
    }

    /// Whether Rust has fields for bytes that are padding in `cpp`, which moves floats to other registers.
    const fn has_padding_beside_floats(&self, cpp: &Self) -> bool {
        cpp.size() <= MOST_REGISTER_BYTES
            && cpp.holds_float()
            && self.field_bytes() != cpp.field_bytes()
    }

    /// Its size without padding.
    const fn field_bytes(&self) -> usize {
        match *self {
            Self::Array { of, len } => of.field_bytes() * len,
            Self::Linked { record, .. } => record.field_bytes(),
            Self::Record { mut fields, .. } => {
                let mut bytes = 0;
                while let [field, rest @ ..] = fields {
                    bytes += field.layout.field_bytes();
                    fields = rest;
                }
                bytes
            }
            _ => self.size(),
        }
    }
}
