//! Each option of `nvcc --help` is refused, or has the effect that it has with nvcc.

use super::{api, built_code, machine_code, nvcc};
use crate::trivial;
use cuda_build::Build;
use harness::{Project, assert_has, capture};
use std::collections::BTreeSet;
use std::process::Command;

const OPTIONS_CU: &str = include_str!("../../../cases/flags/options.cu");

/// A value for each option that needs a particular one. Others get one that the help allows, or 7.
const VALUES: [(&str, &str); 20] = [
    ("--pre-include", "stdint.h"),
    ("--define-macro", "A=1,B"),
    ("--undefine-macro", "linux"),
    ("--compiler-bindir", "g++"),
    ("--optimize", "1"),
    ("--Ofast-compile", "mid"),
    ("--ftemplate-depth", "700"),
    ("--std", "c++20"),
    ("--stdlib", "libstdc++"),
    ("--machine", "64"),
    ("--compiler-options", "-fno-strict-aliasing"),
    ("--ptxas-options", "-dlcm=cg"),
    ("--nvlink-options", "-w"),
    ("--maxrregcount", "40"),
    ("--default-stream", "per-thread"),
    ("--Werror", "all-warnings"),
    ("--diag-error", "550"),
    ("--compress-mode", "size"),
    ("--sanitize", "memcheck"),
    ("--fdevice-sanitize", "memcheck"),
];

/// The options that are accepted though they leave nvcc's commands as they are here, by the reason.
const WITHOUT_TRACE: [&str; 4] = [
    // They say what holds anyway.
    "--machine --m64 --display-error-number --dopt --stdlib",
    // They are about nvcc itself: what it accepts and what it prints.
    "--forward-unknown-to-host-compiler --forward-unknown-opts --Wno-deprecated-gpu-targets --verbose",
    // They are for Windows, or for a toolkit with several host platforms.
    "--use-local-env --force-cl-env-setup --input-drive-prefix --drive-prefix --target-directory",
    // It is for QNX's compiler.
    "--qpp-config",
];

/// Options that would hide the effect of others, or that nvcc refuses beside others. Each set gets a
/// build of its own, on top of all options that are in none.
const BUILT_APART: [&str; 6] = [
    "--device-debug",
    "--device-debug --dopt --Ofast-compile",
    "--generate-line-info --source-in-ptx --use_fast_math --no-compress",
    "--disable-warnings --split-compile --concat --display-error-number",
    "--sanitize --fdevice-sanitize --no-display-error-number",
    "",
];

/// The options that need another platform, or a file that only NVIDIA's tuner writes.
const NOT_BUILT: &str =
    "--force-cl-env-setup --target-directory --qpp-config --stdlib --apply-controls";

/// An option of `nvcc --help`.
struct NvccOption {
    long: String,
    short: String,
    value: Option<String>,
}

impl NvccOption {
    fn all() -> Vec<Self> {
        let help = capture(nvcc().arg("--help")).unwrap();
        let options = Vec::from_iter(help.split("\n--").skip(1).map(Self::parse));
        assert!(options.len() > 130, "{help}");
        options
    }

    fn parse(entry: &str) -> Self {
        let heading = Vec::from_iter(entry.lines().next().unwrap().split_whitespace());
        let long = format!("--{}", heading[0]);
        let short = heading.last().unwrap().trim_matches(['(', ')']).to_owned();
        // The help shows no value for these two.
        let takes_value = heading.len() > 2 || is_among(&long, "--dependency-output --qpp-config");
        let given = VALUES.iter().find(|(name, _)| *name == long).map(|(_, value)| *value);
        let allowed =
            entry.split_once("Allowed values").and_then(|(_, rest)| rest.rsplit('\'').nth(1));
        let unusual = if entry.contains("Default value:  true") { "false" } else { "true" };
        let switch = heading.contains(&"{true|false}").then_some(unusual);
        let value = takes_value.then(|| given.or(allowed).or(switch).unwrap_or("7").to_owned());
        Self { long, short, value }
    }

    /// The arguments of each way to write it.
    fn spellings(&self) -> Vec<Vec<String>> {
        let spell = |name: &String| match &self.value {
            None => vec![vec![name.clone()]],
            Some(value) => vec![vec![format!("{name}={value}")], vec![name.clone(), value.clone()]],
        };
        [&self.long, &self.short].into_iter().flat_map(spell).collect()
    }

    fn flag(&self) -> String {
        self.spellings().swap_remove(0).concat()
    }
}

fn is_among(word: &str, names: &str) -> bool {
    names.split(' ').any(|name| name == word)
}

/// The message with which `build` is refused before anything is compiled, if it is.
fn refusal(build: &Build) -> Option<String> {
    let message = build.host_compiler().err()?.to_string();
    message.contains("remove the flag").then_some(message)
}

/// The options of `nvcc --help` that a build accepts.
fn accepted() -> Vec<NvccOption> {
    let (_project, build) = trivial();
    let mut options = NvccOption::all();
    options.retain(|option| refusal(build.clone().flag(option.flag())).is_none());
    options
}

