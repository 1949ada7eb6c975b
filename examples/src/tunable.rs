//! A reduction and a tiled transpose, each safe in every variant.

use cuda_rt::{Launch, kernel};

/// Adds all of `input` to `total[0]`.
#[kernel("kernels/sum.cu", unsafe(
    launch = Launch::grid(n.div_ceil(BLOCK_SIZE * ITEMS)),
    requires(n <= input.len(), total.len() >= 1),
))]
pub fn sum(input: &[u32], total: &mut [u32], n: usize);

/// Transposes an `n` by `n` matrix.
#[kernel("kernels/transpose.cu", unsafe(
    launch = Launch::grid((n.div_ceil(TILE), n.div_ceil(TILE))),
    requires(n * n <= from.len(), n * n <= to.len()),
))]
pub fn transpose(from: &[u32], to: &mut [u32], n: usize);
