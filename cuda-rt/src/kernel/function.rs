//! A kernel on one GPU.

use super::loaded::Loaded;
use crate::device::lock;
use crate::driver::{call, query, sys};
use crate::launch::{BlockRules, Shape};
use crate::{BlockLimit, Device, Error, Launch, Resources, Result, Stream};
use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

/// A kernel that is loaded on one GPU, as the driver describes it.
pub struct Function {
    module: Arc<Loaded>,
    handle: sys::Handle,
    rules: BlockRules,
    resources: Resources,
    /// The dynamic shared memory that the driver is known to allow it.
    allowed_shared_bytes: AtomicU32,
}

impl Function {
    /// Finds `symbol`, whose code has these `bounds` and whose declaration may fix its `block`.
    pub(crate) fn new(
        module: Arc<Loaded>,
        symbol: &CStr,
        bounds: Option<BlockLimit>,
        block: Option<[u32; 3]>,
    ) -> Result<Self> {
        let handle = module.function(symbol)?;
        let attribute = |which| attribute(module.device, handle, which);
        let resources = Resources {
            registers: attribute(sys::FUNC_NUM_REGS)?,
            static_shared_bytes: attribute(sys::FUNC_SHARED_SIZE_BYTES)? as usize,
            local_bytes: attribute(sys::FUNC_LOCAL_SIZE_BYTES)? as usize,
            ..Resources::NONE
        };
        let rules = BlockRules {
            required: if let Some(BlockLimit::Exactly(shape)) = bounds {
                block.or(Some(shape))
            } else {
                block
            },
            has_bounds: bounds.is_some(),
            max_threads: attribute(sys::FUNC_MAX_THREADS_PER_BLOCK)?,
            static_shared_bytes: resources.static_shared_bytes,
        };
        Ok(Self { module, handle, rules, resources, allowed_shared_bytes: AtomicU32::new(0) })
    }

    /// Its GPU.
    #[inline]
    pub fn device(&self) -> Device {
        self.module.device
    }

    /// Its figures, from the driver.
    pub fn resources(&self) -> Resources {
        self.resources
    }

    /// The most threads in a block that its registers and launch bounds allow.
    pub fn max_threads_per_block(&self) -> u32 {
        self.rules.max_threads
    }

    /// The most dynamic shared memory that a launch can have.
    pub fn max_dynamic_shared_bytes(&self) -> usize {
        self.device()
            .limits()
            .shared_bytes_per_block
            .saturating_sub(self.resources.static_shared_bytes)
    }

    /// Every launch passes through here.
    ///
    /// # Safety
    /// `stream` must be on its GPU, `params` must point to its arguments, and it must be sound to run with them.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        name: &str,
        stream: &Stream,
        launch: &Launch,
        params: &mut [*mut c_void],
    ) -> Result<()> {
        let shape = launch.resolve(&self.rules, self.device().limits());
        let shape = shape.map_err(|problem| Error::Shape { kernel: name.to_owned(), problem })?;
        let Some(Shape { grid: [gx, gy, gz], block: [bx, by, bz], dynamic_shared_bytes: shared }) =
            shape
        else {
            return Ok(());
        };
        let queue = || {
            if shared > self.allowed_shared_bytes.load(Ordering::Acquire) {
                self.allow_shared_bytes(shared)?;
            }
            let (params, extra) = (params.as_mut_ptr(), std::ptr::null_mut());
            // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
            unsafe {
                call!(cuLaunchKernel(
                    self.handle,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared,
                    stream.0.handle,
                    params,
                    extra
                ))
            }
        };
        self.module
            .ordered(stream, || self.device().enter(queue))
            .map_err(|error| error.in_kernel(name))
    }

    /// Raises the driver's limit. Other declarations share the function, so it is never lowered.
    #[cold]
    fn allow_shared_bytes(&self, bytes: u32) -> Result<()> {
        static RAISING: Mutex<()> = Mutex::new(());
        const LIMIT: u32 = sys::FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let _alone = lock(&RAISING);
        let allowed = attribute(self.device(), self.handle, LIMIT)?;
        if allowed < bytes {
            // SAFETY: the function is alive.
            unsafe { call!(cuFuncSetAttribute(self.handle, LIMIT, bytes as i32)) }?;
        }
        self.allowed_shared_bytes.store(allowed.max(bytes), Ordering::Release);
        Ok(())
    }
}

fn attribute(device: Device, function: sys::Handle, which: u32) -> Result<u32> {
    // SAFETY: both callers hold the function's module.
    device.enter(|| unsafe { query!(cuFuncGetAttribute(which, function)) }).map(i32::unsigned_abs)
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function({:?} on {:?})", self.resources, self.device())
    }
}
