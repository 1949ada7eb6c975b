//! Lets the wrappers of `#[launcher]` learn of each launch that fails in a library.
//!
//! The runtime's last error is not enough: C++ can fetch and discard it, and the driver's launches do not
//! set it. So in the finished objects, each reference to a launch function is renamed to a hook, which calls
//! that function and notes a failure. Nothing is compiled differently, so no kernel can change.
//!
//! The same hooks record the kernels that C++ asks for, and refuse those that a kernel list left out.

use super::support_code;
use crate::error::Result;
use crate::inspect::HostObject;
use std::collections::BTreeSet;

/// A function of CUDA that launches kernels, or takes a kernel's function in host code.
struct HookedFunction {
    name: &'static str,
    /// The macro of `hooks.c` that defines its hook.
    hook: &'static str,
    /// The macro of `hooks.c` that has its parameters.
    parameters: &'static str,
    /// What an error calls it.
    title: &'static str,
}

const fn called(name: &'static str, parameters: &'static str) -> HookedFunction {
    HookedFunction { name, hook: "LAUNCH_HOOK", parameters, title: name }
}

const fn query(name: &'static str, parameters: &'static str) -> HookedFunction {
    HookedFunction { hook: "QUERY_HOOK", ..called(name, parameters) }
}

const HOOKED_FUNCTIONS: [HookedFunction; 27] = [
    HookedFunction { title: "<<<...>>>", ..called("__cudaPushCallConfiguration", "CONFIGURATION") },
    HookedFunction { title: "<<<...>>>", ..called("__cudaLaunchKernel", "KERNEL") },
    called("cudaLaunchKernel", "KERNEL"),
    called("cudaLaunchCooperativeKernel", "KERNEL"),
    called("cudaLaunchKernelExC", "KERNEL_EX"),
    called("cudaGraphLaunch", "GRAPH"),
    called("cuLaunchKernel", "DRIVER_KERNEL"),
    called("cuLaunchCooperativeKernel", "DRIVER_COOPERATIVE"),
    called("cuLaunchKernelEx", "DRIVER_KERNEL_EX"),
    called("cuGraphLaunch", "GRAPH"),
    HookedFunction { hook: "HANDLE_HOOK", ..called("__cudaGetKernel", "GETTER") },
    query("cudaGetKernel", "GETTER"),
    query("cudaGetFuncBySymbol", "GETTER"),
    query("cudaFuncGetAttributes", "GETTER"),
    query("cudaFuncGetName", "GETTER"),
    query("cudaFuncGetParamInfo", "PARAM_INFO"),
    query("cudaFuncSetAttribute", "SET_ATTRIBUTE"),
    query("cudaFuncSetCacheConfig", "SET_CONFIG"),
    query("cudaFuncSetSharedMemConfig", "SET_CONFIG"),
    query("cudaOccupancyMaxActiveBlocksPerMultiprocessor", "OCCUPANCY"),
    query("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", "OCCUPANCY_WITH_FLAGS"),
    query("cudaOccupancyAvailableDynamicSMemPerBlock", "AVAILABLE_MEMORY"),
    query("cudaOccupancyMaxActiveClusters", "KERNEL_EX"),
    query("cudaOccupancyMaxPotentialClusterSize", "KERNEL_EX"),
    query("cudaGraphAddKernelNode", "ADD_NODE"),
    query("cudaGraphKernelNodeSetParams", "SET_NODE"),
    query("cudaGraphExecKernelNodeSetParams", "SET_EXEC_NODE"),
];

/// What CUDA's headers append to a function's name under `--default-stream per-thread`.
const PER_THREAD_SUFFIXES: [&str; 2] = ["_ptsz", "_ptds"];

/// The hooks of one library.
pub(crate) struct FailureHooks {
    /// One more object for the library.
    pub object: Vec<u8>,
    /// Whether a null stream means the thread's own default stream in some of its code.
    pub uses_per_thread_stream: bool,
}

/// Points the launches of `objects` at hooks, and compiles those.
pub(crate) fn install(objects: Vec<&mut Vec<u8>>) -> Result<FailureHooks> {
    // An object that is no ELF file still links, without hooks.
    let parsed = Vec::from_iter(objects.iter().filter_map(|it| HostObject::parse(it).ok()));
    let undefined = parsed.iter().flat_map(|it| it.undefined().unwrap_or_default());
    let undefined = BTreeSet::from_iter(undefined.map(|(_, name)| name.to_owned()));
    // Code that loads the driver itself can have a function pointer of the same name.
    let exports = parsed.iter().flat_map(|it| it.exports().unwrap_or_default());
    let variables = BTreeSet::from_iter(exports.filter(|it| !it.is_function).map(|it| it.symbol));
    let mut source = [include_str!("kernel_list.c"), include_str!("hooks.c")].concat();
    let mut hooked = BTreeSet::new();
    for symbol in &undefined {
        let plain = symbol.strip_suffix(PER_THREAD_SUFFIXES[0]).unwrap_or(symbol);
        let function = HOOKED_FUNCTIONS.iter().find(|function| function.name == plain);
        if let Some(HookedFunction { hook: kind, parameters, title, .. }) = function
            && !variables.contains(symbol)
        {
            let is_driver = u8::from(!symbol.contains("cuda"));
            let hook = hook_of(symbol);
            source += &format!("{kind}({hook}, {symbol}, {title:?}, {is_driver}, {parameters})\n");
            hooked.insert(&symbol[..]);
        }
    }
    for object in objects {
        let hook = |name: &str| hooked.contains(name).then(|| hook_of(name));
        if let Ok(renamed) = HostObject::parse(object).and_then(|it| it.with_renamed(hook)) {
            *object = renamed;
        }
    }
    let is_per_thread = |name: &String| PER_THREAD_SUFFIXES.iter().any(|it| name.ends_with(it));
    let uses_per_thread_stream = undefined.iter().any(is_per_thread);
    Ok(FailureHooks {
        object: support_code::compile("failure_hooks.c", &source)?,
        uses_per_thread_stream,
    })
}

fn hook_of(symbol: &str) -> String {
    format!("cuda_build_1_hook_{symbol}")
}
