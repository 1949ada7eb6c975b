//! What every shard must know about the file as a whole.

use super::{Blocker, PtxFindings, ShardPtx, Sharing, UncutFile};
use crate::config::Unit;
use crate::signatures::SignaturesByArch;
use cuda_model::Arch;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The constant memory that one module can have.
const CONSTANT_BANK_BYTES: usize = 64 << 10;

/// The facts that a plan and its shards depend on. Edits seldom change them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileSummary {
    pub sharing: Sharing,
    /// The alignment of dynamic shared memory, on the architectures that have any.
    pub aligns: BTreeMap<Arch, usize>,
    /// The architectures on which it defines a function that no kernel calls.
    pub with_unused_functions: BTreeSet<Arch>,
}

impl FileSummary {
    /// What the `uncut` file shows before anything is compiled.
    pub fn of(
        unit: &Unit,
        signatures: &SignaturesByArch,
        uncut: &UncutFile,
    ) -> Result<Self, Blocker> {
        let mut aligns = BTreeMap::new();
        for (&arch, lowered) in &uncut.by_arch {
            if lowered.has_function_pointers() {
                return Err(Blocker::FunctionPointers);
            }
            aligns.extend(one_alignment(lowered.dynamic_shared_aligns())?.map(|it| (arch, it)));
        }
        let with_unused = uncut.by_arch.iter().filter(|(_, lowered)| lowered.has_unused_function());
        Ok(Self {
            sharing: Sharing::of(
                unit,
                signatures,
                uncut.by_arch.values().copied(),
                &PtxFindings::default(),
            ),
            aligns,
            with_unused_functions: with_unused.map(|(&arch, _)| arch).collect(),
        })
    }

    /// This summary, corrected by what the PTX of all `shards` shows. `findings` keeps what earlier
    /// plans showed, so that shards only ever merge.
    pub fn with_ptx(
        &self,
        unit: &Unit,
        signatures: &SignaturesByArch,
        uncut: &UncutFile,
        shards: &[&[ShardPtx]],
        findings: &mut PtxFindings,
    ) -> Result<Self, Blocker> {
        let all_ptx = || shards.iter().copied().flatten();
        if all_ptx().any(|ptx| ptx.uses.has_function_pointers) {
            return Err(Blocker::FunctionPointers);
        }
        if shards.len() > 1 && all_ptx().any(|ptx| ptx.has_uncalled_function) {
            return Err(Blocker::KeptFunction);
        }
        all_ptx().for_each(|ptx| findings.add(&ptx.kernels, &ptx.uses));
        let mut aligns = BTreeMap::new();
        for &arch in uncut.by_arch.keys() {
            let served = || all_ptx().filter(|ptx| ptx.archs.contains(&arch));
            let constants = BTreeMap::from_iter(served().flat_map(|ptx| &ptx.constant_bytes));
            // Whether they still fit is for ptxas to say, as it does for nvcc.
            if constants.into_values().sum::<usize>() > CONSTANT_BANK_BYTES {
                return Err(Blocker::FullConstantBank);
            }
            let found = served().flat_map(|ptx| &ptx.module.dynamic_shared_aligns).copied();
            // The guess stands for the kernels that `only` leaves out.
            let left_out = self.aligns.get(&arch).copied().filter(|_| unit.only.is_some());
            aligns.extend(one_alignment(found.collect())?.or(left_out).map(|it| (arch, it)));
        }
        let sharing = Sharing::of(unit, signatures, uncut.by_arch.values().copied(), findings);
        Ok(Self { sharing, aligns, with_unused_functions: self.with_unused_functions.clone() })
    }
}

/// The alignment of a file's arrays of dynamic shared memory, if it has any.
fn one_alignment(aligns: BTreeSet<usize>) -> Result<Option<usize>, Blocker> {
    match aligns.len() {
        0 | 1 => Ok(aligns.first().copied()),
        _ => Err(Blocker::MixedSharedAlignments),
    }
}
