//! Runs the compilers through the cache.
//!
//! [`preprocess`] has a cache of its own kind, since only running it shows which headers it reads. Every
//! other tool goes through [`run`].

mod device_code;
mod failure;
mod host_text;
mod nvcc_job;
mod nvvm;
mod object_job;
mod object_writer;
pub(crate) mod own_headers;
mod preprocess;
mod ptxas_threads;
mod run;
mod session;

pub(crate) use device_code::PTX_FILE;
pub(crate) use nvcc_job::NvccOutput;
pub(crate) use object_job::{
    DeviceCode, HostCode, HostFrontEnd, ObjectJob, ObjectOutput, Registration,
};
pub(crate) use object_writer::{add_data_symbol, empty_object};
pub(crate) use preprocess::{Preprocessed, macro_definitions};
pub(crate) use run::Files;
pub(crate) use session::Session;
