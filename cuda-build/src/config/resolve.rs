//! Turns the settings of a [`Build`] into units, and refuses those that contradict each other.

use super::defines::{check_macro, define, macro_name};
use super::sources::language;
use super::targets::ArchLimits;
use super::{Build, EnvOverrides, File, Language, Product, Unit};
use crate::error::{Error, Result};
use crate::roots::Roots;
use cuda_model::Arch;
use cuda_model::manifest::VariantParams;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// So many `.cu` units keep a large machine busy. It is no count of cores, since every machine must split alike.
const MANY_UNITS: usize = 16;

impl Build {
    /// The units, those of one name together and in order of their macros' values.
    pub(crate) fn units(
        &self,
        roots: &Roots,
        overrides: &EnvOverrides,
        product: Product,
    ) -> Result<Vec<Unit>> {
        let mut files = BTreeMap::<String, File>::new();
        for file in &self.files {
            let name = file.name.clone().map_or_else(|| roots.normalize(&file.path), Ok)?;
            if files.insert(name.clone(), file.clone()).is_some() {
                let fix = "give all its settings in one `file_with`, or each build of it a `name`";
                return Err(Error::config(format!("{name} is added twice; {fix}")));
            }
        }
        let named = self
            .files
            .iter()
            .flat_map(|file| file.linked.iter().chain([&file.path]))
            .map(|path| roots.normalize(path))
            .collect::<Result<BTreeSet<_>>>()?;
        for dir in &self.dirs {
            for path in self
                .sources_below(dir, roots, product)?
                .into_iter()
                .filter(|path| !named.contains(path))
            {
                files.entry(path.clone()).or_insert(File { path: path.into(), ..File::default() });
            }
        }
        if files.is_empty() {
            return Err(Error::config("there is nothing to build; add files with `dir` or `file`"));
        }
        let units = files.iter().map(|(name, file)| {
            self.variants(name, file, roots, overrides).map_err(|e| e.about(name))
        });
        let mut units = units.collect::<Result<Vec<_>>>()?.concat();
        let count = units.iter().filter(|unit| unit.language == Language::Cuda).count();
        units.iter_mut().for_each(|unit| unit.is_one_of_many = count >= MANY_UNITS);
        match units.iter().find(|unit| !product.takes(unit.language)) {
            Some(unit) => Err(Error::config(format!(
                "{}: `compile` builds device code only; end the build in `compile_library(\"name\")`, or leave this file out",
                unit.name
            ))),
            None => Ok(units),
        }
    }

    /// The folders in which a new file joins the build.
    pub(crate) fn dirs(&self) -> &[PathBuf] {
        &self.dirs
    }

    fn variants(
        &self,
        name: &str,
        file: &File,
        roots: &Roots,
        overrides: &EnvOverrides,
    ) -> Result<Vec<Unit>> {
        let unit = self.unit(name, file, roots, overrides)?;
        let choices = file.variants.choices()?;
        let needs_cpp = file.variants.macro_names().next().is_some()
            || !file.dynamic_shared.is_empty()
            || file.only.is_some()
            || !file.instances.is_empty()
            || !file.constants.is_empty();
        if unit.language != Language::Cuda && needs_cpp {
            let settings = "variants, `dynamic_shared_bytes`, `only`, `instantiate` and `constant`";
            return Err(Error::config(format!("{settings} need a .cu file; remove them here")));
        }
        for name in file.variants.macro_names() {
            check_macro(name, None)?;
            if name.contains('(') || unit.all_defines().any(|define| macro_name(define) == name) {
                return Err(Error::config(format!(
                    "each variant defines {name} as a number; give it no `define` and no parameters"
                )));
            }
        }
        Ok(choices.iter().map(|choice| Unit { choice: choice.clone(), ..unit.clone() }).collect())
    }

    fn unit(
        &self,
        name: &str,
        file: &File,
        roots: &Roots,
        overrides: &EnvOverrides,
    ) -> Result<Unit> {
        let all = &self.shared;
        let own = &file.shared;
        let path = roots.normalize(&file.path)?;
        let language = language(&path, roots)?;
        let linked =
            file.linked.iter().map(|path| roots.normalize(path)).collect::<Result<Vec<_>>>()?;
        let lto = own.lto.or(all.lto).unwrap_or(false);
        let is_asked =
            lto || !linked.is_empty() || own.relocatable.or(all.relocatable).unwrap_or(false);
        let relocatable = is_asked && language == Language::Cuda;
        if let Some(other) = linked.iter().find(|path| {
            !relocatable || !self::language(path, roots).is_ok_and(|it| it == Language::Cuda)
        }) {
            return Err(Error::config(format!(
                "`link_with` joins .cu files that exist, and cannot take {other} here"
            )));
        }
        if relocatable && file.only.is_some() {
            return Err(Error::config("`only` cannot cut linked device code; remove it"));
        }
        let defines: BTreeMap<_, _> =
            all.defines.iter().chain(&own.defines).map(|(n, v)| (n, v.as_deref())).collect();
        let mut defines_below = Vec::new();
        for (below, name, value) in all.defines_below.iter().chain(&own.defines_below) {
            defines_below.push((Arch::new(arch(below)?.number), define(name, value.as_deref())?));
        }
        defines_below.sort_by_key(|(below, _)| std::cmp::Reverse(*below));
        let mut optimization = own.optimization.or(all.optimization);
        optimization.device_debug = optimization.device_debug.or(overrides.debug);
        let flags = overrides.flags_of(optimization, all, own)?;
        let supported = own.supported_archs.as_ref().or(all.supported_archs.as_ref());
        let supported = supported.map(|archs| archs.iter().map(arch).collect());
        Ok(Unit {
            name: name.to_owned(),
            path,
            language,
            includes: own
                .includes
                .iter()
                .chain(&all.includes)
                .chain(&overrides.includes)
                .map(|dir| roots.normalize(dir))
                .collect::<Result<_>>()?,
            defines: defines
                .into_iter()
                .map(|(name, value)| define(name, value))
                .collect::<Result<_>>()?,
            defines_below,
            flags,
            limits: ArchLimits {
                min: own.min_arch.as_ref().or(all.min_arch.as_ref()).map(arch).transpose()?,
                supported: supported.transpose()?,
                virtual_arch: own
                    .virtual_arch
                    .as_ref()
                    .or(all.virtual_arch.as_ref())
                    .map(arch)
                    .transpose()?,
            },
            fixed_archs: self.archs.clone(),
            choice: VariantParams::default(),
            relocatable,
            lto: lto && relocatable,
            linked,
            split: own.split.or(all.split).unwrap_or(true),
            is_one_of_many: false,
            kernels_per_shard: own.kernels_per_shard.or(all.kernels_per_shard),
            only: file.only.as_ref().map(|names| names.iter().cloned().collect()),
            list: overrides.list.clone().filter(|_| language == Language::Cuda),
            instances: file.instances.clone(),
            constants: file.constants.clone(),
            dynamic_shared: file.dynamic_shared.clone(),
            budget: own.budget.or(all.budget),
            kernel_budgets: file.budgets.clone(),
        })
    }
}

fn arch(text: impl AsRef<str>) -> Result<Arch> {
    let code = text.as_ref().parse::<cuda_model::Code>();
    code.map(|code| code.arch()).map_err(|error| Error::target(error.to_string()).caused_by(error))
}
