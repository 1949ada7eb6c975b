//! The device code as the front end understood it.
//!
//! Beside PTX, cicc writes the translation unit lowered to C: overloads chosen, templates instantiated,
//! constants folded and layouts spelled out. It does so even under `-fdevice-syntax-only`, in a
//! fraction of the time of a real compile. Every cut text can therefore be compared with the uncut file cheaply.

mod compare;
mod fingerprint;
mod reader;

#[cfg(fuzzing)]
pub use compare::exercise_lowered;
pub(crate) use compare::{Asserts, Divergence};

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The function that a failed `assert` calls.
const ASSERT_FAIL: &str = "__assert_fail";

/// The outline of one translation unit.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lowered {
    /// In the order of their first declarations.
    pub entities: Vec<Entity>,
    /// The kernels that it defines, by [`identity`](super::symbols::identity).
    pub kernels: BTreeMap<String, usize>,
    /// The mangled name of each kernel's launch stub, which has its C++ types even under `extern "C"`.
    launch_stubs: BTreeSet<String>,
    /// The enums that have a name. Parameters do not lead to them, since they are lowered to integers.
    enums: BTreeMap<String, usize>,
}

/// Why a lowered text cannot be read. No cut text can then be checked.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum UnreadableLowered {
    UnknownForm { line: u32 },
    Redeclared { line: u32 },
}

impl fmt::Display for UnreadableLowered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownForm { line } => write!(f, "line {line} has an unknown form"),
            Self::Redeclared { line } => write!(f, "line {line} gives a name another meaning"),
        }
    }
}

/// A type, function or variable.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entity {
    /// See [`identity`](super::symbols::identity).
    pub symbol: String,
    pub kind: EntityKind,
    /// Whether it is a variable whose initialiser is `{}`, as that of an object without fields is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_no_values: bool,
    declaration: Fingerprint,
    /// A function's body, a variable's initialiser or a record's fields.
    definition: Option<Fingerprint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum EntityKind {
    Type,
    Function,
    /// A function marked `__noinline__`.
    OutOfLineFunction,
    Kernel,
    /// A `const` variable.
    ReadOnly,
    /// A variable in global or constant memory that kernels or the host can write.
    Variable,
    StaticShared,
    /// An `extern __shared__` array, with the alignment that it spells out, or zero.
    DynamicShared(usize),
}

/// Equal for texts that differ only in the numbers of generated names, and in which entities they use.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Fingerprint {
    hash: u64,
    /// The entities, in the order of their first uses.
    uses: Vec<usize>,
    /// The strings in which its `assert`s name their function, as `__PRETTY_FUNCTION__` spells it. They
    /// are not among `uses`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    assert_texts: Vec<usize>,
}

impl Entity {
    /// Whether it is a writable variable that the host can name.
    pub fn is_global(&self) -> bool {
        let is_hidden = is_numbered(self.symbol.as_bytes())
            || ["_ZZ", "__cuda_build_"].iter().any(|prefix| self.symbol.starts_with(prefix));
        self.kind == EntityKind::Variable && !is_hidden
    }

    fn is_function(&self) -> bool {
        matches!(self.kind, EntityKind::Function | EntityKind::OutOfLineFunction)
    }

    /// Whether it is a constant that is given no value, as an object without fields is.
    pub fn is_empty_constant(&self) -> bool {
        self.kind == EntityKind::ReadOnly && (self.has_no_values || self.definition.is_none())
    }

    /// The places in [`Lowered::entities`] of those that it names.
    pub fn uses(&self) -> impl Iterator<Item = usize> {
        let definition =
            self.definition.iter().flat_map(|it| it.uses.iter().chain(&it.assert_texts));
        self.declaration.uses.iter().chain(definition).copied()
    }
}

impl Lowered {
    /// For each entity, whether one of `roots` leads to it.
    pub fn reach(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.entities.len()];
        let mut pending = Vec::from_iter(roots);
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                pending.extend(self.entities[index].uses());
            }
        }
        reached
    }

    /// The alignments that its PTX is likely to give the dynamic shared memory of its kernels.
    pub fn dynamic_shared_aligns(&self) -> BTreeSet<usize> {
        const LEAST: usize = 16;
        let reached = self.entities.iter().zip(self.reach(self.kernels.values().copied()));
        let aligns = reached.filter_map(|(entity, is_reached)| match entity.kind {
            EntityKind::DynamicShared(align) if is_reached => Some(align.max(LEAST)),
            _ => None,
        });
        aligns.collect()
    }

    /// Whether a kernel or a variable leads to the address of a kernel, or a variable that the host
    /// can read holds that of a function.
    pub fn has_function_pointers(&self) -> bool {
        let is_root = |entity: &&Entity| match entity.kind {
            EntityKind::Variable | EntityKind::ReadOnly => {
                !entity.symbol.starts_with("__cuda_build_")
            }
            kind => kind == EntityKind::Kernel,
        };
        let reached = self.reach(self.entities.iter().filter(is_root).flat_map(Entity::uses));
        let globals = self.entities.iter().filter(|entity| entity.is_global());
        self.kernels.values().any(|&kernel| reached[kernel])
            || globals.flat_map(Entity::uses).any(|used| self.entities[used].is_function())
    }

    /// Whether it defines a function that no kernel calls.
    pub fn has_unused_function(&self) -> bool {
        let reached = self.reach(self.kernels.values().copied());
        let mut entities = self.entities.iter().zip(reached);
        entities.any(|(it, is_reached)| !is_reached && it.is_function() && it.definition.is_some())
    }
}

/// Whether the front end made up and numbered `name`, as it does `__T12` for a temporary.
fn is_numbered(name: &[u8]) -> bool {
    matches!(name, [b'_', b'_', b'A'..=b'Z', digits @ ..]
        if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
}

#[cfg(test)]
mod tests;
