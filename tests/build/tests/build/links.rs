//! What goes wrong in a device link. `tests/library` has what goes right.

use harness::{Project, assert_has, error, images, kernel_names};

const CALLER: &str = "__device__ int helper(float);\nstatic __global__ void k(int* p) { *p = helper(*p); }\nvoid host() { k<<<1, 1>>>(0); }";

#[test]
fn an_unresolved_symbol_is_named() {
    let project =
        Project::new(&[("a.cu", CALLER), ("b.cu", "__device__ int helper(int) { return 1; }")]);
    for lto in [false, true] {
        let message = error(project.build().file_with("a.cu", |f| f.link_with(["b.cu"]).lto(lto)));
        assert_has(&message, &["helper(float)", "Add the file that defines it"]);
    }
    assert_has(&error(project.build().file("a.cu")), &["helper", "link_with"]);
}

#[test]
fn an_edit_to_one_file_compiles_that_file_and_links() {
    let callee = |value| {
        format!("__device__ int helper(float) {{ return {value}; }}\n__global__ void other() {{}}")
    };
    let project = Project::new(&[("a.cu", CALLER), ("b.cu", &callee(1))]);
    let build = project.build().dir(".").file_with("a.cu", |f| f.link_with(["b.cu"])).clone();
    let before = build.try_compile().unwrap();
    assert_eq!((kernel_names(&before), before.manifest.modules.len()), (vec!["k", "other"], 1));
    project.write("b.cu", callee(2));
    let after = build.try_compile().unwrap();
    let compiled =
        after.timings.steps.iter().filter(|step| step.stage == cuda_build::Stage::Compile);
    assert!(compiled.map(|step| &step.file).eq(["b.cu"]) && images(&before) != images(&after));
    assert_has(&error(build.clone().archs("compute_90")), &["cannot give compute_90", "add sm_90"]);
}
