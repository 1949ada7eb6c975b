//! Splitting never changes what a kernel means. Each file in `cases/meaning` states what is right.

use cuda_build::model::signature::{Scalar, Signature, Type};
use cuda_build::{Build, Output};
use harness::{
    Project, assert_has, assert_same_as_nvcc, capture, error, images, kernel, kernel_names, tool,
};
use std::process::Command;

fn case(name: &str) -> (Project, Build) {
    let (project, mut build) = crate::finely_split("meaning", name);
    build.flag("-std=c++20").archs("90");
    (project, build)
}

/// Builds a case, which must give plain nvcc's kernels in this many images.
fn check(name: &str, shards: usize) -> (Project, Output) {
    let (project, build) = case(name);
    let output = assert_same_as_nvcc(&build);
    assert_eq!(images(&output).len(), shards, "{}", output.timings);
    (project, output)
}

/// The PTX of the kernel `k`.
fn ptx_of_k(output: &Output) -> String {
    let image = &output.manifest.modules[0].variants[0].images[kernel(output, "k").image.unwrap()];
    let mut cuobjdump = Command::new(tool("cuobjdump").unwrap());
    let ptx = capture(cuobjdump.arg("-ptx").arg(output.dir.join(&image.file))).unwrap();
    ptx.split_once(".entry k(").unwrap().1.split(".entry").next().unwrap().to_owned()
}

fn signature_of_k(output: &Output) -> String {
    let Signature::Cpp(params) = &kernel(output, "k").signature else {
        panic!("it has no signature")
    };
    let types = params.iter().map(|param| match &param.ty {
        Type::Pointer { to, .. } => format!("{to:?}*"),
        other => format!("{other:?}"),
    });
    Vec::from_iter(types).join(", ")
}

#[test]
fn a_kernel_gets_the_overload_layout_and_trait_that_nvcc_gives_it() {
    for (name, shards, operand) in [
        ("alias_operator", 2, ", 222;"),
        ("requires_and", 2, ", 222;"),
        ("pack_label", 2, ", 5;"),
        ("trait_in_unused_helper", 2, ", 111;"),
        ("trait_in_other_body", 1, ", 111;"),
        ("computed_attribute", 1, ".maxnreg 24"),
    ] {
        let (_project, output) = check(name, shards);
        let ptx = ptx_of_k(&output);
        assert!(ptx.contains(operand), "{name}: {ptx}");
    }
}

#[test]
fn only_kernels_that_share_something_stay_together() {
    for (name, shards, together) in [
        ("address_tag", 2, ["put", "k"]),
        ("state_asm", 2, ["bump", "k"]),
        ("state_template", 2, ["bump", "k"]),
        ("shared_in_helper", 2, ["k0", "k1"]),
        ("two_counters", 2, ["c", "d"]),
        ("volatile_constant", 1, ["a", "b"]),
        ("used_function", 1, ["a", "b"]),
    ] {
        let (_project, output) = check(name, shards);
        assert_eq!(
            kernel(&output, together[0]).image,
            kernel(&output, together[1]).image,
            "{name}"
        );
    }
    check("read_only_table", 2);
}

#[test]
fn each_variable_is_in_the_image_of_its_kernels_and_in_no_other() {
    let (_project, output) = check("two_counters", 2);
    let globals = &output.manifest.modules[0].variants[0].globals;
    let homes =
        Vec::from_iter(globals.iter().map(|it| (&it.name[..], Some(it.image), it.symbols.len())));
    let image_of = |name| kernel(&output, name).image;
    assert_eq!(
        homes,
        [("first", image_of("a"), 2), ("second", image_of("c"), 2), ("unused", Some(0), 2)]
    );
}

#[test]
fn dynamic_shared_memory_of_other_kernels_still_counts() {
    let (_project, output) = check("rounded_shared", 2);
    assert_eq!(kernel(&output, "k").largest().unwrap().static_shared_bytes, 16);
    // `double4_32a` is new in toolkit 13.
    let (project, mut build) = case("shared_align_type");
    project.write(
        "aligned.h",
        "#if __CUDACC_VER_MAJOR__ < 13\nstruct alignas(32) double4_32a { double v[4]; };\n#endif",
    );
    let output = assert_same_as_nvcc(build.flag("--pre-include=aligned.h"));
    assert_has(&output.timings.unsplit[0].1, &["differ in alignment"]);
}

#[test]
fn kernels_with_auto_parameters_are_templates() {
    let (_project, build) = case("lost_auto_kernel");
    assert_eq!(
        kernel_names(&assert_same_as_nvcc(&build)),
        ["fill<float>", "fill<int>", "k", "other"]
    );
}

