//! Which architectures one probe answers for.

use super::probe_source::{Extent, users_declarations};
use crate::cpp::{OutlineComparer, Source};
use cuda_model::Arch;
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// A file's text on one architecture.
pub(super) struct ArchSource<'a> {
    pub arch: Arch,
    pub source: &'a Source,
    /// The unqualified names of its kernels.
    pub names: BTreeSet<&'a str>,
}

/// A text that is probed, and those that its probe covers too.
struct Group<'a> {
    representative: ArchSource<'a>,
    covered: Vec<ArchSource<'a>>,
    comparer: OnceCell<OutlineComparer>,
}

/// Most architectures only lack some kernels of another, or differ in the bodies of functions. Each group is
/// one text to probe, and the texts that its probe covers too.
pub(super) fn probe_groups(
    texts: Vec<ArchSource>,
    extent: Extent,
) -> Vec<(ArchSource, Vec<ArchSource>)> {
    let mut groups = Vec::<Group>::new();
    for text in texts {
        let home = (extent == Extent::Declarations).then(|| covering_group(&groups, &text));
        match home.flatten() {
            Some(index) => groups[index].covered.push(text),
            None => groups.push(Group {
                representative: text,
                covered: Vec::new(),
                comparer: OnceCell::new(),
            }),
        }
    }
    groups.into_iter().map(|group| (group.representative, group.covered)).collect()
}

/// The place of a group whose probe gives the signatures of `text`.
fn covering_group(groups: &[Group], text: &ArchSource) -> Option<usize> {
    let has_kernels = |group: &Group| text.names.is_subset(&group.representative.names);
    // Finding what a probe needs takes long in large headers, so all of the user's items are tried first.
    let all = text.source.users_items();
    let declares_all = |group: &Group| {
        has_kernels(group) && group.are_same(&group.representative.source.users_items(), &all)
    };
    let needed = OnceCell::new();
    let declares_needed = |group: &Group| {
        has_kernels(group)
            && group.are_same(
                &users_declarations(group.representative.source, &text.names),
                needed.get_or_init(|| users_declarations(text.source, &text.names)),
            )
    };
    groups.iter().position(declares_all).or_else(|| groups.iter().position(declares_needed))
}

impl Group<'_> {
    fn are_same(&self, own: &[&[u8]], others: &[&[u8]]) -> bool {
        let comparer = || OutlineComparer::new(self.representative.source);
        own == others || self.comparer.get_or_init(comparer).are_same(own, others)
    }
}
