//! `link`: a program that depends on a crate with launchers finds CUDA's libraries when Cargo runs it.
//!
//! Small libraries stand for NVIDIA's, so nothing is downloaded. `tests/cuda-libraries` has the real cuBLAS.

use harness::crates::by_path;
use harness::{Project, assert_has, capture, error};
use std::process::Command;

const SCRIPT: &str = r#"fn main() {
    println!("cargo::rerun-if-env-changed=LIBRARY");
    let library = std::env::var("LIBRARY").unwrap();
    let mut build = cuda_build::Build::new();
    build.archs("sm_90").link(library).link("cuda").shared_cudart(true);
    build.clone().file("calls.cu").compile_library("calls");
    build.file("per_thread.cu").flag("--default-stream=per-thread").compile_library("per_thread");
}"#;

const CALLS: &str = r#"#include <cstdio>
#include <cuda.h>
extern "C" int nvjpeg_answer();
extern "C" int cuda_build_1_take_failure(const char** texts);
int clear_per_thread();
static const int at_start = cuInit(0);
extern "C" void report() {
  const char* text = "";
  cuGetErrorString(CUDA_ERROR_UNKNOWN, &text);
  int version = 0;
  cudaRuntimeGetVersion(&version);
  printf("answer %d, runtime %d, start %d, text `%s`\n", nvjpeg_answer(), version == CUDART_VERSION, at_start, text);
  printf("launch %d, clear %d, later %d\n", cuLaunchKernel(0, 1, 2, 3, 4, 5, 6, 7, 0, 0, 0), clear_per_thread(),
         cuCtxSynchronize());
  const char* failure[4] = {""};
  int status = cuda_build_1_take_failure(failure);
  printf("a wrapper would learn of %d from %s\n", status, failure[0]);
}"#;

const PER_THREAD: &str =
    "#include <cuda.h>\nint clear_per_thread() { return cuMemsetD8(0, 0, 0); }";

/// It has arguments on the stack and a function for per-thread streams, and lacks `cuCtxSynchronize`.
const DRIVER: &str = r#"
int cuInit(unsigned flags) { return 0; }
int cuGetErrorString(int error, const char **text) { *text = "from the driver"; return 0; }
int cuLaunchKernel(void *f, int a, int b, int c, int d, int e, int g, int h) { return a + b + c + d + e + 10 * g + 100 * h; }
int cuMemsetD8_v2_ptds(void) { return 8; }"#;

/// As NVRTC does, it loads a second library by its name alone.
const LIBRARY: &str = r#"#include <dlfcn.h>
int nvjpeg_answer(void) { return *(int *)dlsym(dlopen("libnvjpeg-builtins.so.99.1", RTLD_NOW), "answer"); }"#;

/// Builds `source` as the shared library `name` in the project's folder `dir`.
fn shared_library(project: &Project, dir: &str, name: &str, source: &str) {
    project.write(format!("../{dir}/source.c"), source);
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "source.c", "-o", name, &format!("-Wl,-soname,{name}")]);
    capture(cc.current_dir(project.path(dir))).unwrap();
}

#[test]
fn a_dependent_finds_the_libraries_and_starts_with_or_without_a_driver() {
    let project = Project::new(&[
        ("calls/build.rs", SCRIPT),
        ("calls/calls.cu", CALLS),
        ("calls/per_thread.cu", PER_THREAD),
        ("calls/src/lib.rs", r#"unsafe extern "C" { pub safe fn report(); }"#),
        ("src/main.rs", "fn main() { calls::report() }\n#[test] fn reports() { main() }"),
        (
            "Cargo.toml",
            "[package]\nname = 'dependent'\nedition = '2024'\n[dependencies]\ncalls.path = 'calls'",
        ),
    ]);
    project.package("calls", "calls", by_path);
    shared_library(&project, "lib", "libnvjpeg-test.so.99", LIBRARY);
    shared_library(&project, "lib", "libnvjpeg-builtins.so.99.1", "int answer = 42;");
    shared_library(&project, "driver", "libcuda.so.1", DRIVER);
    project.write("../no-driver/libcuda.so.1", "not a library, and it hides that of this machine");
    let cargo = |subcommand: &str, library: &str, driver: &str| {
        let mut cargo = project.command(env!("CARGO"));
        cargo.arg(subcommand).env("LIBRARY", library).env("LIBRARY_PATH", project.path("lib"));
        capture(cargo.env("LD_LIBRARY_PATH", project.path(driver)))
    };

    assert_has(
        &cargo("run", "nvjpeg-test", "no-driver").unwrap(),
        &[
            "answer 42, runtime 1, start 34, text `the CUDA driver (libcuda.so.1) cannot be loaded`",
            "launch 34, clear 34, later 34",
            "a wrapper would learn of 34 from cuLaunchKernel",
        ],
    );
    assert_has(
        &cargo("test", "nvjpeg-test", "driver").unwrap(),
        &["answer 42, runtime 1, start 0, text `from the driver`", "launch 775, clear 8, later 36"],
    );
    for (library, remedy) in [("cuBLAS", "link(\"cublas\")"), ("cudart", "shared_cudart(true)")] {
        assert_has(&cargo("run", library, "driver").unwrap_err().to_string(), &[remedy]);
    }
}

#[test]
fn a_missing_header_of_a_library_gets_its_command() {
    let message = |header| {
        let project = Project::new(&[("k.cu", &format!("#include <{header}>"))]);
        error(project.build().file("k.cu"))
    };
    assert_has(&message("curand_absent.h"), &["cargo kernels toolkit install --with curand"]);
    assert!(!message("absent.h").contains("--with"));
}
