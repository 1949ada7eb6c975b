//! A build does no work that plain nvcc's result does not need.

use crate::libraries::LibraryPackage;
use cuda_build::Stage;
use harness::{Project, assert_has, assert_same_as_nvcc, images, kernel, runs};

#[test]
fn one_probe_serves_architectures_that_differ_in_bodies_alone() {
    let text = r#"struct Tile { float x; __device__ float get() const {
        #if __CUDA_ARCH__ >= 900
          return x + 9;
        #elif __CUDA_ARCH__ >= 800
          return x + 8;
        #endif
          return x; } };
        extern "C" __global__ void k(float* y) { *y = Tile{*y}.get(); }
        #if __CUDA_ARCH__ >= 800
        extern "C" __global__ void later(float* y) { *y = Tile{2}.get(); }
        #endif"#;
    let output = Project::new(&[("k.cu", text)]).build().file("k.cu").try_compile().unwrap();
    assert_eq!(runs(&output, Stage::Probe), 1);
    assert!(kernel(&output, "k").only_on.is_empty());
    assert_eq!(kernel(&output, "later").only_on[0].number, 80);
}

/// The first kernel spells the argument of `add` with a typedef, and so gives it its `__PRETTY_FUNCTION__`.
#[test]
fn an_assert_that_the_optimiser_removes_keeps_no_file_whole() {
    let shards = |condition: &str| {
        let text = format!(
            r#"#include <cassert>
            #include <cstdint>
            template <class T> __device__ int add(const T& x, int n) {{ assert({condition}); return x[0] + n; }}
            extern "C" __global__ void a(int* p) {{ int32_t x[1] = {{*p}}; *p = add(x, 1); }}
            extern "C" __global__ void b(int* p) {{ int x[1] = {{*p}}; *p = add(x, 2); }}"#
        );
        let project = Project::new(&[("k.cu", &text)]);
        images(&assert_same_as_nvcc(project.build().file("k.cu").kernels_per_shard(1))).len()
    };
    assert_eq!([shards("n > 0"), shards("x[0] > 0")], [2, 1]);
}

#[test]
fn a_large_module_has_the_same_bytes_on_any_number_of_cores() {
    let function = |n| {
        let padding = "x".repeat(100_000);
        format!(
            "__device__ __noinline__ double f{n}(double x) {{ asm(\"// {padding}\"); return {n} / x; }}\n\
             extern \"C\" __global__ void k{n}(double* p) {{ *p = f{n}(*p) + f0(p[1]); }}\n"
        )
    };
    let text = String::from_iter((0..6).map(function));
    let build = |jobs| {
        let project = Project::new(&[("k.cu", &text)]);
        assert_same_as_nvcc(project.build().file("k.cu").split(false).jobs(jobs)).manifest
    };
    assert_eq!(build(1), build(5));
}

#[test]
fn a_comment_runs_no_front_end_unless_a_position_shows() {
    // The checks of a build after a comment was added, and its warnings.
    let after_comment = |statement: &str| {
        let text = |comment| {
            format!(
                "__global__ void a(int* p) {{\n{comment}{statement} }}\n__global__ void b() {{}}"
            )
        };
        let project = Project::new(&[("k.cu", &text(""))]);
        let build = project.build().file("k.cu").kernels_per_shard(1).clone();
        build.try_compile().unwrap();
        project.write("k.cu", text("// A comment.\n"));
        let output = assert_same_as_nvcc(&build);
        (runs(&output, Stage::Check), output.warnings.concat())
    };
    assert_eq!(after_comment("*p = 1;"), (0, String::new()));
    assert_eq!(after_comment("*p = __builtin_LINE();").0, 1);
    assert_has(&after_comment("int unused;").1, &["k.cu(3): warning"]);
}

#[test]
#[ignore = "builds a library of sixteen files, two of them with Thrust"]
fn among_many_files_one_that_only_calls_thrust_is_not_checked() {
    let script = r#"let output = Build::new().dir("kernels").compile_library("ops");
        let steps = output.timings.steps.iter().map(|step| format!("{step}\n"));
        std::fs::write("../steps", String::from_iter(steps)).unwrap();"#;
    let total = |name| {
        format!(
            "#include <thrust/execution_policy.h>\n#include <thrust/reduce.h>\n\
             extern \"C\" int {name}(int* x) {{ return thrust::reduce(thrust::device, x, x + 9); }}\n"
        )
    };
    let package = LibraryPackage::new("many", script);
    package.write("kernels/total.cu", total("total"));
    package.write("kernels/mixed.cu", total("mixed") + "__global__ void own(int* p) { *p = 1; }");
    (0..14).for_each(|n| package.write(format!("kernels/empty{n}.cu"), ""));
    package.write("src/main.rs", "fn main() {}");
    package.run(&[("CUDAARCHS", "90-real")]);
    let checks = |file| crate::split_libraries::steps(&package, &format!("check kernels/{file}"));
    assert_eq!([checks("total").len(), checks("mixed").len()], [0, 1]);
    let report = cuda_build::verify::build_script(&package.built(""), 2).unwrap();
    assert!(report.identical > 0 && harness::failures(&report).next().is_none(), "{report}");
}
