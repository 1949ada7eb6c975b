//! `cuda-build` against a real toolkit, through its public interface.
#![cfg(unix)]

mod cache;
mod candle;
mod cargo;
mod diagnostics;
mod files;
mod flags;
mod limits;
mod links;
mod meaning;
mod occupancy;
mod optimization;
mod outside;
mod resources;
mod sharding;
mod signatures;
mod staleness;
mod targets;
mod toolkits;
mod variants;
mod wrappers;

/// A file with one kernel that stores `value`.
fn storing(value: &str) -> String {
    format!("extern \"C\" __global__ void k(int* p) {{ *p = {value}; }}\n")
}

/// A project whose `k.cu` is [`storing`] 1, and a build of it.
fn trivial() -> (harness::Project, cuda_build::Build) {
    let project = harness::Project::new(&[("k.cu", &storing("1"))]);
    let build = project.build().file("k.cu").clone();
    (project, build)
}
