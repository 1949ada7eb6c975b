//! One launch with its own copy of the arguments.

use crate::context::{LaunchCall, LaunchMode};
use crate::error::Result;
use crate::repr::freeze;
use crate::sys;
use std::ffi::c_void;

/// A launch that passed its checks, on its way into a replay.
pub(crate) struct PendingLaunch<'a> {
    pub call: &'a LaunchCall,
    pub name: &'a str,
    /// Where each argument is.
    pub params: &'a mut [*mut c_void],
    /// The size of the argument at each index.
    pub size_of_param: &'a dyn Fn(usize) -> usize,
    /// Whether another library has both its stream and its memory, and so may queue work that depends on it.
    pub is_exposed: bool,
    /// Whether another library records an event right after it.
    pub is_tracked: bool,
}

pub(super) struct Node {
    call: LaunchCall,
    name: Box<str>,
    sizes: Box<[usize]>,
    /// The arguments end to end, and room for the next ones.
    bytes: [Vec<u8>; 2],
    places: Box<[*mut c_void]>,
    /// Whether the graph has another shape or other arguments for it.
    pub is_changed: bool,
}

// SAFETY: `places` only ever points into `bytes`.
unsafe impl Send for Node {}
// SAFETY: as above.
unsafe impl Sync for Node {}

impl Node {
    /// # Safety
    /// The arguments of `launch` must have the sizes that it gives.
    pub unsafe fn new(launch: &PendingLaunch<'_>) -> Self {
        let &PendingLaunch { call, name, ref params, size_of_param, .. } = launch;
        let sizes: Box<[_]> = (0..params.len()).map(size_of_param).collect();
        let bytes = [(); 2].map(|()| vec![0; sizes.iter().sum()]);
        let places = vec![std::ptr::null_mut(); sizes.len()].into();
        let mut node =
            Self { call: *call, name: name.into(), sizes, bytes, places, is_changed: true };
        // SAFETY: the caller's duty is the same.
        unsafe { node.update(call, params) };
        node
    }

    /// Whether a patch can turn it into `call`. None reaches the function or the mode.
    #[inline]
    pub fn is_of(&self, call: &LaunchCall) -> bool {
        self.call.id == call.id && self.mode() == call.shape.mode
    }

    #[inline]
    pub fn mode(&self) -> LaunchMode {
        self.call.shape.mode
    }

    /// # Safety
    /// `params` must point to arguments of its function.
    #[inline]
    pub unsafe fn update(&mut self, call: &LaunchCall, params: &[*mut c_void]) {
        let [current, next] = &mut self.bytes;
        let mut to = next.as_mut_ptr();
        // SAFETY: each argument has its size, and `next` has their sum.
        unsafe {
            for (&from, &size) in params.iter().zip(&self.sizes) {
                // A constant length is one move where any other is a call.
                match size {
                    4 => to.copy_from_nonoverlapping(from.cast(), 4),
                    8 => to.copy_from_nonoverlapping(from.cast(), 8),
                    _ => to.copy_from_nonoverlapping(from.cast(), size),
                }
                to = to.add(size);
            }
            freeze(next.as_mut_ptr());
        }
        self.is_changed = self.is_changed || self.call != *call || current != next;
        self.call = *call;
        std::mem::swap(current, next);
    }

    /// Its description for a graph, which holds until the next update.
    pub fn describe(&mut self) -> sys::KernelNode {
        let mut place = self.bytes[0].as_mut_ptr();
        for (slot, &size) in self.places.iter_mut().zip(&self.sizes) {
            *slot = place.cast();
            place = place.wrapping_add(size);
        }
        self.call.shape.node(self.call.function, self.places.as_mut_ptr())
    }

    /// # Safety
    /// The context of `stream` must be current, and the launch must still be sound.
    pub unsafe fn submit(&mut self, stream: sys::Handle) -> Result<()> {
        let params = self.describe().params;
        // SAFETY: these are the arguments that were vouched for.
        unsafe { self.call.submit(stream, params) }.map_err(|error| error.in_kernel(&self.name))
    }
}
