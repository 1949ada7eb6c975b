//! The settings of one file.

use super::Budget;
use super::optimization::{Optimization, optimization_settings};
use super::variants::VariantList;
use std::path::{Path, PathBuf};

/// Settings that a [`Build`](crate::Build) has for all its files and a [`File`] adds to.
#[derive(Clone, Debug, Default)]
pub(super) struct Shared {
    pub includes: Vec<PathBuf>,
    pub defines: Vec<(String, Option<String>)>,
    /// Each with the architecture that it ends at.
    pub defines_below: Vec<(String, String, Option<String>)>,
    pub flags: Vec<String>,
    pub min_arch: Option<String>,
    pub supported_archs: Option<Vec<String>>,
    pub virtual_arch: Option<String>,
    pub relocatable: Option<bool>,
    pub lto: Option<bool>,
    pub split: Option<bool>,
    pub kernels_per_shard: Option<u64>,
    pub quick: Option<bool>,
    pub optimization: Optimization,
    pub budget: Budget,
}

/// Gives a type with a `shared` field the methods that set it.
macro_rules! shared_settings {
    () => {
        /// Adds a folder to search for headers.
        pub fn include(&mut self, dir: impl AsRef<Path>) -> &mut Self {
            self.shared.includes.push(dir.as_ref().to_owned());
            self
        }

        /// Defines a macro, with a value or with `None`. A later value replaces an earlier one.
        pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
            self.shared.defines.push((name.to_owned(), value.into().map(str::to_owned)));
            self
        }

        /// Defines a macro in device code for architectures below `arch`. A library's host code has it
        /// only if all of the file's device code does.
        /// It replaces a [`define`](Self::define) of the same name, and one with a higher `arch`.
        pub fn define_below<'a>(
            &mut self,
            arch: impl ToString,
            name: &str,
            value: impl Into<Option<&'a str>>,
        ) -> &mut Self {
            let value = value.into().map(str::to_owned);
            self.shared.defines_below.push((arch.to_string(), name.to_owned(), value));
            self
        }

        /// Adds one argument for nvcc.
        pub fn flag(&mut self, flag: impl AsRef<str>) -> &mut Self {
            self.flags([flag])
        }

        /// Adds arguments for nvcc.
        pub fn flags(&mut self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
            self.shared.flags.extend(flags.into_iter().map(|flag| flag.as_ref().to_owned()));
            self
        }

        /// Builds nothing for targets below `arch`, such as `80` or `"8.6"`.
        pub fn min_arch(&mut self, arch: impl ToString) -> &mut Self {
            self.shared.min_arch = Some(arch.to_string());
            self
        }

        /// Compiles the source only as these architectures, such as `80` or `"90a"`. Each target gets
        /// the one of them that runs on it, or else machine code from the nearest earlier one without
        /// a suffix, if there is one.
        pub fn supported_archs(
            &mut self,
            archs: impl IntoIterator<Item = impl ToString>,
        ) -> &mut Self {
            let archs = archs.into_iter().map(|arch| arch.to_string());
            self.shared.supported_archs = Some(archs.collect());
            self
        }

        /// Compiles the source once, for this architecture, and assembles that for every target, as
        /// `nvcc -arch=compute_80 -code=sm_80,sm_90` does. A target below it is an error.
        pub fn virtual_arch(&mut self, arch: impl ToString) -> &mut Self {
            self.shared.virtual_arch = Some(arch.to_string());
            self
        }

        /// Compiles device code to be linked (`-rdc`), as launches from a kernel need. In a library, all
        /// such files are linked together. Linked code is not split.
        pub fn relocatable(&mut self, relocatable: bool) -> &mut Self {
            self.shared.relocatable = Some(relocatable);
            self
        }

        /// Links device code, and optimises across files while doing so.
        pub fn lto(&mut self, lto: bool) -> &mut Self {
            self.shared.lto = Some(lto);
            self
        }

        /// With `false`, a file is compiled uncut into one fatbin, which other loaders can use too.
        pub fn split(&mut self, split: bool) -> &mut Self {
            self.shared.split = Some(split);
            self
        }

        /// Sizes shards by their number of kernels, for a file whose compile time the default guesses badly.
        pub fn kernels_per_shard(&mut self, most: u64) -> &mut Self {
            self.shared.kernels_per_shard = Some(most);
            self
        }

        /// Trades kernel speed for build time (`-Ofc=max`, toolkit 12.9 or later). The default is
        /// `CUDA_BUILD_QUICK`, or off.
        pub fn quick(&mut self, quick: bool) -> &mut Self {
            self.shared.quick = Some(quick);
            self
        }

        /// Fails the build if a kernel exceeds `budget` on any target.
        pub fn budget(&mut self, budget: crate::Budget) -> &mut Self {
            self.shared.budget = budget.or(self.shared.budget);
            self
        }
    };
}
pub(super) use shared_settings;

