//! The driver's functions and constants, as `cuda.h` declares them.

use std::ffi::{c_char, c_int, c_uint, c_void};

pub type Status = c_uint;
pub type Address = u64;

/// A context, stream, event, module or function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: the driver's API is thread-safe, and Rust never reads through a handle.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Default for Handle {
    fn default() -> Self {
        Self(std::ptr::null_mut())
    }
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        /// A function that the driver lacks is `None`, and fails only what calls it.
        #[expect(non_snake_case, reason = "the fields are the driver's symbols")]
        pub struct Functions {
            $(pub $name: Option<unsafe extern "system" fn($($parameter),*) -> Status>,)*
        }

        impl Functions {
            /// # Safety
            /// `library` must be the CUDA driver.
            pub unsafe fn find(library: &'static libloading::Library) -> Self {
                // SAFETY: each type is the one that `cuda.h` gives the symbol.
                unsafe { Self { $($name: library.get(stringify!($name)).ok().map(|symbol| *symbol),)* } }
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_uint, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuCtxGetCurrent(*mut Handle);
    cuCtxSetCurrent(Handle);
    cuCtxSynchronize();
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamSynchronize(Handle);
    cuStreamWaitEvent(Handle, Handle, c_uint);
    cuEventCreate(*mut Handle, c_uint);
    cuEventRecord(Handle, Handle);
    cuEventQuery(Handle);
    cuEventSynchronize(Handle);
    // The `_v2` that `cuda.h` maps this to needs driver 12.8; this one is in every driver.
    cuEventElapsedTime(*mut f32, Handle, Handle);
    cuEventDestroy_v2(Handle);
    cuMemAllocAsync(*mut Address, usize, Handle);
    cuMemFreeAsync(Address, Handle);
    cuMemsetD8Async(Address, u8, usize, Handle);
    cuMemcpyHtoDAsync_v2(Address, *const c_void, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut c_void, Address, usize, Handle);
    cuMemcpyDtoDAsync_v2(Address, Address, usize, Handle);
    cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_uint, *mut *mut c_void);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleGetGlobal_v2(*mut Address, *mut usize, Handle, *const c_char);
    // These four need driver 12.4. Only cubins and fatbins that are loaded at run time use them.
    cuModuleGetFunctionCount(*mut c_uint, Handle);
    cuModuleEnumerateFunctions(*mut Handle, c_uint, Handle);
    cuFuncGetName(*mut *const c_char, Handle);
    cuFuncGetParamInfo(Handle, usize, *mut usize, *mut usize);
    cuFuncGetAttribute(*mut c_int, c_uint, Handle);
    cuFuncSetAttribute(Handle, c_uint, c_int);
    cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *mut c_void, *mut *mut c_void
    );
}

pub const ERROR_INVALID_VALUE: Status = 1;
pub const ERROR_OUT_OF_MEMORY: Status = 2;
pub const ERROR_STUB_LIBRARY: Status = 34;
pub const ERROR_NO_DEVICE: Status = 100;
pub const ERROR_UNSUPPORTED_PTX_VERSION: Status = 222;
pub const ERROR_JIT_COMPILATION_DISABLED: Status = 223;
pub const ERROR_NOT_FOUND: Status = 500;
pub const ERROR_NOT_READY: Status = 600;

pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DEFAULT: c_uint = 0;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const JIT_ERROR_LOG_BUFFER: c_uint = 5;
pub const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_uint = 6;

pub const DEVICE_MAX_THREADS_PER_BLOCK: c_uint = 1;
pub const DEVICE_MAX_BLOCK_DIM: [c_uint; 3] = [2, 3, 4];
pub const DEVICE_MAX_GRID_DIM: [c_uint; 3] = [5, 6, 7];
pub const DEVICE_MULTIPROCESSOR_COUNT: c_uint = 16;
pub const DEVICE_COMPUTE_CAPABILITY_MAJOR: c_uint = 75;
pub const DEVICE_COMPUTE_CAPABILITY_MINOR: c_uint = 76;
pub const DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_uint = 97;

pub const FUNC_MAX_THREADS_PER_BLOCK: c_uint = 0;
pub const FUNC_SHARED_SIZE_BYTES: c_uint = 1;
pub const FUNC_LOCAL_SIZE_BYTES: c_uint = 3;
pub const FUNC_NUM_REGS: c_uint = 4;
pub const FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_uint = 8;
