//! Which kernels and variables must be in one image, as the compiler's output shows.
//!
//! The lowered code of the uncut file shows writable variables and `__shared__` variables
//! before anything is optimised away. Only PTX shows which functions were not inlined
//! and which addresses escape, so those are learnt from the shards, and the plan is then made again.

use super::Blocker;
use super::ptx_uses::Uses;
use crate::config::Unit;
use crate::inspect::{EntityKind, Lowered, symbols};
use crate::signatures::SignaturesByArch;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Something that lives in one image.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Member {
    /// The writable variable with this symbol.
    Global(String),
    /// The kernels with this unqualified name.
    Kernels(String),
}

impl Member {
    pub fn kernels(name: &str) -> Self {
        Self::Kernels(name.to_owned())
    }

    pub fn global(symbol: &str) -> Self {
        Self::Global(symbol.to_owned())
    }
}

/// What the PTX of earlier plans has shown.
#[derive(Default)]
pub(crate) struct PtxFindings {
    /// The symbols that cannot be copied.
    uncopyable: BTreeSet<String>,
    /// For each symbol, the kernels whose PTX reaches it.
    users: BTreeMap<String, BTreeSet<String>>,
}

impl PtxFindings {
    /// Adds what the PTX of one shard shows, whose `kernels` have these `uses`.
    pub(super) fn add(&mut self, kernels: &BTreeSet<String>, uses: &Uses) {
        // A function that the optimiser specialised has a suffix after its symbol.
        let originals = uses.uncopyable.iter().filter_map(|it| it.split(['$', '.']).next());
        self.uncopyable.extend(originals.map(str::to_owned).chain(uses.uncopyable.clone()));
        for kernel in kernels {
            for symbol in uses.reach([kernel]).into_iter().filter(|&it| it != kernel) {
                self.users.entry(symbol.clone()).or_default().insert(kernel.clone());
            }
        }
    }
}

/// Sets of members that must stay together.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sharing {
    /// Each member that shares something, with a lesser one of its set, or with itself if it is the least.
    #[serde(with = "as_pairs")]
    parents: BTreeMap<Member, Member>,
    globals: BTreeSet<String>,
    /// The kernels that `only` leaves out, but that must be compiled to learn an alignment.
    alignment_kernels: BTreeSet<Member>,
}

impl Sharing {
    /// `uncut` has the file's lowered code for each built architecture.
    pub fn of<'a>(
        unit: &Unit,
        signatures: &SignaturesByArch,
        uncut: impl Iterator<Item = &'a Lowered>,
        findings: &PtxFindings,
    ) -> Self {
        let mut sharing = Self::default();
        let kernel = |symbol: &str| Member::kernels(symbols::unqualified(symbol));
        for lowered in uncut {
            // The kernels that `only` leaves out count too: a shared function's code depends on them.
            let mut roots = BTreeMap::from_iter(
                lowered.kernels.iter().map(|(symbol, &index)| (index, kernel(symbol))),
            );
            let is_wanted = |symbol: &str| unit.wants(symbols::unqualified(symbol));
            sharing.alignment_kernels.extend(alignment_kernels(lowered, is_wanted).map(kernel));
            let is_used = lowered.reach(roots.keys().copied());
            for (index, entity) in
                lowered.entities.iter().enumerate().filter(|(_, it)| it.is_global())
            {
                // Libraries declare variables that neither a kernel nor the host ever sees.
                if is_used[index] || signatures.has_global(&entity.symbol) {
                    sharing.globals.insert(entity.symbol.clone());
                    roots.insert(index, Member::global(&entity.symbol));
                }
            }
            for set in connected(lowered, &roots, &findings.uncopyable) {
                sharing.keep_together(set);
            }
        }
        // Inline PTX can use a symbol that the lowered code does not show.
        for (symbol, users) in &findings.users {
            let global = sharing.globals.contains(symbol).then(|| Member::global(symbol));
            if global.is_some() || findings.uncopyable.contains(symbol) {
                sharing.keep_together(users.iter().map(|it| kernel(it)).chain(global).collect());
            }
        }
        sharing
    }

    /// Joins `members`, each of which stands for one kernel or variable. A template's name is there
    /// once for each instantiation.
    fn keep_together(&mut self, members: Vec<Member>) {
        let representatives =
            BTreeSet::from_iter(members.iter().map(|member| self.representative(member)));
        if let Some(least) = representatives.first().filter(|_| members.len() > 1) {
            for member in representatives.iter().chain(&members) {
                self.parents.insert(member.clone(), least.clone());
            }
        }
    }

    /// The one member that stands for all that must stay with `member`.
    pub(super) fn representative<'a>(&'a self, mut member: &'a Member) -> Member {
        while let Some(parent) = self.parents.get(member).filter(|parent| *parent != member) {
            member = parent;
        }
        member.clone()
    }

    /// Whether `member` shares something, if only among the instantiations of one template.
    pub(super) fn shares_something(&self, member: &Member) -> bool {
        self.parents.contains_key(member)
    }

    pub(super) fn shows_alignment(&self, member: &Member) -> bool {
        self.alignment_kernels.contains(member)
    }

    pub(super) fn globals(&self) -> &BTreeSet<String> {
        &self.globals
    }

    /// The reason for a file in which no kernel can leave the others.
    pub fn as_blocker(&self) -> Blocker {
        let variable = self.parents.keys().find_map(|member| match member {
            Member::Global(symbol) => Some(symbol.clone()),
            Member::Kernels(_) => None,
        });
        Blocker::SharedState { variable }
    }
}

