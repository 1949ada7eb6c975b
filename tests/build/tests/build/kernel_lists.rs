//! `CUDA_BUILD_KERNELS`, `CUDA_RT_RECORD`, and the same patterns in `only`.

use crate::libraries::LibraryPackage;
use crate::split_libraries::{self, steps, variant};
use cuda_build::model::manifest::Variant;
use cuda_build::{Output, Stage};
use harness::{Project, assert_has, assert_same_as_nvcc, kernel_names, runs};
use std::fs;

const SOURCE: &str = r#"
    extern "C" __global__ void add_f32(float* p) { *p += 1; }
    extern "C" __global__ void add_f64(double* p) { *p += 1; }
    namespace ns { __global__ void negate(int* p) { *p = -*p; } }"#;

fn with_code(variant: &Variant) -> Vec<&str> {
    variant.kernels.iter().filter(|it| it.image.is_some()).map(|it| &it.name[..]).collect()
}

fn only_variant(output: &Output) -> &Variant {
    &output.manifest.modules[0].variants[0]
}

#[test]
fn a_list_changes_the_code_and_not_the_api() {
    let project = Project::new(&[("k.cu", SOURCE)]);
    let list = project.path("list");
    let mut build = project.build();
    build.file("k.cu");
    let full = build.try_compile().unwrap();
    build.env("CUDA_BUILD_KERNELS", &list);
    assert_has(&harness::error(&build), &["CUDA_BUILD_KERNELS names", "can be empty"]);
    let api = |output: &Output| {
        let kernels = only_variant(output).kernels.iter();
        Vec::from_iter(
            kernels.map(|it| (it.name.clone(), it.signature.clone(), it.only_on.clone())),
        )
    };
    for (lines, built, compiles) in [
        ("# Nothing yet.", &[][..], 0),
        ("add_f32", &["add_f32"], 1),
        ("add_f32\nof_another_crate\nns::negate", &["add_f32", "ns::negate"], 1),
        ("add_*", &["add_f32", "add_f64"], 1),
    ] {
        fs::write(&list, lines).unwrap();
        let output = assert_same_as_nvcc(&build);
        assert_eq!(with_code(only_variant(&output)), built);
        assert_eq!(runs(&output, Stage::Compile), compiles, "{lines}");
        assert_eq!(api(&output), api(&full));
        assert_eq!(output.warnings, [""; 0]);
        for kernel in &only_variant(&output).kernels {
            assert_eq!(
                kernel.left_out_by.as_deref(),
                list.to_str().filter(|_| kernel.image.is_none())
            );
        }
    }
}

#[test]
fn only_takes_patterns() {
    let project = Project::new(&[("k.cu", SOURCE)]);
    let only =
        |patterns: [&str; 2]| project.build().file_with("k.cu", |f| f.only(patterns)).clone();
    let output = assert_same_as_nvcc(&only(["*_f64", "ns::*"]));
    assert_eq!(kernel_names(&output), ["add_f64", "ns::negate"]);
    assert_has(&harness::error(&only(["add_*", "sub_*"])), &["`only` names `sub_*`", "add_f32"]);
}

