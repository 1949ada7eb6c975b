//! Compiles one piece of a file, a shard or all of it, for every target.

use super::image::{self, Image, Ptx};
use crate::config::Unit;
use crate::cpp::{STUB_MARK, find};
use crate::error::{Error, Result};
use crate::exec::{Label, Stage, parallel_map};
use crate::inspect::{diagnostics, symbols};
use crate::split::front_end_class;
use crate::steps::Session;
use crate::targets::Target;
use crate::toolkit::Mode;
use cuda_model::{Arch, ptx};
use std::collections::BTreeSet;

/// How far a piece is from what plain nvcc compiles.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece {
    /// Some kernels. Its front end's warnings are left to the check of the whole file.
    Shard,
    /// All of the user's code.
    Trimmed,
    /// All of the text, with no shortcut.
    Plain,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub image: Option<Image>,
    /// The kernels that it has as stubs, by architecture and identity.
    pub stubs: BTreeSet<(Arch, String)>,
    pub warnings: Vec<String>,
}

/// `text` gives the piece's text for an architecture that has any of it.
pub(super) fn compile(
    session: &Session,
    unit: &Unit,
    label: Label,
    piece: Piece,
    targets: &[Target],
    text: impl Fn(Arch) -> Option<Vec<u8>>,
) -> Result<Outcome> {
    // Each run of the front end: its class, its text and the targets that it serves, lowest first.
    let mut runs = Vec::<(Arch, Vec<u8>, Vec<Target>)>::new();
    for front in BTreeSet::from_iter(targets.iter().map(|target| target.front)) {
        let Some(text) = text(front) else { continue };
        let recipe = session.nvcc.recipe(&unit.flags, front, Mode::Build)?;
        let version = session.nvcc.toolkit.version;
        let class = if piece == Piece::Plain {
            front
        } else {
            front_end_class(front, &text, &recipe, version)
        };
        let served = targets.iter().filter(|target| target.front == front);
        match runs.iter_mut().find(|run| run.0 == class && run.1 == text) {
            Some(run) => run.2.extend(served),
            None => runs.push((class, text, served.copied().collect())),
        }
    }
    let results = parallel_map(&runs, session.width(), |(_, text, targets)| {
        let front = targets[0].front;
        let recipe = session.nvcc.recipe(&unit.flags, front, Mode::Build)?;
        let product = session.compile(
            Stage::Compile,
            label.on(front),
            &recipe,
            text,
            piece == Piece::Shard,
        )?;
        let (ptx, stubs) = without_stubs(product.bytes, recipe.is_debug()).map_err(|error| {
            Error::compile(format!("cannot read the PTX of {}: {error}", label.file))
        })?;
        if let Some(why) = tie(&ptx).filter(|_| piece == Piece::Shard) {
            return Err(Error::compile(why));
        }
        let wanted = if ptx.module.entries.is_empty() { &[][..] } else { targets };
        Ok((image::entries(session, unit, label, &ptx, wanted)?, stubs, product.log))
    })?;
    let (mut outcome, mut all) = (Outcome::default(), Vec::new());
    for ((entries, stubs, log), (_, _, targets)) in results.into_iter().zip(&runs) {
        outcome.stubs.extend(
            targets.iter().flat_map(|target| stubs.iter().map(|stub| (target.front, stub.clone()))),
        );
        outcome.warnings.extend(diagnostics::messages(&log));
        outcome.warnings.extend(entries.iter().flat_map(|entry| entry.warnings.clone()));
        all.extend(entries);
    }
    outcome.image = image::pack(session, unit, label, all)?;
    Ok(outcome)
}

/// Deletes the stub kernels, and returns their identities. Debug information refers to them, so there
/// they only leave the outline.
fn without_stubs(text: Vec<u8>, is_debug: bool) -> Result<(Ptx, Vec<String>), ptx::Error> {
    let mut module = ptx::Module::parse(&text)?;
    let is_stub =
        |entry: &ptx::Entry| find(&text[entry.span.clone()], STUB_MARK.as_bytes()).is_some();
    let (stubs, kept): (Vec<_>, _) =
        std::mem::take(&mut module.entries).into_iter().partition(is_stub);
    module.entries = kept;
    let (mut shorter, mut at) = (Vec::with_capacity(text.len()), 0);
    for stub in stubs.iter().filter(|_| !is_debug) {
        shorter.extend_from_slice(&text[at..stub.span.start]);
        at = stub.span.end;
    }
    shorter.extend_from_slice(&text[at..]);
    Ok((
        Ptx { text: shorter, module },
        stubs.iter().map(|stub| symbols::identity(&stub.name)).collect(),
    ))
}

/// Why this PTX shows that its kernels cannot be apart from the others.
fn tie(ptx: &Ptx) -> Option<String> {
    // The maths library's own helpers are accepted: results stay the same, though code may differ.
    let is_users = |name: &&String| {
        !["__internal_", "__cuda_", "__nv_"].iter().any(|prefix| name.starts_with(prefix))
    };
    if let Some(function) = ptx.module.functions.iter().find(is_users) {
        return Some(format!("the function {} is not inlined", symbols::path(function).join("::")));
    }
    // Whatever the text showed: a constant that is all zeros is rare, other than an empty object.
    let is_state = |variable: &&ptx::Variable| {
        variable.initializer.is_empty()
            && (variable.storage.size > 1 || variable.name.starts_with("_ZZ"))
    };
    if let Some(variable) = ptx.module.variables.iter().find(is_state) {
        return Some(format!("its kernels can share the variable {}", variable.name));
    }
    find(&ptx.text, b"callprototype").map(|_| "a kernel calls through a pointer".to_owned())
}
