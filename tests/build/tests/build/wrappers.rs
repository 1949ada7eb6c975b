//! Scripts and links that stand before the real nvcc or host compiler.

use crate::{storing, trivial};
use cuda_build::{Build, Stage};
use harness::{Project, assert_has, capture, error, images, runs, tool};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs the next program of its own name on `PATH`, as a link to ccache does.
const LAUNCHER_C: &str = r#"
    #include <libgen.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    int main(int count, char** args) {
        setenv("PATH", strchr(strstr(getenv("PATH"), "/links:"), ':') + 1, 1);
        args[0] = basename(args[0]);
        return execvp(args[0], args);
    }"#;

/// A project whose kernel stores `V`, which is 0 unless it is defined, and a build of it.
fn storing_v() -> (Project, Build) {
    let source = format!("#ifndef V\n#define V 0\n#endif\n{}", storing("V + 4000"));
    let project = Project::new(&[("k.cu", &source)]);
    let build = project.build().file("k.cu").archs("90").clone();
    (project, build)
}

/// The `V` of the code that `build` gives.
#[track_caller]
fn stored(build: &Build) -> u32 {
    let output = build.try_compile().unwrap();
    let fatbin = output.dir.join(&output.manifest.modules[0].variants[0].images[0].file);
    let ptx = capture(Command::new(tool("cuobjdump").unwrap()).arg("-ptx").arg(fatbin)).unwrap();
    let mov = ptx.lines().find(|line| line.starts_with("mov.")).unwrap();
    mov.trim_end_matches(';').rsplit(' ').next().unwrap().parse::<u32>().unwrap() - 4000
}

fn hashes(build: &Build) -> String {
    images(&build.try_compile().unwrap()).concat()
}

/// The shell command that runs `program` with `flags` and the script's own arguments.
fn running(program: &Path, flags: &str) -> String {
    format!("exec '{}' {flags} \"$@\"", program.display())
}

/// `PATH` with the folders `first` of `project` before it.
fn path_with(project: &Project, first: &[&str]) -> std::ffi::OsString {
    let rest = std::env::var_os("PATH").unwrap();
    let first = first.iter().map(|dir| project.path(dir));
    std::env::join_paths(first.chain(std::env::split_paths(&rest))).unwrap()
}

/// Makes a toolkit of links in the folder `name`, whose profile defines `V`. Returns its nvcc.
fn toolkit(project: &Project, name: &str, value: u32) -> PathBuf {
    let real = tool("..").unwrap().canonicalize().unwrap();
    capture(Command::new("cp").arg("-as").arg(real).arg(project.path(name))).unwrap();
    let nvcc = project.path(name).join("bin/nvcc");
    // A test can change this copy without changing the real toolkit.
    fs::remove_file(&nvcc).unwrap();
    capture(Command::new("cp").arg(tool("nvcc").unwrap()).arg(&nvcc)).unwrap();
    add_to_profile(&nvcc, &format!("INCLUDES += -DV={value} $(_SPACE_)"));
    nvcc
}

/// Gives `nvcc` the real toolkit's profile, followed by `line`.
fn add_to_profile(nvcc: &Path, line: &str) {
    let real = fs::read_to_string(tool("nvcc.profile").unwrap()).unwrap();
    let profile = nvcc.with_file_name("nvcc.profile");
    fs::remove_file(&profile)
        .and_then(|()| fs::write(profile, format!("{real}\n{line}\n")))
        .unwrap();
}

/// Compiles the C `source` into `name`, beside the sources.
fn compile_c(project: &Project, name: &str, source: &str, flags: &[&str]) -> PathBuf {
    project.write(format!("../{name}.c"), source);
    let mut gcc = Command::new("gcc");
    gcc.current_dir(project.path("")).args([&format!("{name}.c"), "-o", name]).args(flags);
    capture(&mut gcc).unwrap();
    project.path(name)
}

