//! Joins signatures and machine code into the manifest's entry, and checks that they agree. Pure.

use super::image::{EntryKernel, Fatbin, FatbinEntry};
use super::parameter_table::mismatch;
use crate::cache::Digest;
use crate::config::Unit;
use crate::error::{Error, Result};
use crate::inspect::symbols;
use crate::signatures::{PreprocessedByArch, SignaturesByArch};
use cuda_model::manifest::{self, Constant, Global, Kernel, Measurement, Variant};
use cuda_model::signature::{Scalar, Signature, Type, declaration};
use cuda_model::{Arch, ptx};
use std::collections::{BTreeMap, BTreeSet};

/// What a file defines, before any code is attached.
#[derive(Default)]
pub(super) struct VariantBuilder {
    /// By [`symbols::identity`].
    kernels: BTreeMap<String, Kernel>,
    globals: BTreeMap<String, Global>,
    constants: Vec<Constant>,
    /// The figures of code that is not embedded, by identity.
    unpacked: BTreeMap<String, Measurement>,
}

fn kernel(name: String, signature: Signature) -> Kernel {
    Kernel {
        name,
        signature,
        aliases: Vec::new(),
        only_on: Vec::new(),
        dynamic_shared_bytes: 0,
        image: None,
        builds: Vec::new(),
        measurements: Vec::new(),
        left_out_by: None,
    }
}

pub(super) fn from_ptx(module: &ptx::Module) -> VariantBuilder {
    let entry = |e: &ptx::Entry| {
        (symbols::identity(&e.name), kernel(e.name.clone(), Signature::Ptx(e.params.clone())))
    };
    let variable = |variable: &ptx::Variable| {
        let name = symbols::path(&variable.name).join("::");
        let is_constant_memory = variable.is_constant_memory;
        (
            name.clone(),
            Global {
                name,
                ty: storage_type(variable.storage),
                pointees: Vec::new(),
                is_constant_memory,
                image: 0,
                symbols: Vec::new(),
            },
        )
    };
    // nvcc keeps string literals and the maths library's tables in variables too.
    let is_own = |variable: &&ptx::Variable| {
        !variable.name.starts_with(['$', '%']) && !variable.name.starts_with("__")
    };
    let globals = module.variables.iter().filter(is_own).map(variable).collect();
    VariantBuilder {
        kernels: module.entries.iter().map(entry).collect(),
        globals,
        ..VariantBuilder::default()
    }
}

/// The kernels of code that was compiled without a probe. `signature` gives that of an identity.
pub(super) fn from_entries(
    entries: &[&FatbinEntry],
    signature: impl Fn(&str) -> Signature,
) -> VariantBuilder {
    let all_archs = BTreeSet::from_iter(entries.iter().map(|entry| entry.target.virtual_arch));
    let mut found = BTreeMap::<&String, (&str, BTreeSet<Arch>)>::new();
    for entry in entries {
        for EntryKernel { identity, build, .. } in &entry.kernels {
            let (_, archs) = found.entry(identity).or_insert((&build.symbol, BTreeSet::new()));
            archs.insert(entry.target.virtual_arch);
        }
    }
    let describe = |(identity, (symbol, archs)): (&String, (&str, BTreeSet<Arch>))| {
        let only_on = if archs == all_archs { Vec::new() } else { Vec::from_iter(archs) };
        (
            identity.clone(),
            Kernel { only_on, ..kernel(symbols::kernel_name(symbol), signature(identity)) },
        )
    };
    VariantBuilder { kernels: found.into_iter().map(describe).collect(), ..Default::default() }
}

fn storage_type(storage: ptx::Param) -> Type {
    let scalars: &[_] = match storage.class {
        ptx::Class::Array => &[],
        ptx::Class::Float => &[Scalar::F16, Scalar::F32, Scalar::F64],
        _ => &[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64],
    };
    let bytes = || Type::Array { of: Box::new(Type::Scalar(Scalar::U8)), len: storage.size };
    scalars
        .iter()
        .find(|scalar| scalar.size() == storage.size)
        .map_or_else(bytes, |&scalar| Type::Scalar(scalar))
}

