//! Crates as users have them: with stored kernels and no toolkit, and with this project as a package.
//!
//! `samples/stored-1` holds format 1 of the stored files, which every later release must open.
#![cfg(target_os = "linux")]

use harness::crates::{by_path, workspace};
use harness::{Project, assert_has, capture};
use std::fs;
use std::path::Path;
use std::process::Command;

const NO_TOOLKIT: (&str, &str) = ("CUDACXX", "/no/nvcc");
const SWITCH: &str = "set CUDA_BUILD_SIGNATURES_ONLY=1";
const LAUNCHED: &str = "32 bytes: Ok(())";

/// A copy of the sample as the package `name`.
fn sample(name: &str, source: impl Fn(&str) -> String) -> Project {
    let project = Project::new(&[]);
    let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/stored-1");
    for file in walkdir::WalkDir::new(&from)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        project.write(file.path().strip_prefix(&from).unwrap(), fs::read(file.path()).unwrap());
    }
    project.package("", name, source);
    project
}

/// What `cargo run` prints, with the stand-in as the driver.
fn run(project: &Project, env: &[(&str, &str)]) -> String {
    let driver = std::env::current_exe().unwrap().with_file_name("libstand_in.so");
    let runner = format!("target.'cfg(unix)'.runner = ['env', 'LD_PRELOAD={}']", driver.display());
    let mut cargo = project.command(env!("CARGO"));
    capture(cargo.args(["run", "--config", &runner]).envs(env.iter().copied()))
        .unwrap_or_else(|error| error.to_string())
}

