//! Arithmetic that cannot wrap, for launch shapes and the conditions of safe wrappers.

use std::cmp::Ordering;
use std::{fmt, ops};

/// Any of Rust's integers. A value that is negative or too large fails the launch.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Integer: Copy {
    /// The value, unless it is negative or needs more than 64 bits.
    fn to_u64(self) -> Option<u64>;
}

/// An exact integer or a float.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// An integer.
    Int(i128),
    /// A float.
    Float(f64),
    /// What an overflow or a division by zero gives.
    Undefined,
}

/// The value of a condition: `None` where it depends on an undefined number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truth(pub Option<bool>);

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            #[inline]
            fn to_u64(self) -> Option<u64> {
                self.try_into().ok()
            }
        }

        impl From<$ty> for Number {
            #[inline]
            fn from(value: $ty) -> Self {
                i128::try_from(value).map_or(Self::Undefined, Self::Int)
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! others {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Number {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

others!(bool => Int, f32 => Float, f64 => Float);

impl Integer for Number {
    #[inline]
    fn to_u64(self) -> Option<u64> {
        if let Self::Int(value) = self { value.to_u64() } else { None }
    }
}

impl Number {
    fn float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
            Self::Undefined => f64::NAN,
        }
    }

    #[inline]
    fn combine(
        self,
        other: Self,
        int: fn(i128, i128) -> Option<i128>,
        float: fn(f64, f64) -> f64,
    ) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => int(a, b).map_or(Self::Undefined, Self::Int),
            (Self::Undefined, _) | (_, Self::Undefined) => Self::Undefined,
            _ => Self::Float(float(self.float(), other.float())),
        }
    }

    /// Whether the order of the two is one that `accepts` takes.
    #[inline]
    pub fn compare(self, other: Self, accepts: fn(Ordering) -> bool) -> Truth {
        Truth(match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(accepts(a.cmp(&b))),
            _ => self.float().partial_cmp(&other.float()).map(accepts),
        })
    }

    /// The smaller.
    pub fn min(self, other: Self) -> Self {
        self.combine(other, |a, b| Some(a.min(b)), f64::min)
    }

    /// The larger.
    pub fn max(self, other: Self) -> Self {
        self.combine(other, |a, b| Some(a.max(b)), f64::max)
    }

    /// The quotient, rounded up.
    pub fn div_ceil(self, other: Self) -> Self {
        let int = |a: i128, b: i128| {
            let rounded_down = a.checked_rem(b)? != 0 && (a < 0) == (b < 0);
            Some(a / b + i128::from(rounded_down))
        };
        self.combine(other, int, |a, b| (a / b).ceil())
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $checked:ident),*) => {$(
        impl ops::$name for Number {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.combine(other, i128::$checked, ops::$name::$method)
            }
        }
    )*};
}

operators!(Add add checked_add, Sub sub checked_sub, Mul mul checked_mul, Div div checked_div, Rem rem checked_rem);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Undefined => f.write_str("undefined"),
        }
    }
}

impl Truth {
    /// `||`. The right side counts only where the left is false, as in Rust.
    pub fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self.0 == Some(false) { other() } else { self }
    }

    /// `&&`.
    pub fn and(self, other: impl FnOnce() -> Self) -> Self {
        if self.0 == Some(true) { other() } else { self }
    }

    /// `!`.
    pub fn negated(self) -> Self {
        Self(self.0.map(|holds| !holds))
    }
}