#[test]
fn a_kernel_in_an_anonymous_namespace_is_not_its_namesake() {
    assert_eq!(kernel_names(&check("anonymous_twin", 2).1), ["b", "ns::k", "ns::k"]);
}

#[test]
fn the_kernels_that_only_leaves_out_still_bear_on_the_others() {
    for name in ["left_out_caller", "left_out_alignment"] {
        let (project, _) = case(name);
        let output = assert_same_as_nvcc(
            project.build().file_with(format!("{name}.cu"), |file| file.only(["a"])),
        );
        assert_eq!(kernel_names(&output), ["a"]);
    }
}

#[test]
fn constant_memory_is_limited_for_the_whole_file() {
    let part = |n| {
        format!("__constant__ int c{n}[10000]; __global__ void k{n}(int* p) {{ *p = c{n}[*p]; }}\n")
    };
    let project = Project::new(&[("k.cu", &(part(0) + &part(1)))]);
    assert_has(
        &error(project.build().file("k.cu").kernels_per_shard(1)),
        &["too much global constant data"],
    );
}

#[test]
fn a_signature_is_the_one_that_nvcc_compiles() {
    for (name, expected) in
        [("wrong_signature", "Scalar(F32)*, Scalar(F32)"), ("type_from_other_body", "Scalar(F32)*")]
    {
        for split in [true, false] {
            let (_project, mut build) = case(name);
            assert_eq!(
                signature_of_k(&assert_same_as_nvcc(build.split(split))),
                expected,
                "{name}"
            );
        }
        let (_project, mut build) = case(name);
        assert_eq!(
            signature_of_k(&build.relocatable(true).try_compile().unwrap()),
            expected,
            "{name}"
        );
    }
}

#[test]
fn enumerators_have_their_names_and_signs() {
    let (_project, output) = check("enum_manifest", 1);
    let Signature::Cpp(params) = &kernel(&output, "k").signature else {
        panic!("it has no signature")
    };
    let enums = params.iter().map(|param| match &param.ty {
        Type::Enum(it) => (
            it.repr,
            Vec::from_iter(it.enumerators.iter().map(|(name, value)| (&name[..], *value))),
        ),
        other => panic!("{other:?} is no enum"),
    });
    assert_eq!(
        Vec::from_iter(enums),
        [
            (Scalar::U8, vec![("E4M3", 0), ("E5M2", 1)]),
            (Scalar::U64, vec![("Low", 1), ("High", 1 << 63)]),
            (Scalar::I32, vec![("A", 0), ("B", 1)]),
        ]
    );
}

#[test]
fn warnings_from_code_generation_are_given_and_can_be_errors() {
    for (name, parts) in [
        ("lost_warning", ["device_atomic_functions.hpp(", "atomic on local memory"]),
        (
            "unused_function_warning",
            ["unused_function_warning.cu(3)", "calling a __host__ function"],
        ),
    ] {
        let (_project, output) = check(name, 2);
        assert_has(&output.warnings.join("\n"), &parts);
        assert_has(&error(case(name).1.flag("-Werror=all-warnings")), &parts[1..]);
    }
}

#[test]
fn a_cut_causes_no_warning_of_its_own() {
    let text = "static __device__ int helper(int x) { return x; }\nstatic __device__ int state;\n\
                extern \"C\" __global__ void k(int* o) { *o = helper(*o) + state; }\n\
                extern \"C\" __global__ void other(int* o) { *o = 0; }";
    let project = Project::new(&[("k.cu", text)]);
    let mut build = project.build();
    let output =
        build.file("k.cu").kernels_per_shard(1).flag("-Werror=all-warnings").try_compile().unwrap();
    assert_eq!((images(&output).len(), output.warnings), (2, vec![]));
}

#[test]
fn a_kernel_without_code_in_this_build_has_its_true_figures() {
    let tiled = "extern \"C\" __global__ void k(float* o) { __shared__ float t[192]; t[threadIdx.x] = *o; __syncthreads(); *o = t[7]; }";
    let guarded = format!("#if __CUDA_ARCH__ >= 900\n{tiled}\n#endif");
    let project = Project::new(&[("guarded.cu", &guarded), ("limited.cu", tiled)]);
    let mut builds = [project.build(), project.build()];
    builds[0].file("guarded.cu");
    builds[1].file_with("limited.cu", |file| file.min_arch(90));
    for build in &mut builds {
        let output = build.archs("80").try_compile().unwrap();
        let k = kernel(&output, "k");
        assert_eq!((k.image, k.largest().unwrap().static_shared_bytes), (None, 768));
        assert_has(&output.warnings.join("\n"), &["no code for any target"]);
    }
}
