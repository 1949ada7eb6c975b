//! Which kernels are compiled together.
//!
//! The plan depends on the source alone, never on the targets or the machine. Kernels hang in a binary
//! trie of their names, and a shard is a subtree that is light enough. Editing or adding a kernel
//! therefore changes only the shard that holds it, and kernels with like names, which tend to share
//! helpers, stay together.

use super::Source;
use super::words::word;
use std::collections::BTreeMap;

/// The weight that one shard may have. Each shard costs a start of cicc and ptxas for every target.
const SHARD_WEIGHT: u64 = 32_000;
/// With this many tokens of library code to parse again, a shard must weigh as much more to pay.
const LIBRARY_TOKENS: u64 = 1 << 16;
/// The most shards that one template is divided into.
const MAX_PARTS: u64 = 8;
/// What each kernel weighs besides its tokens.
const KERNEL_WEIGHT: u64 = 150;
/// The same for a kernel of CUB or Thrust, whose code is not counted.
const LIBRARY_KERNEL_WEIGHT: u64 = 2 * SHARD_WEIGHT;
/// Unrolling doubles a kernel's weight where its tokens times its `#pragma unroll`s come to this.
const UNROLL_SCALE: u64 = 16_000;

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
            let tenths = (10 * unrolls * tokens / UNROLL_SCALE).min(20);
            let base =
                if self.items[index].is_library { LIBRARY_KERNEL_WEIGHT } else { KERNEL_WEIGHT };
            let weight = base + tokens + tokens * tenths.pow(3) / 1000;
            let group =
                Group { weight, count: count(&kernel.name), is_template: kernel.is_template };
            groups.entry(kernel.name.clone()).or_default().widen(group);
        }
        groups
    }

    /// How many times the usual weight its shards need, to pay for the library code that each parses.
    /// It is a power of two, so that edits seldom change it.
    pub fn shard_scale(&self) -> u64 {
        let reached = self.reach(self.roots(&self.kernels().collect::<Vec<_>>()), |_| true);
        let library =
            self.items.iter().zip(reached).filter(|(item, reached)| item.is_library && *reached);
        (library.map(|(item, _)| item.tokens as u64).sum::<u64>() / LIBRARY_TOKENS + 1)
            .next_power_of_two()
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

/// Divides the kernels by weight, at `scale` times the usual, or into at most `most` each.
pub(crate) fn plan(groups: &BTreeMap<String, Group>, scale: u64, most: Option<u64>) -> Vec<Shard> {
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_cached_key(|(name, _)| path(name));
    let (mut shards, mut pending) = (Vec::new(), vec![&groups[..]]);
    while let Some(range) = pending.pop() {
        let weight: u64 = range.iter().map(|(_, group)| group.weight * group.count).sum();
        let count: u64 = range.iter().map(|(_, group)| group.count).sum();
        let needed =
            most.map_or(weight.div_ceil(scale * SHARD_WEIGHT), |most| count.div_ceil(most.max(1)));
        if let Some(at) = fork(range).filter(|_| needed > 1) {
            pending.extend([&range[at..], &range[..at]]);
            continue;
        }
        // Each part of a template parses all the code that instantiates it, so parts are few,
        // and fewer still where that code is long.
        let parts = match range {
            [(_, group)] if group.is_template => {
                1 << needed
                    .min(count)
                    .clamp(1, if count > 256 { MAX_PARTS / 2 } else { MAX_PARTS })
                    .ilog2()
            }
            _ => 1,
        };
        let mut kernels: Vec<_> = range.iter().map(|&(name, _)| name.clone()).collect();
        kernels.sort();
        let shard =
            |part| Shard { kernels: kernels.clone(), part: (part, parts), weight: weight / parts };
        shards.extend((0..parts).map(shard));
    }
    shards
}

/// The way to a kernel in the trie: the bits of a hash of each word of its name.
fn path(name: &str) -> Vec<u64> {
    // FNV gives words that differ in their last letter nearly the same high bits.
    let mix = |hash: u64| (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    name.split('_').map(|part| mix(word(part.as_bytes()))).chain([0]).collect()
}

/// Where a subtree's kernels, in the order of their paths, part ways.
fn fork(range: &[(&String, &Group)]) -> Option<usize> {
    let (first, last) = (path(range.first()?.0), path(range.last()?.0));
    let depth = first.iter().zip(&last).position(|(a, b)| a != b)?;
    let bit = 1 << (first[depth] ^ last[depth]).ilog2();
    Some(range.partition_point(|(name, _)| path(name)[depth] & bit == 0))
}
