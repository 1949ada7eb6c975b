//! Launches and graphs. A graph keeps each kernel's name, grid and first four bytes of arguments.

use super::*;

#[repr(C)]
struct Config {
    shape: [u32; 7],
    stream: usize,
    attributes: *const [u32; 18],
    attribute_count: u32,
}

#[repr(C)]
struct Node {
    function: &'static Function,
    shape: [u32; 7],
    parameters: *const *const i32,
}

impl Node {
    unsafe fn text(&self) -> String {
        // SAFETY: the kernels that tests replay have a first parameter of four bytes or more.
        let first = unsafe { (*self.parameters).read_unaligned() };
        format!("{}<{}>({first})", self.function.name, self.shape[0])
    }
}

driver! {
    cuLaunchKernel(
        function: &Function, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, stream: usize,
        parameters: *const *const u8, _extra: *mut c_void
    ) in stream {
        log!("{stream}: launch {} {gx}x{gy}x{gz} of {bx}x{by}x{bz} with {shared}", function.name);
        CLOCK.set(CLOCK.get() + (bx * by * bz).abs_diff(128) as usize);
        for (index, size) in PARAMETER_SIZES.take().into_iter().enumerate() {
            log!("{:?}", std::slice::from_raw_parts(*parameters.add(index), size));
        }
    }
    cuLaunchKernelEx(config: &Config, function: &Function, _parameters: *const *const u8, _extra: *mut c_void) {
        let attributes = std::slice::from_raw_parts(config.attributes, config.attribute_count as usize);
        let attributes = Vec::from_iter(attributes.iter().map(|it| (it[0], &it[2..5])));
        log!("{}: launch {} {:?} with {attributes:?}", config.stream, function.name, &config.shape[..3]);
    }
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, _function: &Function, threads: i32, _shared: usize) {
        *blocks = 2048 / threads;
    }
    cuOccupancyMaxActiveClusters(clusters: *mut i32, _function: &Function, _config: &Config) { *clusters = 10 }
    cuOccupancyMaxPotentialClusterSize(size: *mut i32, _function: &Function, _config: &Config) { *size = 16 }

    cuGraphCreate(graph: *mut *mut Vec<String>, _flags: u32) { *graph = Box::into_raw(Box::default()) }
    cuGraphDestroy(graph: *mut Vec<String>) { drop(Box::from_raw(graph)) }
    cuGraphAddKernelNode(index: *mut usize, graph: &mut Vec<String>, after: *const usize, count: usize, node: &Node) {
        if count != graph.len().min(1) || count == 1 && *after != graph.len() - 1 {
            return INVALID_VALUE;
        }
        *index = graph.len();
        graph.push(node.text());
    }
    cuGraphInstantiateWithFlags(executable: *mut *mut Vec<String>, graph: *const Vec<String>, _flags: u64) {
        log!("instantiate");
        *executable = Box::into_raw(Box::new((*graph).clone()));
    }
    cuGraphExecKernelNodeSetParams(executable: *mut Vec<String>, index: usize, node: &Node) {
        log!("patch {index}");
        (&mut *executable)[index] = node.text();
    }
    cuGraphLaunch(executable: *const Vec<String>, stream: usize) in stream { log!("{stream}: graph {}", (*executable).join(" ")) }
    cuGraphExecDestroy(executable: *mut Vec<String>) { drop(Box::from_raw(executable)) }
}
