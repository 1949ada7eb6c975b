//! Holding a launch against its kernel and its GPU.

use super::{Dim, Launch};
use crate::Limits;
use crate::error::cold;

/// `format!`, out of the way of launches that have no problem.
macro_rules! problem {
    ($($text:tt)*) => { cold(move || format!($($text)*)) };
}

/// What a kernel says about its blocks on one GPU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockRules {
    /// The only shape that it runs with.
    pub required: Option<[u32; 3]>,
    /// Whether `max_threads` comes from launch bounds, and so is the size that it was tuned for.
    pub has_bounds: bool,
    pub max_threads: u32,
    pub static_shared_bytes: usize,
    /// What the build script declares, which is the default and the least.
    pub dynamic_shared_bytes: usize,
    /// Its `__cluster_dims__`.
    pub cluster: Option<[u32; 3]>,
}

/// A launch that passed its checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    pub mode: Mode,
}

/// What a launch asks for beyond a grid of blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mode {
    pub cluster: Option<[u32; 3]>,
    pub is_cooperative: bool,
    pub is_programmatic: bool,
}

impl Mode {
    #[inline]
    pub fn is_plain(self) -> bool {
        self.cluster.is_none() && !self.is_cooperative && !self.is_programmatic
    }
}

impl Launch {
    /// The shape for one kernel on one GPU, `None` if it is empty, or what is wrong with it.
    #[inline(always)]
    pub(crate) fn resolve(
        &self,
        kernel: &BlockRules,
        gpu: &Limits,
    ) -> Result<Option<Shape>, String> {
        let extent = self.extent.sides("the launch")?;
        if extent.contains(&0) {
            return Ok(None);
        }
        let block = match (self.block, kernel.required) {
            (Some(block), _) => block.sides("the block")?,
            (None, Some(required)) => required.map(u64::from),
            (None, None) => self.default_block(extent, kernel)?,
        };
        if let Some(required) = kernel.required.filter(|required| required.map(u64::from) != block)
        {
            return Err(problem!(
                "it runs only with blocks of {required:?}, not {block:?}; leave `block` out"
            ));
        }
        let threads = block.into_iter().fold(1, u64::saturating_mul);
        if threads == 0 || threads > kernel.max_threads.into() {
            let most = kernel.max_threads;
            let cause = match most < gpu.threads_per_block {
                true => "its launch bounds and registers allow",
                false => "this GPU allows",
            };
            return Err(problem!(
                "a block of {block:?} has {threads} threads, and {cause} 1 to {most}"
            ));
        }
        let grid = match self.counts_blocks {
            true => extent,
            false => [0, 1, 2].map(|side| extent[side].div_ceil(block[side])),
        };
        let (grid, cluster) = match (self.cluster, kernel.cluster) {
            (None, None) => (grid, None),
            _ => self.clustered(grid, kernel.cluster, gpu).map(|(grid, it)| (grid, Some(it)))?,
        };
        Ok(Some(Shape {
            mode: Mode {
                cluster,
                is_cooperative: self.is_cooperative,
                is_programmatic: self.is_programmatic,
            },
            block: within("block", block, gpu.block)?,
            grid: within("grid", grid, gpu.grid)?,
            dynamic_shared_bytes: self.shared_bytes(kernel, gpu.shared_bytes_per_block)?,
        }))
    }

    /// The grid in whole clusters, and the cluster.
    #[inline(never)]
    fn clustered(
        &self,
        grid: [u64; 3],
        required: Option<[u32; 3]>,
        gpu: &Limits,
    ) -> Result<([u64; 3], [u32; 3]), String> {
        let asked =
            self.cluster.map(|cluster| within("cluster", cluster.sides("the cluster")?, gpu.grid));
        let cluster = asked.transpose()?.or(required).unwrap_or([1; 3]);
        if let Some(required) = required.filter(|&required| required != cluster) {
            return Err(problem!(
                "it runs only with clusters of {required:?}, not {cluster:?}; leave `cluster` out"
            ));
        }
        if cluster.contains(&0) {
            return Err(problem!("a cluster of {cluster:?} has no blocks"));
        }
        within("grid", grid, gpu.grid)?;
        let whole = [0, 1, 2].map(|side| grid[side].next_multiple_of(cluster[side].into()));
        match self.counts_blocks && whole != grid {
            true => {
                Err(problem!("a grid of {grid:?} is not made of whole clusters of {cluster:?}"))
            }
            false => Ok((whole, cluster)),
        }
    }

    #[inline]
    fn default_block(&self, extent: [u64; 3], kernel: &BlockRules) -> Result<[u64; 3], String> {
        let most = kernel.max_threads.into();
        Ok(match extent {
            _ if kernel.has_bounds => [most, 1, 1],
            _ if self.counts_blocks => {
                return Err(problem!("it has no block size of its own; add `.block(..)`"));
            }
            _ if most < 256 => [most, 1, 1],
            [_, 1, 1] => [256, 1, 1],
            [_, _, 1] => [16, 16, 1],
            _ => [8, 8, 4],
        })
    }

    #[inline]
    fn shared_bytes(&self, kernel: &BlockRules, most: usize) -> Result<u32, String> {
        let (fixed, declared) = (kernel.static_shared_bytes, kernel.dynamic_shared_bytes as u64);
        match self.dynamic_shared_bytes.map(|bytes| if bytes == 0 { declared } else { bytes }) {
            Some(bytes) if bytes < declared => Err(problem!(
                "build.rs declares {declared} bytes of dynamic shared memory for it, more than {bytes}; leave `dynamic_shared_bytes` out"
            )),
            Some(bytes) if bytes <= most.saturating_sub(fixed) as u64 => Ok(bytes as u32),
            Some(bytes) => Err(problem!(
                "{bytes} dynamic and {fixed} static bytes of shared memory are more than the {most} that this GPU allows a block"
            )),
            None => Err(out_of_range("the dynamic shared memory")),
        }
    }
}

#[inline]
fn within(what: &str, sides: [u64; 3], most: [u32; 3]) -> Result<[u32; 3], String> {
    match (0..3).all(|side| sides[side] <= most[side].into()) {
        true => Ok(sides.map(|side| side as u32)),
        false => {
            Err(problem!("a {what} of {sides:?} is larger than the {most:?} that this GPU allows"))
        }
    }
}

fn out_of_range(what: &str) -> String {
    problem!("a size of {what} is negative, or its arithmetic overflowed")
}

impl Dim {
    #[inline]
    fn sides(self, what: &str) -> Result<[u64; 3], String> {
        self.0.ok_or_else(|| out_of_range(what))
    }
}
