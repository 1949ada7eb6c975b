//! The comparison with plain nvcc finds each kind of difference, and accepts what is the same.
//!
//! A difference is planted by editing the source after the build, or by editing the manifest.

use cuda_build::model::BlockLimit;
use cuda_build::model::manifest::Kernel;
use cuda_build::verify::{Aspect, Report};
use cuda_build::{Build, Output};
use harness::{Project, assert_has, assert_same_as_nvcc, images};

/// Builds `text` with the first of each `«ours¦nvcc's»`, and compares that with nvcc on the second.
fn planted(text: &str, settings: impl FnOnce(&mut Build) -> &mut Build) -> Report {
    let side = |side: usize| -> String {
        let parts = text.split(['«', '¦', '»']).enumerate();
        let kept = parts.filter(|(index, _)| [0, side].contains(&(index % 3)));
        kept.map(|(_, part)| part)
            .collect::<String>()
            .replace("KERNEL", "extern \"C\" __global__ void")
    };
    let project = Project::new(&[("k.cu", &side(1))]);
    let output = settings(project.build().file("k.cu").split(false)).try_compile().unwrap();
    project.write("k.cu", side(2));
    output.verify(2).unwrap()
}

/// Asserts that for each kernel a difference of this aspect has the text beside it.
#[track_caller]
fn assert_finds(report: &Report, aspect: Aspect, expected: &[(&str, &str)]) {
    for (kernel, text) in expected {
        let mut found = report.differences.iter().filter(|it| it.aspect == aspect);
        assert!(
            found.any(|it| it.kernel.as_deref() == Some(kernel) && it.detail.contains(text)),
            "{kernel} should have a difference with {text:?}:\n{report}"
        );
    }
}

#[test]
fn a_lost_and_an_extra_kernel() {
    let report = planted("KERNEL same() {} KERNEL «extra¦lost»() {}", |build| build);
    let expected = [("lost", "nvcc has lost"), ("extra", "the build has extra")];
    assert_finds(&report, Aspect::Kernels, &expected);
    assert_eq!((report.identical, report.differences.len()), (1, 2));
}

#[test]
fn a_file_that_nvcc_rejects() {
    let report = planted("KERNEL k() { «¦missing();» }", |build| build);
    assert_has(&report.differences[0].detail, &["nvcc rejects", "missing"]);
}

const OTHER_CODE: &str = r#"
    __device__ int first, second, initial = «1¦2», wide[4];
    __constant__ float low, high, scales[4] = {1, 2, 3, «4¦5»};
    static const __device__ int table[4] = {3, 1, 4, «1¦2»};
    __device__ int one = 1, two = 2;
    __device__ int* pointer = &«one¦two»;
    __device__ __noinline__ int callee(int x) { return x * «3¦5»; }
    KERNEL same(int* o) { *o = first + second + low + high; }
    KERNEL immediate(int* o) { *o += «111¦222»; }
    KERNEL other_variable(int* o) { *o = «first¦second»; }
    KERNEL other_element(int* o) { *o = wide[«1¦2»]; }
    KERNEL other_initial_value(int* o) { *o = initial; }
    KERNEL other_table(int* o) { *o = table[*o]; }
    KERNEL other_pointee(int* o) { *o = *pointer; }
    KERNEL other_constant(float* o) { *o = «low¦high»; }
    KERNEL other_constants(float* o, int i) { *o = scales[i]; }
    KERNEL other_string(int* o) { printf("«a¦b» %d", *o); }
    KERNEL other_callee(int* o) { *o = callee(*o); }
    KERNEL other_literal(double* o) { *o = *o * «1.1¦1.2» + 3.3; }
    KERNEL other_inline_variable(int* o) {
        asm volatile("{ .global .u32 n = «5¦6»; atom.global.add.u32 %0, [n], 1; }" : "=r"(*o));
    }"#;

#[track_caller]
fn assert_finds_other_code(report: &Report) {
    let expected = [
        ("immediate", "0xde"),
        ("other_variable", "`second`"),
        ("other_element", ""),
        ("other_initial_value", "`initial` has other contents"),
        ("other_table", "`table` has other contents"),
        ("other_pointee", "`two`"),
        ("other_constant", ""),
        ("other_constants", "`scales` has other contents"),
        ("other_string", "has other contents"),
        ("other_callee", ""),
        ("other_literal", ""),
    ];
    assert_finds(report, Aspect::Code, &expected);
    assert_eq!(report.identical + report.other_addresses, 1, "{report}");
}