pub(super) fn from_source(
    unit: &Unit,
    preprocessed: &PreprocessedByArch,
    signatures: &SignaturesByArch,
) -> Result<VariantBuilder> {
    let mut builder = VariantBuilder::default();
    let mut first_seen = BTreeMap::<&String, Arch>::new();
    for (&arch, probed) in &signatures.by_arch {
        for (identity, found) in &probed.kernels {
            let first = *first_seen.entry(identity).or_insert(arch);
            let known = builder
                .kernels
                .entry(identity.clone())
                .or_insert_with(|| kernel(found.name.clone(), found.signature.clone()));
            if let (Signature::Cpp(old), Signature::Cpp(new)) = (&known.signature, &found.signature)
                && !old
                    .iter()
                    .map(|it| (&it.ty, &it.pointees))
                    .eq(new.iter().map(|it| (&it.ty, &it.pointees)))
            {
                known.signature = Signature::Unknown(format!(
                    "its parameter types differ between sm_{first}, `{}`, and sm_{arch}, `{}`; make them the same, or give each kernel its own name",
                    declaration(&known.name, old),
                    declaration(&known.name, new)
                ));
            }
        }
        for global in &probed.globals {
            let known =
                builder.globals.entry(global.name.clone()).or_insert_with(|| global.clone());
            if known.ty != global.ty || known.pointees != global.pointees {
                known.ty = Type::Opaque("a type that differs between architectures".to_owned());
            }
        }
    }
    for (identity, kernel) in &mut builder.kernels {
        let has = |representative: &Arch| {
            signatures
                .by_arch
                .get(representative)
                .is_some_and(|probed| probed.kernels.contains_key(identity))
        };
        if !preprocessed.representatives.values().all(has) {
            kernel.only_on = preprocessed
                .representatives
                .iter()
                .filter(|(_, representative)| has(representative))
                .map(|(&arch, _)| arch)
                .collect();
        }
        let is_alias = |number: &usize| {
            signatures.by_arch.values().any(|probed| probed.aliases.get(number) == Some(identity))
        };
        kernel.aliases = (0..unit.instances.len())
            .filter(is_alias)
            .map(|number| unit.instances[number].clone())
            .collect();
    }
    if signatures.by_arch.is_empty() {
        return Ok(builder);
    }
    for (number, name) in unit.constants.iter().enumerate() {
        let (ty, bits) = evaluated(unit, signatures, number, name)?;
        builder.constants.push(Constant { name: name.clone(), ty, bits });
    }
    for (number, (name, expression)) in (unit.constants.len()..).zip(&unit.dynamic_shared) {
        let (ty, bits) = evaluated(unit, signatures, number, expression)?;
        let is_negative = ty.is_signed() && bits >> (8 * ty.size() - 1) & 1 == 1;
        if is_negative || ty.is_float() || ty == Scalar::Bool {
            return Err(Error::config(format!(
                "{}: `dynamic_shared_bytes` of `{name}` is `{expression}`; make that an integer of zero or more",
                unit.title()
            )));
        }
        let named = builder.kernels.values_mut().filter(|kernel| kernel.answers_to(name));
        named.for_each(|kernel| kernel.dynamic_shared_bytes = bits as usize);
    }
    Ok(builder)
}

/// The type and bits of the one of [`Unit::expressions`] that has this `number` and `text`.
fn evaluated(
    unit: &Unit,
    signatures: &SignaturesByArch,
    number: usize,
    text: &str,
) -> Result<(Scalar, u64)> {
    let fail = |why: &str| Error::config(format!("{}: the constant `{text}` {why}", unit.title()));
    let mut values =
        signatures.by_arch.iter().map(|(arch, probed)| (arch, probed.constants.get(&number)));
    let Some((first, Some(value))) = values.next() else {
        return Err(fail("must be an integer, float, bool or enum of up to 64 bits"));
    };
    match values.find(|(_, other)| *other != Some(value)) {
        Some((arch, _)) => Err(fail(&format!(
            "differs between sm_{first} and sm_{arch}, and a Rust constant has one value"
        ))),
        None => Ok(*value),
    }
}