#[test]
fn stored_kernels_need_no_toolkit_and_notice_changes() {
    let project = sample("stored", by_path);
    let kernels = |args: &[&str]| {
        capture(project.command(env!("CARGO_BIN_EXE_cargo-kernels")).arg("kernels").args(args))
            .unwrap()
    };
    assert_has(&run(&project, &[NO_TOOLKIT]), &[LAUNCHED]);
    for switch in ["DOCS_RS", "CUDA_BUILD_SIGNATURES_ONLY"] {
        assert_has(
            &run(&project, &[NO_TOOLKIT, (switch, "1")]),
            &["no kernels were built", "32 bytes: Err(", "signatures only"],
        );
    }
    assert_has(
        &run(&project, &[NO_TOOLKIT, ("CUDAARCHS", "80")]),
        &["CUDAARCHS has no effect", LAUNCHED],
    );
    assert_has(&run(&project, &[("CUDAARCHS", "sm_80")]), &["32 bytes: Err(", "sm_80"]);

    project.write("kernels/width.cuh", "typedef int Width;\r\n");
    assert_has(&run(&project, &[NO_TOOLKIT]), &[LAUNCHED]);
    project.write("kernels/width.cuh", "typedef signed Width;\n");
    let change = "kernels/width.cuh has changed";
    assert_has(&run(&project, &[NO_TOOLKIT]), &["error: ", change, "cargo kernels vendor"]);
    assert_has(
        &run(&project, &[NO_TOOLKIT, ("DOCS_RS", "1")]),
        &["error: ", change, "cargo kernels signatures"],
    );
    assert_has(&run(&project, &[]), &["warning: ", change, LAUNCHED]);

    project.write(
        "build.rs",
        fs::read_to_string(project.path("src/build.rs")).unwrap().replace("\"1\"", "\"2\""),
    );
    assert_has(&run(&project, &[NO_TOOLKIT]), &["the setting `define STEP="]);
    assert_has(&kernels(&["vendor", "--arch", "90"]), &["cuda-vendor/kernels.json"]);
    assert_has(&kernels(&["signatures", "--arch", "90"]), &["cuda-signatures.json"]);
    assert_has(&run(&project, &[NO_TOOLKIT]), &[LAUNCHED]);

    project.write("kernels/width.cuh", "typedef signed Width; // In pixels.\n");
    assert_has(&run(&project, &[NO_TOOLKIT]), &[LAUNCHED]);
    // An `assert` would put another line into the kernel, but the signatures still hold.
    project.write("kernels/width.cuh", "// In pixels.\ntypedef signed Width;\n");
    assert_has(&run(&project, &[NO_TOOLKIT]), &["error: ", "width.cuh has moved", SWITCH]);
    assert_has(&run(&project, &[NO_TOOLKIT, ("DOCS_RS", "1")]), &["signatures only"]);
    project.write("kernels/width.cuh", "typedef signed Width;\n");

    let files: Vec<_> = fs::read_dir(project.path("src/cuda-vendor"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    assert_eq!(files.len(), 2);
    project
        .write(files.iter().find(|file| !file.ends_with("kernels.json")).unwrap(), "other bytes");
    assert_has(&run(&project, &[NO_TOOLKIT]), &[".fatbin is damaged"]);
    project.write("cuda-vendor/kernels.json", "{\"format\": 99}");
    assert_has(&run(&project, &[NO_TOOLKIT]), &["format 99", "upgrade"]);
}

/// Stores the signatures for `archs`, and returns the file without its measurements, as the first release wrote it.
fn store_signatures(project: &Project, archs: &str) -> String {
    let mut kernels = project.command(env!("CARGO_BIN_EXE_cargo-kernels"));
    capture(kernels.args(["kernels", "signatures", "--arch", archs])).unwrap();
    let stored = fs::read_to_string(project.path("src/cuda-signatures.json")).unwrap();
    stored.replace("\"measurements\"", "\"unread\"")
}

#[test]
fn stored_signatures_have_the_figures_or_refuse_the_constant() {
    let project = sample("measured", by_path);
    let without_toolkit = [NO_TOOLKIT, ("DOCS_RS", "1")];
    let cargo = |args: &[&str]| {
        let output = capture(project.command(env!("CARGO")).args(args).envs(without_toolkit));
        output.map_err(|error| error.to_string())
    };
    let unmeasured = store_signatures(&project, "90-virtual");
    fs::remove_dir_all(project.path("src/cuda-vendor")).unwrap();
    let source = fs::read_to_string(project.path("src/kernels/bump.cu")).unwrap();
    project.write("kernels/bump.cu", format!("// Adds a step.\n{source}"));
    assert_has(&run(&project, &[NO_TOOLKIT]), &["/no/nvcc", SWITCH, "cuda-signatures.json"]);
    assert_has(&run(&project, &without_toolkit), &["32 bytes: Err("]);
    project.write("cuda-signatures.json", unmeasured);
    assert_has(
        &cargo(&["check"]).unwrap_err(),
        &["figures of `bump` are not known", "run `cargo kernels signatures` again"],
    );

    project.write(
        "src/main.rs",
        "#[cuda_rt::kernel(\"kernels/bump.cu\")]\npub mod all {}\nfn main() {}",
    );
    cargo(&["doc", "--no-deps"]).unwrap();

    // One instance of a template keeps its constants when another has none.
    project.write(
        "kernels/typed.cu",
        "template <class T> __global__ void fill(T* p) {}\ntemplate __global__ void fill(float*);\n\
         #if __CUDA_ARCH__ >= 900\ntemplate __global__ void fill(int*);\n#endif\n",
    );
    let using = |element| {
        format!(
            "#[cuda_rt::kernel(\"kernels/typed.cu\")]\npub unsafe fn fill<T>(p: &mut [T]);\n\
             fn main() {{ fill::<i32>::kernel(); dbg!(fill::<{element}>::REGISTERS); }}"
        )
    };
    project.write("src/main.rs", using("f32"));
    project.write("cuda-signatures.json", store_signatures(&project, "80-real"));
    cargo(&["build"]).unwrap();
    cargo(&["doc", "--no-deps"]).unwrap();
    project.write("src/main.rs", using("i32"));
    assert_has(&cargo(&["check"]).unwrap_err(), &["figures of `fill<i32>` are not known"]);
}

/// Builds the sample from source, and installs the command with `install`.
fn works_with(project: &Project, install: &[&str]) {
    assert_has(&run(project, &[("CUDA_BUILD_FROM_SOURCE", "1")]), &[LAUNCHED]);
    capture(
        project
            .command(env!("CARGO"))
            .args(["install", "--debug", "--root", "../installed"])
            .args(install),
    )
    .unwrap();
    assert_has(
        &capture(
            Command::new(project.path("installed/bin/cargo-kernels")).args(["kernels", "--help"]),
        )
        .unwrap(),
        &["doctor"],
    );
}

#[test]
#[ignore = "builds the workspace twice more"]
fn the_packages_and_the_repository_work_outside_the_checkout() {
    const NAMES: [&str; 5] =
        ["cargo-kernels", "cuda-build", "cuda-kernel-rt", "cuda-macros", "cuda-model"];
    let version = env!("CARGO_PKG_VERSION");
    let project = sample("packaged", |_| format!("version = {version:?}"));
    let mut package = project.command(env!("CARGO"));
    capture(package.current_dir(workspace()).args(["package", "--no-verify", "--allow-dirty"]))
        .unwrap();
    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in NAMES {
        let archive =
            workspace().join(format!("target/scratch-crates/package/{name}-{version}.crate"));
        capture(Command::new("tar").current_dir(project.path("")).arg("-xf").arg(archive)).unwrap();
        let dir = project.path(&format!("{name}-{version}"));
        assert!(dir.join("LICENSE-MIT").exists() && dir.join("README.md").exists(), "{name}");
        patches += &format!("{name}.path = {dir:?}\n");
    }
    project.write("../.cargo/config.toml", patches);
    works_with(&project, &["--path", &format!("../cargo-kernels-{version}")]);

    // A repository of its own has the uncommitted changes too, and is never shallow.
    let repository = project.path("repository.git");
    capture(Command::new("git").args(["init", "--bare"]).arg(&repository)).unwrap();
    for args in ["add --all", "-c user.name=test -c user.email=test@example.invalid commit -m test"]
    {
        let mut git = Command::new("git");
        git.current_dir(workspace()).env("GIT_DIR", &repository).env("GIT_WORK_TREE", ".");
        capture(git.args(args.split(' '))).unwrap();
    }
    let url = format!("file://{}", repository.display());
    works_with(
        &sample("cloned", |_| format!("git = {url:?}")),
        &["--git", &url, "--locked", "cargo-kernels"],
    );
}

#[test]
fn stored_signatures_cover_a_library() {
    let project = Project::new(&[
        (
            "build.rs",
            r#"fn main() { cuda_build::Build::new().dir("ops").compile_library("ops"); }"#,
        ),
        ("ops/k.cu", "__global__ void k(int* p) { __shared__ volatile int a[8]; *p = a[*p]; }"),
        ("ops/twice.c", "#include \"number.h\"\nNumber twice(Number x) { return 2 * x; }"),
        ("ops/number.h", "typedef int Number;"),
        ("ops/read.c", "void read_on(const int* p, void* stream) {}"),
        ("ops/spare.c", "enum { HERE = __LINE__ };"),
        ("src/lib.rs", ""),
    ]);
    project.package("", "stored-library", by_path);
    let check = |env: &[(&str, &str)]| {
        let mut cargo = project.command(env!("CARGO"));
        capture(cargo.arg("check").envs(env.iter().copied())).map_err(|error| error.to_string())
    };
    let without_toolkit = [NO_TOOLKIT, ("DOCS_RS", "1")];
    assert_has(
        &check(&without_toolkit).unwrap(),
        &["`ops` was not built", "cargo kernels signatures"],
    );

    let source = r#"
        #[cuda_rt::launcher("ops")] unsafe extern "C" { pub fn twice(x: i32) -> i32; }
        #[cuda_rt::launcher("ops")] pub unsafe fn read_on(p: &[i32], stream: &cuda_rt::Stream);
        #[cuda_rt::kernel("ops/k.cu")] pub unsafe fn k(p: &mut [i32]);
        const _: () = assert!(k::STATIC_SHARED_BYTES == 32);"#;
    store_signatures(&project, "90");
    project.write("src/lib.rs", source);
    project.write("ops/spare.c", "// Not in use.\nenum { HERE = __LINE__ };");
    assert_has(&check(&[NO_TOOLKIT]).unwrap_err(), &["/no/nvcc", SWITCH]);
    assert_has(&check(&without_toolkit).unwrap(), &["spare.c has moved", "`__LINE__`"]);
    project.write("src/lib.rs", source.replace("x: i32", "x: f64"));
    assert_has(&check(&without_toolkit).unwrap_err(), &["twice", "Number x"]);

    project.write("src/lib.rs", source);
    project.write("ops/number.h", "typedef signed Number;");
    let change = "ops/number.h has changed";
    assert_has(&check(&without_toolkit).unwrap_err(), &[change, "cargo kernels signatures"]);
    project.write("ops/number.h", "typedef int Number;");
    fs::remove_file(project.path("src/ops/spare.c")).unwrap();
    assert_has(&check(&without_toolkit).unwrap_err(), &["ops/spare.c is no longer built"]);
}
