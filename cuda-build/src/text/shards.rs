//! Which kernels are compiled together.
//!
//! The plan depends on the source alone, never on the targets or the machine. Boundaries fall where
//! hashes of names put them, so editing or adding a kernel changes only the shard that holds it.

use super::Source;
use super::words::word;
use std::collections::BTreeMap;

/// The weight that one shard may have. Each shard costs a start of cicc and ptxas for every target.
const SHARD_WEIGHT: u64 = 24_000;
/// What each kernel weighs besides its tokens.
const KERNEL_WEIGHT: u64 = 150;
/// In a kernel of this many tokens, each `#pragma unroll` adds its whole weight again.
const UNROLL_SCALE: u64 = 8_000;

/// The kernels with one unqualified name: overloads, or the instantiations of a template.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Group {
    /// A guess at the time that one of them takes to compile.
    pub weight: u64,
    pub count: u64,
    pub is_template: bool,
}

/// Kernels that are compiled, cached and loaded together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    /// Unqualified names, in order.
    pub kernels: Vec<String>,
    /// `(i, n)` takes the template instantiations whose hash is `i` modulo `n`.
    pub part: (u64, u64),
    pub weight: u64,
}

impl Source {
    /// Weighs its kernels. `count` says how many the compiler made of each name.
    pub fn groups(&self, count: impl Fn(&str) -> u64) -> BTreeMap<String, Group> {
        let mut groups = BTreeMap::<String, Group>::new();
        for (index, kernel) in self.kernels().filter(|(_, kernel)| count(&kernel.name) > 0) {
            let code = self.own_code(index);
            let tokens: u64 = code.iter().map(|&index| self.items[index].tokens as u64).sum();
            let unrolls: u64 = code.iter().map(|&index| self.facts(index).unrolls as u64).sum();
            // Unrolled loops multiply each other, and the more so the more code is in them.
            let growth = (unrolls * tokens).min(8 * UNROLL_SCALE);
            let weight = KERNEL_WEIGHT + tokens + tokens * growth / UNROLL_SCALE;
            let group =
                Group { weight, count: count(&kernel.name), is_template: kernel.is_template };
            groups.entry(kernel.name.clone()).or_default().widen(group);
        }
        groups
    }
}

impl Group {
    /// Makes this describe the heavier of the two.
    pub fn widen(&mut self, other: Self) {
        self.weight = self.weight.max(other.weight);
        self.count = self.count.max(other.count);
        self.is_template |= other.is_template;
    }
}

pub(crate) fn plan(groups: &BTreeMap<String, Group>) -> Vec<Shard> {
    let groups: Vec<_> = groups.iter().collect();
    let (mut shards, mut pending) = (Vec::new(), vec![&groups[..]]);
    while let Some(range) = pending.pop() {
        let weight: u64 = range.iter().map(|(_, group)| group.weight * group.count).sum();
        let boundary = (1..range.len()).min_by_key(|&at| mix(word(range[at].0.as_bytes())));
        if let Some(at) = boundary.filter(|_| weight > SHARD_WEIGHT) {
            pending.extend([&range[at..], &range[..at]]);
            continue;
        }
        let parts = match range {
            [(_, group)] if group.is_template => {
                (weight / SHARD_WEIGHT).min(group.count / 2).next_power_of_two()
            }
            _ => 1,
        };
        let kernels: Vec<_> = range.iter().map(|&(name, _)| name.clone()).collect();
        shards.extend((0..parts).map(|part| Shard {
            kernels: kernels.clone(),
            part: (part, parts),
            weight: weight / parts,
        }));
    }
    shards
}

/// FNV gives names that differ in their last letter nearly the same high bits.
fn mix(hash: u64) -> u64 {
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
