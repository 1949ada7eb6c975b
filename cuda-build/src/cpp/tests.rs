//! The lexer and the cutter on generated and on hostile text.

use super::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::collections::BTreeMap;

fn read(text: Vec<u8>) -> Source {
    Source::new(text, &[])
}

const GLOBAL: &str = "__attribute__((global))";

fn shard_of(text: &str, kernel: &str) -> String {
    let shard = Shard { kernels: vec![kernel.to_owned()], part: (0, 1), weight: 0 };
    String::from_utf8(read(text.into()).shard(&shard, Lines::Dropped).unwrap()).unwrap()
}

/// Whether a kernel with `body` keeps `declaration`.
fn keeps(declaration: &str, body: &str) -> bool {
    let shard = shard_of(
        &format!("int before();\n{declaration}\nint after();\n{GLOBAL} void k() {{ {body} }}"),
        "k",
    );
    assert!(
        !shard.contains("before") && !shard.contains("after"),
        "{declaration} ran over:\n{shard}"
    );
    shard.contains(declaration)
}

#[test]
fn a_declaration_is_kept_exactly_when_it_is_named() {
    for declaration in [
        "static inline int name(int a = {1}) noexcept(true) { return a; }",
        "template <class T, int N = (1 > 2)> auto name(T t) -> A<T, N> { return {}; }",
        "template <> float name<float>(float x) { return x; }",
        "template <class T> requires requires(T t) { t.x; } void name(T) { }",
        "int name() try { return 1; } catch (...) { return 0; }",
        "struct __attribute__((aligned(16))) name final : B<1>, C { int a; };",
        "template <> struct name<int> { };",
        "typedef struct tag { int a; } other, *name;",
        "enum class E : int { first, name = 2 };",
        "using name = A<int, B>;",
        "using std::name;",
        "name::name(int a) : b(a), c{a}, D<int>{} { }",
        "bool name::operator<(name) const { return true; }",
        "const int name[2][2] = {{1}, {2}};",
        "template <class T> constexpr bool name = A<T, int>::value;",
        "#pragma nv_exec_check_disable\ntemplate <class T> void name() { }",
    ] {
        assert!(keeps(declaration, "name;") && !keeps(declaration, "x.name;"), "{declaration}");
    }
}

#[test]
fn what_acts_unnamed_or_is_not_understood_is_kept() {
    for declaration in [
        "A operator+(A a, A b) { return a; }",
        "void* operator new(unsigned long, A);",
        "using namespace other;",
        "static_assert(1 < 2, \"\");",
        "typedef void (*callback)(int);",
        "int first(), second();",
        "int a = 1, b = 2;",
        "__attribute__((used)) void anchored() { }",
        "template <int N, bool = N < 3> struct Compared { };",
        "#pragma pack(1)",
    ] {
        assert!(keeps(declaration, ""), "{declaration}");
    }
    assert!(
        keeps("int* begin(A);", "for (int x : a) {}") && !keeps("int* begin(A);", "for (;;) {}")
    );
    assert!(keeps("template <> struct tuple_size<A> { };", "auto& [x, y] = a;"));
}

#[test]
fn a_kernel_that_is_not_recognised_stops_all_cutting() {
    assert!(!read(format!("struct S {{ friend {GLOBAL} void k() {{ }} }};").into()).is_understood);
    assert!(
        read(format!("struct S {{ friend {GLOBAL} void k(); }}; int global(int);").into())
            .is_understood
    );
}

#[test]
fn microsofts_markers_and_attributes_are_understood() {
    let text = "#line 1 \"k.cu\"\r\n#line 1 \"C:\\\\CUDA\\\\include\\\\cuda_runtime.h\"\r\nint unused();\r\n#line 7 \"k.cu\"\r\n\
                __declspec(__device__) int state;\r\n__declspec(__global__) void k() { }\r\n";
    let source = read(text.into());
    assert_eq!(
        (source.files["C:/CUDA/include/cuda_runtime.h"], source.files["k.cu"]),
        (Origin::Toolkit, Origin::User)
    );
    assert!(
        source.kernel_names().contains("k")
            && source.tie().unwrap().starts_with("k.cu:7 has a variable")
    );
}

