//! What [`#[launcher]`](macro@crate::launcher) needs: calls of C++ functions that launch kernels, and the
//! comparison of their declarations with C++.

mod call;
mod callback_types;
mod differences;
mod failure;
pub mod host_types;

pub use call::Launcher;
pub use failure::{Failure, TakeFailure};
