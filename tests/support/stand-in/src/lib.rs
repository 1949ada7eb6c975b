//! A stand-in for the CUDA driver. It keeps memory on the host, runs no kernel, and records what each
//! thread asks of it. It lacks the functions that came with driver 12.4, and `cuMemGetInfo_v2`.
//! Only its sm_90 GPUs have clusters and reach each other's memory, and its sm_70 has only the attributes of CUDA 10. Only its sm_75 claims
//! enough memory for the runtime to cache any, so on the others each allocation and free shows in the log.
//!
//! Handles are small numbers: a context is its GPU's ordinal plus one, a stream's remainder by
//! eight is its context, and an event holds the stream and the time that it was recorded at, and the grid
//! of the last launch before it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};

/// The compute capability of each GPU.
const GPUS: [(i32, i32); 4] = [(9, 0), (9, 0), (7, 5), (7, 0)];
/// Marks the handle of a module that was loaded as text.
const TEXT: usize = 1 << 40;
/// The handles up to this one are the default streams, which each context has.
const LAST_DEFAULT_STREAM: usize = 2;
const INVALID_VALUE: u32 = 1;
const INVALID_CONTEXT: u32 = 201;
const CAPTURE_UNSUPPORTED: u32 = 900;
const NOT_SUPPORTED: u32 = 801;
const NOT_READY: u32 = 600;
const INVALID_CLUSTER_SIZE: u32 = 912;
const RELAXED: u32 = 2;

type Callback = unsafe extern "system" fn(usize, u32, usize);

thread_local! {
    static CONTEXT: Cell<usize> = const { Cell::new(0) };
    static LOG: RefCell<String> = const { RefCell::new(String::new()) };
    static TAKEN: RefCell<CString> = RefCell::default();
    static FAILURE: RefCell<Option<(String, u32)>> = const { RefCell::new(None) };
    /// Microseconds. A launch takes as many as its block is threads away from 128.
    static CLOCK: Cell<usize> = const { Cell::new(0) };
    /// The streams of a strict capture: the first, and those that joined it.
    static CAPTURING: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) };
    /// Whether a wait also logs the grid of the last launch that it covers.
    static DETAILS_WAITS: Cell<bool> = const { Cell::new(false) };
    static LAST_GRIDS: RefCell<BTreeMap<usize, usize>> = const { RefCell::new(BTreeMap::new()) };
    /// A stream that still has work, and for how many more queries.
    static BUSY: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static CALLBACKS: RefCell<Vec<(Callback, usize)>> = const { RefCell::new(Vec::new()) };
    static PARAMETER_SIZES: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

static HANDLES: AtomicUsize = AtomicUsize::new(1);
static VARIABLES: Mutex<BTreeMap<(usize, CString), u64>> = Mutex::new(BTreeMap::new());
static FUNCTIONS: Mutex<BTreeMap<(usize, CString), &'static Function>> =
    Mutex::new(BTreeMap::new());

struct Function {
    name: String,
    /// What its source was compiled for: its GPU, unless it was loaded as text, which counts as sm_75.
    arch: i32,
    dynamic_shared_limit: AtomicI32,
}

impl Function {
    /// The stand-in reads no code, so the tests' kernels say by their names what their directives are.
    fn has_clusters_of_two(&self) -> bool {
        matches!(&*self.name, "in_pairs" | "as_pairs")
    }
}

#[derive(Default)]
struct Event {
    stream: usize,
    time: usize,
    last_grid: usize,
    is_captured: bool,
}

macro_rules! log {
    ($($text:tt)*) => { LOG.with_borrow_mut(|log| *log += &(format!($($text)*) + "\n")) };
}

/// Each function succeeds unless it was told to fail, it returns early, or the handle after `in`
/// belongs to a context other than the thread's.
macro_rules! driver {
    ($($name:ident($($parameter:ident: $ty:ty),*) $(in $handle:ident)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        unsafe extern "system" fn $name($($parameter: $ty),*) -> u32 {
            if let Some((_, code)) = FAILURE.with_borrow_mut(|it| it.take_if(|(name, _)| name == stringify!($name))) {
                return code;
            }
            $(if $handle % 8 != CONTEXT.get() && $handle > LAST_DEFAULT_STREAM {
                return INVALID_CONTEXT;
            })?
            // SAFETY: the caller passes what the driver's documentation asks for.
            unsafe { $body };
            0
        }
    )*};
}

