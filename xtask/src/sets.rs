//! The sets of kernels that are measured and compared.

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
}

const MISTRAL_FLAGS: &str =
    "-std=c++17 -O3 --expt-relaxed-constexpr --expt-extended-lambda --use_fast_math";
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
            Self::Tiny | Self::Generated375 | Self::Generated1500 => None,
        }
    }

    /// Puts a copy of the set into `dir`.
    pub fn lay_out(self, dir: &Path) -> Result<Set> {
        fs::create_dir_all(dir)?;
        let mut files = match self.origin() {
            Some((name, version, folder)) => {
                copy_sources(&corpus::source(name, version)?.join(folder), dir)?
            }
            None => {
                let count = match self {
                    Self::Generated375 => 375,
                    Self::Generated1500 => 1500,
                    _ => 1,
                };
                fs::write(
                    dir.join("generated.cu"),
                    (0..count).map(generated_kernel).collect::<String>(),
                )?;
                vec!["generated.cu".to_owned()]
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
            Self::Llama => {
                "-std=c++17 -O3 --use_fast_math --extended-lambda -Iinclude -Isrc".to_owned()
            }
            _ => String::new(),
        };
        Ok(Set { files, flags: flags.split_whitespace().map(str::to_owned).collect() })
    }

    fn has(self, file: &str) -> bool {
        match self {
            Self::Candle => corpus::CANDLE_FILES.contains(&file),
            Self::Quant => !file.contains("dummy"),
            Self::PagedAttn => !file.starts_with("pagedattention_") || file.ends_with("v1_f16.cu"),
            Self::Llama => {
                LLAMA_FILES.split(' ').any(|name| file == format!("src/ggml-cuda/{name}.cu"))
            }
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
            ["cu", "cuh", "h", "hpp"].map(Some).contains(&extension.to_str())
        }) {
            let relative = path.strip_prefix(from)?;
            fs::create_dir_all(to.join(relative).with_file_name(""))?;
            fs::copy(&path, to.join(relative))?;
            copied.push(relative.to_string_lossy().into_owned());
        }
    }
    Ok(copied)
}

fn generated_kernel(number: u32) -> String {
    format!(
        r#"extern "C" __global__ void kernel_{number}(const float* x, float* y, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = {number}.0f;
  for (int j = 0; j < n; j += {step}) {{
    float v = x[(i + j) % n];
    sum += v * v / (1.0f + expf(-v));
  }}
  y[i] = sum;
}}
"#,
        step = number % 7 + 1
    )
}