impl VariantBuilder {
    /// Adds what another file of the same module defines.
    pub fn merge(&mut self, other: Self) {
        for (identity, kernel) in other.kernels {
            self.kernels.entry(identity).or_insert(kernel);
        }
        self.globals.extend(other.globals);
        self.constants.extend(other.constants);
        self.unpacked.extend(other.unpacked);
    }

    /// Adds a kernel that may have no code, unless it is there.
    pub fn declare(&mut self, identity: &str, name: &str, signature: Signature) {
        self.kernels
            .entry(identity.to_owned())
            .or_insert_with(|| kernel(name.to_owned(), signature));
    }

    /// Takes figures from `entries`, which are not embedded. A kernel that no image has gets those of
    /// the first entry that has it.
    pub fn measure(&mut self, entries: &[FatbinEntry]) {
        for compiled in entries.iter().flat_map(|entry| &entry.kernels) {
            if let Some(figures) = compiled.figures() {
                self.unpacked.entry(compiled.identity.clone()).or_insert(figures);
            }
        }
    }

    pub fn has(&self, identity: &str) -> bool {
        self.kernels.contains_key(identity)
    }

    /// The manifest's entry, and the bytes of its images.
    pub fn finish(mut self, unit: &Unit, images: Vec<Fatbin>) -> (Variant, Vec<u8>) {
        let mut variant = Variant { choice: unit.choice.clone(), ..Variant::default() };
        for (index, image) in images.iter().enumerate() {
            for entry in &image.entries {
                entry.kernels.iter().for_each(|compiled| self.attach(unit, index, compiled));
                for symbol in &entry.variables {
                    let global = self.globals.get_mut(&symbols::path(symbol).join("::"));
                    if let Some(global) = global {
                        global.image = index;
                        global.symbols.push((entry.target.code, symbol.clone()));
                    }
                }
            }
            let hash = Digest::of_bytes(&image.fatbin).short();
            let stem =
                std::path::Path::new(&unit.name).file_stem().unwrap_or_default().to_string_lossy();
            variant.images.push(manifest::Image {
                file: format!(
                    "{}-{}.fatbin",
                    stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
                    &hash[..12]
                ),
                symbol: format!("cuda_image_{hash}"),
                bytes: image.fatbin.len(),
                codes: image.entries.iter().map(|entry| entry.target.code).collect(),
            });
        }
        for (identity, kernel) in &mut self.kernels {
            if kernel.builds.is_empty() {
                kernel.measurements.extend(self.unpacked.get(identity));
            }
            let embedded = kernel.builds.iter_mut().flat_map(|build| &mut build.resources);
            let measured = kernel.measurements.iter_mut().map(|it| &mut it.resources);
            for resources in embedded.chain(measured) {
                resources.dynamic_shared_bytes = kernel.dynamic_shared_bytes;
            }
        }
        variant.kernels = self.kernels.into_values().collect();
        variant.kernels.sort_by(|a, b| a.name.cmp(&b.name));
        variant.globals = self.globals.into_values().collect();
        variant.constants = self.constants;
        (variant, images.iter().map(|image| &image.fatbin[..]).collect::<Vec<_>>().concat())
    }

    fn attach(&mut self, unit: &Unit, image: usize, compiled: &EntryKernel) {
        let path = symbols::path(&compiled.build.symbol);
        if !path.last().is_some_and(|name| unit.wants(name)) {
            return;
        }
        let unseen =
            "it exists only when other kernels have their bodies; `instantiate` it in build.rs";
        let kernel = self.kernels.entry(compiled.identity.clone());
        let kernel = kernel.or_insert_with(|| {
            self::kernel(path.join("::"), Signature::Unknown(unseen.to_owned()))
        });
        if let Some(why) = mismatch(&kernel.signature, compiled.build.code, &compiled.params) {
            kernel.signature = Signature::Unknown(why);
        }
        if kernel.builds.iter().any(|build| build.code == compiled.build.code) {
            kernel.signature = Signature::Unknown(
                "several linked files define a kernel of this name; rename one".to_owned(),
            );
        }
        kernel.image = Some(image);
        kernel.builds.push(compiled.build.clone());
        kernel.measurements.extend(compiled.measurement);
    }
}
