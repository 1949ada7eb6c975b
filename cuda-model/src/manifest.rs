//! What a build produced: the contents of `manifest.json`.

#[cfg(feature = "serde")]
use crate::format::{self, ReadError};
use crate::launcher::Launcher;
use crate::signature::{Record, Scalar, Signature, Type};
use crate::{Arch, BlockLimit, Code, Resources, names};

/// The version of the format that this release writes.
///
/// Format 2 has libraries, handles and the image of each variable, which a reader of format 1 would miss or
/// misread. Those all have defaults, so a file of format 1 is read as it is.
pub const FORMAT: u32 = 2;

/// The variable through which a build script tells the macros where the manifest is.
pub const PATH_VAR: &str = "CUDA_BUILD_MANIFEST";

/// The variable that holds a hash of the manifest. Macros read it with `env!`, so that Cargo and
/// compiler caches see the dependency.
pub const HASH_VAR: &str = "CUDA_BUILD_MANIFEST_HASH";

/// Everything that one build script, or one `cargo kernels build`, produced.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Manifest {
    /// The format's version.
    pub format: u32,
    /// One entry for each time that `compile` built a file.
    pub modules: Vec<Module>,
    /// One entry for each call of `compile_library`, sorted by name.
    ///
    /// A release that does not know this list skips it, and still reads all else correctly.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub libraries: Vec<Library>,
}

/// The manifest of no build, in the format that this release writes.
impl Default for Manifest {
    fn default() -> Self {
        Self { format: FORMAT, modules: Vec::new(), libraries: Vec::new() }
    }
}

impl Manifest {
    /// The files of `compile`, and then those of each library with that library.
    pub fn all_modules(&self) -> impl Iterator<Item = (Option<&Library>, &Module)> + Clone {
        let of_libraries = self
            .libraries
            .iter()
            .flat_map(|library| library.modules.iter().map(move |module| (Some(library), module)));
        self.modules.iter().map(|module| (None, module)).chain(of_libraries)
    }

    /// The library that the build script calls `name`.
    pub fn library(&self, name: &str) -> Option<&Library> {
        self.libraries.iter().find(|library| library.name == name)
    }
}

/// What one call of `compile_library` built.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Library {
    /// What the build script and `#[launcher]` call it.
    pub name: String,
    /// Whether it was taken from a signatures file, and so has no code to link.
    pub signatures_only: bool,
    /// Whether its host code was compiled with `--default-stream per-thread`.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub uses_per_thread_stream: bool,
    /// Every `extern "C"` function that it defines, sorted by name.
    pub launchers: Vec<Launcher>,
    /// Each of its files that has kernels.
    pub modules: Vec<Module>,
}

impl Library {
    /// What reports and messages call the file `module` of the library `name`. A file can be in several builds.
    pub fn file_title(name: &str, module: &str) -> String {
        format!("{module} in {name}")
    }

    /// The launcher with the symbol `name`.
    pub fn launcher(&self, name: &str) -> Option<&Launcher> {
        self.launchers.iter().find(|launcher| launcher.name == name)
    }
}

/// One source file, built under one name.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Module {
    /// What `#[kernel]` calls it: the path from the package root with `/`, `$OUT_DIR/` and the path
    /// from there, or the name that the build script gave.
    pub name: String,
    /// The version of nvcc, such as `13.0.88`.
    pub toolkit: String,
    /// The static library that holds the images, as `#[link(kind = "static")]` names it.
    pub library: String,
    /// Where the build script allows the file to be built, such as `sm_80 or later`.
    pub requirement: Option<String>,
    /// Whether it was taken from a signatures file, and so has no images.
    pub signatures_only: bool,
    /// One for each combination of its macros' values, or a single one without.
    pub variants: Vec<Variant>,
}

/// One compilation of a file.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Variant {
    /// What sets it apart from the other variants.
    pub choice: VariantParams,
    /// Its fatbins.
    pub images: Vec<Image>,
    /// Every kernel that exists on some architecture, built or not, sorted by name.
    pub kernels: Vec<Kernel>,
    /// Its writable `__device__`, `__constant__` and `__managed__` variables, sorted by name.
    pub globals: Vec<Global>,
    /// The values that the build script exported.
    pub constants: Vec<Constant>,
}

/// What one variant was compiled with. It is empty for a file without variants.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct VariantParams {
    /// Each macro with its value, in the order of the build script.
    pub macros: Vec<(String, u32)>,
    /// The block that it launches with, where some of the macros give that.
    pub block: Option<[u32; 3]>,
}

/// As `TILE=32, ROWS=8`.
impl std::fmt::Display for VariantParams {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let each = self.macros.iter().map(|(name, value)| format!("{name}={value}"));
        f.write_str(&each.collect::<Vec<_>>().join(", "))
    }
}

/// One fatbin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Image {
    /// Its file, beside the manifest.
    pub file: String,
    /// The linker symbol of its first byte in the module's library. Equal images have equal symbols.
    pub symbol: String,
    /// Its length.
    pub bytes: usize,
    /// What it holds, in order.
    pub codes: Vec<Code>,
}

impl Image {
    /// Whether its file and symbol are names that a build gives, and so safe to use as such.
    pub fn is_well_named(&self) -> bool {
        let is_plain =
            |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
        self.file.strip_suffix(".fatbin").is_some_and(is_plain) && is_plain(&self.symbol)
    }
}

