//! Scripts and links that stand before the real nvcc or host compiler.
