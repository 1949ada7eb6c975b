//! The kernels of a library: their figures, budgets, variants and signatures.

use cuda_build::model::manifest::{Kernel, Library, Manifest, Module};
use cuda_build::model::signature::{Signature, declaration};
use harness::{Project, assert_has, capture};
use std::fs;
use std::path::{Path, PathBuf};

/// A package whose build script makes libraries.
pub struct LibraryPackage(Project);

impl LibraryPackage {
    /// The package `name`, whose build script has the statements `script`.
    pub fn new(name: &str, script: &str) -> Self {
        let project = Project::new(&[("src/main.rs", "fn main() {}")]);
        project.package("", name, harness::crates::by_path);
        let note = r#"std::fs::write("../out-dir", std::env::var("OUT_DIR").unwrap()).unwrap();"#;
        project.write("build.rs", format!("use cuda_build::*;\nfn main() {{ {note} {script} }}"));
        Self(project)
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        self.0.write(path, contents);
    }

    /// A path beside its sources.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    /// What `cargo run` prints, or its error. The target is sm_90 unless `env` gives others.
    pub fn run(&self, env: &[(&str, &str)]) -> String {
        let mut cargo = self.0.command(env!("CARGO"));
        cargo.arg("run").env("CUDAARCHS", "sm_90").envs(env.iter().copied());
        capture(&mut cargo).unwrap_or_else(|error| error.to_string())
    }

    /// The path of a file that the last build made.
    pub fn built(&self, name: &str) -> PathBuf {
        Path::new(&fs::read_to_string(self.0.path("out-dir")).unwrap())
            .join("cuda-build")
            .join(name)
    }

    pub fn library(&self, name: &str) -> Library {
        let manifest = Manifest::from_json(&fs::read(self.built("manifest.json")).unwrap());
        manifest.unwrap().library(name).unwrap().clone()
    }
}

/// A file of `cases/library`.
pub fn case(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases/library").join(name)).unwrap()
}

/// The declaration of each kernel, or the start of why it has none.
fn declarations(module: &Module) -> Vec<String> {
    let describe = |kernel: &Kernel| match &kernel.signature {
        Signature::Cpp(params) => declaration(&kernel.name, params),
        Signature::Unknown(why) => format!("{}: {}", kernel.name, why.split(',').next().unwrap()),
        Signature::Ptx(_) => panic!("{kernel:?}"),
    };
    module.variants[0].kernels.iter().map(describe).collect()
}

#[test]
fn a_librarys_kernels_are_nvccs_and_have_signatures() {
    let script = r#"Build::new().file("kernels.cu").compile_library("ops");"#;
    let package = LibraryPackage::new("described", script);
    package.write("kernels.cu", case("kernels.cu"));
    assert_has(&package.run(&[("CUDAARCHS", "80-virtual;90")]), &["Running"]);
    let module = package.library("ops").modules.remove(0);
    assert_eq!(
        declarations(&module),
        [
            "counts: it can reach the device variable `counter`",
            "early: host code cannot launch it",
            "fill<float,3>(float* values, float value)",
            "ns::typed(const size_t n, Params params, const __half* x, __half h, Mode mode, cudaTextureObject_t texture)",
            "plain(Params params)",
            "remembers: it can reach the device variable `remembers(int*)::last`",
            "weighs: it can reach the device variable `weights`",
        ]
    );
    let variant = &module.variants[0];
    let typed = variant.kernels.iter().find(|kernel| kernel.name == "ns::typed").unwrap();
    assert_eq!(typed.builds.len(), 3);
    assert_eq!(typed.largest().unwrap().static_shared_bytes, 256);
    assert!(variant.globals.is_empty());

    let archive = fs::read(package.built("libops.a")).unwrap();
    for image in variant.images.iter().map(|it| fs::read(package.built(&it.file)).unwrap()) {
        assert!(archive.windows(image.len()).any(|bytes| bytes == image));
    }
    let report = cuda_build::verify::build_script(&package.built(""), 2).unwrap();
    assert!(harness::failures(&report).next().is_none(), "{report}");
    assert_eq!(report.identical + report.other_addresses, 7 + 6 + 6, "{report}");
}

