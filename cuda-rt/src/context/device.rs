//! GPUs.

use super::pinned_pool::PinnedPool;
use super::pool::Pool;
use super::properties::{Features, Properties};
use super::replay::foreign_replay;
use super::{CurrentContext, Limits, Queue, Stream, TimelinePoint, drop_postponed};
use crate::append_only::AppendOnlyList;
use crate::driver::{call, query};
use crate::error::{Error, Result};
use crate::sync::lock;
use crate::sys;
use cuda_model::ComputeCapability;
use std::collections::VecDeque;
use std::fmt;
use std::sync::{Mutex, OnceLock};

/// A dropped stream that still has work is passed over, unless this many are.
const MOST_BUSY_DROPPED_STREAMS: usize = 32;

/// A GPU, through its primary context: the one that CUDA's runtime and other libraries use too.
///
/// It stays open until the process ends, and any thread may use it.
#[derive(Clone, Copy)]
pub struct Device(&'static DeviceState);

struct DeviceState {
    ordinal: usize,
    context: sys::Handle,
    properties: Properties,
    queues: AppendOnlyList<Queue>,
    /// Streams that were dropped, oldest first. Buffers remember the streams that read them, so reuse bounds
    /// those lists.
    dropped: Mutex<VecDeque<&'static Queue>>,
    /// A stream that no user has, and so no one captures.
    private: OnceLock<&'static Queue>,
    /// Those of `queues` that another library made.
    adopted: AppendOnlyList<&'static Queue>,
    /// What stands in for another library's stream during a replay. No memory remembers these.
    for_foreign_replays: AppendOnlyList<Queue>,
    /// Streams that do nothing but wake a future, and are free for the next.
    idle_wakers: Mutex<Vec<&'static Queue>>,
    pool: Pool,
    pinned_pool: PinnedPool,
}

/// A GPU's memory at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryInfo {
    /// The bytes that are not in use. They include what this crate keeps for later allocations, which
    /// another process gets only after [`Device::trim`].
    pub free: usize,
    /// All its bytes.
    pub total: usize,
}

static OPEN: AppendOnlyList<DeviceState> = AppendOnlyList::new();

impl Device {
    /// The number of GPUs that the driver sees.
    ///
    /// # Errors
    /// [`Error::NoDriver`] where there is no driver.
    pub fn count() -> Result<usize> {
        // SAFETY: the calls take no handles, and zero is the only valid flag.
        match unsafe { call!(cuInit(0)).and_then(|()| query!(cuDeviceGetCount())) } {
            Err(Error::Driver(error)) if error.code == sys::ERROR_NO_DEVICE => Ok(0),
            Err(Error::Driver(error)) if error.code == sys::ERROR_STUB_LIBRARY => {
                Err(Error::NoDriver {
                    reason: "the library on the path is the toolkit's stub".into(),
                })
            }
            count => Ok(count? as usize),
        }
    }

    /// Opens the GPU with this number, counted from zero.
    ///
    /// # Errors
    /// One for which [`Error::is_no_gpu`] holds, on a machine without a GPU.
    #[inline]
    pub fn new(ordinal: usize) -> Result<Self> {
        static OPENING: Mutex<()> = Mutex::new(());
        let find = || Self::opened().find(|device| device.ordinal() == ordinal).map(Ok);
        find().unwrap_or_else(|| {
            let _alone = lock(&OPENING);
            find().unwrap_or_else(|| Ok(Self(OPEN.push(DeviceState::new(ordinal)?))))
        })
    }

    /// The devices that this process has opened.
    pub(crate) fn opened() -> impl Iterator<Item = Self> {
        OPEN.iter().map(Self)
    }

    /// Its number.
    #[inline]
    pub fn ordinal(self) -> usize {
        self.0.ordinal
    }