/// Makes `links/NAME` a link to a compiled launcher.
fn link_to_launcher(project: &Project, name: &str) -> PathBuf {
    let launcher = compile_c(project, "links/launcher", LAUNCHER_C, &[]);
    let link = launcher.with_file_name(name);
    symlink(launcher, &link).unwrap();
    link
}

#[test]
fn an_edit_to_the_profile_or_to_a_variable_that_it_reads_is_noticed() {
    let (project, mut build) = storing_v();
    let nvcc = toolkit(&project, "kit", 1);
    assert_eq!(stored(build.env("CUDACXX", &nvcc)), 1);
    assert_eq!(build.try_compile().unwrap().timings.steps.len(), 0);
    add_to_profile(&nvcc, "INCLUDES += -DV=$(SITE_VALUE) $(_SPACE_)");
    assert_eq!(stored(build.env("SITE_VALUE", "2")), 2);
    assert_eq!(stored(build.env("SITE_VALUE", "3")), 3);
}

#[test]
fn an_unchanged_wrapper_that_reaches_another_toolkit_uses_that_one() {
    let (project, build) = storing_v();
    toolkit(&project, "one", 1);
    toolkit(&project, "two", 2);
    let script =
        project.script("script/nvcc", "exec \"$(PATH=${PATH#*:}; command -v nvcc)\" \"$@\"");
    for (dir, wrapper) in [("script", script), ("links", link_to_launcher(&project, "nvcc"))] {
        let mut build = build.clone().env("CUDACXX", wrapper).clone();
        assert_eq!(stored(build.env("PATH", path_with(&project, &[dir, "one/bin"]))), 1);
        assert_eq!(stored(build.env("PATH", path_with(&project, &[dir, "two/bin"]))), 2);
        assert_eq!(build.try_compile().unwrap().timings.steps.len(), 0);
    }
}

#[test]
fn a_change_behind_the_host_compilers_wrapper_is_noticed() {
    let (project, build) = storing_v();
    let gcc = build.host_compiler().unwrap();
    // The script does not spell the path of what it runs.
    let script =
        project.script("script/g++", "exec \"$(dirname \"$0\" | sed s/script$/real/)/g++\" \"$@\"");
    for wrapper in [script, link_to_launcher(&project, "g++")] {
        let mut build = build.clone();
        build.env("NVCC_CCBIN", wrapper).env("PATH", path_with(&project, &["links", "real"]));
        for value in [1, 2] {
            project.script("real/g++", &running(&gcc, &format!("-DV={value}")));
            assert_eq!(stored(&build), value);
        }
        let steps = build.try_compile().unwrap().timings.steps;
        assert!(steps.iter().map(|step| step.stage).eq([Stage::Preprocess]));
    }
}

#[test]
fn a_flag_that_the_host_compilers_wrapper_adds_for_device_code_only_is_noticed() {
    let (project, mut build) = storing_v();
    let script =
        "case \"$*\" in *__CUDA_ARCH__*) exec g++ $(cat conf/*) \"$@\";; esac\nexec g++ \"$@\"";
    build.env("CUDAHOSTCXX", project.script("g++", script));
    for value in [1, 2] {
        project.write("conf/flags", format!("-DV={value}"));
        assert_eq!(stored(&build), value);
    }
}

#[test]
fn another_cc1plus_behind_the_same_gcc_is_noticed() {
    let (project, mut build) = storing_v();
    let real = capture(Command::new("gcc").arg("-print-prog-name=cc1plus")).unwrap();
    let real = Path::new(real.trim());
    fs::create_dir(project.path("parts")).unwrap();
    symlink(real, project.path("parts/cc1plus")).unwrap();
    assert_eq!(stored(build.env("COMPILER_PATH", project.path("parts"))), 0);
    for value in [1, 2] {
        fs::remove_file(project.path("parts/cc1plus")).unwrap();
        project.script("parts/cc1plus", &running(real, &format!("-DV={value}")));
        assert_eq!(stored(&build), value);
    }
}

