//! A kernel on one GPU.

use super::constraints::{Constraints, RawFunction};
use super::ordinary::OrdinaryShapes;
use super::{DeclaredBlock, Launch, LoadedModule};
use crate::context::{Device, Shape};
use crate::error::{Error, Result};
use crate::sync::lock;
use crate::{switches, sys};
use cuda_model::Resources;
use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

/// A kernel that is loaded on one GPU, as the driver describes it.
// The fields that each launch reads come first.
#[repr(C)]
pub struct Function {
    pub(super) raw: RawFunction,
    ordinary_shapes: OrdinaryShapes,
    /// The dynamic shared memory that the driver is known to allow it.
    allowed_shared_bytes: AtomicU32,
    /// Unlike the handle, it is never used again once the module is unloaded.
    pub(super) id: u64,
    pub(super) constraints: Constraints,
    /// Whether its source was compiled for sm_90 or later, and so can wait for the kernel ahead of it.
    pub(super) can_overlap: bool,
    pub(crate) module: Arc<LoadedModule>,
    resources: Resources,
}

impl Function {
    /// Finds the kernel `name` by its `symbol`. `built` has the figures that the driver does not know.
    pub(crate) fn new(
        module: Arc<LoadedModule>,
        name: &str,
        symbol: &CStr,
        block: DeclaredBlock,
        built: Resources,
    ) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let raw = RawFunction { device: module.device, handle: module.function(symbol)? };
        let reported = Resources {
            registers: raw.attribute(sys::FUNC_ATTRIBUTE_NUM_REGS)?,
            static_shared_bytes: raw.attribute(sys::FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize,
            local_bytes: raw.attribute(sys::FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
            reserved_shared_bytes: module.device.limits().reserved_shared_bytes,
            constant_bytes: raw.attribute(sys::FUNC_ATTRIBUTE_CONST_SIZE_BYTES)? as usize,
            max_threads_per_block: raw.attribute(sys::FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            ..built
        };
        let constraints = Constraints::query(name, raw, block, &reported)?;
        // Only the slow path orders a launch with copies of device variables, and waits for `CUDA_RT_SYNC=1`.
        let ordinary_shapes = match module.has_variables() || switches::sync() {
            true => OrdinaryShapes::default(),
            false => OrdinaryShapes::new(&constraints, module.device.limits()),
        };
        Ok(Self {
            raw,
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            constraints,
            allowed_shared_bytes: AtomicU32::new(0),
            ordinary_shapes,
            can_overlap: raw.attribute(sys::FUNC_ATTRIBUTE_PTX_VERSION)? >= 90,
            module,
            resources: Resources { max_threads_per_block: constraints.max_threads, ..reported },
        })
    }

    /// Its GPU.
    #[inline]
    pub fn device(&self) -> Device {
        self.raw.device
    }

    /// Its figures, from the driver. See [`Kernel::resources`](crate::Kernel::resources).
    pub fn resources(&self) -> Resources {
        self.resources
    }

    /// The most threads in a block that its registers and launch bounds allow.
    pub fn max_threads_per_block(&self) -> u32 {
        self.constraints.max_threads
    }

    /// Its `CUfunction`, for other libraries.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.handle.0
    }

    /// The most dynamic shared memory that a launch can have.
    pub fn max_dynamic_shared_bytes(&self) -> usize {
        self.device()
            .limits()
            .shared_bytes_per_block
            .saturating_sub(self.resources.static_shared_bytes)
    }

    /// The shape of `launch`, if it is ordinary and the driver needs no preparation for it.
    #[inline(always)]
    pub(super) fn ordinary_shape(&self, launch: &Launch) -> Option<Shape> {
        self.ordinary_shapes.shape(launch, self.allowed_shared_bytes.load(Ordering::Acquire))
    }

    /// Checks `launch`, and has the driver allow what it needs. `None` stands for no threads.
    #[inline]
    pub(super) fn prepare(&self, name: &str, launch: &Launch) -> Result<Option<Shape>> {
        if let Some(shape) = self.ordinary_shape(launch) {
            return Ok(Some(shape));
        }
        let shape = launch.resolve(&self.constraints, self.device().limits());
        let shape = shape.map_err(|problem| Error::shape(name, problem))?;
        if let Some(Shape { dynamic_shared_bytes: bytes, .. }) = shape
            && bytes > self.allowed_shared_bytes.load(Ordering::Acquire)
        {
            self.allow_shared_bytes(bytes).map_err(|error| error.in_kernel(name))?;
        }
        Ok(shape)
    }

    /// Raises the driver's limit. Other declarations share the function, so it is never lowered.
    #[cold]
    fn allow_shared_bytes(&self, bytes: u32) -> Result<()> {
        static RAISING: Mutex<()> = Mutex::new(());
        const LIMIT: u32 = sys::FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let _alone = lock(&RAISING);
        let allowed = self.raw.attribute(LIMIT)?;
        if allowed < bytes {
            self.raw.set_attribute(LIMIT, bytes)?;
        }
        self.allowed_shared_bytes.store(allowed.max(bytes), Ordering::Release);
        Ok(())
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function({:?} on {:?})", self.resources, self.device())
    }
}