#[test]
fn other_instructions_and_other_things_behind_addresses() {
    for target in ["sm_75", "sm_90a", "sm_120f", "90-virtual"] {
        let report = planted(OTHER_CODE, |build| build.archs(target));
        assert_finds_other_code(&report);
        assert_finds(&report, Aspect::Code, &[("other_inline_variable", "has other contents")]);
    }
}

#[test]
fn the_same_in_a_debug_build() {
    // `ptxas -g` crashes on a variable in inline PTX.
    let (text, _) = OTHER_CODE.split_once("KERNEL other_inline_variable").unwrap();
    let report = planted(text, |build| build.device_debug(true));
    assert_finds_other_code(&report);
    assert_finds(&report, Aspect::Code, &[("other_callee", "in `callee`")]);
}

#[test]
fn another_function_behind_a_slot() {
    let text = r#"
        KERNEL both(void** o) { free(*o); *o = malloc(4); }
        KERNEL k(void** o) { «free(*o)¦malloc((size_t)*o); asm volatile("")»; }
        KERNEL a() {} KERNEL b() {}
        KERNEL address(void** o) { *o = (void*)«a¦b»; }"#;
    assert_finds(&planted(text, |build| build), Aspect::Code, &[("address", "`b`"), ("k", "")]);
}

#[test]
fn the_same_things_at_other_addresses_are_accepted() {
    let text = r#"
        __constant__ int before[«4¦12»];
        __constant__ float scales[8];
        __device__ int «first = 1, second = 2¦second = 2, first = 1»;
        KERNEL slots(int* o) { o[0] = first; o[1] = second; }
        KERNEL direct(float* o) { *o *= scales[2]; }
        KERNEL indexed(float* o) { *o = scales[threadIdx.x]; }
        KERNEL address(const float** o) { *o = scales; }
        KERNEL print(int* o) { printf("%d", *o); }
        «¦__device__ int later = 3;»
        KERNEL last(int* o) { *o = before[0] «¦+ later»; }"#;
    let report = planted(text, |build| build.archs("sm_75;sm_90;sm_120"));
    assert!(report.differences.iter().all(|it| it.kernel.as_deref() == Some("last")), "{report}");
    // On sm_75, `indexed` has its offset among its literals, and so the same instructions.
    assert_eq!((report.identical, report.other_addresses), (1, 14), "{report}");
}

#[test]
fn other_figures() {
    let text = r#"
        KERNEL shared(int* o) { __shared__ int s[«8¦16»]; s[*o] = 1; __syncthreads(); *o = s[0]; }
        KERNEL local(int* o) { volatile int l[«8¦16»]; l[*o] = 1; *o = l[o[1]]; }
        KERNEL barriers() { asm volatile("bar.sync «1¦3»;"); }
        KERNEL __launch_bounds__(«64¦128») bounds() {}
        KERNEL __cluster_dims__(«2¦4») cluster() {}
        KERNEL __maxnreg__(«128¦24») spills(volatile int* o) {
            int v[40];
            for (int i = 0; i < 40; i++) v[i] = o[i];
            for (int i = 0; i < 40; i++) o[i] = v[39 - i];
        }"#;
    let expected = [
        ("shared", "32 static shared bytes, and nvcc's has 64"),
        ("local", "32 local bytes, and nvcc's has 64"),
        ("barriers", "2 barriers, and nvcc's has 4"),
        ("bounds", "launch bounds: it has [64, 1, 1], and nvcc's has [128, 1, 1]"),
        ("cluster", "cluster size"),
        ("spills", "registers, and nvcc's has 24"),
        ("spills", "0 spill store bytes"),
    ];
    for target in ["sm_90", "90-virtual"] {
        assert_finds(&planted(text, |build| build.archs(target)), Aspect::Figures, &expected);
    }
}