/// The settings of one file, on top of those of its [`Build`](crate::Build).
#[derive(Clone, Debug, Default)]
pub struct File {
    pub(super) path: PathBuf,
    pub(super) name: Option<String>,
    pub(super) shared: Shared,
    pub(super) variants: VariantList,
    pub(super) dynamic_shared: Vec<(String, String)>,
    pub(super) budgets: Vec<(String, Budget)>,
    pub(super) linked: Vec<PathBuf>,
    pub(super) only: Option<Vec<String>>,
    pub(super) instances: Vec<String>,
    pub(super) constants: Vec<String>,
}

impl File {
    shared_settings!();
    optimization_settings!();

    /// The name that `#[kernel]` uses in place of the path. Under two names a file is built twice.
    pub fn name(&mut self, name: impl Into<String>) -> &mut Self {
        self.name = Some(name.into());
        self
    }

    /// Builds one variant for each size, with the macro `name` defined as that size.
    pub fn block_sizes(&mut self, name: &str, sizes: impl IntoIterator<Item = u32>) -> &mut Self {
        self.block_shapes([name], sizes.into_iter().map(|size| [size]))
    }

    /// Builds one variant for each block of up to three dimensions, with a macro for each side:
    /// `block_shapes(["BLOCK_X", "BLOCK_Y"], [[16, 16], [32, 8]])`.
    pub fn block_shapes<const N: usize>(
        &mut self,
        names: [&str; N],
        shapes: impl IntoIterator<Item = [u32; N]>,
    ) -> &mut Self {
        const { assert!(1 <= N && N <= 3, "a block has one to three dimensions") };
        self.variants.multiply(&names, shapes.into_iter().map(Vec::from).collect(), true);
        self
    }

    /// Builds each variant so far once for each value of the macro `name`, such as a tile size.
    /// Wrappers take the macros as const parameters, in the order of these calls.
    pub fn variants(&mut self, name: &str, values: impl IntoIterator<Item = u32>) -> &mut Self {
        self.variants.multiply(
            &[name],
            values.into_iter().map(|value| vec![value]).collect(),
            false,
        );
        self
    }

    /// Keeps the variants so far for whose values `keep` holds: `variants_where(|[block, tile]| tile >= block)`.
    pub fn variants_where<const N: usize>(&mut self, keep: impl Fn([u32; N]) -> bool) -> &mut Self {
        self.variants.retain(keep);
        self
    }

    /// Declares the `extern __shared__` memory of `kernel` as a C++ constant expression, such as
    /// `"BLOCK_SIZE * sizeof(float)"`. Every launch then has it. A template's name stands for all its
    /// instantiations, and a later declaration replaces an earlier one.
    pub fn dynamic_shared_bytes(&mut self, kernel: &str, bytes: impl ToString) -> &mut Self {
        self.dynamic_shared.push((kernel.to_owned(), bytes.to_string()));
        self
    }

    /// As [`budget`](Self::budget), for one kernel or template.
    pub fn kernel_budget(&mut self, kernel: &str, budget: Budget) -> &mut Self {
        self.budgets.push((kernel.to_owned(), budget));
        self
    }

    /// Links these files into this one's module, with the same settings. They can then call each other's
    /// device functions and share variables, and this file's name stands for the kernels of all.
    pub fn link_with(&mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        self.linked.extend(files.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Builds just the kernels with these names. Namespaces and template arguments can be left out, and
    /// kernels that differ only in those are built together. As in a kernel list, `*` stands for any text.
    ///
    /// In a library each instantiation counts alone, and a launch of any other kernel fails as it does
    /// for a kernel list.
    pub fn only(&mut self, kernels: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        self.only.get_or_insert_default().extend(kernels.into_iter().map(Into::into));
        self
    }

    /// Instantiates a kernel template, spelled as in C++: `"scale<BLOCK_SIZE, float>"`.
    pub fn instantiate(&mut self, kernel: impl Into<String>) -> &mut Self {
        self.instances.push(kernel.into());
        self
    }

    /// Exports a `constexpr` variable or a macro as a Rust constant, with the compiler's value.
    pub fn constant(&mut self, name: impl Into<String>) -> &mut Self {
        self.constants.push(name.into());
        self
    }
}
