//! Errors and warnings reach the user with file and line, once.

use crate::{storing, trivial};
use harness::{Project, assert_has, error};

#[test]
fn an_error_comes_once_with_its_place() {
    let project = Project::new(&[
        ("k.cu", &format!("#include \"h.cuh\"\n{}", storing("f()"))),
        ("h.cuh", "\n__device__ int f() { return nope; }"),
    ]);
    let message = error(project.build().file("k.cu").archs("75;80;90"));
    assert_has(&message, &["h.cuh(2): error: identifier \"nope\" is undefined"]);
    assert_eq!(message.matches("error").count(), 1, "{message}");
}

#[test]
fn warnings_come_once_and_again_from_the_cache() {
    let text = "#warning look\n__global__ void a() { int unused; }\n__global__ void b() {}\nstatic __device__ int helper() { return 1; }\n__global__ void c(int* p) { *p = helper(); }";
    let project = Project::new(&[("k.cu", text)]);
    for most in [1, 1, 100, 100] {
        let output = project
            .build()
            .file("k.cu")
            .archs("75;80;90")
            .kernels_per_shard(most)
            .try_compile()
            .unwrap();
        let [first, second] = &output.warnings[..] else { panic!("{:#?}", output.warnings) };
        assert_has(first, &["k.cu:1:", "#warning look"]);
        assert_has(second, &["k.cu(2): warning", "\"unused\""]);
    }
}

#[test]
fn cutting_causes_no_warnings() {
    let text = "#include <cuda_fp16.h>\nstatic __device__ int one() { return 1; }\n__global__ void a(int* p) { *p = one(); }\n__global__ void b(half) {}";
    let project = Project::new(&[("k.cu", text)]);
    let output = project
        .build()
        .file("k.cu")
        .flags(["-Werror", "all-warnings"])
        .kernels_per_shard(1)
        .try_compile()
        .unwrap();
    assert_eq!((harness::images(&output).len(), output.warnings.len()), (2, 0));
}

#[test]
fn ptxas_errors_name_the_file() {
    let project = Project::new(&[(
        "k.ptx",
        "// a\n.version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\nnonsense;\n}",
    )]);
    for archs in ["sm_90", "compute_90"] {
        assert_has(
            &error(project.build().file("k.ptx").archs(archs)),
            &["k.ptx, line 6", "nonsense"],
        );
    }
}

#[test]
fn flags_that_cannot_work_are_explained() {
    assert_has(&error(trivial().1.flag("-arch=sm_80")), &["`-arch=sm_80`", "CUDAARCHS"]);
    assert_has(&error(trivial().1.flag("--no-such-flag")), &["Unknown option '--no-such-flag'"]);
    assert_has(&error(trivial().1.env("CUDAFLAGS", "-DA='")), &["CUDAFLAGS", "quotes"]);
    assert_has(&error(trivial().1.define("A=1", None)), &["not a macro name"]);
}

#[test]
fn an_editor_gets_its_commands_even_for_a_broken_file() {
    let project = Project::new(&[("k.cu", &storing("oops"))]);
    let mut build = project.build();
    build.include("inc").define("A", "1").flags(["--use_fast_math", "-std=c++20", "-D", "B"]);
    error(
        build
            .file_with("k.cu", |f| f.block_sizes("N", [64, 32]))
            .env("CUDA_BUILD_COMPILE_COMMANDS", "1"),
    );
    let json = std::fs::read_to_string(project.path("src/compile_commands.json")).unwrap();
    assert_has(
        &json,
        &[
            "src/k.cu\"",
            "src/inc\"",
            "\"-DA=1\"",
            "\"-DN=32\"",
            "\"-std=c++20\"",
            "\"B\"",
            "--cuda-path=",
        ],
    );
    assert!(!json.contains("fast_math") && !json.contains("N=64"));
}

#[test]
fn what_the_host_compiler_says_about_its_flags_is_shown() {
    let (_project, build) = trivial();
    assert_has(&error(build.clone().flag("-Xcompiler=-Obad")), &["error", "-O"]);
    let output = build.clone().flag("-Xcompiler=-Wstrict-prototypes").try_compile().unwrap();
    let [warning] = &output.warnings[..] else { panic!("{:#?}", output.warnings) };
    assert_has(warning, &["-Wstrict-prototypes"]);
}
