//! `cuda-build` against a real toolkit, through its public interface.
#![cfg(unix)]

mod cache;
mod candle;
mod cargo;
mod cost;
mod cuda_libraries;
mod diagnostics;
mod files;
mod flags;
mod kernel_lists;
mod launchers;
mod libraries;
mod limits;
mod links;
mod meaning;
mod occupancy;
mod optimization;
mod outside;
mod ptx_files;
mod random_edits;
mod resources;
mod sharding;
mod signatures;
mod split_libraries;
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

/// A project with the file `case` of `cases/folder`, and a build that gives each kernel a shard of its
/// own where that is allowed.
fn finely_split(folder: &str, case: &str) -> (harness::Project, cuda_build::Build) {
    let file = format!("{case}.cu");
    let cases = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("cases");
    let text = std::fs::read_to_string(cases.join(folder).join(&file)).unwrap();
    let project = harness::Project::new(&[(&file, &text)]);
    let build = project.build().file(&file).kernels_per_shard(1).clone();
    (project, build)
}
