//! The thread's current context.

use super::Device;
use crate::driver::{call, query};
use crate::error::Result;
use crate::sys;
use std::cell::RefCell;
use std::ffi::c_void;
use std::marker::PhantomData;

/// Keeps a GPU's context current on this thread. A thread that had another context gets that back.
pub(crate) struct CurrentContext {
    /// It is null if there is nothing to give back.
    previous: *mut c_void,
}

impl CurrentContext {
    #[inline]
    pub fn of(device: Device) -> Result<Self> {
        // SAFETY: the call only stores a handle.
        let sys::Handle(previous) = unsafe { query!(cuCtxGetCurrent()) }?;
        if previous == device.as_raw() {
            return Ok(Self { previous: std::ptr::null_mut() });
        }
        // SAFETY: the context is never released.
        unsafe { call!(cuCtxSetCurrent(sys::Handle(device.as_raw()))) }?;
        Ok(Self { previous })
    }
}

impl Drop for CurrentContext {
    #[inline]
    fn drop(&mut self) {
        if !self.previous.is_null() {
            // SAFETY: this context was current on this thread. The call fails only if it is gone.
            _ = unsafe { call!(cuCtxSetCurrent(sys::Handle(self.previous))) };
        }
    }
}

/// As [`CurrentContext`], for guards that users can drop in any order. The GPU of the latest that lives is current.
pub(crate) struct HeldContext {
    device: Device,
    on_this_thread: PhantomData<*const ()>,
}

thread_local! {
    /// The context that the thread had before the first [`HeldContext`], and then that of each which lives.
    static HELD: RefCell<Vec<sys::Handle>> = const { RefCell::new(Vec::new()) };
}

impl HeldContext {
    pub fn of(device: Device) -> Result<Self> {
        let context = sys::Handle(device.as_raw());
        // SAFETY: the first call only stores a handle, and the context is never released.
        let previous: sys::Handle = unsafe { query!(cuCtxGetCurrent()) }?;
        if previous != context {
            // SAFETY: as above.
            unsafe { call!(cuCtxSetCurrent(context)) }?;
        }
        HELD.with_borrow_mut(|held| {
            held.extend(held.is_empty().then_some(previous));
            held.push(context);
        });
        Ok(Self { device, on_this_thread: PhantomData })
    }
}

impl Drop for HeldContext {
    fn drop(&mut self) {
        let context = sys::Handle(self.device.as_raw());
        let remove = |held: &RefCell<Vec<sys::Handle>>| {
            let mut held = held.borrow_mut();
            let own = held.iter().rposition(|it| *it == context)?;
            held.remove(own);
            if held.len() == 1 { held.pop() } else { held.last().copied() }
        };
        let next = HELD.try_with(remove).ok().flatten();
        if let Some(next) = next.filter(|it| *it != context && !it.0.is_null()) {
            // SAFETY: this context was current on this thread. The call fails only if it is gone.
            _ = unsafe { call!(cuCtxSetCurrent(next)) };
        }
    }
}
