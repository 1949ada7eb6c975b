//! The entries of a fatbin, and which of them a GPU runs.

use crate::{Arch, ParseArchError, Suffix};
use std::fmt;
use std::str::FromStr;

/// The version of a GPU, as the driver reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComputeCapability {
    /// 8 for an RTX 3090.
    pub major: u8,
    /// 6 for an RTX 3090.
    pub minor: u8,
}

impl ComputeCapability {
    /// The architecture that targets exactly this GPU.
    pub const fn arch(self) -> Arch {
        Arch::new(self.major as u16 * 10 + self.minor as u16)
    }
}

impl fmt::Display for ComputeCapability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// One entry of a fatbin. It prints as `sm_90` or `compute_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "String", try_from = "String")
)]
pub enum Code {
    /// Machine code.
    Machine(Arch),
    /// PTX, which the driver compiles at first use.
    Ptx(Arch),
}

impl Code {
    /// The architecture that this code was made for.
    pub const fn arch(self) -> Arch {
        match self {
            Self::Machine(arch) | Self::Ptx(arch) => arch,
        }
    }

    /// Whether `gpu` can run this code.
    pub const fn runs_on(self, gpu: ComputeCapability) -> bool {
        match self {
            Self::Machine(arch) if !matches!(arch.suffix, Suffix::Specific) => {
                arch.shares_family_with(gpu.arch())
            }
            _ => self.arch().assembles_for(gpu.arch()),
        }
    }

    /// The entry that `gpu` runs: the nearest machine code, or else the nearest PTX.
    pub fn choose(codes: impl IntoIterator<Item = Code>, gpu: ComputeCapability) -> Option<Code> {
        codes
            .into_iter()
            .filter(|code| code.runs_on(gpu))
            .max_by_key(|code| (matches!(code, Self::Machine(_)), code.arch()))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Machine(arch) => write!(f, "sm_{arch}"),
            Self::Ptx(arch) => write!(f, "compute_{arch}"),
        }
    }
}

impl FromStr for Code {
    type Err = ParseArchError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_prefix("compute_") {
            Some(arch) => arch.parse().map(Self::Ptx),
            None => text.parse().map(Self::Machine),
        }
    }
}

impl From<Code> for String {
    fn from(code: Code) -> Self {
        code.to_string()
    }
}

impl TryFrom<String> for Code {
    type Error = ParseArchError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_gpu_gets_the_nearest_code_that_runs() {
        let portable = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120 compute_120";
        for (embedded, (major, minor), expected) in [
            (portable, (8, 6), "sm_86"),
            (portable, (10, 3), "sm_100"),
            (portable, (12, 1), "sm_120"),
            (portable, (15, 0), "compute_120"),
            (portable, (7, 0), ""),
            (portable, (8, 7), ""),
            (portable, (11, 0), ""),
            ("sm_80 compute_86", (8, 9), "sm_80"),
            ("sm_80 compute_80", (8, 7), "compute_80"),
            ("sm_80 sm_87", (8, 9), "sm_80"),
            ("sm_100 compute_100", (11, 0), "compute_100"),
            ("sm_90 sm_90a", (9, 0), "sm_90a"),
            ("sm_100a", (10, 3), ""),
            ("sm_90a compute_90a", (10, 0), ""),
            ("sm_100f", (10, 3), "sm_100f"),
            ("sm_100f compute_100f", (12, 0), ""),
            ("compute_75 compute_80 compute_100", (9, 0), "compute_80"),
        ] {
            let codes = embedded.split(' ').map(|code| code.parse().unwrap());
            let chosen = Code::choose(codes, ComputeCapability { major, minor });
            let chosen = chosen.map(String::from).unwrap_or_default();
            assert_eq!(chosen, expected, "{major}.{minor} with {embedded}");
        }
    }
}