#[test]
fn a_change_behind_a_script_for_ptxas_is_noticed() {
    let (project, mut build) = trivial();
    let plain = hashes(&build);
    let real = tool("ptxas").unwrap();
    let wrapper = project.path("wrapper/ptxas");
    build.env("CUDACXX", project.nvcc_through(&format!("s|^#\\$ ptxas|#$ {}|", wrapper.display())));
    // The first script shows all that it does. The others hide the program or the flags.
    for (inner, is_cached) in [
        ("$(dirname $0)/inner", true),
        ("$(dirname $0)/in$(echo ner)", false),
        ("$(dirname $0)/inner $(printenv MORE_FLAGS)", false),
    ] {
        project.script("wrapper/ptxas", &format!("exec {inner} \"$@\""));
        project.script("wrapper/inner", &running(&real, ""));
        assert_eq!(hashes(&build), plain);
        assert_eq!(runs(&build.try_compile().unwrap(), Stage::Assemble) == 0, is_cached);
        project.script("wrapper/inner", &running(&real, "-O0"));
        assert_ne!(hashes(&build), plain);
    }
}

#[test]
fn the_flags_of_a_wrapper_work_or_are_traced_to_it() {
    let (project, mut build) = storing_v();
    let real = tool("nvcc").unwrap();
    build.env("CUDACXX", project.path("nvcc"));
    project.script("nvcc", &running(&real, "-t4 -dopt=on -optf options -L/site/lib"));
    for value in [1, 2] {
        project.write("options", format!("-DV={value}"));
        assert_eq!(stored(&build), value);
    }
    for (flags, remedy) in [
        ("-gencode arch=compute_80,code=sm_80", "CUDAARCHS"),
        ("-rdc=true", "`relocatable`"),
        ("--entries k", "`only`"),
        ("--keep", "cargo kernels asm"),
        ("-MD", "other steps"),
    ] {
        let wrapper = project.script("nvcc", &running(&real, flags));
        assert_has(&error(&build), &[&format!("the wrapper {}", wrapper.display()), remedy]);
    }
}

#[test]
fn tools_get_the_environment_that_nvcc_and_its_wrapper_give_them() {
    let (project, mut build) = storing_v();
    let gcc = build.host_compiler().unwrap();
    let host = format!(
        "case \"$*\" in *-D__CUDA_ARCH__*) env > '{}';; esac\n{}",
        project.path("seen").display(),
        running(&gcc, "")
    );
    build.env("CUDAHOSTCXX", project.script("g++", &host));
    let given = [("LD_LIBRARY_PATH", "/site/lib"), ("DROPPED", "1"), ("LC_ALL", "C")];
    given.iter().for_each(|(name, value)| _ = build.env(name, value));
    let seen = || {
        let listing = fs::read_to_string(project.path("seen")).unwrap();
        let is_setting = |line: &&str| {
            !["_=", "SHLVL=", "PWD=", "OLDPWD=", "CUDA", "NVCC"]
                .iter()
                .any(|it| line.starts_with(it))
        };
        std::collections::BTreeSet::from_iter(listing.lines().filter(is_setting).map(String::from))
    };
    let real = tool("nvcc").unwrap();
    let exports = "echo Welcome; unset DROPPED; export ADDED='a b' PATH=$PATH:/site/bin";
    let wrapper = project.script("nvcc", &format!("{exports}\n{}", running(&real, "")));
    for nvcc in [real, wrapper] {
        build.env("CUDACXX", &nvcc).try_compile().unwrap();
        let ours = seen();
        let mut plain = Command::new(nvcc);
        plain.current_dir(project.path("src")).envs(given).args(["-E", "k.cu", "-ccbin"]);
        capture(plain.arg(project.path("g++"))).unwrap();
        assert_eq!(ours, seen());
    }
    assert!(seen().contains("ADDED=a b") && !seen().contains("DROPPED=1"));
}

#[test]
fn a_variable_that_a_wrapper_exports_is_in_the_key() {
    let (project, mut build) = storing_v();
    project.write("k.cu", format!("#include <v.h>\n{}", storing("V + 4000")));
    let exports = format!("export CPATH=$(cat choice)\n{}", running(&tool("nvcc").unwrap(), ""));
    build.env("CUDACXX", project.script("nvcc", &exports));
    for value in [1, 2] {
        project.write(format!("headers{value}/v.h"), format!("#define V {value}"));
        project.write("choice", format!("headers{value}"));
        assert_eq!(stored(&build), value);
    }
}