/// The flags of each build that [`BUILT_APART`] describes.
fn flag_sets() -> Vec<Vec<String>> {
    let mut options = accepted();
    options.retain(|option| !is_among(&option.long, NOT_BUILT));
    let is_common = |name: &str| !BUILT_APART.iter().any(|names| is_among(name, names));
    let set = |names: &str| {
        let chosen = options.iter().filter(|it| is_common(&it.long) || is_among(&it.long, names));
        chosen.map(NvccOption::flag).collect()
    };
    BUILT_APART.into_iter().map(set).collect()
}

/// What nvcc would run with `flags` for an object, and for a link with optimisation.
fn commands(flags: &[String]) -> String {
    let dryrun = |request: &[&str]| {
        let output = nvcc().arg("--dryrun").args(flags).args(request).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let log = dryrun(&["-c", "k.cu"]) + &dryrun(&["-dlink", "-dlto", "k.cu"]);
    let commands = log.lines().filter(|line| line.starts_with("#$ "));
    let words = commands.flat_map(str::split_whitespace).filter(|word| !word.contains("tmpxft_"));
    Vec::from_iter(words).join(" ")
}

#[test]
fn each_option_of_nvcc_is_refused_by_name_or_changes_the_commands() {
    let (_project, build) = trivial();
    let plain = commands(&[]);
    for option in NvccOption::all() {
        if refusal(build.clone().flag(option.flag())).is_none() {
            let is_excused = WITHOUT_TRACE.iter().any(|names| is_among(&option.long, names));
            assert!(is_excused || commands(&[option.flag()]) != plain, "{}", option.long);
            let short = option.spellings().pop().unwrap();
            assert_eq!(refusal(build.clone().flags(short)), None);
            continue;
        }
        for spelling in option.spellings() {
            let message = refusal(build.clone().flags(&spelling)).expect(&spelling[0]);
            let (_, remedy) = message.split_once("`: ").unwrap();
            assert_has(&message, &[&format!("`{}`", spelling.join(" "))]);
            assert!(remedy.len() > 20, "{message}");
        }
    }
}

#[test]
fn the_accepted_options_give_nvccs_code_and_the_same_signatures() {
    let project = Project::new(&[("k.cu", OPTIONS_CU)]);
    let build = project.build().file("k.cu").clone();
    let plain = api(&build.try_compile().unwrap());
    for flags in flag_sets() {
        let output = build.clone().flags(&flags).try_compile();
        let output = output.unwrap_or_else(|error| panic!("{flags:?}: {error}"));
        assert_eq!(api(&output), plain, "{flags:?}");
        let request = ["-cubin", "-arch=sm_90", "k.cu", "-o", "../plain.cubin"];
        capture(nvcc().current_dir(project.path("src")).args(&flags).args(request)).unwrap();
        assert_eq!(built_code(&output), machine_code(&project.path("plain.cubin")), "{flags:?}");
    }
}

#[test]
fn a_library_takes_and_refuses_the_same_options() {
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=flags");
        let flags = std::fs::read_to_string("flags").unwrap();
        cuda_build::Build::new().file("k.cu").archs("sm_90").flags(flags.lines()).compile_library("k");
        std::fs::copy(std::env::var("OUT_DIR").unwrap() + "/cuda-build/libk.a", "../libk.a").unwrap();
    }"#;
    let project = Project::new(&[("k.cu", OPTIONS_CU), ("build.rs", script), ("src/lib.rs", "")]);
    project.package("", "options", harness::crates::by_path);
    let cargo = |flags: &[String]| {
        project.write("flags", flags.join("\n"));
        capture(project.command(env!("CARGO")).args(["build", "-vv"]))
    };
    let imports = |file: &str| {
        let listing = capture(Command::new("nm").arg("-u").arg(project.path(file))).unwrap();
        // A library's last member has the hooks, through which the others call launch functions.
        let listing =
            listing.split("failure-hooks").next().unwrap().replace("cuda_build_1_hook_", "");
        let names = listing.lines().filter_map(|line| line.split_once(" U "));
        // Other members define these.
        let names = names.filter(|(_, name)| !name.starts_with("cuda_build_"));
        BTreeSet::from_iter(names.map(|(_, name)| name.to_owned()))
    };
    let mut sets = flag_sets();
    for flags in [sets.swap_remove(0), sets.pop().unwrap()] {
        // `--verbose` is among them.
        assert_has(&cargo(&flags).unwrap(), &["#$ cudafe++"]);
        let request = ["-c", "-arch=sm_90", "-Xcompiler=-fPIC", "k.cu", "-o", "../plain.o"];
        capture(nvcc().current_dir(project.path("src")).args(&flags).args(request)).unwrap();
        assert_eq!(machine_code(&project.path("libk.a")), machine_code(&project.path("plain.o")));
        assert_eq!(imports("libk.a"), imports("plain.o"));
        assert!(imports("libk.a").contains("cudaStreamSynchronize_ptsz"));
    }
    let message = cargo(&["-lcublas".into()]).unwrap_err().to_string();
    assert_has(&message, &["remove the flag `-lcublas`", "cargo::rustc-link-lib"]);
}
