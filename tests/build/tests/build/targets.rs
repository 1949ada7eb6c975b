//! What gets code, and what is refused before anything is compiled.

use crate::{storing, trivial};
use cuda_build::model::Arch;
use cuda_build::{Build, ErrorKind, Output, Progress, Stage};
use harness::{Project, assert_has, capture, error, kernel, tool};
use std::process::Command;

fn codes(output: &Output, name: &str) -> String {
    Vec::from_iter(kernel(output, name).builds.iter().map(|build| build.code.to_string())).join(" ")
}

/// The error of a build that must not get as far as a compiler.
fn refusal(build: &mut Build) -> String {
    build.on_progress(|progress| {
        assert!(!matches!(progress, Progress::Started(step) if step.stage != Stage::Query))
    });
    let error = build.try_compile().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Target);
    error.to_string()
}

fn ptx(version: &str, target: &str) -> String {
    format!(
        ".version {version}\n.target {target}\n.address_size 64\n.visible .entry k(.param .u64 p) {{ ret; }}\n"
    )
}

#[test]
fn the_fatbin_holds_what_was_asked_for() {
    let (_project, mut build) = trivial();
    let output = build.archs("8.6;9.0a+PTX;100f-real;compute_75").try_compile().unwrap();
    assert_eq!(codes(&output, "k"), "sm_86 sm_90a sm_100f compute_75 compute_90a");
    let fatbin = output.dir.join(&output.manifest.modules[0].variants[0].images[0].file);
    let listing =
        capture(Command::new(tool("cuobjdump").unwrap()).args(["-lelf", "-lptx"]).arg(fatbin))
            .unwrap();
    assert_has(&listing, &["sm_86.cubin", "sm_90a.cubin", "sm_100", "sm_75.ptx", "sm_90a.ptx"]);
}

#[test]
fn the_environment_names_the_targets() {
    let project = Project::new(&[("k.cu", &storing("1"))]);
    let build = |archs, cap| {
        let mut build = Build::new();
        build.root(project.path("src")).out_dir(project.path("out")).file("k.cu");
        codes(
            &build.env("CUDAARCHS", archs).env("CUDA_COMPUTE_CAP", cap).try_compile().unwrap(),
            "k",
        )
    };
    assert_eq!(build("80-real", "86"), "sm_80");
    assert_eq!(build("", "86"), "sm_86 compute_86");
    assert_has(
        &build("", ""),
        &["sm_75 sm_80 sm_86 ", "sm_89 sm_90 sm_100 ", "sm_120 ", "compute_1"],
    );
    assert_has(&build("all-major", ""), &["sm_80 sm_90 sm_100 "]);
}

#[test]
fn a_file_is_built_only_where_it_can_be() {
    let guarded = |test, name| {
        format!("#if {test}\n#error not here\n#endif\n__global__ void {name}() {{}}\n")
    };
    let project = Project::new(&[
        ("mma.cu", &guarded("__CUDA_ARCH__ < 800", "mma")),
        ("hopper.cu", &guarded("!defined(__CUDA_ARCH_FEAT_SM90_ALL)", "hopper")),
    ]);
    let build = |archs| {
        let mut build = project.build();
        build
            .file_with("mma.cu", |f| f.min_arch(80))
            .file_with("hopper.cu", |f| f.supported_archs(["90a"]));
        build.archs(archs).try_compile().unwrap()
    };
    let output = build("75-real;90");
    assert_eq!(output.warnings, [""; 0]);
    assert_eq!(
        (codes(&output, "mma"), codes(&output, "hopper")),
        ("sm_90 compute_90".into(), "sm_90a".into())
    );
    let output = build("75");
    assert_eq!((kernel(&output, "mma").image, kernel(&output, "hopper").image), (None, None));
    assert_has(&output.warnings[0], &["hopper.cu: warning: it gets no code", "limited to sm_90a"]);
    assert_has(&output.warnings[1], &["mma.cu: warning: it gets no code", "sm_80 or later"]);
    assert_eq!(output.manifest.modules[1].requirement.as_deref(), Some("sm_80 or later"));
    assert_has(
        &error(project.build().file("mma.cu").archs("75")),
        &["mma.cu for sm_75", "#error not here"],
    );
}

#[test]
fn one_virtual_architecture_serves_several_real_ones() {
    let project =
        Project::new(&[("k.cu", &format!("static_assert(__CUDA_ARCH__ == 800);{}", storing("1")))]);
    let mut build = project.build().file("k.cu").virtual_arch(80).clone();
    let output = build.archs("80;86;120").try_compile().unwrap();
    assert_eq!(
        (codes(&output, "k").as_str(), harness::runs(&output, Stage::Compile)),
        ("sm_80 sm_86 sm_120 compute_80", 1)
    );
    assert_has(&refusal(build.archs("75")), &["k.cu", "compute_80", "sm_75", "min_arch(80)"]);
}

#[test]
fn ptx_files_go_forward_only() {
    let project = Project::new(&[
        ("old.ptx", &ptx("6.0", "sm_50")),
        ("new.ptx", &ptx("8.0", "sm_90")),
        ("future.ptx", &ptx("99.0", "sm_80")),
    ]);
    let build = |file| project.build().file(file).clone();
    assert_eq!(
        codes(&build("old.ptx").archs("80;120").try_compile().unwrap(), "k"),
        "sm_80 sm_120 compute_50"
    );
    assert_eq!(
        codes(&build("old.ptx").archs("compute_80").try_compile().unwrap(), "k"),
        "compute_50"
    );
    assert_has(
        &refusal(build("new.ptx").archs("80;90")),
        &["new.ptx", "compute_90", "sm_80", "min_arch(90)"],
    );
    assert_has(&refusal(&mut build("future.ptx")), &["future.ptx is PTX 99.0", "reads up to"]);
}