/// A package whose build script calls `finish` on a build of `k.cu`, and notes each of its runs.
fn package(name: &str, finish: &str) -> Project {
    let script = format!(
        r#"fn main() {{
            cuda_build::Build::new().file("k.cu").archs("sm_90").{finish};
            std::fs::write("../ran", "").unwrap();
        }}"#
    );
    let project =
        Project::new(&[("k.cu", &storing("1")), ("build.rs", &script), ("src/lib.rs", "")]);
    project.package("", name, harness::crates::by_path);
    project
}

#[test]
fn a_library_is_built_with_a_host_compiler_that_needs_its_library_path() {
    let project = package("site", "compile_library(\"k\")");
    compile_c(&project, "site/libsite.so", "int site(void) { return 0; }", &["-shared", "-fPIC"]);
    let launcher = "#include <unistd.h>\nint site(void);\n\
        int main(int count, char** args) { args[0] = \"g++\"; execvp(args[0], args); return 1 + site(); }";
    let host = compile_c(&project, "site/site-g++", launcher, &["-Lsite", "-lsite"]);
    let mut cargo = project.command(env!("CARGO"));
    cargo.arg("check").env("LD_LIBRARY_PATH", project.path("site")).env("CUDAHOSTCXX", host);
    capture(&mut cargo).unwrap();
    assert!(project.path("ran").exists());
}

#[test]
fn cargo_watches_what_is_behind_the_wrappers() {
    let project = package("watching", "relocatable(true).compile()");
    let real = toolkit(&project, "kit", 1);
    let logging = format!("echo \"$@\" | tee -a '{}' >/dev/null", project.path("log").display());
    let nvcc =
        project.script("wrap/nvcc", &format!("{logging}\n{}", running(&real, "$SITE_FLAGS")));
    let host = project.script("wrap/g++", &running(&project.path("inner"), ""));
    project.script("inner", "exec g++ \"$@\"");
    ["nvcc.txt", "gcc.txt"].iter().for_each(|name| project.write(name, "-DA"));
    let runs_script = |site_flags: &str| {
        _ = fs::remove_file(project.path("ran"));
        let mut cargo = project.command(env!("CARGO"));
        cargo.arg("check").env("CUDACXX", &nvcc).env("CUDAHOSTCXX", &host);
        cargo.env("NVCC_APPEND_FLAGS", "-optf nvcc.txt -Xcompiler @gcc.txt");
        capture(cargo.env("SITE_FLAGS", site_flags)).unwrap();
        project.path("ran").exists()
    };
    assert!(runs_script("") && !runs_script(""));
    for file in ["kit/bin/nvcc", "kit/bin/nvcc.profile", "inner", "src/nvcc.txt", "src/gcc.txt"] {
        capture(Command::new("touch").arg(project.path(file))).unwrap();
        assert!(runs_script(""), "{file}");
    }
    assert!(!runs_script("") && runs_script("-DB"));

    let gcc = storing_v().1.host_compiler().unwrap();
    let watches_path = |nvcc: &Path, host: &Path| {
        let check = |first: &[&str]| {
            _ = fs::remove_file(project.path("ran"));
            let mut cargo = project.command(env!("CARGO"));
            cargo.arg("check").env("CUDACXX", nvcc).env("CUDAHOSTCXX", host);
            capture(cargo.env("PATH", path_with(&project, first))).unwrap();
            project.path("ran").exists()
        };
        assert!(check(&["kit/bin"]));
        check(&["kit/bin", "other"])
    };
    assert!(!watches_path(&real, &gcc));
    assert!(watches_path("nvcc".as_ref(), &gcc));
    assert!(watches_path(&real, "".as_ref()));
    assert!(watches_path(&real, &host));
}