#[test]
fn other_signatures() {
    let text = r#"
        struct Swapped { «int a; float b;¦float b; int a;» };
        struct Base { «int¦unsigned» inherited; };
        struct Derived : Base { int own; };
        struct Moved { char a; «¦alignas(2)» char b; int c; };
        struct alignas(«4¦8») Aligned { int a, b; };
        struct Grid { int cells[«2][3¦3][2»]; };
        enum class Renamed : unsigned { «A¦B» };
        enum class Renumbered : unsigned { A = «1¦2» };
        enum Sign : «unsigned¦int» { Zero };
        KERNEL name(int «x¦y») {}
        KERNEL scalar(«int¦float» x) {}
        KERNEL size(«int¦long long» x) {}
        KERNEL count(int x «¦, int y») {}
        KERNEL constness(«¦const» int* x) {}
        KERNEL field(const __grid_constant__ Swapped x) {}
        KERNEL base(Derived* x, Derived y) {}
        KERNEL offset(Moved x) {}
        KERNEL alignment(Aligned x) {}
        KERNEL array(Grid x) {}
        KERNEL enumerator(Renamed x) {}
        KERNEL value(Renumbered x) {}
        KERNEL sign(Sign x) {}"#;
    let expected = [
        ("name", "called `x`, and nvcc's `y`"),
        ("scalar", "I32 where nvcc's has `float`"),
        ("size", "4 bytes, and nvcc's has 8"),
        ("count", "1 parameters, and nvcc's has 2"),
        ("constness", "`const`"),
        ("field", "called `a`, and nvcc's `b`"),
        ("base", "inherited"),
        ("offset", "1 bytes before it, and nvcc's has 2"),
        ("alignment", "4 bytes of alignment"),
        ("array", "2 elements, and nvcc's has 3"),
        ("enumerator", "called `A`, and nvcc's `B`"),
        ("value", "1 as its value, and nvcc's has 2"),
        ("sign", "U32, and nvcc's is signed"),
    ];
    assert_finds(&planted(text, |build| build), Aspect::Signature, &expected);
}

#[test]
fn a_manifest_that_misdescribes_its_images() {
    let project = Project::new(&[("k.cu", "__global__ void k(int* o) { *o = 1; }")]);
    let damaged = |target: &str, damage: fn(&mut Kernel)| {
        let mut output: Output = project.build().file("k.cu").archs(target).try_compile().unwrap();
        damage(&mut output.manifest.modules[0].variants[0].kernels[0]);
        output.verify(1).unwrap()
    };
    let report = damaged("sm_90", |kernel| {
        kernel.builds[0].resources.as_mut().unwrap().registers = 99;
        kernel.builds[0].block = Some(BlockLimit::AtMost(32));
    });
    assert_finds(&report, Aspect::Figures, &[("k", "99 registers"), ("k", "launch bounds")]);
    let report = damaged("90-virtual", |it| it.measurements[0].resources.static_shared_bytes = 4);
    assert_finds(&report, Aspect::Figures, &[("k", "4 static shared bytes")]);
    let report = damaged("sm_90", |kernel| kernel.image = Some(1));
    assert_finds(&report, Aspect::Kernels, &[("k", "does not lead to its code")]);
}

#[test]
fn kernels_that_share_something_in_different_images() {
    let text = r#"«¦
        __device__ int counter;
        __device__ int only_read = 3;
        __constant__ int set_by_host[2];
        __device__ int behind_call;
        __device__ __noinline__ int call() { return behind_call++; }
        static const __device__ int table[4] = {3, 1, 4, 1};
        static const __device__ int tag = 1;
        struct Cache { mutable int hits; };
        const __device__ Cache cache = {1};
        __device__ int square(int x) { return x * x; }
        using Function = int (*)(int);»
        KERNEL a(int* o) {«¦
            counter++; cache.hits++;
            o[0] = only_read + set_by_host[1] + call() + table[*o];
            *(const int**)(o + 2) = &tag;
            *(Function*)(o + 4) = square;
            printf("both");»
        }
        KERNEL b(int* o) {«¦
            o[0] = counter + only_read + set_by_host[0] + call() + table[o[1]] + cache.hits;
            o[1] = *(const int**)(o + 2) == &tag;
            o[6] = (*(Function*)(o + 4))(2);
            printf("both");»
        }
        KERNEL c(void** o) { «¦*o = (void*)a;» }"#;
    let report = planted(text, |build| build.split(true).kernels_per_shard(1));
    let parted = report.differences.iter().filter(|it| it.aspect == Aspect::SharedVariables);
    let mut shared = Vec::from_iter(parted.map(|it| it.detail.split('`').nth(5).unwrap()));
    shared.sort();
    let expected =
        ["a", "behind_call", "cache", "counter", "only_read", "set_by_host", "square", "tag"];
    assert_eq!(shared, expected, "{report}");
}

