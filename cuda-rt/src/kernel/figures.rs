//! What a kernel uses, known at compile time.

use crate::{Arch, BlockLimit, Code, Device, Resources, Spills};
use std::ffi::CStr;
use std::sync::LazyLock;

/// A kernel in one entry of a fatbin: the entry, its symbol, its launch bounds and its figures.
#[derive(Clone, Copy, Debug)]
pub struct Build(pub Code, pub &'static CStr, pub Option<BlockLimit>, pub Option<Resources>);

/// The resources of a kernel on each architecture that has machine code for it.
#[derive(Clone, Copy, Debug)]
pub struct Figures(#[doc(hidden)] pub &'static [Build]);

impl Figures {
    /// Those of the machine code for exactly `arch`.
    pub const fn on(self, arch: Arch) -> Option<Resources> {
        let mut builds = self.0;
        while let [Build(code, _, _, resources), rest @ ..] = builds {
            if let Code::Machine(built) = code
                && built.number == arch.number
                && built.suffix as u8 == arch.suffix as u8
            {
                return *resources;
            }
            builds = rest;
        }
        None
    }

    /// Those of the machine code that `device` runs. PTX has none.
    pub fn on_device(self, device: Device) -> Option<Resources> {
        let code = code_for(self.0.iter().map(|build| build.0), device)?;
        self.0.iter().find(|build| build.0 == code)?.3
    }

    /// The largest of each figure, and the least of the most threads. Without machine code all are zero.
    pub const fn largest(self) -> Resources {
        let (mut most, mut builds) = (None, self.0);
        while let [Build(.., resources), rest @ ..] = builds {
            most = match (most, *resources) {
                (Some(most), Some(these)) => Some(worse(most, these)),
                (found, None) | (None, found) => found,
            };
            builds = rest;
        }
        if let Some(most) = most { most } else { Resources::NONE }
    }

    /// Each architecture with its figures.
    pub fn iter(self) -> impl Iterator<Item = (Arch, Resources)> {
        self.0.iter().filter_map(|build| Some((build.0.arch(), build.3?)))
    }
}

/// The one of `codes` that `device` runs. The driver's own switch makes it ignore machine code.
pub(super) fn code_for(codes: impl Iterator<Item = Code>, device: Device) -> Option<Code> {
    static ONLY_PTX: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("CUDA_FORCE_PTX_JIT").is_some_and(|value| value == "1"));
    let allowed = codes.filter(|code| matches!(code, Code::Ptx(_)) || !*ONLY_PTX);
    Code::choose(allowed, device.compute_capability())
}

const fn worse(a: Resources, b: Resources) -> Resources {
    // `Ord::max` and closures are not available in constants.
    macro_rules! larger {
        ($a:expr, $b:expr) => {
            if $a > $b { $a } else { $b }
        };
        ($field:ident) => {
            larger!(a.$field, b.$field)
        };
        ($field:ident?) => {
            if let (Some(a), Some(b)) = (a.$field, b.$field) { Some(larger!(a, b)) } else { None }
        };
    }
    Resources {
        registers: larger!(registers),
        static_shared_bytes: larger!(static_shared_bytes),
        dynamic_shared_bytes: larger!(dynamic_shared_bytes),
        reserved_shared_bytes: larger!(reserved_shared_bytes),
        local_bytes: larger!(local_bytes),
        stack_bytes: larger!(stack_bytes?),
        spills: match (a.spills, b.spills) {
            (Some(a), Some(b)) => Some(Spills {
                store_bytes: larger!(a.store_bytes, b.store_bytes),
                load_bytes: larger!(a.load_bytes, b.load_bytes),
            }),
            _ => None,
        },
        constant_bytes: larger!(constant_bytes),
        barriers: larger!(barriers?),
        max_threads_per_block: match a.max_threads_per_block < b.max_threads_per_block {
            true => a.max_threads_per_block,
            false => b.max_threads_per_block,
        },
    }
}
