//! The PTX reader on well-formed and damaged text.

use cuda_model::ptx::{Class, Module, Param, Version};
use cuda_model::{Arch, BlockLimit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SAMPLE: &str = r#"// .entry in_a_comment() {
.version 8.0
.target texmode_independent, sm_80
.address_size 64
.file 1 "a } b.cu"
.extern .func (.param .b32 r) vprintf (.param .b64 a, .param .b64 b);
.extern .global .u32 elsewhere;
.global .attribute(.managed) .align 4 .u32 count = 3, other;
.const .align 4 .b8 table[2][4] = {{1, 2}, {3}};
.func (.param .b32 r) helper() { ret; }
.visible .entry declared();
.visible .entry add(.param .u64 .ptr.global.align 4 p, .param .f32 c, .param .align 16 .b8 s[0x20])
.maxntid 16, 8 .pragma "nounroll";
{ /* } */ { ret; } }
.entry none .reqntid 32, 2 { ret; }
"#;

#[test]
fn reads_the_outline() {
    let module = Module::parse(SAMPLE.as_bytes()).unwrap();
    assert_eq!((module.version, module.target), (Version(8, 0), Arch::new(80)));
    assert_eq!(&SAMPLE[module.target_span], "sm_80");
    assert_eq!(Vec::from_iter(module.functions.iter().map(|it| &it.name)), ["helper"]);

    let variables = module.variables.iter();
    let variables: Vec<_> = variables
        .map(|v| (&*v.name, v.storage.size, SAMPLE[v.initializer.clone()].trim()))
        .collect();
    assert_eq!(variables, [("count", 4, "3"), ("other", 4, ""), ("table", 8, "{{1, 2}, {3}}")]);

    let [add, none] = &module.entries[..] else { panic!("{:?}", module.entries) };
    let param = |class, size, align| Param { class, size, align };
    assert_eq!(
        add.params,
        [param(Class::Pointer, 8, 8), param(Class::Float, 4, 4), param(Class::Array, 32, 16)]
    );
    assert_eq!(add.block, Some(BlockLimit::AtMost(128)));
    let text = &SAMPLE[add.span.clone()];
    assert!(text.starts_with(".visible .entry add") && text.ends_with("{ ret; } }"));
    assert_eq!((none.params.len(), none.block), (0, Some(BlockLimit::Exactly([32, 2, 1]))));
}

#[test]
fn errors_give_the_line() {
    let error = |text: &[u8]| Module::parse(text).unwrap_err().to_string();
    assert_eq!(
        error(b".version 8.0\n.target sm_80\n.entry k(.param x)"),
        "line 3: expected a type such as .u32, found `x`"
    );
    assert_eq!(
        error(b".version 8.0\n.target sm_80\n.entry k()\n{\nret;"),
        "line 4: this `{` is never closed"
    );
    assert!(error(b"\x7fELF\x02").starts_with("line 1: expected the `.version`"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn damage_gives_an_outline_or_a_line(
        edits in prop::collection::vec((0..SAMPLE.len(), any::<u8>()), 0..6),
        length in 0..=SAMPLE.len(),
    ) {
        let mut text = SAMPLE.as_bytes().to_vec();
        edits.into_iter().for_each(|(at, byte)| text[at] = byte);
        text.truncate(length);
        match Module::parse(&text) {
            Ok(module) => for entry in module.entries {
                prop_assert_eq!(text[entry.span.end - 1], b'}');
            },
            Err(error) => prop_assert!(error.line <= text.split(|&b| b == b'\n').count()),
        }
    }
}
