//! Libraries in shards: what their objects register, what an edit compiles, and what stays whole.

use crate::libraries::{LibraryPackage, case};
use cuda_build::model::manifest::Variant;
use harness::assert_has;
use std::fs;

/// Builds every source with a shard for each kernel, and notes each step and each reason not to split.
const SCRIPT: &str = r#"
    let output = Build::new().dir("kernels").flag("--extended-lambda").kernels_per_shard(1).compile_library("ops");
    let steps = output.timings.steps.iter().map(|step| format!("{step}\n"));
    let whole = output.timings.unsplit.iter().map(|(file, why)| format!("{file} is whole: {why}\n"));
    std::fs::write("../steps", String::from_iter(steps.chain(whole))).unwrap();"#;

/// A package that calls `launch_all` of `cases/library/split.cu`, with a mock for the CUDA runtime.
pub fn package(name: &str) -> LibraryPackage {
    package_with(name, SCRIPT)
}

/// The same with another build `script`.
pub fn package_with(name: &str, script: &str) -> LibraryPackage {
    let package = LibraryPackage::new(name, script);
    package.write("kernels/split.cu", case("split.cu"));
    package.write("kernels/mock_runtime.cpp", case("mock_runtime.cpp"));
    package.write(
        "src/main.rs",
        r#"unsafe extern "C" { safe fn launch_all(); } fn main() { launch_all() }"#,
    );
    package
}

/// The lines of the last build's steps that start with `start`.
pub fn steps(package: &LibraryPackage, start: &str) -> Vec<String> {
    let steps = fs::read_to_string(package.path("steps")).unwrap();
    steps.lines().filter(|line| line.starts_with(start)).map(str::to_owned).collect()
}

pub fn variant(package: &LibraryPackage) -> Variant {
    package.library("ops").modules.remove(0).variants.remove(0)
}

#[track_caller]
pub fn assert_same_as_nvcc(package: &LibraryPackage, kernels: usize) {
    let report = cuda_build::verify::build_script(&package.built(""), 2).unwrap();
    assert!(harness::failures(&report).next().is_none(), "{report}");
    assert_eq!(report.identical + report.other_addresses, kernels, "{report}");
}

/// Asserts that the mock, which printed `printed`, met each kernel under the symbol and in the image
/// that the manifest gives.
#[track_caller]
fn assert_registered(package: &LibraryPackage, printed: &str) {
    let variant = variant(package);
    let sum = |image: usize| {
        let bytes = fs::read(package.built(&variant.images[image].file)).unwrap();
        bytes.into_iter().map(u64::from).sum::<u64>()
    };
    for kernel in &variant.kernels {
        let symbol = &kernel.builds[0].symbol;
        let image = sum(kernel.image.unwrap());
        assert_has(
            printed,
            &[&format!("launch {symbol} in {image}\n"), &format!("unregister {image}\n")],
        );
        match &kernel.name[..] {
            "counts" => assert_has(printed, &[&format!("write total in {image}\n")]),
            "plain" => assert_has(printed, &[&format!("configure plain in {image}\n")]),
            _ => {}
        }
    }
    assert_eq!(variant.kernels.len(), 5);
    assert_has(printed, &["#if 0\nhost code\n#endif\n"]);
}

#[test]
fn an_edit_compiles_only_the_kernel_that_it_changes() {
    let package = package("sharded");
    let run = || package.run(&[("CUDAARCHS", "80-real;86-real")]);
    assert_registered(&package, &run());
    assert!(variant(&package).images.len() >= 4, "{:?}", steps(&package, ""));
    assert_same_as_nvcc(&package, 2 * 5);
    // Both targets share each run of the front end.
    assert_eq!(steps(&package, "compile kernels/split.cu for sm_86"), [""; 0]);

    let source = String::from_utf8(case("split.cu")).unwrap();
    // With this function first, cudafe++ and cicc would give the anonymous namespace different names.
    let first = "// A comment.\n#ifndef __CUDA_ARCH__\nvoid for_the_host_alone() {}\n#endif";
    let source = format!("{first}\n{source}\nextern \"C\" void more() {{ launch_tiled<2>(); }}");
    let source = source.replace("<<<1, 32>>>", "<<<2,\n64>>>").replace("\"1234\"", "\"5678\"");
    package.write("kernels/split.cu", &source);
    assert_registered(&package, &run());
    assert_eq!([steps(&package, "compile"), steps(&package, "assemble")].concat(), [""; 0]);

    package.write("kernels/split.cu", source.replace("111", "222"));
    assert_registered(&package, &run());
    assert_eq!(steps(&package, "compile"), ["compile kernels/split.cu for sm_80 (plain)"]);
    // cudafe++ runs, and shows that the host compiler need not.
    assert_eq!(steps(&package, "host"), ["host kernels/split.cu"]);
}

