//! The lexer and the cutter on generated and on hostile text.

use super::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn read(text: Vec<u8>) -> Source {
    Source::new(text, &[])
}

const GLOBAL: &str = "__attribute__((global))";

/// The text that has `kernel`, without line markers.
fn shard_of(text: &str, kernel: &str) -> String {
    let source = read(text.into());
    let own = Vec::from_iter(source.kernels().filter(|(_, it)| it.name == kernel).map(|it| it.0));
    let kept = source.select(source.instantiators(&own), |index| own.contains(&index));
    let body = |index, _: &KernelDefinition| {
        if own.contains(&index) { Body::Own } else { Body::Other(String::new()) }
    };
    String::from_utf8(source.cut("", &kept, Lines::Dropped, body).bytes).unwrap()
}

/// What a kernel with `body` keeps of `declaration`, which is the user's or stands in a system header.
fn kept(declaration: &str, is_system: bool, body: &str) -> String {
    let flag = if is_system { " 3" } else { "" };
    let shard = shard_of(
        &format!(
            "# 1 \"k.cu\"\n# 1 \"/usr/h.h\" 1{flag}\nint before() {{}}\n{declaration}\nint after() {{}}\n\
             # 2 \"k.cu\" 2\n{GLOBAL} void k() {{ {body} }}"
        ),
        "k",
    );
    assert!(
        !shard.contains("before") && !shard.contains("after"),
        "{declaration} ran over:\n{shard}"
    );
    shard
}

fn library_keeps(declaration: &str, body: &str) -> bool {
    kept(declaration, true, body).contains(declaration)
}

#[test]
fn a_librarys_declaration_is_kept_exactly_when_it_is_named() {
    for declaration in [
        "static inline int name(int a = {1}) noexcept(true) { return a; }",
        "template <class T, int N = (1 > 2)> auto name(T t) -> A<T, N> { return {}; }",
        "template <> float name<float>(float x) { return x; }",
        "template <class T> requires requires(T t) { t.x; } void name(T) { }",
        "template <class T> requires a::b<T> and (sizeof(T) == 4) || c<T>::d int name(T) { }",
        "template <class T> int name(T) requires a<T> or requires { T{}; } { }",
        "int name(A<::B> a<:2:>) <% return 1; %>",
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
        assert!(
            library_keeps(declaration, "name;") && !library_keeps(declaration, "x.name;"),
            "{declaration}"
        );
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
        "struct S {\n#pragma pack(push, diag, 1)\n};",
    ] {
        assert!(library_keeps(declaration, ""), "{declaration}");
    }
    assert!(
        library_keeps("int* begin(A);", "for (int x : a) {}")
            && !library_keeps("int* begin(A);", "for (;;) {}")
    );
    assert!(library_keeps("template <> struct tuple_size<A> { };", "auto& [x, y] = a;"));
}

#[test]
fn of_the_users_code_only_bodies_and_ordinary_names_that_nothing_spells_are_left_out() {
    for declaration in [
        "template <class T> struct Partial<T*> { int f() { return 1; } };",
        "template <> struct Explicit<int> { };",
        "using other::name;",
        "__attribute__((device)) int state;",
        "int prototype(int);",
        "template <> int Alias::operator()(int x) const { return x; }",
        "template <> constexpr int evaluated<int>() { return 1; }",
        "template <> auto deduced<int>() { return 1; }",
        "template void instantiated<int>(int);",
    ] {
        assert!(kept(declaration, false, "").contains(declaration), "{declaration}");
    }
    for head in
        ["template <> int f<int>()", "int S::f()", "template <class T> requires C<T> int f(T)"]
    {
        let shard = kept(&format!("{head} {{ return secret; }}"), false, "");
        assert!(shard.contains(head) && !shard.contains("secret"), "{shard}");
    }
    for declaration in [
        "template <class T> int name(T) { return 1; }",
        "struct name { int f() { return 1; } };",
        "enum { first, name };",
        "using name = int;",
        "constexpr int name = 1;",
    ] {
        assert!(!kept(declaration, false, "").contains("name"), "{declaration}");
        // A specialisation stays, and with it all that it spells.
        let normalized = format!("{declaration}\ntemplate <> struct S<name> {{ }};");
        assert_eq!(kept(&normalized, false, "").matches("name").count(), 2, "{declaration}");
    }
    let packing = kept("void f() { secret;\n#pragma pack(push, 1)\n#pragma unroll\n}", false, "");
    assert!(
        packing.contains("#pragma pack(push, 1)")
            && !packing.contains("secret")
            && !packing.contains("unroll")
    );
}

#[test]
fn a_message_about_a_cut_text_gets_the_users_lines() {
    let source =
        read(format!("# 7 \"k.cu\"\n\n{GLOBAL} void k() {{\n# 40 \"h.h\"\n\nf(); }}").into());
    let text = source.cut("", &[Kept::Defined], Lines::Dropped, |_, _| Body::Own);
    let message = text.with_places("cuda-build-part-0(1): a\nwarning: cuda-build-part-1(1): b");
    assert_eq!(message, "k.cu(8): a\nwarning: h.h(41): b");
}

#[test]
fn a_negative_line_number_stays_a_marker() {
    exercise(b"#line -5 \"k.cu\"\nint x;");
}

#[test]
fn microsofts_markers_and_attributes_are_understood() {
    let text = "#line 1 \"k.cu\"\r\n#line 1 \"C:\\\\CUDA\\\\include\\\\cuda_runtime.h\"\r\nint unused();\r\n#line 7 \"k.cu\"\r\n\
                __declspec(__device__) int state;\r\n__declspec(__global__) void k() { }\r\n";
    let source = read(text.into());
    assert_eq!(
        (source.files["C:/CUDA/include/cuda_runtime.h"], source.files["k.cu"]),
        (FileOrigin::Toolkit, FileOrigin::User)
    );
    let shard = shard_of(text, "k");
    assert!(
        source.kernel_names().contains("k") && shard.contains("state") && !shard.contains("unused")
    );
}

/// With an edge from each mention to each declaration, this text takes 400 million of them.
#[test]
fn many_declarations_of_one_name_stay_linear() {
    let specialisations =
        (0..20_000).map(|n| format!("template <> int f<{n}>() {{ return f<{n} - 1>(); }}\n"));
    let text = format!("{}{GLOBAL} void k() {{ f<1>(); }}", String::from_iter(specialisations));
    let source = read(text.into());
    assert_eq!(source.own_code(20_000).len(), 20_001);
    assert!(source.select([20_000], |_| true).iter().all(|&kept| kept == Kept::Defined));
    assert_eq!(source.edges(), 20_000 + 20_000 + 2);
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
        prop_assert!(source.includes.is_empty());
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
        exercise(pieces.join(" ").as_bytes());
    }
}