/// Statements that only a real lexer gets through.
fn statement() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "f(\"} \\\" {{\");",
            "f('}', '\\'', '\"', L'{');",
            "f(R\"x(\" } )\" {{\n# 3 \"no.cu\" 1\n#include <no>\n)x\", u8R\"(})\");",
            "f(1'000, 0xF'F, 1.0e-3f);",
            "{ { } [] { }; }",
            "/* } ' */ // { \"\n",
            "\n#pragma unroll\n",
            "\n# 7 \"a}.cu\"\n",
            "f(a < b, c >> 1, d->e, g<h<i>>());",
            "f(BAR\"{\", caf\u{e9});",
        ][..],
    )
}

fn kernels() -> impl Strategy<Value = Vec<(&'static str, &'static str, String)>> {
    let scope = select(
        &["", "namespace a::b {", "extern \"C\" {", "inline namespace v __attribute__((x)) {"][..],
    );
    let head = select(&["(int* p)", "(P p = {1, 2}, Q<3> q = Q<3>{})", "() noexcept"][..]);
    prop::collection::vec(
        (scope, head, prop::collection::vec(statement(), 0..6).prop_map(|s| s.concat())),
        1..8,
    )
}

fn group_map(weights: &BTreeMap<String, u64>) -> BTreeMap<String, Group> {
    weights
        .iter()
        .map(|(name, &weight)| (name.clone(), Group { weight, count: 1, is_template: false }))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn each_kernel_is_found_and_cut_out_whole(kernels in kernels()) {
        let kernel = |(n, (scope, head, body)): (usize, &(&str, &str, String))| {
            let close = if scope.is_empty() { "" } else { "}" };
            format!("{scope} int helper{n}() {{ {body} }} {GLOBAL} void __attribute__((launch_bounds(int{{8}}))) k{n}{head} {{ helper{n}(); {body} end{n}; }} {close}\n")
        };
        let text: String = kernels.iter().enumerate().map(kernel).collect();
        let source = read(text.clone().into());
        prop_assert!(source.is_understood && source.includes.is_empty());
        prop_assert_eq!(source.kernel_names().len(), kernels.len());
        for (n, (_, _, body)) in kernels.iter().enumerate() {
            let shard = shard_of(&text, &format!("k{n}"));
            prop_assert_eq!((shard.matches("helper").count(), shard.matches(GLOBAL).count()), (2, 1));
            let ending = format!("end{n}; }}");
            prop_assert!(shard.contains(&ending));
            prop_assert_eq!(shard.matches("no.cu").count(), 2 * body.matches("no.cu").count());
        }
    }

    #[test]
    fn no_text_causes_a_panic(
        pieces in prop::collection::vec(select(&[
            GLOBAL, "void", "k", "(", ")", "{", "}", "[", "]", "<", ">", ";", ":", "::", "=", ",", "\"", "'", "R\"(", "/*",
            "\\", "\n", "#", "# 1 \"f\" 1", "# 1 \"f\" 2", "template", "operator", "namespace", "static", "for", "requires", "catch",
        ][..]), 0..40),
    ) {
        let source = read(pieces.join(" ").into());
        source.tie();
        source.probe(Cut::Library, &Probe { kernels: [("k".to_owned(), [None].into())].into(), ..Probe::default() });
        prop_assert_eq!(source.whole(Cut::Nothing, |_| true), source.uncut());
        source.whole(Cut::Library, |_| false);
        Conditions::scan(pieces.join(" ").as_bytes());
    }

    #[test]
    fn a_new_kernel_changes_only_its_own_shard(
        mut weights in prop::collection::btree_map("[a-f]{1,2}(_[a-c]){0,3}", 100..3000u64, 1..200),
        new in "[a-f]{1,2}(_[a-d]){0,3}",
    ) {
        let before = plan(&group_map(&weights), 1, None);
        let mut placed = Vec::from_iter(before.iter().flat_map(|shard| &shard.kernels));
        placed.sort();
        prop_assert!(placed.into_iter().eq(weights.keys()));
        weights.entry(new).or_insert(500);
        let after = plan(&group_map(&weights), 1, None);
        prop_assert!(before.iter().filter(|shard| !after.contains(shard)).count() <= 1);
    }
}
