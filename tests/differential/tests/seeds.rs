//! The first seeds. `cargo xtask differential` runs more.

use differential::{Case, Outcome, check};

#[test]
fn random_files_give_plain_nvccs_kernels() {
    let seeds = 0..16;
    let mut split = 0;
    let mut failures = Vec::new();
    for seed in seeds.clone() {
        match check(&Case::draw(seed)) {
            Ok(Outcome::Built { unsplit, .. }) => split += usize::from(unsplit.is_none()),
            Ok(Outcome::Rejected(_) | Outcome::Unassembled) => {}
            Err(why) => failures.push(format!("seed {seed}: {why:#}")),
        }
    }
    assert!(
        failures.is_empty(),
        "{}\n`cargo xtask differential --seeds {seeds:?}` keeps their sources",
        failures.join("\n")
    );
    assert!(2 * split >= seeds.count(), "only {split} cases were split, so few test the splitter");
}

/// These have the enums, errors and PTX that the first seeds lack.
#[test]
fn seeds_with_rare_features() {
    for seed in [30, 258, 471, 832, 934, 957] {
        check(&Case::draw(seed)).unwrap_or_else(|why| panic!("seed {seed}: {why:#}"));
    }
}

#[test]
fn a_seed_gives_one_case_with_nothing_left_to_fill_in() {
    for seed in 0..500 {
        let case = Case::draw(seed);
        assert_eq!(case, Case::draw(seed));
        for (path, text) in &case.files {
            assert!(!text.contains(['$', '@', '«', '¦', '»']), "{path} of seed {seed}:\n{text}");
        }
    }
}
