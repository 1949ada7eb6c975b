//! Each file in `ui/` must fail to compile with the errors beside it. `TRYBUILD=overwrite` records them anew.
//!
//! The compiler that trybuild runs finds this package's manifest through the variables that Cargo
//! and nextest give a test.

#[test]
fn wrong_code_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