    /// Its product name.
    pub fn name(self) -> &'static str {
        &self.0.properties.name
    }

    /// Its architecture.
    pub fn compute_capability(self) -> ComputeCapability {
        self.0.properties.capability
    }

    /// What it allows a launch.
    #[inline]
    pub fn limits(self) -> &'static Limits {
        &self.0.properties.limits
    }

    #[inline]
    pub(crate) fn features(self) -> Features {
        self.0.properties.features
    }

    /// Its primary `CUcontext`, for other libraries.
    #[inline]
    pub fn as_raw(self) -> *mut std::ffi::c_void {
        self.0.context.0
    }

    /// How much memory it has. That of a dropped buffer counts as free once its stream is waited for.
    pub fn memory(self) -> Result<MemoryInfo> {
        self.enter(|| {
            let mut total = 0;
            // SAFETY: the call only stores two integers.
            let free: usize = unsafe { query!(cuMemGetInfo_v2(&raw mut total)) }?;
            Ok(MemoryInfo { free: free + self.pool().unused_bytes()?, total })
        })
    }

    /// Gives the system the memory of dropped buffers and [`Pinned`](crate::Pinned) arrays, which is
    /// otherwise kept for later allocations. It waits for this crate's streams on the GPU.
    pub fn trim(self) -> Result<()> {
        drop_postponed();
        for queue in self.queues() {
            if !queue.stream_ref().is_capturing()? {
                queue.return_unused_memory()?;
                queue.stream_ref().synchronize()?;
            }
        }
        self.enter(|| self.pool().trim())?;
        self.free_pinned_down_to(0)
    }

    /// A stream that waits for no other, not even the default one.
    pub fn stream(self) -> Result<Stream> {
        let mut dropped = lock(&self.0.dropped);
        let idle = dropped.iter().rposition(|queue| queue.is_idle());
        let oldest =
            || dropped.iter().position(|queue| queue.stream_ref().is_capturing() == Ok(false));
        let busy = || oldest().filter(|_| dropped.len() >= MOST_BUSY_DROPPED_STREAMS);
        let reused = idle.or_else(busy).and_then(|index| dropped.remove(index));
        reused.map_or_else(|| self.new_queue(), Ok).map(Stream)
    }

    /// Waits for the work of every stream.
    pub fn synchronize(self) -> Result<()> {
        self.wait_for_all_streams()?;
        self.release_after_wait();
        Ok(())
    }

    pub(crate) fn wait_for_all_streams(self) -> Result<()> {
        let ends = Vec::from_iter(self.queues().map(Queue::tick));
        self.flush()?;
        // SAFETY: the call has no arguments.
        self.enter(|| unsafe { call!(cuCtxSynchronize()) })?;
        ends.into_iter().for_each(TimelinePoint::note_finished);
        Ok(())
    }

    /// Hands the driver the launches that replays hold back, on every stream.
    pub(crate) fn flush(self) -> Result<()> {
        // Only its own thread can reach a per-thread stream.
        let stand_ins = self.0.for_foreign_replays.iter();
        let stand_ins = stand_ins.filter(|it| it.handle.0.addr() != sys::PER_THREAD_STREAM);
        self.queues().chain(stand_ins).chain(foreign_replay()).try_for_each(Queue::flush)
    }

    /// Releases what had to wait for a moment at which the thread blocks anyway.
    pub(crate) fn release_after_wait(self) {
        drop_postponed();
        self.free_excess_pinned_if_idle();
    }

    pub(super) fn queues(self) -> impl Iterator<Item = &'static Queue> {
        self.0.queues.iter()
    }

    fn new_queue(self) -> Result<&'static Queue> {
        Ok(self.0.queues.push(Queue::new(self)?))
    }

    #[inline]
    pub(super) fn adopted_queue(self, handle: sys::Handle) -> Option<&'static Queue> {
        self.0.adopted.iter().copied().find(|queue| queue.handle == handle)
    }

    /// Another library's stream as one of this crate's. The first call for a stream keeps `owner` for ever.
    ///
    /// # Safety
    /// `handle` must be one stream of this GPU on all threads, for as long as `owner` is not dropped.
    #[cfg(feature = "cudarc")]
    pub(crate) unsafe fn adopt(self, handle: sys::Handle, owner: impl Send) -> Result<Stream> {
        // The stream's launches will no longer come by a replay that is under way.
        if foreign_replay().is_some() {
            let problem = "cannot adopt a stream inside `Replay::run_on`; do that before".into();
            return Err(Error::Stream { problem });
        }
        let _alone = lock(&self.0.dropped);
        let adopt = || {
            std::mem::forget(owner);
            // SAFETY: the stream now lives for ever.
            let queue = self.0.queues.push(unsafe { Queue::of_another_library(self, handle) });
            *self.0.adopted.push(queue)
        };
        Ok(Stream(self.adopted_queue(handle).unwrap_or_else(adopt)))
    }

    pub(super) fn queues_for_foreign_replays(self) -> &'static AppendOnlyList<Queue> {
        &self.0.for_foreign_replays
    }

    pub(super) fn idle_wakers(self) -> &'static Mutex<Vec<&'static Queue>> {
        &self.0.idle_wakers
    }

    pub(super) fn take_back(self, queue: &'static Queue) {
        lock(&self.0.dropped).push_back(queue);
    }

    /// The stream for allocations and frees that must stay out of a capture.
    pub(crate) fn private_queue(self) -> Result<&'static Queue> {
        match self.0.private.get() {
            Some(queue) => Ok(queue),
            None => self.new_queue().map(|queue| *self.0.private.get_or_init(|| queue)),
        }
    }

    pub(super) fn pool(self) -> &'static Pool {
        &self.0.pool
    }

    pub(super) fn pinned_pool(self) -> &'static PinnedPool {
        &self.0.pinned_pool
    }

    /// Whether this thread is in its context already.
    #[inline]
    pub(crate) fn is_current(self) -> bool {
        // SAFETY: the call only stores a handle.
        unsafe { query!(cuCtxGetCurrent()) }
            .is_ok_and(|current: sys::Handle| current == self.0.context)
    }

    /// Runs `work` in this GPU's context, and in the relaxed capture mode.
    ///
    /// In the default mode, a capture of any stream by any thread would make the driver refuse to wait,
    /// allocate or free, and the attempt would spoil that capture.
    pub(crate) fn enter<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut mode = sys::STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the call swaps an integer with this thread's setting.
        let mut swap = || unsafe { call!(cuThreadExchangeStreamCaptureMode(&raw mut mode)) };
        self.make_current(|| {
            swap()?;
            let result = work();
            swap().and(result)
        })
    }

    /// Runs `work` in this GPU's context. A thread that had another context gets it back.
    #[inline]
    pub(crate) fn make_current<T>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _current = CurrentContext::of(self)?;
        work()
    }

    /// Checks that what belongs to this GPU may be used with a stream of `stream`.
    pub(crate) fn ensure_same(self, stream: Self) -> Result<()> {
        match self == stream {
            true => Ok(()),
            false => Err(Error::WrongDevice { owner: self.ordinal(), stream: stream.ordinal() }),
        }
    }
}

impl DeviceState {
    fn new(ordinal: usize) -> Result<Self> {
        let count = Device::count()?;
        if ordinal >= count {
            return Err(Error::NoDevice { ordinal, count });
        }
        // SAFETY: the call only stores an integer.
        let device = unsafe { query!(cuDeviceGet(ordinal as i32)) }?;
        let properties = Properties::query(device)?;
        Ok(Self {
            ordinal,
            // SAFETY: the call only stores a handle.
            context: unsafe { query!(cuDevicePrimaryCtxRetain(device)) }?,
            pool: Pool::new(properties.total_bytes),
            properties,
            queues: AppendOnlyList::new(),
            dropped: Mutex::default(),
            private: OnceLock::new(),
            adopted: AppendOnlyList::new(),
            for_foreign_replays: AppendOnlyList::new(),
            idle_wakers: Mutex::default(),
            pinned_pool: PinnedPool::default(),
        })
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "GPU {} ({}, sm_{})",
            self.0.ordinal,
            self.0.properties.name,
            self.0.properties.capability.arch()
        )
    }
}
