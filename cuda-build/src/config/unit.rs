//! A unit: one file, under one name, in one variant.

use super::defines::macro_name;
use super::targets::ArchLimits;
use super::{Budget, KernelList};
use cuda_model::kernel_list::Pattern;
use cuda_model::manifest::{Kernel, VariantParams};
use cuda_model::{Arch, names};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Cuda,
    Ptx,
    /// Host code only, as is [`C`](Self::C).
    Cpp,
    C,
}

/// What a build makes of its files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Product {
    Fatbins,
    /// A static library, which can have host code.
    Library,
}

/// All that the build script says about one compilation. Paths are
/// [normalized](crate::roots::Roots::normalize).
#[derive(Clone, Debug, Hash)]
pub(crate) struct Unit {
    pub name: String,
    pub path: String,
    pub language: Language,
    pub includes: Vec<String>,
    /// `NAME` or `NAME=value`.
    pub defines: Vec<String>,
    /// The same, for device code below each architecture only. The highest architecture comes first.
    pub defines_below: Vec<(Arch, String)>,
    pub flags: Vec<String>,
    pub limits: ArchLimits,
    /// The targets, where the build script fixes them.
    pub fixed_archs: Option<String>,
    pub choice: VariantParams,
    /// Its device code is compiled apart and then linked.
    pub relocatable: bool,
    pub lto: bool,
    /// The other files of its module.
    pub linked: Vec<String>,
    pub split: bool,
    pub kernels_per_shard: Option<u64>,
    /// The build has so many units that those alone keep a large machine busy.
    pub is_one_of_many: bool,
    pub only: Option<BTreeSet<String>>,
    /// The list that `CUDA_BUILD_KERNELS` names.
    pub list: Option<Arc<KernelList>>,
    pub instances: Vec<String>,
    pub constants: Vec<String>,
    /// Kernels, each with the C++ expression for its dynamic shared memory.
    pub dynamic_shared: Vec<(String, String)>,
    pub budget: Budget,
    pub kernel_budgets: Vec<(String, Budget)>,
}

/// The units of one module of the manifest, which differ only in the macros of their variants.
#[derive(Clone, Copy)]
pub(crate) struct ModuleUnits<'a> {
    /// One of them, for what they all have in common.
    pub common: &'a Unit,
    pub variants: &'a [Unit],
}

impl<'a> ModuleUnits<'a> {
    /// Groups `units`, in which those of one name follow each other.
    pub fn each(units: &'a [Unit]) -> impl Iterator<Item = Self> {
        let modules = units.chunk_by(|a, b| a.name == b.name);
        modules.filter_map(|variants| Some(Self { common: variants.first()?, variants }))
    }
}

impl Unit {
    /// Whether the build script wants the kernels with this unqualified name. Those are always built
    /// together, whichever of them `only` names.
    pub fn wants(&self, unqualified: &str) -> bool {
        self.only.as_ref().is_none_or(|only| {
            only.contains(unqualified)
                || only.iter().map(|name| names::unqualified(name)).any(|name| {
                    name == unqualified
                        || (name.contains('*') && Pattern::new(name).matches(unqualified))
                })
        })
    }

    /// The path of the kernel list, if that leaves out the kernel with this C++ name.
    pub fn list_without(&self, kernel: &str) -> Option<String> {
        let list = self.list.as_ref().filter(|list| !list.has(kernel))?;
        Some(list.path.display().to_string())
    }

    /// Its defines in device code whose `__CUDA_ARCH__` is that of `arch`, or with `None` in host code.
    pub fn defines_on(&self, arch: Option<Arch>) -> Vec<&str> {
        let applies = |below: Arch| arch.is_some_and(|arch| arch.number < below.number);
        let limited = self.defines_below.iter().filter(|it| applies(it.0)).map(|it| &it.1);
        let by_name = self.defines.iter().chain(limited).map(|it| (macro_name(it), it.as_str()));
        // Of two with one name, the later stays.
        by_name.collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// This unit with host code that has the defines of the device code for `arch`.
    pub fn with_host_defines_of(&self, arch: Option<Arch>) -> Self {
        let defines = self.defines_on(arch).into_iter().map(str::to_owned).collect();
        Self { defines, ..self.clone() }
    }

    /// Each of its defines, wherever that applies.
    pub fn all_defines(&self) -> impl Iterator<Item = &String> {
        self.defines.iter().chain(self.defines_below.iter().map(|(_, define)| define))
    }

    /// The files of its module, each as a unit. What the build script adds to the source goes to the first.
    pub fn members(&self) -> Vec<Self> {
        let other = |path: &String| Self {
            name: path.clone(),
            path: path.clone(),
            instances: Vec::new(),
            constants: Vec::new(),
            dynamic_shared: Vec::new(),
            linked: Vec::new(),
            ..self.clone()
        };
        [self.clone()].into_iter().chain(self.linked.iter().map(other)).collect()
    }

    /// Its name in messages.
    pub fn title(&self) -> String {
        match self.choice.macros.is_empty() {
            true => self.name.clone(),
            false => format!("{} with {}", self.name, self.choice),
        }
    }

    /// The C++ expressions that the compiler evaluates: the constants, then the sizes of dynamic
    /// shared memory. Each comes with the setting that gave it.
    pub fn expressions(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let sizes = self.dynamic_shared.iter().map(|(_, bytes)| ("dynamic_shared_bytes", bytes));
        self.constants.iter().map(|name| ("constant", name)).chain(sizes)
    }

    pub fn has_budgets(&self) -> bool {
        self.budget != Budget::new() || !self.kernel_budgets.is_empty()
    }

    pub fn budget_of(&self, kernel: &Kernel) -> Budget {
        let own = self.kernel_budgets.iter().filter(|(name, _)| kernel.answers_to(name));
        own.fold(self.budget, |wider, (_, budget)| budget.or(wider))
    }
}

impl Product {
    /// Whether files in `language` can be part of it.
    pub(super) fn takes(self, language: Language) -> bool {
        self == Self::Library || !language.is_host()
    }

    /// The files that it is built from, for a message.
    pub(super) fn extensions(self) -> &'static str {
        match self {
            Self::Fatbins => ".cu or .ptx",
            Self::Library => ".cu, .cpp, .cc, .cxx or .c",
        }
    }
}

impl Language {
    pub fn is_host(self) -> bool {
        matches!(self, Self::Cpp | Self::C)
    }

    pub(super) fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        match extension.to_ascii_lowercase().to_str()? {
            // To a compiler, `.C` is C++.
            "c" if extension == "c" => Some(Self::C),
            "c" | "cc" | "cpp" | "cxx" => Some(Self::Cpp),
            "cu" => Some(Self::Cuda),
            "ptx" => Some(Self::Ptx),
            _ => None,
        }
    }
}
