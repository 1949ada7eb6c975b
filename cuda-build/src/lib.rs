//! Compiles CUDA kernels into multi-architecture fatbins from `build.rs`.
