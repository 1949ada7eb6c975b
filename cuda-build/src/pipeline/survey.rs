//! A file's text on every architecture that it allows, whichever of them are built.

use crate::cache::Inputs;
use crate::config::Unit;
use crate::error::Result;
use crate::exec::parallel_map;
use crate::steps::{Preprocessed, Session};
use crate::text::{Conditions, Origin, Sensitivity, Source};
use cuda_model::{Arch, Suffix};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(super) struct Survey {
    /// The architectures that were preprocessed: the built ones, and one for each other text.
    pub texts: BTreeMap<Arch, Preprocessed>,
    /// For every allowed architecture, the one in `texts` that sees the same.
    pub stand_ins: BTreeMap<Arch, Arch>,
}

impl Survey {
    pub fn take(session: &Session, unit: &Unit, built: &BTreeSet<Arch>) -> Result<Self> {
        let allowed = unit.limits.fronts(&session.nvcc.toolkit.archs);
        let mut texts = BTreeMap::new();
        let mut wanted = Vec::from_iter(built.iter().copied());
        // A header that only some architectures include can bring conditions of its own.
        loop {
            let found = parallel_map(&wanted, session.width(), |&arch| {
                let text = session.preprocess(unit, arch)?;
                text.error.clone().filter(|_| built.contains(&arch)).map_or(Ok((arch, text)), Err)
            })?;
            texts.extend(found);
            let sensitivity = sensitivity(session, unit, &texts);
            let mut archs = allowed.clone();
            if sensitivity.suffixes
                && unit.limits.supported.is_none()
                && unit.limits.front.is_none()
            {
                archs.extend(
                    allowed
                        .iter()
                        .filter(|arch| arch.number >= 90)
                        .map(|a| a.with_suffix(Suffix::Specific)),
                );
            }
            let mut classes: BTreeMap<_, _> =
                texts.keys().map(|&arch| (sensitivity.class(arch), arch)).collect();
            let mut stand_in = |arch| *classes.entry(sensitivity.class(arch)).or_insert(arch);
            let stand_ins: BTreeMap<_, _> =
                archs.into_iter().map(|arch| (arch, stand_in(arch))).collect();
            wanted = classes.into_values().filter(|arch| !texts.contains_key(arch)).collect();
            if wanted.is_empty() {
                return Ok(Self { texts, stand_ins });
            }
        }
    }

    /// The texts that preprocessed without error.
    pub fn sources(&self) -> impl DoubleEndedIterator<Item = (Arch, &Source)> {
        self.texts
            .iter()
            .filter(|(_, text)| text.error.is_none())
            .map(|(&arch, text)| (arch, &text.source))
    }

    pub fn source(&self, arch: Arch) -> &Source {
        &self.texts[&arch].source
    }

    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        self.texts.values().for_each(|text| inputs.extend(&text.inputs));
        inputs
    }
}

fn sensitivity(
    session: &Session,
    unit: &Unit,
    texts: &BTreeMap<Arch, Preprocessed>,
) -> Sensitivity {
    let files: BTreeMap<_, _> = texts.values().flat_map(|text| &text.source.files).collect();
    let scan = |origin| -> Vec<_> {
        files
            .iter()
            .filter(|file| **file.1 == origin)
            .map(|(path, _)| session.conditions(path))
            .collect()
    };
    let from_flags = unit.flags.iter().filter_map(|flag| flag.strip_prefix("-D"));
    let defines = unit.defines.iter().map(String::as_str).chain(from_flags);
    let defines: String =
        defines.map(|define| format!("#define {}\n", define.replacen('=', " ", 1))).collect();
    let (mut user, toolkit) = (scan(Origin::User), scan(Origin::Toolkit));
    user.push(Arc::new(Conditions::scan(defines.as_bytes())));
    Sensitivity::of(
        &Vec::from_iter(user.iter().map(Arc::as_ref)),
        &Vec::from_iter(toolkit.iter().map(Arc::as_ref)),
    )
}
