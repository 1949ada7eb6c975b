//! Turns the patterns of `only` and of a kernel list into the names of the kernels to compile.

use crate::config::Unit;
use crate::error::Result;
use crate::signatures::{PreprocessedByArch, References, SignaturesByArch};
use crate::tools::Session;
use cuda_model::Arch;
use cuda_model::kernel_list::Pattern;
use cuda_model::manifest::Variant;
use cuda_model::names::unqualified;
use std::collections::BTreeSet;

/// A `.cu` file whose patterns have been matched against its kernels.
pub(super) struct KernelChoice {
    /// Its `only` has the kernels of the Rust API, with no wildcard.
    pub declared: Unit,
    /// Its `only` has the kernels that get code.
    pub compiled: Unit,
    /// The signatures of all its kernels.
    pub signatures: SignaturesByArch,
}

impl KernelChoice {
    /// It is `None` if `unit` has no patterns.
    pub fn of(
        session: &Session,
        unit: &Unit,
        preprocessed: &PreprocessedByArch,
        built: &BTreeSet<Arch>,
    ) -> Result<Option<Self>> {
        if unit.list.is_none() && !unit.only.iter().flatten().any(|name| name.contains('*')) {
            return Ok(None);
        }
        let guess = SignaturesByArch::guess(session, unit, preprocessed, built)?;
        let signatures = guess.confirm(session, unit, preprocessed, built, &References::new())?;
        let kernels = signatures.by_arch.values().flat_map(|probed| probed.kernels.values());
        let names = BTreeSet::from_iter(kernels.map(|kernel| &kernel.name[..]));
        let expand = |text: &String| {
            let pattern = Pattern::new(text);
            let matching = names.iter().filter(|name| pattern.matches(name));
            let matching = Vec::from_iter(matching.map(|name| unqualified(name).to_owned()));
            // A pattern that matches nothing stays, for the error that names it.
            if matching.is_empty() { vec![text.clone()] } else { matching }
        };
        let only = unit.only.as_ref().map(|only| only.iter().flat_map(expand).collect());
        let declared = Unit { only, ..unit.clone() };
        let all = Vec::from_iter(names.into_iter().filter(|it| declared.wants(unqualified(it))));
        let mut wanted = Vec::from_iter(all.iter().copied().filter(|it| is_compiled(unit, it)));
        if wanted.is_empty() && signatures.by_arch.values().any(|it| !it.globals.is_empty()) {
            // A variable lives in the image of some kernel.
            wanted.extend(all.first());
        }
        let compiled = narrowed(&declared, &wanted, all.len());
        Ok(Some(Self { declared, compiled, signatures }))
    }

    /// Whether no kernel gets code.
    pub fn is_empty(&self) -> bool {
        self.compiled.only.as_ref().is_some_and(BTreeSet::is_empty)
    }
}

/// Whether the kernel list, if `unit` has one, has the kernel with this C++ name compiled.
pub(super) fn is_compiled(unit: &Unit, kernel: &str) -> bool {
    unit.list.as_ref().is_none_or(|list| list.needs_figures || list.has(kernel))
}

/// `unit` with only the `wanted` of its `count` kernels, which are C++ names.
pub(super) fn narrowed(unit: &Unit, wanted: &[&str], count: usize) -> Unit {
    let mut narrowed = unit.clone();
    if wanted.len() < count {
        narrowed.only = Some(wanted.iter().map(|name| unqualified(name).to_owned()).collect());
    }
    // A recorded list is short and grows line by line. A shard for each kernel keeps the others cached.
    if unit.list.as_ref().is_some_and(|list| wanted.iter().all(|name| list.spells_out(name))) {
        narrowed.kernels_per_shard.get_or_insert(1);
    }
    narrowed
}

/// Marks the kernels that the list leaves out. That holds also where they had to be compiled, so that
/// the list alone decides what a program can launch.
pub(super) fn mark_left_out(unit: &Unit, variant: &mut Variant) {
    for kernel in &mut variant.kernels {
        kernel.left_out_by = unit.list_without(&kernel.name);
    }
}
