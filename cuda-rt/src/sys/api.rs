//! The driver's functions, structs and constants. A test holds each against `cuda.h`.

use std::ffi::{c_char, c_int, c_uint, c_void};

pub type Status = c_uint;
pub type Address = u64;
pub type HostFunction = unsafe extern "system" fn(*mut c_void);
pub type StreamCallback = unsafe extern "system" fn(Handle, Status, *mut c_void);

/// The handle that means another stream on each thread.
pub const PER_THREAD_STREAM: usize = 2;

/// A context, stream, event, module, function, pool, graph or node, or page-locked memory.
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

// Each symbol is the oldest that does the job, under the version that `cudaTypedefs.h` gives it.
functions! {
    2000 cuInit(c_uint);
    2020 cuDriverGetVersion(*mut c_int);
    6000 cuGetErrorName(Status, *mut *const c_char);
    6000 cuGetErrorString(Status, *mut *const c_char);
    2000 cuDeviceGetCount(*mut c_int);
    2000 cuDeviceGet(*mut c_int, c_int);
    2000 cuDeviceGetName(*mut c_char, c_int, c_int);
    2000 cuDeviceGetAttribute(*mut c_int, c_uint, c_int);
    3020 cuDeviceTotalMem_v2(*mut usize, c_int);
    7000 cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    4000 cuCtxGetCurrent(*mut Handle);
    4000 cuCtxSetCurrent(Handle);
    2000 cuCtxSynchronize();
    4000 cuDeviceCanAccessPeer(*mut c_int, c_int, c_int);
    4000 cuCtxEnablePeerAccess(Handle, c_uint);

    2000 cuStreamCreate(*mut Handle, c_uint);
    2000 cuStreamSynchronize(Handle);
    2000 cuStreamQuery(Handle);
    3020 cuStreamWaitEvent(Handle, Handle, c_uint);
    5000 cuStreamAddCallback(Handle, StreamCallback, *mut c_void, c_uint);
    10000 cuStreamIsCapturing(Handle, *mut c_uint);
    11030 cuStreamGetCaptureInfo_v2(
        Handle, *mut c_uint, *mut u64, *mut Handle, *mut *const Handle, *mut usize
    );
    10010 cuThreadExchangeStreamCaptureMode(*mut c_uint);
    2000 cuEventCreate(*mut Handle, c_uint);
    2000 cuEventRecord(Handle, Handle);
    2000 cuEventQuery(Handle);
    2000 cuEventSynchronize(Handle);
    2000 cuEventElapsedTime(*mut f32, Handle, Handle);
    4000 cuEventDestroy_v2(Handle);

    3020 cuMemGetInfo_v2(*mut usize, *mut usize);
    3020 cuMemAlloc_v2(*mut Address, usize);
    3020 cuMemFree_v2(Address);
    11020 cuMemPoolCreate(*mut Handle, *const PoolProperties);
    11020 cuMemPoolGetAttribute(Handle, c_uint, *mut c_void);
    11020 cuMemPoolSetAttribute(Handle, c_uint, *mut c_void);
    11020 cuMemPoolSetAccess(Handle, *const PoolAccess, usize);
    11020 cuMemPoolTrimTo(Handle, usize);
    11020 cuMemAllocFromPoolAsync(*mut Address, usize, Handle, Handle);
    11020 cuMemFreeAsync(Address, Handle);
    2020 cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    2000 cuMemFreeHost(*mut c_void);
    7000 cuPointerGetAttributes(c_uint, *mut c_uint, *mut *mut c_void, Address);
    3020 cuMemsetD8Async(Address, u8, usize, Handle);
    3020 cuMemsetD16Async(Address, u16, usize, Handle);
    3020 cuMemsetD32Async(Address, c_uint, usize, Handle);
    3020 cuMemsetD2D8Async(Address, usize, u8, usize, usize, Handle);
    3020 cuMemsetD2D32Async(Address, usize, c_uint, usize, usize, Handle);
    3020 cuMemcpyHtoDAsync_v2(Address, *const c_void, usize, Handle);
    3020 cuMemcpyDtoHAsync_v2(*mut c_void, Address, usize, Handle);
    3020 cuMemcpyDtoDAsync_v2(Address, Address, usize, Handle);
    4000 cuMemcpyPeerAsync(Address, Handle, Address, Handle, usize, Handle);
    3020 cuMemcpy2DAsync_v2(*const Copy2d, Handle);
    3020 cuArray3DCreate_v2(*mut Handle, *const ArrayDescription);
    2000 cuArrayDestroy(Handle);
    5000 cuTexObjectCreate(*mut u64, *const Resource, *const TextureDescription, *const ResourceView);
    5000 cuTexObjectDestroy(u64);
    5000 cuSurfObjectCreate(*mut u64, *const Resource);
    5000 cuSurfObjectDestroy(u64);
    12000 cuTensorMapEncodeTiled(
        *mut [u64; 16], c_uint, u32, *mut c_void, *const u64, *const u64, *const u32, *const u32,
        c_uint, c_uint, c_uint, c_uint
    );

    2010 cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_uint, *mut *mut c_void);
    2000 cuModuleUnload(Handle);
    2000 cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    3020 cuModuleGetGlobal_v2(*mut Address, *mut usize, Handle, *const c_char);
    12040 cuModuleGetFunctionCount(*mut c_uint, Handle);
    12040 cuModuleEnumerateFunctions(*mut Handle, c_uint, Handle);
    12030 cuFuncGetName(*mut *const c_char, Handle);
    12040 cuFuncGetParamInfo(Handle, usize, *mut usize, *mut usize);
    2020 cuFuncGetAttribute(*mut c_int, c_uint, Handle);
    9000 cuFuncSetAttribute(Handle, c_uint, c_int);
    6050 cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize);
    11070 cuOccupancyMaxActiveClusters(*mut c_int, Handle, *const LaunchConfig);
    11070 cuOccupancyMaxPotentialClusterSize(*mut c_int, Handle, *const LaunchConfig);

    4000 cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *mut c_void, *mut *mut c_void
    );
    11060 cuLaunchKernelEx(*const LaunchConfig, Handle, *mut *mut c_void, *mut *mut c_void);

    10000 cuGraphCreate(*mut Handle, c_uint);
    10000 cuGraphDestroy(Handle);
    10000 cuGraphAddKernelNode(*mut Handle, Handle, *const Handle, usize, *const KernelNode);
    11000 cuGraphKernelNodeSetAttribute(Handle, c_uint, *const [c_uint; 16]);
    12030 cuGraphAddDependencies_v2(Handle, *const Handle, *const Handle, *const Edge, usize);
    11040 cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
    10010 cuGraphExecKernelNodeSetParams(Handle, Handle, *const KernelNode);
    10000 cuGraphLaunch(Handle, Handle);
    10000 cuGraphExecDestroy(Handle);
    11030 cuUserObjectCreate(*mut Handle, *mut c_void, HostFunction, c_uint, c_uint);
    11030 cuUserObjectRelease(Handle, c_uint);
    11030 cuGraphRetainUserObject(Handle, Handle, c_uint, c_uint);
}

