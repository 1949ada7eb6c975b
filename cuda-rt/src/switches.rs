//! Aids to debugging that the environment turns on. Each is read once.

use std::sync::LazyLock;

pub const POISON_VAR: &str = "CUDA_RT_POISON";

/// Whether each launch is waited for.
#[inline]
pub fn sync() -> bool {
    static IS_ON: LazyLock<bool> = LazyLock::new(|| is_on("CUDA_RT_SYNC"));
    *IS_ON
}

/// Whether uninitialised memory is filled with ones.
pub fn poison() -> bool {
    static IS_ON: LazyLock<bool> = LazyLock::new(|| is_on(POISON_VAR));
    *IS_ON
}

fn is_on(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0")
}