#[test]
fn each_variant_is_an_object_with_figures_and_a_budget() {
    let script = r#"
        println!("cargo::rerun-if-env-changed=MOST");
        let most = std::env::var("MOST").unwrap().parse().unwrap();
        Build::new()
            .file_with("k.cu", |f| f.block_sizes("BLOCK", [32, 64]))
            .budget(Budget::new().shared_bytes(most))
            .compile_library("ops");"#;
    let source = |linkage: &str| {
        format!(
            r#"#include <vector>
            static __global__ void k(int* p) {{ __shared__ volatile int tile[BLOCK]; tile[*p] = 1; *p = tile[0]; }}
            template <class T> {linkage} __attribute__((noinline)) T block() {{ return BLOCK; }}
            #define JOIN(a, b) a##b
            #define NAME(size) JOIN(launch_, size)
            extern "C" int NAME(BLOCK)(int* p) {{
              std::vector<int> sizes;
              sizes.push_back(block<int>());
              if (p) k<<<1, BLOCK>>>(p);
              return sizes.back();
            }}"#
        )
    };
    let package = LibraryPackage::new("varied", script);
    package.write("k.cu", source("static"));
    package.write(
        "src/main.rs",
        r#"#[cuda_rt::kernel("k.cu")] unsafe fn k(p: &mut [i32]);
        unsafe extern "C" { safe fn launch_32(p: usize) -> i32; safe fn launch_64(p: usize) -> i32; }
        fn main() { println!("{} {} {}", launch_32(0), launch_64(0), k::<64>::STATIC_SHARED_BYTES) }"#,
    );
    assert_has(&package.run(&[("MOST", "256")]), &["32 64 256"]);
    let over = "k.cu with BLOCK=64: `k` for sm_90 has 256 bytes of shared memory, and its budget allows 128";
    assert_has(&package.run(&[("MOST", "128")]), &[over]);

    // The linker would keep one `block<int>` for both.
    package.write("k.cu", source(""));
    let merged = "the variants BLOCK=32 and BLOCK=64 both define `block<int>()`";
    assert_has(&package.run(&[("MOST", "256")]), &[merged]);
}

#[test]
fn two_libraries_cannot_give_one_symbol_two_meanings() {
    let script = r#"
        println!("cargo::rerun-if-env-changed=SECOND");
        Build::new().file("a.cpp").define("NAME", "small").define("B", "32").compile_library("small");
        let second = std::env::var("SECOND").unwrap();
        Build::new().file(second).define("NAME", "big").define("B", "64").lto(true).compile_library("big");"#;
    let package = LibraryPackage::new("clashing", script);
    let inline = "inline __attribute__((noinline)) int shared(int n) { return n; }";
    package.write("a.cpp", format!(r#"{inline} extern "C" int NAME() {{ return shared(B); }}"#));
    package.write("b.cpp", format!(r#"{inline} extern "C" int big() {{ return shared(B); }}"#));
    package.write("c.c", "int small(const int* values) { return *values; }");
    package.write(
        "src/main.rs",
        r#"unsafe extern "C" { safe fn small() -> i32; safe fn big() -> i32; }
        fn main() { println!("{} {}", small(), big()) }"#,
    );
    assert_has(&package.run(&[("SECOND", "b.cpp")]), &["32 64"]);
    assert_has(
        &package.run(&[("SECOND", "a.cpp")]),
        &["`shared(int)` is defined by a.cpp in the library `small`"],
    );
    assert_has(
        &package.run(&[("SECOND", "c.c")]),
        &["`small` is defined by a.cpp", "by c.c in `big`"],
    );
}

#[test]
fn a_library_links_where_cflags_ask_for_link_time_optimisation() {
    let package =
        LibraryPackage::new("hooked", r#"Build::new().file("k.cu").compile_library("ops");"#);
    package.write(
        "k.cu",
        r#"__global__ void k() {} extern "C" int go() { k<<<1, 1>>>(); return 7; }"#,
    );
    package.write(
        "src/main.rs",
        r#"unsafe extern "C" { safe fn go() -> i32; } fn main() { println!("gave {}", go()) }"#,
    );
    assert_has(&package.run(&[("CFLAGS", "-O2 -flto")]), &["gave 7"]);
}

#[test]
fn a_wrapper_is_refused_where_it_could_mean_another_copy() {
    let script = r#"
        Build::new().file("k.cu").file("state.cu").compile_library("one");
        Build::new().file("k.cu").compile_library("two");"#;
    let package = LibraryPackage::new("copied", script);
    package.write("k.cu", "static __global__ void k(int* p) { *p = 1; }");
    package.write(
        "state.cu",
        r#"__managed__ int total;
        __global__ void adds(int n) { total += n; }
        __global__ void hides() { asm volatile("{ .global .u32 n; red.global.add.u32 [n], 1; }"); }"#,
    );
    package.write(
        "src/main.rs",
        r#"#[cuda_rt::kernel("k.cu")] unsafe fn k(p: &mut [i32]);
        #[cuda_rt::kernel("state.cu")] unsafe fn adds(n: i32);
        #[cuda_rt::kernel("state.cu")] unsafe fn hides();
        fn main() {}"#,
    );
    assert_has(
        &package.run(&[]),
        &[
            "`k.cu` is in the libraries `one` and `two`",
            "it can reach the device variable `total`",
            "a definition in inline PTX",
        ],
    );
}
