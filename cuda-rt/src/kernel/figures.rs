//! What a kernel uses, known at compile time.

use crate::{Arch, BlockLimit, Code, Device, Resources};
use std::ffi::CStr;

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
        let code = Code::choose(self.0.iter().map(|build| build.0), device.compute_capability())?;
        self.0.iter().find(|build| build.0 == code)?.3
    }

    /// The largest of each figure. They are zero if no machine code was built.
    pub const fn largest(self) -> Resources {
        let mut most = Resources { registers: 0, static_shared_bytes: 0, local_bytes: 0 };
        let mut builds = self.0;
        while let [Build(.., resources), rest @ ..] = builds {
            if let Some(these) = resources {
                most.registers = larger(most.registers as usize, these.registers as usize) as u32;
                most.static_shared_bytes =
                    larger(most.static_shared_bytes, these.static_shared_bytes);
                most.local_bytes = larger(most.local_bytes, these.local_bytes);
            }
            builds = rest;
        }
        most
    }

    /// Each architecture with its figures.
    pub fn iter(self) -> impl Iterator<Item = (Arch, Resources)> {
        self.0.iter().filter_map(|build| Some((build.0.arch(), build.3?)))
    }
}

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