/// The source or the destination in a [`Copy2d`]. Only the address of its `memory_type` counts.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct CopySide {
    pub x_bytes: usize,
    pub y: usize,
    pub memory_type: c_uint,
    pub host: Handle,
    pub device: Address,
    pub array: Handle,
    pub pitch_bytes: usize,
}

/// The union in a [`Resource`]. An array has only the first field, and linear memory only one size: its bytes.
#[derive(Default)]
#[repr(C)]
pub struct MemoryDescription {
    pub address_or_array: u64,
    pub format: c_uint,
    pub channels: c_uint,
    /// The width, the height and the pitch in bytes.
    pub sizes: [usize; 3],
    pub reserved: [u64; 11],
}

// Each field stands beside the C field at which it starts.
records! {
    LaunchConfig = CUlaunchConfig {
        grid = gridDimX: [c_uint; 3],
        block = blockDimX: [c_uint; 3],
        shared_bytes = sharedMemBytes: c_uint,
        stream = hStream: Handle,
        attributes = attrs: *const LaunchAttribute,
        attribute_count = numAttrs: c_uint,
    }
    #[repr(align(8))]
    #[derive(Clone, Copy, Default)]
    LaunchAttribute = CUlaunchAttribute {
        id = id: c_uint,
        padding = pad: c_uint,
        value = value: [c_uint; 16],
    }
    KernelNode = CUDA_KERNEL_NODE_PARAMS_v1 {
        function = func: Handle,
        grid = gridDimX: [c_uint; 3],
        block = blockDimX: [c_uint; 3],
        shared_bytes = sharedMemBytes: c_uint,
        params = kernelParams: *mut *mut c_void,
        extra = extra: *mut *mut c_void,
    }
    PoolProperties = CUmemPoolProps {
        allocation_type = allocType: c_uint,
        handle_types = handleTypes: c_uint,
        location = location: [c_uint; 2],
        defaults = win32SecurityAttributes: [u64; 9],
    }
    PoolAccess = CUmemAccessDesc {
        location = location: [c_uint; 2],
        flags = flags: c_uint,
    }
    Copy2d = CUDA_MEMCPY2D {
        from = srcXInBytes: CopySide,
        to = dstXInBytes: CopySide,
        width_bytes = WidthInBytes: usize,
        height = Height: usize,
    }
    ArrayDescription = CUDA_ARRAY3D_DESCRIPTOR {
        size = Width: [usize; 3],
        format = Format: c_uint,
        channels = NumChannels: c_uint,
        flags = Flags: c_uint,
    }
    #[derive(Default)]
    Resource = CUDA_RESOURCE_DESC {
        kind = resType: c_uint,
        memory = res: MemoryDescription,
        flags = flags: c_uint,
    }
    #[derive(Default)]
    TextureDescription = CUDA_TEXTURE_DESC {
        address_modes = addressMode: [c_uint; 3],
        filter_mode = filterMode: c_uint,
        flags = flags: c_uint,
        defaults = maxAnisotropy: [c_uint; 21],
    }
    ResourceView = CUDA_RESOURCE_VIEW_DESC {
        fields = format: [u64; 14],
    }
    Edge = CUgraphEdgeData {
        from_port = from_port: u8,
        to_port = to_port: u8,
        kind = type: u8,
        reserved = reserved: [u8; 5],
    }
}

