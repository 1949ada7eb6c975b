//! The warnings that only a real compile gives.

use crate::cpp::CutText;
use crate::inspect::diagnostics;

/// Turns off the warnings about unused declarations that cutting causes, which `-Werror` would make errors.
pub(super) const QUIET_PRELUDE: &str = "#pragma nv_diag_suppress 177, 550\n";

/// NVIDIA's own messages start at this number. Some come only while code is generated.
const FIRST_CUDA_MESSAGE: u32 = 20_000;

/// The messages of `log` about `text` that a check of the uncut file may lack, with the user's files
/// and lines. The optimiser's have no number.
pub(super) fn of_code_generation(text: &CutText, log: &str) -> Vec<String> {
    let number =
        |message: &str| message.split_once(" #")?.1.split_once("-D:")?.0.parse::<u32>().ok();
    let messages = diagnostics::messages(log).into_iter();
    messages
        .filter(|message| number(message).is_none_or(|number| number >= FIRST_CUDA_MESSAGE))
        .map(|message| text.with_places(&message))
        .collect()
}