/// One kernel: a function, an overload or a template's instantiation.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Kernel {
    /// Its C++ name, such as `ns::scale<256,float>`, without anonymous namespaces. Overloads share
    /// one. For a `.ptx` file it is the entry's symbol.
    pub name: String,
    /// The spellings under which the build script instantiated it, such as `scale<BLOCK_SIZE, float>`.
    pub aliases: Vec<String>,
    /// Its parameters.
    pub signature: Signature,
    /// The architectures for which the source defines it, built or not. Empty if that is all of them.
    pub only_on: Vec<Arch>,
    /// The `extern __shared__` memory that the build script declares for it.
    pub dynamic_shared_bytes: usize,
    /// Its place in [`Variant::images`], unless no target of this build has it.
    pub image: Option<usize>,
    /// The entries of that image that have it.
    pub builds: Vec<KernelBuild>,
    /// Its figures where no embedded machine code gives them: for an entry that is only PTX, and for its
    /// lowest architecture if no target of this build has it.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub measurements: Vec<Measurement>,
    /// The path of the [kernel list](crate::kernel_list) that leaves it out, or in a library the words
    /// for `only`. It cannot be launched then, even if it has code.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub left_out_by: Option<String>,
}

impl Kernel {
    /// The figures that stand for its PTX for `arch`: those of the nearest machine code, embedded or
    /// not, that this PTX can become.
    pub fn ptx_resources(&self, arch: Arch) -> Option<Resources> {
        let later = self.all_resources().filter(|(real, _)| arch.assembles_for(*real));
        later.min_by_key(|(real, _)| (*real != arch, *real)).map(|(_, resources)| resources)
    }

    /// The largest of each figure over all of its code, and the least of the most threads. It is `None`
    /// if it has no figures, or PTX without any.
    pub fn largest(&self) -> Option<Resources> {
        let is_known = |build: &KernelBuild| {
            build.resources.is_some() || self.ptx_resources(build.code.arch()).is_some()
        };
        let largest = self.all_resources().map(|(_, resources)| resources).reduce(Resources::worst);
        largest.filter(|_| self.builds.iter().all(is_known))
    }

    fn all_resources(&self) -> impl Iterator<Item = (Arch, Resources)> {
        let embedded = self.builds.iter().filter_map(|it| Some((it.code.arch(), it.resources?)));
        embedded.chain(self.measurements.iter().map(|it| (it.arch, it.resources)))
    }

    /// Whether `name` is its C++ name or an alias, with or without namespaces and template arguments.
    pub fn answers_to(&self, name: &str) -> bool {
        self.aliases.iter().chain([&self.name]).any(|known| names::answers_to(known, name))
    }
}

/// A kernel in one entry of a fatbin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct KernelBuild {
    /// The entry.
    pub code: Code,
    /// The name to ask the driver for.
    pub symbol: String,
    /// Its launch bounds.
    pub block: Option<BlockLimit>,
    /// Its figures, if the entry is machine code. For PTX see [`Kernel::ptx_resources`].
    pub resources: Option<Resources>,
}

/// The figures of machine code that was assembled only to measure a kernel, and is not embedded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Measurement {
    /// What it was assembled for.
    pub arch: Arch,
    /// Its figures. A driver that compiles the same PTX may use other registers and local memory.
    pub resources: Resources,
}

/// A variable in device memory.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Global {
    /// Its C++ name, such as `ns::scale`.
    pub name: String,
    /// Its type. A variable of a `.ptx` file has the type that PTX declares.
    pub ty: Type,
    /// The records that pointers in the fields of `ty` lead to, as for a parameter.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub pointees: Vec<Record>,
    /// Whether it is `__constant__`.
    pub is_constant_memory: bool,
    /// The place in [`Variant::images`] of the one image that has it, with all the kernels that use it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub image: usize,
    /// The name to ask the driver for, in each entry of that image that has the variable.
    pub symbols: Vec<(Code, String)>,
}

/// A C++ constant expression with the value that the compiler gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Constant {
    /// Its spelling in the build script: `TILE` or `ns::kWarps`.
    pub name: String,
    /// Its type.
    pub ty: Scalar,
    /// Its bytes as a little-endian number.
    pub bits: u64,
}

#[cfg(feature = "serde")]
impl Manifest {
    /// Reads `manifest.json`.
    ///
    /// # Errors
    /// Says whether the file is damaged or comes from a later release.
    pub fn from_json(json: &[u8]) -> Result<Self, ManifestError> {
        format::read_json(json, FORMAT, |manifest: &Self| manifest.format).map_err(ManifestError)
    }
}

/// Why `manifest.json` does not open. Its text names the remedy.
#[cfg(feature = "serde")]
#[derive(Debug)]
pub struct ManifestError(pub ReadError);

#[cfg(feature = "serde")]
impl std::fmt::Display for ManifestError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            ReadError::Later(later) => write!(f, "the manifest has {later}; upgrade it"),
            ReadError::Damaged(error) => {
                write!(f, "the manifest is damaged ({error}); build the kernels again")
            }
        }
    }
}

#[cfg(feature = "serde")]
impl std::error::Error for ManifestError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.0 {
            ReadError::Later(later) => Some(later),
            ReadError::Damaged(error) => Some(error),
        }
    }
}