// In `cuda.h` the errors and the flags of arrays start with `CUDA_`, and all others with `CU_`.
constants! {
    ERROR_INVALID_VALUE = 1;
    ERROR_OUT_OF_MEMORY = 2;
    ERROR_STUB_LIBRARY = 34;
    ERROR_NO_DEVICE = 100;
    ERROR_UNSUPPORTED_PTX_VERSION = 222;
    ERROR_JIT_COMPILATION_DISABLED = 223;
    ERROR_CONTAINED = 226;
    ERROR_NOT_FOUND = 500;
    ERROR_NOT_READY = 600;
    ERROR_ILLEGAL_ADDRESS = 700;
    ERROR_LAUNCH_TIMEOUT = 702;
    ERROR_ASSERT = 710;
    ERROR_HARDWARE_STACK_ERROR = 714;
    ERROR_LAUNCH_FAILED = 719;
    ERROR_TENSOR_MEMORY_LEAK = 721;
    ERROR_MPS_CLIENT_TERMINATED = 810;
    ERROR_EXTERNAL_DEVICE = 911;
    ERROR_INVALID_CLUSTER_SIZE = 912;

    STREAM_NON_BLOCKING = 1;
    STREAM_CAPTURE_STATUS_NONE = 0;
    STREAM_CAPTURE_MODE_RELAXED = 2;
    EVENT_DEFAULT = 0;
    EVENT_DISABLE_TIMING = 2;
    JIT_ERROR_LOG_BUFFER = 5;
    JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6;
    POINTER_ATTRIBUTE_MEMORY_TYPE = 2;
    USER_OBJECT_NO_DESTRUCTOR_SYNC = 1;
    GRAPH_USER_OBJECT_MOVE = 1;

    MEM_ALLOCATION_TYPE_PINNED = 1;
    MEM_HANDLE_TYPE_NONE = 0;
    MEM_LOCATION_TYPE_DEVICE = 1;
    MEM_ACCESS_FLAGS_PROT_READWRITE = 3;
    MEMORYTYPE_HOST = 1;
    MEMORYTYPE_DEVICE = 2;
    MEMORYTYPE_ARRAY = 3;
    MEMPOOL_ATTR_RELEASE_THRESHOLD = 4;
    MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5;

    DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1;
    DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2;
    DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5;
    DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT = 14;
    DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16;
    DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT = 51;
    DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
    DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
    DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95;
    DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97;
    DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES = 100;
    DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK = 111;
    DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115;
    DEVICE_ATTRIBUTE_CLUSTER_LAUNCH = 120;

    FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0;
    FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1;
    FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2;
    FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3;
    FUNC_ATTRIBUTE_NUM_REGS = 4;
    FUNC_ATTRIBUTE_PTX_VERSION = 5;
    FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;
    FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET = 10;
    FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH = 11;
    FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14;

    LAUNCH_ATTRIBUTE_COOPERATIVE = 2;
    LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4;
    LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6;
    GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1;
    GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1;

    AD_FORMAT_UNSIGNED_INT8 = 0x01;
    AD_FORMAT_UNSIGNED_INT16 = 0x02;
    AD_FORMAT_UNSIGNED_INT32 = 0x03;
    AD_FORMAT_SIGNED_INT8 = 0x08;
    AD_FORMAT_SIGNED_INT16 = 0x09;
    AD_FORMAT_SIGNED_INT32 = 0x0a;
    AD_FORMAT_HALF = 0x10;
    AD_FORMAT_FLOAT = 0x20;
    ARRAY3D_SURFACE_LDST = 2;
    RESOURCE_TYPE_ARRAY = 0;
    RESOURCE_TYPE_LINEAR = 2;
    RESOURCE_TYPE_PITCH2D = 3;
    TR_ADDRESS_MODE_WRAP = 0;
    TR_ADDRESS_MODE_CLAMP = 1;
    TR_ADDRESS_MODE_MIRROR = 2;
    TR_ADDRESS_MODE_BORDER = 3;
    TR_FILTER_MODE_POINT = 0;
    TR_FILTER_MODE_LINEAR = 1;
    TRSF_READ_AS_INTEGER = 1;
    TRSF_NORMALIZED_COORDINATES = 2;

    TENSOR_MAP_DATA_TYPE_UINT8 = 0;
    TENSOR_MAP_DATA_TYPE_UINT16 = 1;
    TENSOR_MAP_DATA_TYPE_UINT32 = 2;
    TENSOR_MAP_DATA_TYPE_INT32 = 3;
    TENSOR_MAP_DATA_TYPE_UINT64 = 4;
    TENSOR_MAP_DATA_TYPE_INT64 = 5;
    TENSOR_MAP_DATA_TYPE_FLOAT16 = 6;
    TENSOR_MAP_DATA_TYPE_FLOAT32 = 7;
    TENSOR_MAP_DATA_TYPE_FLOAT64 = 8;
    TENSOR_MAP_DATA_TYPE_BFLOAT16 = 9;
    TENSOR_MAP_INTERLEAVE_NONE = 0;
    TENSOR_MAP_SWIZZLE_NONE = 0;
    TENSOR_MAP_SWIZZLE_32B = 1;
    TENSOR_MAP_SWIZZLE_64B = 2;
    TENSOR_MAP_SWIZZLE_128B = 3;
    TENSOR_MAP_L2_PROMOTION_NONE = 0;
    TENSOR_MAP_L2_PROMOTION_L2_64B = 1;
    TENSOR_MAP_L2_PROMOTION_L2_128B = 2;
    TENSOR_MAP_L2_PROMOTION_L2_256B = 3;
    TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0;
    TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA = 1;
}
