//! Which kernels are compiled together.
//!
//! The plan never depends on the machine. Kernels hang in a binary trie of their names, and a shard is
//! a subtree that is light enough. Editing or adding a kernel therefore changes only the shard that
//! holds it, and kernels with like names, which tend to share helpers, stay together.

use super::sharing::{Member, Sharing};
use super::weight::{OwnCode, ParsedTokens, SHARD_WEIGHT, TOKENS_PER_INSTANTIATION, stays_whole};
use crate::config::Unit;
use crate::cpp::words::word;
use crate::inspect::symbols::unqualified;
use crate::signatures::{PreprocessedByArch, SignaturesByArch};
use std::collections::{BTreeMap, BTreeSet};

/// The most shards that one template is divided into.
const MAX_PARTS: u64 = 8;
/// A template with more instantiations than this is divided into half as many.
const MANY_INSTANTIATIONS: u64 = 256;

/// The kernels with one unqualified name: overloads, or the instantiations of a template.
#[derive(Clone, Copy, Debug, Default)]
struct KernelGroup {
    /// A guess at the time that they all take to compile.
    weight: u64,
    count: u64,
    /// Its instantiations can go into different shards.
    is_divisible: bool,
    /// The tokens that each shard with one of them parses.
    tokens: u64,
    /// It is compiled even if no other kernel needs it.
    is_wanted: bool,
}

/// Groups that must stay together. They hang in the trie under the first of their names.
struct Leaf<'a> {
    path: Vec<u64>,
    names: Vec<&'a String>,
    group: KernelGroup,
}

/// Kernels that are compiled, cached and loaded together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    /// Unqualified names, in order.
    pub kernels: Vec<String>,
    pub part: Part,
    /// The identity of the one instantiation of its template that it has, in place of a part.
    pub instance: Option<String>,
    pub weight: u64,
    /// The symbols of the writable variables that live in its image, and in no other.
    pub globals: BTreeSet<String>,
}

/// Which instantiations of a template a shard has: those whose hash is `index` modulo `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub index: u64,
    pub count: u64,
}

/// The weights of a file's kernels, and how much one shard may hold.
pub(crate) struct Planner {
    groups: BTreeMap<String, KernelGroup>,
    shard_weight: u64,
    kernels_per_shard: Option<u64>,
    is_slow_to_parse: bool,
    /// The instantiations that get a shard each, by identity.
    apart: BTreeSet<String>,
}

impl Planner {
    /// Weighs the kernels of `signatures`, each as heavy as it is on any architecture.
    pub fn new(
        unit: &Unit,
        preprocessed: &PreprocessedByArch,
        signatures: &SignaturesByArch,
    ) -> Self {
        let parsed = ParsedTokens::of_file(preprocessed);
        let mut groups = BTreeMap::<String, KernelGroup>::new();
        for (arch, probed) in &signatures.by_arch {
            let source = &preprocessed.texts[arch].source;
            let mut counts = BTreeMap::<&str, u64>::new();
            for kernel in probed.kernels.values() {
                *counts.entry(&kernel.base).or_default() += 1;
            }
            for (index, kernel) in source.kernels() {
                let Some(&count) = counts.get(&kernel.name[..]) else { continue };
                let group = groups.entry(kernel.name.clone()).or_default();
                let code = OwnCode::of(source, index);
                group.weight = group.weight.max(code.weight() * count);
                group.tokens = group.tokens.max(code.tokens_to_parse(&parsed));
                group.count = group.count.max(count);
                group.is_divisible |= kernel.is_template;
                group.is_wanted = unit.wants(&kernel.name);
            }
        }
        let most = stays_whole(unit, preprocessed).then_some(u64::MAX);
        Self {
            groups,
            shard_weight: parsed.scale() * SHARD_WEIGHT,
            kernels_per_shard: unit.kernels_per_shard.or(most),
            is_slow_to_parse: parsed.are_slow(),
            apart: BTreeSet::new(),
        }
    }

    /// Whether each run of the front end takes seconds, however few kernels it compiles.
    pub fn is_slow_to_parse(&self) -> bool {
        self.is_slow_to_parse
    }

    /// Whether `shards` are worth the check of the uncut file, which is one more run of the front end.
    /// Several are, and so is one that is quick to parse and can share its PTX among the `archs`.
    pub fn cut_pays(&self, shards: &[Shard], archs: usize) -> bool {
        shards.len() > 1 || (shards.len() == 1 && archs > 1 && !self.is_slow_to_parse)
    }

    /// The same, but with `false` it puts all kernels into one shard.
    pub fn splitting(self, may_split: bool) -> Self {
        if may_split { self } else { Self { kernels_per_shard: Some(u64::MAX), ..self } }
    }

    /// The same, with a shard for each of these instantiations that shares nothing. The text must make each
    /// in its [`instance_function`](super::instance_function).
    pub fn with_apart(self, apart: BTreeSet<String>) -> Self {
        Self { apart, ..self }
    }

    /// The instantiations that `range` is divided into, if it is one template and they are all apart.
    fn instances_of(&self, range: &[&Leaf]) -> Option<Vec<&String>> {
        let [Leaf { names, group, .. }] = range else { return None };
        let own = Vec::from_iter(self.apart.iter().filter(|it| unqualified(it) == names[0]));
        (group.is_divisible && own.len() as u64 == group.count).then_some(own)
    }

