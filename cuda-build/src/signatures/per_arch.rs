//! What a file defines on each architecture. This does not depend on which of them are built.

use super::probe;
use super::survey::Survey;
use crate::config::Unit;
use crate::cpp::{Group, Source};
use crate::error::{Error, ErrorKind, Result, list};
use crate::exec::parallel_map;
use crate::inspect::Probed;
use crate::steps::Session;
use cuda_model::Arch;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// What each surveyed architecture has, unless the file does not compile there.
pub(crate) struct Api(pub BTreeMap<Arch, Probed>);

impl Api {
    pub fn gather(
        session: &Session,
        unit: &Unit,
        survey: &Survey,
        built: &BTreeSet<Arch>,
    ) -> Result<Self> {
        let mut found = BTreeMap::new();
        let mut pending: Vec<_> = survey
            .sources()
            .rev()
            .map(|(arch, source)| Text { arch, source, names: source.kernel_names() })
            .collect();
        pending.sort_by_key(|text| Reverse(text.names.len()));
        let mut first_error = None;
        while !pending.is_empty() {
            let teams = teams(std::mem::take(&mut pending));
            let results = parallel_map(&teams, session.width(), |(leader, _)| {
                match probe::run(session, unit, leader.arch, leader.source) {
                    Err(error)
                        if built.contains(&leader.arch) || error.kind() != ErrorKind::Compile =>
                    {
                        Err(error)
                    }
                    result => Ok(result),
                }
            })?;
            for ((leader, followers), result) in teams.into_iter().zip(results) {
                match result {
                    Ok(probed) => {
                        for Text { arch, names, .. } in followers {
                            let mut own = probed.clone();
                            own.kernels.retain(|_, kernel| names.contains(&*kernel.base));
                            found.insert(arch, own);
                        }
                        found.insert(leader.arch, probed);
                    }
                    Err(error) => {
                        first_error.get_or_insert(error);
                        pending.extend(followers);
                    }
                }
            }
        }
        // A file that compiles nowhere is broken, also when this build has no target for it.
        let broken =
            first_error.or_else(|| survey.texts.values().find_map(|text| text.error.clone()));
        match broken.filter(|_| found.is_empty()) {
            Some(error) => Err(error),
            None => Self(found).narrowed(unit),
        }
    }

    /// Drops the kernels that `only` leaves out.
    fn narrowed(mut self, unit: &Unit) -> Result<Self> {
        let names: BTreeSet<_> =
            self.0.values().flat_map(|probed| probed.kernels.values()).map(|k| &k.base).collect();
        if let Some(unknown) = unit.only.iter().flatten().find(|name| !names.contains(name)) {
            return Err(Error::config(format!(
                "{}: `only` names `{unknown}`, but its kernels are: {}",
                unit.name,
                list(names)
            )));
        }
        self.0
            .values_mut()
            .for_each(|probed| probed.kernels.retain(|_, kernel| unit.wants(&kernel.base)));
        Ok(self)
    }

    /// The kernels by unqualified name, each as heavy as it is on any architecture.
    pub fn groups(&self, survey: &Survey) -> BTreeMap<String, Group> {
        let mut groups = BTreeMap::<_, Group>::new();
        for (&arch, probed) in &self.0 {
            let mut counts = BTreeMap::<&str, u64>::new();
            probed
                .kernels
                .values()
                .for_each(|kernel| *counts.entry(&kernel.base).or_default() += 1);
            for (name, group) in
                survey.texts[&arch].source.groups(|name| counts.get(name).copied().unwrap_or(0))
            {
                groups.entry(name).or_default().widen(group);
            }
        }
        groups
    }
}

struct Text<'a> {
    arch: Arch,
    source: &'a Source,
    names: BTreeSet<&'a str>,
}

/// Most architectures only lack some kernels of another. Those follow it, and need no probe of their own.
fn teams(texts: Vec<Text>) -> Vec<(Text, Vec<Text>)> {
    let mut teams = Vec::<(Text, Vec<Text>)>::new();
    for text in texts {
        let covers = |leader: &Text| {
            text.source.is_understood
                && text.names.is_subset(&leader.names)
                && leader.source.signature_text(&text.names)
                    == text.source.signature_text(&text.names)
        };
        match teams.iter_mut().find(|(leader, _)| covers(leader)) {
            Some((_, followers)) => followers.push(text),
            None => teams.push((text, Vec::new())),
        }
    }
    teams
}
