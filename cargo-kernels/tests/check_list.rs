//! `cargo kernels check-list`.

use harness::{Project, assert_has, capture};

#[test]
fn a_line_that_matches_no_kernel_of_any_dependency_is_named() {
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[package]\nname = \"app\"\nedition = \"2024\"\n[dependencies]\nops.path = \"../ops\"",
        ),
        ("src/lib.rs", ""),
        (
            "../ops/build.rs",
            r#"fn main() { cuda_build::Build::new().file("k.cu").archs("90").compile(); }"#,
        ),
        ("../ops/k.cu", "__global__ void add_f32() {}\n__global__ void negate() {}"),
        ("../ops/src/lib.rs", ""),
    ]);
    project.package("../ops", "ops", harness::crates::by_path);
    let check = |lines: &str| {
        project.write("list", lines);
        let mut command = project.command(env!("CARGO_BIN_EXE_cargo-kernels"));
        capture(command.args(["kernels", "check-list", "list"]))
    };
    let printed = check("# A comment.\nneg*\nadd_f23\n").unwrap_err().to_string();
    assert_has(&printed, &["list:3: `add_f23` matches no kernel; there are `add_f32`, `negate`"]);
    assert!(!printed.contains("list:2"), "{printed}");
    assert_has(&check("neg*").unwrap(), &["list lists 1 of 2 kernels"]);
}
