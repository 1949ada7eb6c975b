//! Lets ptxas assemble the kernels of a large module on the cores that are idle.
//!
//! Unlike cicc's option of the same name, `--split-compile` of ptxas changes no code. It shows in the
//! cubin's note of the command line, and one thread orders the names of sections otherwise than several do.
//! So there are always two at least, and every machine gives the same bytes.

use super::Session;
use crate::cpp::find;
use crate::scheduler::{JobSlot, Label};
use crate::toolkit::NvccPlan;

/// The toolkits on which cubins have been compared with and without the option.
const CHECKED: [(u32, u32); 1] = [(13, 0)];

/// PTX of this size takes about a second.
const LARGE_PTX_BYTES: usize = 512 << 10;

/// It has one digit, so that the note has the same length on every machine.
const MOST_THREADS: usize = 8;

/// The option as it stands in the cache's key. The padding tells it from one that the user gave.
const TWO_THREADS: &str = "--split-compile=02";

/// What stands before the number in the note.
const NOTED: &[u8] = b" -split-compile ";

impl Session<'_> {
    /// The option that allows threads, if `ptx` gains from them. It does not depend on the machine.
    pub(super) fn thread_option(&self, plan: &NvccPlan, ptx: &[u8]) -> Option<String> {
        let applies = ptx.len() >= LARGE_PTX_BYTES
            && CHECKED.contains(&self.nvcc.toolkit.version.release())
            && !plan.is_debug()
            && !plan.assemble.args.iter().any(|arg| arg.contains("split-compile"));
        applies.then(|| TWO_THREADS.to_owned())
    }

    /// If `args` have that option, takes the slots that are idle and asks for as many threads.
    pub(super) fn share_out_threads(&self, label: Label, args: &mut [String]) -> Vec<JobSlot<'_>> {
        let Some(option) = args.iter_mut().find(|arg| *arg == TWO_THREADS) else {
            return Vec::new();
        };
        let slots = self.scheduler.slots.acquire_up_to(label.priority, MOST_THREADS);
        *option = format!("--split-compile={}", slots.len().max(2));
        slots
    }
}

/// Makes the note in `cubin` say two threads, so that its bytes do not depend on how many were idle.
pub(super) fn hide_thread_count(cubin: &mut [u8]) {
    let count = find(cubin, NOTED).and_then(|at| cubin.get_mut(at + NOTED.len()));
    if let Some(digit @ b'3'..=b'9') = count {
        *digit = b'2';
    }
}
