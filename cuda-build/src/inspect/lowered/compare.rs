//! Holds what the front end made of a cut text against what it made of the uncut one.

use super::{ASSERT_FAIL, EntityKind, Fingerprint, Lowered, is_numbered};
use crate::inspect::symbols::CONSTANT;
use std::collections::BTreeMap;

/// The first thing that is not the same in a cut text as in the uncut one.
#[derive(Debug, PartialEq)]
pub(crate) enum Divergence {
    /// The type, function or variable with this symbol.
    Entity(String),
    /// The order of the `__shared__` variables.
    SharedMemoryOrder,
}

/// What became of the `assert`s of a cut text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asserts {
    /// One may be in its code, with its message.
    Kept,
    /// The optimiser removed them all. A message names its function's template arguments with whichever
    /// typedefs first instantiated it, so it can differ in a shard; but nothing reads it then.
    Removed,
}

/// Pairs the entities of two translation units, starting from some that have one name.
struct Walk<'a> {
    uncut: &'a Lowered,
    cut: &'a Lowered,
    /// For each entity of `uncut` that was met, the one of `cut` that stands in its place.
    partners: BTreeMap<usize, usize>,
    /// The same from `cut` to `uncut`.
    originals: BTreeMap<usize, usize>,
    pending: Vec<(usize, usize)>,
    asserts: Asserts,
}

impl Lowered {
    /// Checks that the kernels and variables `symbols`, with all that they use, are the same in `cut`.
    pub fn same_code<'a>(
        &self,
        cut: &Self,
        symbols: impl IntoIterator<Item = &'a str>,
        asserts: Asserts,
    ) -> Result<(), Divergence> {
        let mut walk = Walk::new(self, cut);
        // A file that defines the function can do anything with a message.
        if !cut.entities.iter().any(|it| it.symbol == ASSERT_FAIL && it.definition.is_some()) {
            walk.asserts = asserts;
        }
        let cut_variables = cut.variables();
        let own_variables = self.variables();
        for symbol in symbols {
            let find = |unit: &Self, variables: &BTreeMap<&str, usize>| {
                unit.kernels
                    .get(symbol)
                    .or(variables.get(symbol))
                    .copied()
                    .ok_or_else(|| Divergence::Entity(symbol.to_owned()))
            };
            walk.pair(find(self, &own_variables)?, find(cut, &cut_variables)?)?;
        }
        walk.finish()?;
        // Shared memory is laid out in the order of the declarations.
        let shared = walk
            .partners
            .iter()
            .filter(|(it, _)| self.entities[**it].kind == EntityKind::StaticShared);
        match shared.map(|(_, partner)| partner).is_sorted() {
            true => Ok(()),
            false => Err(Divergence::SharedMemoryOrder),
        }
    }

    /// Checks that `probe`, whose kernels have no bodies, gives each kernel the same parameters, each
    /// variable the same type, and each enumerator and exported constant the same value.
    pub fn same_declarations(&self, probe: &Self) -> Result<(), Divergence> {
        if let Some(stub) = self.launch_stubs.difference(&probe.launch_stubs).next() {
            return Err(Divergence::Entity(stub.clone()));
        }
        let mut walk = Walk::new(self, probe);
        for (symbol, &kernel) in &self.kernels {
            walk.declarations(
                kernel,
                *probe.kernels.get(symbol).ok_or_else(|| Divergence::Entity(symbol.clone()))?,
            )?;
        }
        for (symbol, &enumeration) in &self.enums {
            probe.enums.get(symbol).map_or(Ok(()), |&other| walk.pair(enumeration, other))?;
        }
        let probed = probe.variables();
        for (symbol, variable) in self.variables() {
            match probed.get(symbol) {
                Some(&other) if symbol.starts_with(CONSTANT) => walk.pair(variable, other)?,
                Some(&other) => walk.declarations(variable, other)?,
                None => {}
            }
        }
        walk.finish()
    }

    /// The writable variables that have a name of their own.
    fn variables(&self) -> BTreeMap<&str, usize> {
        let named = self.entities.iter().enumerate().filter(|(_, entity)| {
            entity.kind == EntityKind::Variable && !is_numbered(entity.symbol.as_bytes())
        });
        named.map(|(index, entity)| (&entity.symbol[..], index)).collect()
    }
}

impl<'a> Walk<'a> {
    fn new(uncut: &'a Lowered, cut: &'a Lowered) -> Self {
        Self {
            uncut,
            cut,
            partners: BTreeMap::new(),
            originals: BTreeMap::new(),
            pending: Vec::new(),
            asserts: Asserts::Kept,
        }
    }

    /// Notes that `partner` stands where the uncut text has `original`. Neither may stand for two.
    fn pair(&mut self, original: usize, partner: usize) -> Result<(), Divergence> {
        match (self.partners.insert(original, partner), self.originals.insert(partner, original)) {
            (None, None) => self.pending.push((original, partner)),
            (Some(known), Some(_)) if known == partner => {}
            _ => return Err(self.divergence(original)),
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Divergence> {
        while let Some((index, partner)) = self.pending.pop() {
            self.declarations(index, partner)?;
            let original = &self.uncut.entities[index];
            let other = &self.cut.entities[partner];
            let is_same_name = original.symbol == other.symbol;
            let is_same = match (original.kind, &original.definition, &other.definition) {
                (_, Some(first), Some(second)) => {
                    self.parts(index, first, second)?;
                    // Code that is equal may have any name, but two variables may start out equal.
                    is_same_name
                        || original.kind != EntityKind::Variable
                        || is_numbered(original.symbol.as_bytes())
                }
                // A record has its fields only where some code needs them.
                (EntityKind::Type, ..) => true,
                (_, None, None) => is_same_name || is_numbered(original.symbol.as_bytes()),
                _ => false,
            };
            if !is_same {
                return Err(self.divergence(index));
            }
        }
        Ok(())
    }

    fn declarations(&mut self, index: usize, partner: usize) -> Result<(), Divergence> {
        self.parts(
            index,
            &self.uncut.entities[index].declaration,
            &self.cut.entities[partner].declaration,
        )
    }

    fn parts(
        &mut self,
        index: usize,
        first: &Fingerprint,
        second: &Fingerprint,
    ) -> Result<(), Divergence> {
        if first.hash != second.hash || first.uses.len() != second.uses.len() {
            return Err(self.divergence(index));
        }
        let compares_texts = self.asserts == Asserts::Kept;
        let texts = first.assert_texts.iter().zip(&second.assert_texts).filter(|_| compares_texts);
        first.uses.iter().zip(&second.uses).chain(texts).try_for_each(|(&a, &b)| self.pair(a, b))
    }

    fn divergence(&self, index: usize) -> Divergence {
        Divergence::Entity(self.uncut.entities[index].symbol.clone())
    }
}

/// Reads any bytes as lowered code.
///
/// # Panics
/// If the result is not the same as itself.
#[cfg(fuzzing)]
pub fn exercise_lowered(text: &[u8]) {
    if let Ok(lowered) = Lowered::read(text, text) {
        assert_eq!(
            lowered.same_code(&lowered, lowered.kernels.keys().map(String::as_str), Asserts::Kept),
            Ok(())
        );
        assert_eq!(lowered.same_declarations(&lowered), Ok(()));
    }
}