mod capture;
mod images;
mod launch;
mod memory;

/// NVRTC asks for the driver's cache with this, and crashes if the function is missing.
#[unsafe(no_mangle)]
extern "system" fn cuGetExportTable(_table: *mut *const c_void, _id: *const c_void) -> u32 {
    NOT_SUPPORTED
}

fn is_captured(stream: usize) -> bool {
    CAPTURING.with_borrow(|streams| streams.contains(&stream))
}

/// Whether a capture forbids this thread to wait and to free, as it does in the real driver.
fn is_restricted() -> bool {
    CAPTURE_MODE.get() != RELAXED && CAPTURING.with_borrow(|streams| !streams.is_empty())
}

fn new_handle() -> usize {
    HANDLES.fetch_add(1, Relaxed) * 8 + CONTEXT.get()
}

driver! {
    stand_in_take_log(text: *mut *const c_char) {
        TAKEN.set(CString::new(LOG.take()).unwrap());
        *text = TAKEN.with_borrow(|taken| taken.as_ptr());
    }
    stand_in_fail_next(name: *const c_char, code: u32) {
        FAILURE.set(Some((CStr::from_ptr(name).to_string_lossy().into_owned(), code)));
    }
    stand_in_record_parameters(sizes: *const usize, count: usize) {
        PARAMETER_SIZES.set(std::slice::from_raw_parts(sizes, count).to_vec());
    }

    stand_in_capture(stream: usize) { CAPTURING.set(Vec::from_iter((stream != 0).then_some(stream))) }

    stand_in_runtime_launch(stream: usize) in stream { log!("{stream}: launcher") }

    stand_in_detail_waits() { DETAILS_WAITS.set(true) }
    stand_in_keep_busy(stream: usize, queries: usize) { BUSY.set((stream, queries)) }

    cuInit(_flags: u32) {}
    cuDriverGetVersion(version: *mut i32) { *version = 12020 }
    cuGetErrorName(code: u32, name: *mut *const c_char) { *name = CString::new(format!("ERROR_{code}")).unwrap().into_raw() }
    cuGetErrorString(_code: u32, text: *mut *const c_char) { *text = c"planted".as_ptr() }
    cuDeviceGetCount(count: *mut i32) { *count = GPUS.len() as i32 }
    cuDeviceGet(device: *mut i32, ordinal: i32) { *device = ordinal }
    cuDeviceGetName(name: *mut c_char, _length: i32, _device: i32) { name.copy_from(c"Stand-in".as_ptr(), 9) }
    cuDeviceGetAttribute(value: *mut i32, which: u32, device: i32) {
        *value = match which {
            1..=3 => 1024,
            4 | 16 => 64,
            5 => i32::MAX,
            14 => 512,
            51 => 32,
            6 | 7 => 65535,
            75 => GPUS[device as usize].0,
            76 => GPUS[device as usize].1,
            95 => 1,
            97 => 100_000,
            111 if GPUS[device as usize] > (7, 0) => if GPUS[device as usize].0 >= 8 { 1024 } else { 0 },
            115 => (GPUS[device as usize] > (7, 0)).into(),
            120 if GPUS[device as usize].0 >= 9 => 1,
            _ => return INVALID_VALUE,
        }
    }
    cuDeviceTotalMem_v2(bytes: *mut usize, device: i32) { *bytes = if device == 2 { 1 << 20 } else { 16 } }
    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) { *context = device as usize + 1 }
    cuDevicePrimaryCtxRelease_v2(_device: i32) {}
    cuDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) { *can = (device + peer == 1).into() }
    cuCtxGetCurrent(context: *mut usize) { *context = CONTEXT.get() }
    cuCtxSetCurrent(context: usize) { CONTEXT.set(context) }
    cuCtxSynchronize() {
        if CAPTURING.with_borrow(|streams| !streams.is_empty()) {
            return CAPTURE_UNSUPPORTED;
        }
        log!("synchronize the device");
    }

    cuStreamCreate(stream: *mut usize, _flags: u32) { *stream = new_handle() }
    cuStreamDestroy_v2(_stream: usize) {}
    cuStreamSynchronize(stream: usize) in stream {
        if is_restricted() {
            return CAPTURE_UNSUPPORTED;
        }
        log!("{stream}: synchronize");
    }
    cuStreamQuery(stream: usize) in stream {
        if let (busy, queries @ 1..) = BUSY.get() && busy == stream {
            BUSY.set((stream, queries - 1));
            log!("{stream}: is busy");
            return NOT_READY;
        }
    }
    cuStreamWaitEvent(stream: usize, event: &Event, _flags: u32) in stream {
        if event.is_captured {
            CAPTURING.with_borrow_mut(|streams| streams.push(stream));
        }
        log!("{stream}: wait for {}", event.stream);
        if DETAILS_WAITS.get() {
            log!("up to launch {}", event.last_grid);
        }
    }
    cuStreamAddCallback(stream: usize, function: Callback, data: usize, _flags: u32) in stream {
        CALLBACKS.with_borrow_mut(|callbacks| callbacks.push((function, data)));
    }
    stand_in_run_callbacks(status: u32) {
        CALLBACKS.take().into_iter().for_each(|(function, data)| function(0, status, data));
    }
    cuStreamIsCapturing(stream: usize, status: *mut u32) in stream { *status = is_captured(stream).into() }
    cuThreadExchangeStreamCaptureMode(mode: *mut u32) { *mode = CAPTURE_MODE.replace(*mode) }
    cuEventCreate(event: *mut *mut Event, _flags: u32) { *event = Box::into_raw(Box::default()) }
    cuEventRecord(event: &mut Event, stream: usize) in stream {
        let last_grid = LAST_GRIDS.with_borrow(|grids| grids.get(&stream).copied().unwrap_or(0));
        *event = Event { stream, time: CLOCK.get(), last_grid, is_captured: is_captured(stream) };
        if DETAILS_WAITS.get() {
            log!("{stream}: record");
        }
    }
    cuEventQuery(_event: &Event) {}
    cuEventSynchronize(event: &Event) {
        if is_restricted() {
            return CAPTURE_UNSUPPORTED;
        }
        log!("{}: synchronize an event", event.stream);
    }
    cuEventElapsedTime(milliseconds: *mut f32, start: &Event, end: &Event) { *milliseconds = 1.0 + (end.time as f32 - start.time as f32) / 1e3 }
    cuEventDestroy_v2(event: *mut Event) { drop(Box::from_raw(event)) }

    cuModuleLoadDataEx(module: *mut usize, image: *const u32, _count: u32, _options: *mut u32, _values: *mut *mut c_void) {
        let is_fatbin = image.read_unaligned() == 0xba55_ed50;
        log!("load {}", if is_fatbin { "a fatbin" } else { "text" });
        *module = new_handle() + if is_fatbin { 0 } else { TEXT };
    }
    cuModuleUnload(module: usize) in module { log!("unload") }
    cuModuleGetFunction(function: *mut *const Function, module: usize, name: *const c_char) in module {
        let name = CStr::from_ptr(name);
        let (major, minor) = if module >= TEXT { (7, 5) } else { GPUS[CONTEXT.get() - 1] };
        let new = || &*Box::leak(Box::new(Function { name: name.to_string_lossy().into_owned(), arch: major * 10 + minor, dynamic_shared_limit: 49152.into() }));
        *function = *FUNCTIONS.lock().unwrap().entry((module, name.to_owned())).or_insert_with(new);
    }
    cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut usize, module: usize, name: *const c_char) in module {
        *bytes = 4;
        *address = *VARIABLES.lock().unwrap().entry((module, CStr::from_ptr(name).to_owned())).or_insert_with(|| memory::allocate(4));
    }
    cuFuncGetAttribute(value: *mut i32, which: u32, function: &Function) {
        *value = match which {
            0 => 1024,
            10 => (function.name == "any_cluster").into(),
            11..=13 if function.has_clusters_of_two() => if which == 11 { 2 } else { 1 },
            5 => function.arch,
            8 => function.dynamic_shared_limit.load(Relaxed),
            _ => 0,
        }
    }
    cuFuncSetAttribute(function: &Function, which: u32, value: i32) {
        log!("set attribute {which} of {} to {value}", function.name);
        if which == 8 {
            function.dynamic_shared_limit.store(value, Relaxed);
        }
    }
}
