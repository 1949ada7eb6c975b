//! What the driver says about a GPU.

use crate::driver::{self, call, query};
use crate::error::{Error, Result};
use crate::sys;
use cuda_model::ComputeCapability;

pub(super) struct Properties {
    pub limits: Limits,
    pub features: Features,
    pub name: String,
    pub capability: ComputeCapability,
    pub total_bytes: usize,
}

/// What a GPU allows a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most threads in a block.
    pub threads_per_block: u32,
    /// The most threads along each side of a block.
    pub block: [u32; 3],
    /// The most blocks along each side of a grid.
    pub grid: [u32; 3],
    /// The most bytes of shared memory for a block, static and dynamic together.
    pub shared_bytes_per_block: usize,
    /// The bytes of shared memory that the system keeps in each block, besides those.
    pub reserved_shared_bytes: usize,
    /// The number of multiprocessors.
    pub multiprocessors: u32,
}

/// What only some GPUs and drivers can do.
#[derive(Clone, Copy)]
pub(crate) struct Features {
    pub memory_pools: bool,
    pub clusters: bool,
    pub cooperation: bool,
    /// Whether it reads any host memory in place, so that the driver need not stage an upload.
    pub host_page_tables: bool,
    /// The bytes that a texture's address must be a multiple of, and the same for its pitch.
    pub texture_alignment: usize,
    pub pitch_alignment: usize,
}

impl Properties {
    /// Those of the driver's `device`.
    pub fn query(device: i32) -> Result<Self> {
        // SAFETY: the call only stores an integer.
        let attribute =
            |which| unsafe { query!(cuDeviceGetAttribute(which, device)) }.map(i32::unsigned_abs);
        let sides = |x| Ok::<_, Error>([attribute(x)?, attribute(x + 1)?, attribute(x + 2)?]);
        // A driver refuses the attributes that are newer than itself.
        let has = |which| attribute(which).is_ok_and(|value| value != 0);
        let mut name = [0u8; 256];
        // SAFETY: the length is that of the buffer.
        unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device)) }?;
        Ok(Self {
            name: driver::text(&name),
            capability: ComputeCapability {
                major: attribute(sys::DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u8,
                minor: attribute(sys::DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u8,
            },
            limits: Limits {
                threads_per_block: attribute(sys::DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                block: sides(sys::DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                grid: sides(sys::DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                shared_bytes_per_block: attribute(
                    sys::DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                )? as usize,
                reserved_shared_bytes: attribute(
                    sys::DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
                )
                .unwrap_or(0) as usize,
                multiprocessors: attribute(sys::DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            },
            // SAFETY: the call only stores an integer.
            total_bytes: unsafe { query!(cuDeviceTotalMem_v2(device)) }?,
            features: Features {
                texture_alignment: attribute(sys::DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)? as usize,
                pitch_alignment: attribute(sys::DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)? as usize,
                memory_pools: has(sys::DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED),
                clusters: has(sys::DEVICE_ATTRIBUTE_CLUSTER_LAUNCH),
                cooperation: has(sys::DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH),
                host_page_tables: has(
                    sys::DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES,
                ),
            },
        })
    }
}
