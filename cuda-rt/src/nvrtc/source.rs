//! What the user gives the compiler.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

/// CUDA source for [`Program::compile`](crate::Program::compile), with its headers and options.
///
/// ```
/// let source = cuda_rt::CudaSource::new("template <class T> __global__ void fill(T* out) { *out = VALUE; }")
///     .define("VALUE", 7)
///     .instantiate("fill<float>");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CudaSource {
    pub(super) text: String,
    pub(crate) name: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) include_dirs: Vec<PathBuf>,
    pub(super) options: Vec<String>,
    pub(super) instances: Vec<String>,
    pub(super) is_architecture_specific: bool,
    pub(super) cache: CachePlace,
}

#[derive(Clone, Debug)]
pub(super) enum CachePlace {
    /// Where the environment says.
    Usual,
    In(PathBuf),
    Off,
}

impl CudaSource {
    /// The text of a `.cu` file that has device code only.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            name: "source.cu".to_owned(),
            headers: BTreeMap::new(),
            include_dirs: Vec::new(),
            options: Vec::new(),
            instances: Vec::new(),
            is_architecture_specific: false,
            cache: CachePlace::Usual,
        }
    }

    /// Its file name in messages. `#include "..."` also looks in the folder of this name.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Gives `text` to each `#include` of `name`, ahead of any file.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.insert(name.into(), text.into());
        self
    }

    /// Looks for headers in `dir`, ahead of CUDA's own.
    pub fn include_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(dir.into());
        self
    }

    /// Defines a macro.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.option(format!("-D{name}={value}"))
    }

    /// Passes one option to NVRTC, such as `--use_fast_math` or `--std=c++20`.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Instantiates a kernel template, such as `scale<float, 4>`. The same text then names the kernel.
    pub fn instantiate(mut self, kernel: impl Into<String>) -> Self {
        self.instances.push(kernel.into());
        self
    }

    /// Compiles for `sm_90a` and its like where the GPU has such a target, as `wgmma` needs.
    pub fn architecture_specific(mut self) -> Self {
        self.is_architecture_specific = true;
        self
    }

    /// Keeps the code in `dir`, instead of in `CUDA_NVRTC_CACHE` or the user's cache folder.
    pub fn cache_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cache = CachePlace::In(dir.into());
        self
    }

    /// Neither reads nor writes the cache.
    pub fn no_cache(mut self) -> Self {
        self.cache = CachePlace::Off;
        self
    }
}

impl From<&str> for CudaSource {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for CudaSource {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}
