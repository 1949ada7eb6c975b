//! The driver's graph of a segment.

use super::node::Node;
use crate::driver::{call, query, sys};
use crate::stream::Queue;
use crate::{Device, Result};

/// A chain of kernels. Graphs are not thread-safe, so only `&mut` of its segment reaches it.
pub(super) struct Graph {
    device: Device,
    /// It names the nodes of the executable, so it lives as long.
    source: sys::Handle,
    nodes: Vec<sys::Handle>,
    executable: Option<sys::Handle>,
}

impl Graph {
    pub fn new(device: Device, nodes: &mut [Node]) -> Result<Self> {
        // SAFETY: the functions are loaded, and the driver copies each description.
        device.enter(|| unsafe {
            let source = query!(cuGraphCreate(0))?;
            let mut graph = Self { device, source, nodes: Vec::new(), executable: None };
            for node in nodes {
                let before = &graph.nodes[graph.nodes.len().saturating_sub(1)..];
                let after = if before.is_empty() { std::ptr::null() } else { before.as_ptr() };
                graph.nodes.push(query!(cuGraphAddKernelNode(
                    source,
                    after,
                    before.len(),
                    &node.describe()
                ))?);
                node.is_changed = false;
            }
            graph.executable = Some(query!(cuGraphInstantiateWithFlags(source, 0))?);
            Ok(graph)
        })
    }

    /// Patches the nodes that changed, which leaves earlier launches as they are, and queues it.
    ///
    /// # Safety
    /// It must have been made of `nodes`, and it must be sound to run them on `queue`.
    pub unsafe fn launch(&self, queue: &Queue, nodes: &mut [Node]) -> Result<()> {
        let executable = self.executable.unwrap_or_default();
        // SAFETY: the handles are alive, and the caller vouches for the launches.
        self.device.enter(|| unsafe {
            for (node, &handle) in nodes.iter_mut().zip(&self.nodes) {
                if std::mem::take(&mut node.is_changed) {
                    call!(cuGraphExecKernelNodeSetParams(executable, handle, &node.describe()))?;
                }
            }
            call!(cuGraphLaunch(executable, queue.handle))
        })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this is the only owner, and the driver lets a launch that is under way end.
        _ = self.device.enter(|| unsafe {
            self.executable.map_or(Ok(()), |executable| call!(cuGraphExecDestroy(executable)))?;
            call!(cuGraphDestroy(self.source))
        });
    }
}