#[test]
fn a_launch_bound_with_commas_is_registered() {
    let package = package("bounded");
    let bounded = "template <int A, class B, int C> struct Bounds { enum { threads = 32 }; };\n\
        template <class T> __global__ void __launch_bounds__((Bounds<1, T, 2>::threads)) tiled";
    let source = String::from_utf8(case("split.cu")).unwrap();
    let source = source.replace("template <class T> __global__ void tiled", bounded);
    assert!(source.contains("Bounds"));
    package.write("kernels/split.cu", source);
    assert_registered(&package, &package.run(&[("CUDAARCHS", "80-real")]));
    assert!(variant(&package).images.len() >= 4, "{:?}", steps(&package, ""));
}

#[test]
fn what_shards_could_change_is_compiled_another_way() {
    let package = LibraryPackage::new("unsplit", SCRIPT);
    let two_kernels = |before: &str, bodies: [&str; 2], after: &str| {
        let [one, other] = bodies;
        format!(
            "{before}\nstatic __global__ void one(int* p) {{ {one}; }}\n\
             static __global__ void other(int* p) {{ {other}; }}\n\
             static void launch() {{ one<<<1, 1>>>(0); other<<<1, 1>>>(0); {after}; }}\n\
             static void (*volatile keep)() = launch;"
        )
    };
    let table = "const __device__ int table[2] = {1, 2};";
    let generic = "template <class T> __global__ void each(T f, int* p) { *p = f(); }";
    let on_hopper = "\n#if __CUDA_ARCH__ == 900\n*p = table[*p]\n#endif\n";
    for (file, text) in [
        ("partly", two_kernels(table, [on_hopper, ""], "cudaMemcpyFromSymbol(0, table, 8)")),
        ("managed", two_kernels("__managed__ int count;", ["*p = count", "*p = 1"], "")),
        ("table", two_kernels(table, ["*p = table[*p]"; 2], "cudaMemcpyFromSymbol(0, table, 8)")),
        (
            "lambda",
            two_kernels(generic, ["", ""], "each<<<1, 1>>>([] __device__ { return 1; }, 0)"),
        ),
    ] {
        package.write(format!("kernels/{file}.cu"), text);
    }
    assert_has(&package.run(&[("CUDAARCHS", "80-real;90-real")]), &["Running"]);
    assert_eq!(
        steps(&package, "kernels/"),
        [
            "kernels/managed.cu is whole: it has a `__managed__` variable",
            "kernels/partly.cu is whole: host code needs `table` in exactly one image",
            "kernels/table.cu is whole: host code needs `table` in exactly one image"
        ]
    );
    assert_eq!(variant(&package).images.len(), 3);
    assert_same_as_nvcc(&package, 2 * 9);
}

#[test]
fn instantiations_with_shared_memory_are_compiled_once() {
    let script = SCRIPT.replace(".kernels_per_shard(1)", "");
    let package = LibraryPackage::new("ordered", &script);
    package.write(
        "kernels/tiles.cu",
        r#"template <int N> __global__ void tiled(int* p) { __shared__ volatile int tile[N]; tile[*p] = 1; }
           extern "C" void launch() { tiled<2><<<1, 1>>>(0); tiled<3><<<1, 1>>>(0); tiled<1><<<1, 1>>>(0); }"#,
    );
    assert_has(&package.run(&[]), &["Running"]);
    assert_eq!(steps(&package, "compile").len(), 1, "{:?}", steps(&package, ""));
    assert_same_as_nvcc(&package, 3);
}
