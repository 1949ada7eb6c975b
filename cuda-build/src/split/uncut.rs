//! The checks that make a split safe: each compares shards with the uncut file.

use super::sharing::Member;
use super::{Blocker, Shard, ShardPtx, Sharing};
use crate::config::Unit;
use crate::inspect::{Lowered, symbols};
use crate::signatures::{References, UncutReference};
use cuda_model::Arch;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The lowered code of the uncut file, on each built architecture.
pub(crate) struct UncutFile<'a> {
    pub(super) by_arch: BTreeMap<Arch, &'a Lowered>,
    /// The identities of the instantiations that the shards' text does not make, on purpose.
    left_out: BTreeSet<String>,
}

impl<'a> UncutFile<'a> {
    pub fn new(references: &'a References) -> Result<Self, Blocker> {
        let readable =
            |(&arch, reference): (&Arch, &'a Arc<UncutReference>)| match &reference.lowered {
                Ok(lowered) => Ok((arch, lowered)),
                Err(why) => Err(Blocker::UnreadableLowered(*why)),
            };
        let by_arch = references.iter().map(readable).collect::<Result<_, _>>()?;
        Ok(Self { by_arch, left_out: BTreeSet::new() })
    }

    /// The same, where no shard needs to have the instantiations that are `left_out`.
    pub fn without(self, left_out: BTreeSet<String>) -> Self {
        Self { left_out, ..self }
    }

    /// The code on each architecture.
    pub fn lowered(&self) -> Vec<&'a Lowered> {
        self.by_arch.values().copied().collect()
    }

    /// Checks that no instantiation which is left out could change the code of the `shards`.
    pub fn check_left_out(&self, shards: &[Shard], sharing: &Sharing) -> Result<(), Blocker> {
        let is_tied = |symbol: &&String| {
            let name = symbols::unqualified(symbol);
            sharing.shares_something(&Member::kernels(name)) && shards.iter().any(|it| it.has(name))
        };
        self.left_out
            .iter()
            .find(is_tied)
            .map_or(Ok(()), |it| Err(Blocker::TiedToLeftOut(it.clone())))
    }

    /// Checks that `ptx` has the kernels and variables of `shard`, each as the uncut file has it.
    pub fn check(&self, shard: &Shard, ptx: &ShardPtx) -> Result<(), Blocker> {
        let cut = ptx.lowered.as_ref().map_err(|why| Blocker::UnreadableLowered(*why))?;
        let asserts = ptx.asserts();
        // A part of a template has stubs for the instantiations of the other parts.
        let is_there = |it: &String| {
            ptx.kernels.contains(it) || (shard.part.count > 1 && cut.kernels.contains_key(it))
        };
        for uncut in ptx.archs.iter().map(|arch| self.by_arch[arch]) {
            let own = uncut.kernels.keys().filter(|it| shard.has(symbols::unqualified(it)));
            let mut own = own.filter(|it| shard.instance.as_ref().is_none_or(|own| own == *it));
            if let Some(lost) = own.find(|it| !is_there(it) && !self.left_out.contains(*it)) {
                return Err(Blocker::Lost(lost.clone()));
            }
            let globals = uncut
                .entities
                .iter()
                .filter(|it| it.is_global() && shard.globals.contains(&it.symbol));
            let symbols = ptx.kernels.iter().chain(globals.map(|it| &it.symbol));
            uncut
                .same_code(cut, symbols.map(String::as_str), asserts)
                .map_err(Blocker::Diverges)?;
        }
        Ok(())
    }

    /// Checks that no shard of a plan has a copy of a variable that lives in another.
    pub fn check_each_global_once(plan: &[Shard], shards: &[&[ShardPtx]]) -> Result<(), Blocker> {
        let globals = BTreeSet::from_iter(plan.iter().flat_map(|shard| &shard.globals));
        for (shard, all_ptx) in plan.iter().zip(shards) {
            let mut present = all_ptx
                .iter()
                .flat_map(|ptx| &ptx.module.variables)
                .map(|it| symbols::identity(&it.name));
            if let Some(copy) =
                present.find(|it| globals.contains(it) && !shard.globals.contains(it))
            {
                return Err(Blocker::Duplicated(copy));
            }
        }
        Ok(())
    }

    /// Checks that each kernel was compiled for each architecture that has it, and is in one image only.
    pub fn check_each_kernel_once(
        &self,
        unit: &Unit,
        shards: &[&[ShardPtx]],
    ) -> Result<(), Blocker> {
        let mut homes = BTreeMap::<&String, (usize, Vec<Arch>)>::new();
        for (index, shard) in shards.iter().enumerate() {
            for (ptx, kernel) in
                shard.iter().flat_map(|ptx| ptx.kernels.iter().map(move |it| (ptx, it)))
            {
                let (home, archs) = homes.entry(kernel).or_insert((index, Vec::new()));
                if *home != index {
                    return Err(Blocker::Duplicated(kernel.clone()));
                }
                archs.extend(&ptx.archs);
            }
        }
        for (arch, lowered) in &self.by_arch {
            let made = lowered.kernels.keys().filter(|it| !self.left_out.contains(*it));
            let mut wanted = made.filter(|it| unit.wants(symbols::unqualified(it)));
            if let Some(lost) =
                wanted.find(|it| homes.get(it).is_none_or(|(_, archs)| !archs.contains(arch)))
            {
                return Err(Blocker::Lost(lost.clone()));
            }
        }
        Ok(())
    }
}