/// For each array of dynamic shared memory that no wanted kernel uses, one kernel that does. Only PTX
/// shows the array's alignment, to which the static shared memory of every kernel is rounded.
pub(crate) fn alignment_kernels(
    lowered: &Lowered,
    is_wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = &str> {
    let (wanted, others): (Vec<_>, Vec<_>) =
        lowered.kernels.iter().partition(|(it, _)| is_wanted(it));
    let mut is_seen = lowered.reach(wanted.iter().map(|&(_, &index)| index));
    others.into_iter().filter_map(move |(symbol, &index)| {
        let mut has_new_array = false;
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_seen[index], true) {
                has_new_array |=
                    matches!(lowered.entities[index].kind, EntityKind::DynamicShared(_));
                pending.extend(lowered.entities[index].uses());
            }
        }
        has_new_array.then_some(&symbol[..])
    })
}

/// The sets of `roots` that reach one entity which cannot be copied.
fn connected(
    lowered: &Lowered,
    roots: &BTreeMap<usize, Member>,
    uncopyable: &BTreeSet<String>,
) -> Vec<Vec<Member>> {
    let entities = &lowered.entities;
    let is_live = lowered.reach(roots.keys().copied());
    let mut users = vec![Vec::new(); entities.len()];
    for index in (0..entities.len()).filter(|&index| is_live[index]) {
        entities[index].uses().for_each(|used| users[used].push(index));
    }
    let is_uncopyable = |&index: &usize| match entities[index].kind {
        EntityKind::Kernel
        | EntityKind::Variable
        | EntityKind::StaticShared
        | EntityKind::OutOfLineFunction => true,
        EntityKind::Function | EntityKind::ReadOnly => uncopyable.contains(&entities[index].symbol),
        EntityKind::Type | EntityKind::DynamicShared(_) => false,
    };
    // Whatever leads to such an entity cannot be copied either.
    let mut is_bound = vec![false; entities.len()];
    let mut pending =
        Vec::from_iter((0..entities.len()).filter(|&it| is_live[it]).filter(is_uncopyable));
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_bound[index], true) {
            pending.extend(&users[index]);
        }
    }
    let mut sets = Vec::new();
    for &root in roots.keys() {
        let mut set = Vec::new();
        pending.push(root);
        while let Some(index) = pending.pop() {
            if std::mem::take(&mut is_bound[index]) {
                set.extend(roots.get(&index).cloned());
                pending.extend(entities[index].uses().chain(users[index].iter().copied()));
            }
        }
        sets.push(set);
    }
    sets
}

/// Stores a map as a list, since only strings can be the keys of a JSON object.
mod as_pairs {
    use super::Member;
    use serde::{Deserialize, Deserializer, Serializer};
    use std::collections::BTreeMap;

    type Map = BTreeMap<Member, Member>;

    pub fn serialize<S: Serializer>(map: &Map, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map, D::Error> {
        Vec::<(Member, Member)>::deserialize(deserializer).map(Map::from_iter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_comes_back_from_the_cache() {
        let mut sharing = Sharing::default();
        sharing.keep_together(vec![Member::kernels("a"), Member::global("a")]);
        let json = serde_json::to_vec(&sharing).unwrap();
        assert!(serde_json::from_slice::<Sharing>(&json).unwrap() == sharing);
    }
}
