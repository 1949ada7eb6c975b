//! Compiles a file's kernels apart from each other, without changing them.

mod ptx_reuse;

pub(crate) use ptx_reuse::front_end_class;