#[test]
fn a_target_that_the_toolkit_lacks_is_refused() {
    assert_has(&refusal(trivial().1.archs("90;35")), &["sm_35", "Choose among", "80, 86"]);
}

#[test]
fn native_means_the_gpus_that_are_here() {
    let (project, mut build) = trivial();
    build.archs("native").env("CUDACXX", project.nvcc_through(""));
    project.script("__nvcc_device_query", "printf 86,90");
    assert_eq!(codes(&build.try_compile().unwrap(), "k"), "sm_86 sm_90");
    project.script("__nvcc_device_query", "echo 'no driver, error 3'; exit 1");
    assert_has(&refusal(&mut build), &["`native` found no GPU"]);
}

#[test]
fn a_plain_supported_architecture_gives_machine_code_to_later_targets() {
    let source = format!("static_assert(__CUDA_ARCH__ == 800);{}", storing("1"));
    let project = Project::new(&[("k.cu", &source)]);
    let mut build = project.build().file("k.cu").supported_archs([80]).clone();
    let output = build.archs("75;86;90;sm_120").try_compile().unwrap();
    assert_eq!(codes(&output, "k"), "sm_80 sm_90 sm_120 compute_80");

    project.write("k.cu", storing("1"));
    let linked = build.archs("90").relocatable(true).try_compile().unwrap();
    assert_eq!(codes(&linked, "k"), "sm_90 compute_80");
}

#[test]
fn a_files_limits_replace_those_of_its_build() {
    let project =
        Project::new(&[("a.cu", "__global__ void a() {}"), ("b.cu", "__global__ void b() {}")]);
    let mut build = project.build().archs("sm_75;sm_80;sm_90").file("a.cu").clone();
    let mut by_min = build.clone();
    let output = by_min.min_arch(90).file_with("b.cu", |f| f.min_arch(80)).try_compile().unwrap();
    assert_eq!([codes(&output, "a"), codes(&output, "b")], ["sm_90", "sm_80 sm_90"]);
    build.supported_archs(["90a"]).file_with("b.cu", |f| f.supported_archs([75]));
    let output = build.try_compile().unwrap();
    assert_eq!([codes(&output, "a"), codes(&output, "b")], ["sm_90a", "sm_75 sm_80 sm_90"]);
}

#[test]
fn define_below_reaches_only_device_code_below_its_architecture() {
    let source = "#if defined(OLD) != (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800)\n#error OLD\n#endif\n\
        #ifdef __CUDA_ARCH__\nstatic_assert(TILE == (__CUDA_ARCH__ < 800 ? 1 : __CUDA_ARCH__ < 900 ? 2 : 3));\n#endif\n\
        __global__ void k() {}";
    let project = Project::new(&[("k.cu", source)]);
    for is_linked in [false, true] {
        let mut build = project.build();
        build.archs("sm_75;sm_86;sm_90").relocatable(is_linked);
        build.define_below(80, "TILE", "1").define("TILE", "3").define_below("8.0", "OLD", None);
        let output = build.file_with("k.cu", |f| f.define_below(90, "TILE", "2")).try_compile();
        let output = output.unwrap();
        assert_eq!(codes(&output, "k"), "sm_75 sm_86 sm_90");
        assert_eq!(output.warnings, [""; 0]);
    }
    let (_project, build) = trivial();
    assert_has(
        &error(build.clone().define_below("ampere", "A", None)),
        &["not a GPU architecture"],
    );
    assert_has(&error(build.clone().define_below(80, "A=1", None)), &["not a macro name"]);
}

/// The lowest architecture that has the kernel `late`, which stands under `condition`, in a build for sm_75.
fn lowest_with_kernel(condition: &str, configure: impl FnOnce(&mut Build) -> &mut Build) -> Arch {
    let source = format!("{condition}\n__global__ void late() {{}}\n#endif\n{}", storing("1"));
    let project = Project::new(&[("k.cu", &source)]);
    let output = configure(project.build().archs("sm_75")).try_compile().unwrap();
    kernel(&output, "late").only_on[0]
}

#[test]
fn the_api_has_the_kernels_of_both_sides_of_a_define() {
    let lowest =
        lowest_with_kernel("#ifndef OLD", |build| build.file("k.cu").define_below(86, "OLD", None));
    assert_eq!(lowest, Arch::new(86));

    let condition = "#ifndef FIRST\n#define FIRST 1000\n#endif\n#if __CUDA_ARCH__ >= FIRST";
    for flags in
        [&["-D", "FIRST=890"][..], &["--define-macro=FIRST=890"], &["-Xcompiler=-DFIRST=890"]]
    {
        let lowest = lowest_with_kernel(condition, |build| build.file("k.cu").flags(flags));
        assert_eq!(lowest, Arch::new(89), "{flags:?}");
    }
    let from_environment = lowest_with_kernel(condition, |build| {
        build.file("k.cu").env("NVCC_APPEND_FLAGS", "-DFIRST=890")
    });
    assert_eq!(from_environment, Arch::new(89));
    let from_variant = lowest_with_kernel(condition, |build| {
        build.file_with("k.cu", |f| f.variants("FIRST", [890]))
    });
    assert_eq!(from_variant, Arch::new(89));
}
