//! One random source, and the settings to build it with.

use crate::feature::{DIAGNOSTICS, HELPERS, KERNELS};
use crate::program::{Program, SOURCE, SYSTEM_DIR};
use cuda_build::model::Code;
use fastrand::Rng;

/// Where two are built together, they can share a run of the front end.
const TARGETS: [&[&str]; 8] = [
    &["sm_75"],
    &["sm_80"],
    &["sm_89"],
    &["sm_90"],
    &["sm_90"],
    &["sm_120"],
    &["sm_80", "sm_86"],
    &["compute_90"],
];

/// Each is passed in one case of ten.
const OPTIONAL_FLAGS: [&str; 4] =
    ["-lineinfo", "--use_fast_math", "--expt-relaxed-constexpr", "-DNDEBUG"];

/// A source with its headers, and the way to build it.
#[derive(Debug, PartialEq)]
pub struct Case {
    /// The path and text of each file.
    pub files: Vec<(String, String)>,
    /// The flags for nvcc.
    pub flags: Vec<String>,
    /// What it is built for.
    pub targets: Vec<Code>,
    /// The most kernels in an image, unless they share something.
    pub kernels_per_shard: u64,
}

impl Case {
    /// The case of `seed`, which is the same on every machine.
    pub fn draw(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let is_cpp20 = rng.u8(..4) > 0;
        // Half the cases have nothing that ties kernels, so that each kernel can be alone.
        let has_ties = rng.bool();
        let has_diagnostic = rng.u8(..5) == 0;
        let targets = TARGETS[rng.usize(..TARGETS.len())].iter();
        let targets = Vec::from_iter(targets.map(|code| code.parse().expect("a target")));
        let mut flags = vec![format!("-std=c++{}", if is_cpp20 { 20 } else { 17 })];
        flags.extend(["-isystem", SYSTEM_DIR].map(String::from));
        flags.extend(OPTIONAL_FLAGS.into_iter().filter(|_| rng.u8(..10) == 0).map(String::from));
        // The comparison assembles PTX, where a warning of ptxas would be an error that nvcc never meets.
        if has_diagnostic && rng.u8(..4) == 0 && matches!(targets[0], Code::Machine(_)) {
            flags.push("-Werror=all-warnings".to_owned());
        }
        let kernels_per_shard = [1, 1, 1, 2, 3][rng.usize(..5)];

        let mut middle = vec![&HELPERS; rng.usize(4..=8)];
        middle.extend(vec![&KERNELS; rng.usize(1..=2)]);
        middle.extend(has_diagnostic.then_some(&DIAGNOSTICS));
        rng.shuffle(&mut middle);
        let mut program = Program::new(&mut rng, is_cpp20, has_ties);
        [&HELPERS; 4].into_iter().chain(middle).for_each(|features| program.add(features));
        program.finish_pieces();
        program.add(&KERNELS);
        program.is_ending = true;
        program.add(&KERNELS);
        Self { files: program.into_files(), flags, targets, kernels_per_shard }
    }

    /// The targets as `CUDAARCHS` spells them.
    pub fn archs(&self) -> String {
        Vec::from_iter(self.targets.iter().map(Code::to_string)).join(";")
    }

    /// The command that compares it again, in a folder with its files.
    pub fn command(&self) -> String {
        format!(
            "cargo kernels verify {SOURCE} --arch '{}' --kernels-per-shard {} -- {}",
            self.archs(),
            self.kernels_per_shard,
            self.flags.join(" ")
        )
    }
}