#[test]
fn a_package_that_reads_figures_keeps_them() {
    let package = LibraryPackage::new("figures", r#"Build::new().file("k.cu").compile();"#);
    package.write(
        "k.cu",
        "__global__ void k(int* p) { __shared__ volatile int tile[8]; tile[*p] = 1; }",
    );
    package.write("list", "");
    let list = package.path("src/list");
    let run = |expression: &str| {
        let main = format!("fn main() {{ println!(\"got {{}}\", {expression}) }}");
        package.write(
            "src/main.rs",
            format!("#[cuda_rt::kernel(\"k.cu\")] unsafe fn k(p: &mut [i32]);\n{main}"),
        );
        package.run(&[("CUDA_BUILD_KERNELS", list.to_str().unwrap())])
    };
    assert_has(&run("k::kernel().figures().largest().is_some()"), &["got false"]);
    assert_has(&run("k::STATIC_SHARED_BYTES"), &["got 32"]);
}

#[test]
fn a_librarys_list_grows_from_nothing() {
    let package = split_libraries::package("listed");
    let list = package.path("list");
    let path = list.to_str().unwrap();
    let run = || package.run(&[("CUDA_BUILD_KERNELS", path), ("CUDA_RT_RECORD", path)]);
    let refusal = |kernel: &str| {
        format!(
            "cannot use `{kernel}`: it was left out of the build, since {path} does not list it"
        )
    };
    fs::write(&list, "# No newline ends this.").unwrap();
    let printed = run();
    assert_has(&printed, &["write total", &refusal("plain"), "\"run\" failed"]);
    assert_eq!(fs::read_to_string(&list).unwrap(), "# No newline ends this.\nplain\n");

    fs::write(&list, "plain\ncounts\nhidden<int>\ntiled<Tile<1> >\n").unwrap();
    assert_has(&run(), &["launch plain", "launch _Z5tiledI4TileILi1E", &refusal("tiled<Tile<2>>")]);
    assert_eq!(with_code(&variant(&package)), ["counts", "hidden<int>", "plain", "tiled<Tile<1>>"]);
    assert_eq!(variant(&package).kernels.len(), 5);
    split_libraries::assert_same_as_nvcc(&package, 4);

    let printed = run();
    assert!(
        printed.contains("launch _Z5tiledI4TileILi2E") && !printed.contains("cannot"),
        "{printed}"
    );
    assert_eq!(steps(&package, "compile"), ["compile kernels/split.cu for sm_90 (tiled)"]);
    let recorded = "plain\ncounts\nhidden<int>\ntiled<Tile<1> >\ntiled<Tile<1>>\ntiled<Tile<2>>\n";
    assert_eq!(fs::read_to_string(&list).unwrap(), recorded);
}

#[test]
fn an_instantiation_that_could_change_a_listed_one_is_compiled_too() {
    let script =
        r#"Build::new().file_with("k.cu", |f| f.only(["calls<1>"])).compile_library("ops");"#;
    let package = LibraryPackage::new("tied", script);
    package.write(
        "k.cu",
        "static __device__ __noinline__ int shared(int n, int m) { return n / m; }
        template <int N> __global__ void calls(int* p) { *p = shared(*p, N); }
        __global__ void apart(int* p) {}
        void launch() { calls<1><<<1, 1>>>(0); calls<7><<<1, 1>>>(0); }",
    );
    assert_has(&package.run(&[]), &["Running"]);
    let variant = variant(&package);
    assert_eq!(with_code(&variant), ["calls<1>", "calls<7>"]);
    let left_out = variant.kernels.iter().filter(|kernel| kernel.left_out_by.is_some());
    assert_eq!(Vec::from_iter(left_out.map(|kernel| &kernel.name)), ["apart", "calls<7>"]);
    split_libraries::assert_same_as_nvcc(&package, 2);
}

#[test]
fn a_recorded_name_outlasts_edits_and_nothing_that_is_left_out_passes_silently() {
    let script = r#"let output = Build::new().dir("kernels").flag("-Xcompiler=-flto").compile_library("ops");
        assert!(output.timings.unsplit.iter().all(|(file, _)| file != "kernels/split.cu"));"#;
    let package = split_libraries::package_with("private", script);
    // A private function has the file's module ID in its symbol, which cicc and cudafe++ choose differently here.
    let source = r#"
        #ifndef __CUDA_ARCH__
        int for_the_host_alone() { return 1; }
        #endif
        void write_version();
        struct Tag {};
        static const __device__ Tag bare, braced{};
        void name_the_tags() { (void)bare, (void)braced; }
        static __device__ float add(float a) { return a + 1; }
        template <float (*F)(float)> __global__ void apply(float* p) { *p = F(*p); }
        extern "C" void launch_all() { write_version(); apply<add><<<1, 1>>>(nullptr); }"#;
    package.write("kernels/split.cu", source);
    package.write(
        "kernels/version.cu",
        "__device__ const unsigned char version = 3; __global__ void unused() {}
         void write_version() { cudaMemcpyToSymbol(version, 0, 0); }",
    );
    let list = package.path("list");
    let path = list.to_str().unwrap();
    fs::write(&list, "").unwrap();
    let run = || package.run(&[("CUDA_BUILD_KERNELS", path), ("CUDA_RT_RECORD", path)]);
    assert_has(&run(), &["write version in", "cannot use `apply<&add(float)>`"]);
    let timings = fs::read_to_string(package.built("timings.txt")).unwrap();
    assert!(!timings.contains("compile kernels/split.cu"), "{timings}");
    package.write("kernels/split.cu", format!("int first() {{ return 0; }}\n{source}"));
    assert_has(&run(), &["write version in", "launch _Z5apply"]);
    assert_eq!(fs::read_to_string(&list).unwrap(), "apply<&add(float)>\n");
    assert_eq!(variant(&package).kernels[0].left_out_by, None);
}