    /// Divides the kernels, keeping together those that share something.
    pub fn plan(&self, sharing: &Sharing) -> Vec<Shard> {
        let mut merged = BTreeMap::<Member, Leaf>::new();
        for (name, group) in &self.groups {
            let member = Member::kernels(name);
            let new =
                || Leaf { path: path(name), names: Vec::new(), group: KernelGroup::default() };
            let Leaf { names, group: sum, .. } =
                merged.entry(sharing.representative(&member)).or_insert_with(new);
            names.push(name);
            sum.weight += group.weight;
            sum.count += group.count;
            sum.tokens = sum.tokens.max(group.tokens);
            sum.is_divisible = group.is_divisible && !sharing.shares_something(&member);
            sum.is_wanted |= group.is_wanted || sharing.shows_alignment(&member);
        }
        merged.retain(|_, leaf| leaf.group.is_wanted);
        let mut leaves = Vec::from_iter(merged.values());
        leaves.sort_by(|a, b| a.path.cmp(&b.path));
        let mut shards = Vec::new();
        let mut pending = vec![&leaves[..]];
        while let Some(range) = pending.pop().filter(|range| !range.is_empty()) {
            let weight: u64 = range.iter().map(|leaf| leaf.group.weight).sum();
            let count: u64 = range.iter().map(|leaf| leaf.group.count).sum();
            let needed = match self.kernels_per_shard {
                Some(most) => count.div_ceil(most.max(1)),
                None => weight.div_ceil(self.shard_weight),
            };
            if let Some(at) = fork(range).filter(|_| needed > 1) {
                pending.extend([&range[at..], &range[..at]]);
                continue;
            }
            // Each part of a template parses all the code that instantiates it, so parts are few,
            // and fewer still where that code is long.
            let most_parts = if count > MANY_INSTANTIATIONS { MAX_PARTS / 2 } else { MAX_PARTS };
            let parts = match range {
                [leaf] if leaf.group.is_divisible => {
                    let least_per_part = match self.kernels_per_shard {
                        Some(_) => 1,
                        None => 1 + leaf.group.tokens / TOKENS_PER_INSTANTIATION,
                    };
                    1 << needed.min(count / least_per_part).clamp(1, most_parts).ilog2()
                }
                _ => 1,
            };
            let names = range.iter().flat_map(|leaf| &leaf.names);
            let mut kernels = Vec::from_iter(names.map(|&name| name.clone()));
            kernels.sort();
            let shard = |part, instance: Option<&String>, weight| Shard {
                kernels: kernels.clone(),
                part,
                instance: instance.cloned(),
                weight,
                globals: BTreeSet::new(),
            };
            let part = |index| shard(Part { index, count: parts }, None, weight / parts);
            let instance = |it| shard(Part { index: 0, count: 1 }, Some(it), weight / count);
            match self.instances_of(range) {
                Some(instances) => shards.extend(instances.into_iter().map(instance)),
                None => shards.extend((0..parts).map(part)),
            }
        }
        for global in sharing.globals() {
            // A variable that no kernel uses is still there for the host, in the first image.
            let representative = sharing.representative(&Member::global(global));
            let user = merged.get(&representative).and_then(|leaf| leaf.names.first().copied());
            let home =
                shards.iter_mut().find(|it| user.is_none_or(|name| it.kernels.contains(name)));
            home.into_iter().for_each(|shard| _ = shard.globals.insert(global.clone()));
        }
        shards
    }
}

/// The way to a kernel in the trie: the bits of a hash of each word of its name.
fn path(name: &str) -> Vec<u64> {
    // FNV gives words that differ in their last letter nearly the same high bits.
    let mix = |hash: u64| (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    name.split('_').map(|part| mix(word(part.as_bytes()))).chain([0]).collect()
}

/// Where a subtree's kernels, in the order of their paths, part ways.
fn fork(range: &[&Leaf]) -> Option<usize> {
    let first = &range.first()?.path;
    let last = &range.last()?.path;
    let depth = first.iter().zip(last).position(|(a, b)| a != b)?;
    let bit = 1 << (first[depth] ^ last[depth]).ilog2();
    Some(range.partition_point(|leaf| leaf.path[depth] & bit == 0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn plan(weights: &BTreeMap<String, u64>) -> Vec<Shard> {
        let group =
            |weight| KernelGroup { weight, count: 1, is_wanted: true, ..Default::default() };
        let groups = weights.iter().map(|(name, &weight)| (name.clone(), group(weight))).collect();
        planner(groups).plan(&Sharing::default())
    }

    fn planner(groups: BTreeMap<String, KernelGroup>) -> Planner {
        Planner {
            groups,
            shard_weight: SHARD_WEIGHT,
            kernels_per_shard: None,
            is_slow_to_parse: false,
            apart: BTreeSet::new(),
        }
    }

    #[test]
    fn a_template_with_heavy_helpers_has_several_instantiations_in_each_part() {
        let parts = |count, tokens| {
            let weight = count * SHARD_WEIGHT;
            let group = KernelGroup { weight, count, tokens, is_divisible: true, is_wanted: true };
            planner([("k".to_owned(), group)].into()).plan(&Sharing::default()).len()
        };
        assert_eq!([parts(5, 1000), parts(5, 700_000), parts(48, 700_000)], [4, 1, 8]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn a_new_kernel_changes_only_its_own_shard(
            mut weights in prop::collection::btree_map("[a-f]{1,2}(_[a-c]){0,3}", 100..3000u64, 1..200),
            new in "[a-f]{1,2}(_[a-d]){0,3}",
        ) {
            let before = plan(&weights);
            let mut placed = Vec::from_iter(before.iter().flat_map(|shard| &shard.kernels));
            placed.sort();
            prop_assert!(placed.into_iter().eq(weights.keys()));
            weights.entry(new).or_insert(500);
            let after = plan(&weights);
            prop_assert!(before.iter().filter(|shard| !after.contains(shard)).count() <= 1);
        }
    }
}