#[test]
fn a_variable_that_the_host_would_look_for_in_another_image() {
    let text = "__device__ int g; __global__ void a() {} __global__ void b() { g = 1; }";
    let project = Project::new(&[("k.cu", text)]);
    let mut output = project.build().file("k.cu").kernels_per_shard(1).try_compile().unwrap();
    output.manifest.modules[0].variants[0].globals[0].image ^= 1;
    let report = output.verify(2).unwrap();
    assert!(report.differences.iter().any(|it| it.detail.contains("reaches `g`")), "{report}");
}

#[test]
fn only_callers_of_the_maths_librarys_helpers_are_excused() {
    let text = "KERNEL power(double* o) { *o = pow(o[1], o[2]) + «1¦2»; }
        KERNEL plain(double* o) { *o += «1¦2»; }";
    let report = planted(text, |build| build.split(true).kernels_per_shard(1));
    let kernels = [&report.maths_helpers, &report.differences]
        .map(|findings| Vec::from_iter(findings.iter().flat_map(|it| it.kernel.as_deref())));
    assert_eq!(kernels, [["power"], ["plain"]]);
    assert_eq!(planted(text, |build| build).differences.len(), 2, "one image has no excuse");
}

#[test]
fn nvcc_gets_every_setting_of_the_build() {
    let text = r#"#include <cassert>
        #include <cuda_build/keep.cuh>
        #include "own.h"
        template <int N, class T> __global__ void scale(T* o) { assert(*o); *o *= N + OWN + FROM_ENV; }
        __global__ void text(char* o, int i) { *o = TEXT[i] + FLAG; keep(i); }
        __global__ void sized(int* o) { *o = SIZE * LEVEL + __CUDA_ARCH__; }"#;
    let project = Project::new(&[
        ("kernels/k.cu", text),
        ("kernels/some.cu", "__global__ void wanted() {} __global__ void unwanted() {}"),
        ("kernels/add.ptx", include_str!("../../kernels/kernels/add.ptx")),
        ("my headers/own.h", "#define OWN 7"),
    ]);
    let mut build = project.build();
    build
        .archs("sm_75;90")
        .dir("kernels")
        .include("my headers")
        .flags(["-DFLAG=2", "-dopt", "on"])
        .fast_math(true);
    build
        .define("TEXT", r#""a, \"b\" $(c) \\""#)
        .define("LEVEL", "1")
        .define_below(80, "LEVEL", "2");
    build.env("NVCC_APPEND_FLAGS", "-DFROM_ENV=3");
    build.file_with("kernels/k.cu", |f| {
        f.block_sizes("SIZE", [32, 64]).instantiate("scale<SIZE, float>")
    });
    build.file_with("kernels/some.cu", |f| f.only(["wanted"]).virtual_arch(75));
    let output = assert_same_as_nvcc(&build);
    assert!(images(&output).len() >= 4);
}

#[test]
fn what_is_not_compared_is_named_and_not_counted() {
    let private = "class C { enum Hidden { A } hidden; }; __global__ void k(C c) {}";
    let project =
        Project::new(&[("linked.cu", private), ("late.cu", private), ("private.cu", private)]);
    let mut build = project.build();
    build.file_with("linked.cu", |f| f.relocatable(true)).file_with("late.cu", |f| f.min_arch(100));
    let report = build.file("private.cu").try_compile().unwrap().verify(2).unwrap();
    assert_has(
        &report.to_string(),
        &[
            "not compared: linked.cu: its device code is linked",
            "not compared: late.cu: no target",
            "not compared: private.cu, sm_90, k: the sign of the enum",
            "1 identical",
        ],
    );
    assert_eq!(harness::failures(&report).count(), 2);
}
