//! GPU architectures and the rules for which may be assembled from which.

use std::fmt;
use std::str::FromStr;

/// How far code for an [`Arch`] reaches beyond that architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suffix {
    /// No suffix: its PTX serves every later GPU.
    None,
    /// `f`: later GPUs of the same family only.
    Family,
    /// `a`: this GPU only.
    Specific,
}

/// An architecture as nvcc names it: `80`, `90a`, `100f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "String", try_from = "String")
)]
pub struct Arch {
    /// Ten times the major version plus the minor one.
    pub number: u16,
    /// The letter after the number.
    pub suffix: Suffix,
}

impl Arch {
    /// The architecture `number` with no suffix.
    pub const fn new(number: u16) -> Self {
        Self { number, suffix: Suffix::None }
    }

    /// The same number with another suffix.
    pub const fn with_suffix(self, suffix: Suffix) -> Self {
        Self { number: self.number, suffix }
    }

    /// The major version: 8 for `86`.
    pub const fn major(self) -> u16 {
        self.number / 10
    }

    /// Whether this is a Tegra chip, which shares machine code with no other GPU.
    pub const fn is_tegra(self) -> bool {
        matches!(self.number, 53 | 62 | 72 | 87 | 101 | 110)
    }

    /// Whether PTX written for `self` can be assembled for `real`. PTX only goes forward.
    pub const fn assembles_for(self, real: Arch) -> bool {
        match self.suffix {
            Suffix::None => self.number <= real.number,
            Suffix::Family => self.shares_family_with(real),
            Suffix::Specific => self.number == real.number,
        }
    }

    /// Whether `later` is this chip or a later one that runs its machine code.
    pub(crate) const fn shares_family_with(self, later: Arch) -> bool {
        self.number == later.number
            || (self.major() == later.major()
                && self.number < later.number
                && !self.is_tegra()
                && !later.is_tegra())
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suffix {
            Suffix::None => "",
            Suffix::Family => "f",
            Suffix::Specific => "a",
        };
        write!(f, "{}{suffix}", self.number)
    }
}

/// Text that names no architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseArchError(pub(crate) String);

impl fmt::Display for ParseArchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.escape_debug();
        write!(f, "`{text}` is not a GPU architecture; write it like 86, 8.6, sm_86, 90a or 100f")
    }
}

impl std::error::Error for ParseArchError {}

impl FromStr for Arch {
    type Err = ParseArchError;

    /// Reads `86`, `8.6` or `sm_86`, each with an optional `a` or `f`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bare = text.strip_prefix("sm_").unwrap_or(text);
        let (digits, suffix) = match (bare.strip_suffix('a'), bare.strip_suffix('f')) {
            (Some(digits), _) => (digits, Suffix::Specific),
            (_, Some(digits)) => (digits, Suffix::Family),
            _ => (bare, Suffix::None),
        };
        let digits = match digits.split_once('.') {
            Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
            _ => digits.to_owned(),
        };
        match digits.parse() {
            Ok(number @ 10..) if !digits.starts_with('+') => Ok(Self { number, suffix }),
            _ => Err(ParseArchError(text.to_owned())),
        }
    }
}

impl From<Arch> for String {
    fn from(arch: Arch) -> Self {
        arch.to_string()
    }
}

impl TryFrom<String> for Arch {
    type Error = ParseArchError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling() {
        for (text, plain) in
            [("86", "86"), ("8.6", "86"), ("sm_86", "86"), ("9.0a", "90a"), ("10.0f", "100f")]
        {
            assert_eq!(text.parse::<Arch>().unwrap().to_string(), plain);
        }
        for text in ["", "8", "8.", "8.10", "+86", "90af", "ampere", "999999"] {
            assert!(text.parse::<Arch>().is_err(), "{text}");
        }
    }

    #[test]
    fn ptx_only_goes_forward() {
        for (ptx, real, expected) in [
            ("80", "120", true),
            ("80", "90a", true),
            ("86", "80", false),
            ("90a", "90a", true),
            ("90a", "100", false),
            ("100f", "103", true),
            ("100f", "120", false),
        ] {
            let (ptx, real): (Arch, Arch) = (ptx.parse().unwrap(), real.parse().unwrap());
            assert_eq!(ptx.assembles_for(real), expected, "{ptx} for {real}");
        }
    }
}
