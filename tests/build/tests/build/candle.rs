//! Real kernels. `cargo xtask same-code` compares all of them; this takes the files that are quick.

use cuda_build::Build;
use harness::{Project, assert_has, assert_same_as_nvcc, capture, images, kernel, runs, tool};
use std::process::Command;

fn build(project: &Project, files: &[&str], archs: &str) -> Build {
    let mut build = Build::new();
    build
        .root(corpus::candle().unwrap())
        .out_dir(project.path("out"))
        .flags(corpus::CANDLE_FLAGS)
        .archs(archs);
    files.iter().for_each(|file| _ = build.file(file));
    build
}

/// The build script of `tests/candle` builds the other quick files for these targets.
#[test]
fn a_whole_and_a_split_file_build_for_seven_targets() {
    assert_builds_for_seven_targets(&["affine.cu", "cast.cu"]);
}

#[test]
#[ignore = "it takes minutes on two cores"]
fn the_set_builds_for_seven_targets() {
    assert_builds_for_seven_targets(&corpus::CANDLE_FILES);
}

fn assert_builds_for_seven_targets(files: &[&str]) {
    let project = Project::new(&[]);
    let output = build(&project, files, corpus::SEVEN_TARGETS).try_compile().unwrap();
    assert_eq!(output.timings.unsplit, []);
    let machine = [75, 80, 86, 89, 90, 100, 120].map(|arch| format!("sm_{arch}.cubin"));
    for module in &output.manifest.modules {
        let variant = &module.variants[0];
        let everywhere = variant.kernels.iter().find(|kernel| kernel.only_on.is_empty()).unwrap();
        let fatbin = output.dir.join(&variant.images[everywhere.image.unwrap()].file);
        let listing =
            capture(Command::new(tool("cuobjdump").unwrap()).args(["-lelf", "-lptx"]).arg(fatbin))
                .unwrap();
        assert_has(
            &listing,
            &Vec::from_iter(machine.iter().map(String::as_str).chain(["sm_120.ptx"])),
        );
    }
    assert_eq!(kernel(&output, "affine_f8_e4m3").only_on[0].number, 89);
    assert_eq!(kernel(&output, "affine_f32").builds.len(), 8);
}

#[test]
fn its_code_is_plain_nvccs() {
    let project = Project::new(&[]);
    // Of these, only `cast.cu` and `conv.cu` are heavy enough to be split.
    let files = ["affine.cu", "cast.cu", "conv.cu", "reduce.cu", "sort.cu"];
    // sm_86 and sm_120 can take their PTX from sm_80 and sm_100.
    let output = assert_same_as_nvcc(&build(&project, &files, "sm_80;sm_86;sm_90;sm_100;sm_120"));
    assert!(images(&output).len() > files.len());
}

#[test]
fn adding_a_target_compiles_only_that_target() {
    let project = Project::new(&[]);
    let build = |archs| {
        build(&project, &["sort.cu", "fill.cu"], archs)
            .env("CUDA_BUILD_CACHE", project.path("cache"))
            .try_compile()
    };
    build("sm_86;sm_120").unwrap();
    for (archs, added) in [("sm_86;sm_120;sm_90", 90), ("sm_86;sm_120;sm_90;sm_80", 80)] {
        let output = build(archs).unwrap();
        let compiles = output.timings.steps.iter().filter(|s| {
            matches!(s.stage, cuda_build::Stage::Compile | cuda_build::Stage::Assemble)
        });
        assert!(
            compiles.clone().all(|step| step.arch.unwrap().number == added),
            "{}",
            output.timings
        );
        assert!(runs(&output, cuda_build::Stage::Assemble) >= 2);
    }
}
