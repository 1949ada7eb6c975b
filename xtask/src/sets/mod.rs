//! The sets of kernels that are measured and compared.

mod generated;

use anyhow::Result;
use std::fs;
use std::path::Path;
use walkdir::WalkDir;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Name {
    /// The 11 device-only files of candle-kernels
    Candle,
    /// mistralrs-quant, without the stand-ins for older GPUs
    Quant,
    /// mistralrs-paged-attn, with one of its six attention files
    PagedAttn,
    /// Twelve of llama.cpp's files
    Llama,
    /// One file of candle-flash-attn, with 48 kernels
    Flash,
    /// Sixteen files of candle-flash-attn, each cut down to a few kernels
    FlashMany,
    /// 32 small files that use Thrust or CUB
    Thrust,
    /// Fifty small files that share a header
    Small,
    /// One ten-line kernel
    Tiny,
    /// One file with 375 generated kernels
    Generated375,
    /// One file with 1,500 generated kernels
    Generated1500,
}

/// Files in one folder, largest first, and the flags that they need.
pub struct Set {
    pub files: Vec<String>,
    pub flags: Vec<String>,
    /// Whether it needs sm_80 or later.
    pub needs_ampere: bool,
}

const MISTRAL_FLAGS: &str =
    "-std=c++17 -O3 --expt-relaxed-constexpr --expt-extended-lambda --use_fast_math";
const FLASH_CUTS: &str = "-DFLASHATTENTION_DISABLE_DROPOUT -DFLASHATTENTION_DISABLE_ALIBI \
    -DFLASHATTENTION_DISABLE_SOFTCAP";
const FLASH_HEAD_SIZES: [u32; 4] = [32, 64, 96, 128];
const LLAMA_FILES: &str =
    "argsort binbcast convert cpy getrows im2col mmvf norm rope softmax ssm-scan unary";

impl Name {
    /// The crate, its version and the folder of it that has the set.
    pub fn origin(self) -> Option<(&'static str, &'static str, &'static str)> {
        match self {
            Self::Candle => Some(("candle-kernels", "0.11.1", "src")),
            Self::Quant => Some(("mistralrs-quant", "0.8.1", "kernels")),
            Self::PagedAttn => Some(("mistralrs-paged-attn", "0.8.1", "src/cuda")),
            Self::Llama => Some(("llama-cpp-sys-2", "0.1.161", "llama.cpp/ggml")),
            Self::Flash | Self::FlashMany => Some(("candle-flash-attn", "0.11.1", "kernels")),
            _ => None,
        }
    }

    pub fn needs_cutlass(self) -> bool {
        matches!(self, Self::Flash | Self::FlashMany)
    }

    /// Puts a copy of the set into `dir`.
    pub fn lay_out(self, dir: &Path) -> Result<Set> {
        fs::create_dir_all(dir)?;
        let mut files = match self.origin() {
            Some((name, version, folder)) => {
                copy_sources(&corpus::source(name, version)?.join(folder), dir)?
            }
            None => {
                let files = match self {
                    Self::Thrust => generated::thrust_files(),
                    Self::Small => generated::small_files(),
                    Self::Generated375 => generated::one_file(375),
                    Self::Generated1500 => generated::one_file(1500),
                    _ => generated::one_file(1),
                };
                files.iter().try_for_each(|(name, text)| fs::write(dir.join(name), text))?;
                files.into_iter().map(|(name, _)| name).collect()
            }
        };
        files.retain(|file| file.ends_with(".cu") && self.has(file));
        files.sort_by_key(|file| {
            std::cmp::Reverse(dir.join(file).metadata().map_or(0, |m| m.len()))
        });
        let flags = match self {
            Self::Candle => corpus::CANDLE_FLAGS.join(" "),
            Self::Quant => MISTRAL_FLAGS.to_owned(),
            Self::PagedAttn => format!("{MISTRAL_FLAGS} -DENABLE_FP8"),
            Self::Flash => format!("{MISTRAL_FLAGS} -Icutlass"),
            Self::FlashMany => format!("{MISTRAL_FLAGS} -Icutlass {FLASH_CUTS}"),
            Self::Llama => {
                "-std=c++17 -O3 --use_fast_math --extended-lambda -Iinclude -Isrc".to_owned()
            }
            _ => String::new(),
        };
        if self.needs_cutlass() {
            copy_sources(&corpus::cutlass()?, &dir.join("cutlass"))?;
        }
        Ok(Set {
            files,
            flags: flags.split_whitespace().map(str::to_owned).collect(),
            needs_ampere: self == Self::Quant || self.needs_cutlass(),
        })
    }

    fn has(self, file: &str) -> bool {
        match self {
            Self::Candle => corpus::CANDLE_FILES.contains(&file),
            Self::Quant => !file.contains("dummy"),
            Self::PagedAttn => !file.starts_with("pagedattention_") || file.ends_with("v1_f16.cu"),
            Self::Llama => {
                LLAMA_FILES.split(' ').any(|name| file == format!("src/ggml-cuda/{name}.cu"))
            }
            Self::Flash => file == "flash_fwd_hdim64_fp16_sm80.cu",
            Self::FlashMany => FLASH_HEAD_SIZES
                .iter()
                .any(|size| file.starts_with(&format!("flash_fwd_hdim{size}_"))),
            _ => true,
        }
    }
}

/// Copies the C++ sources below `from`, and returns their relative paths.
pub fn copy_sources(from: &Path, to: &Path) -> Result<Vec<String>> {
    let mut copied = Vec::new();
    for entry in WalkDir::new(from).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| {
            ["cu", "cuh", "h", "hpp", "inl"].map(Some).contains(&extension.to_str())
        }) {
            let relative = path.strip_prefix(from)?;
            fs::create_dir_all(to.join(relative).with_file_name(""))?;
            fs::copy(&path, to.join(relative))?;
            copied.push(relative.to_string_lossy().into_owned());
        }
    }
    Ok(copied)
}
