//! The reader and the comparison on small texts in cicc's form.

use super::*;

fn read(text: &str) -> Lowered {
    Lowered::read(text.as_bytes(), b"").unwrap()
}

/// A file whose kernel `k` has the statements `body`.
fn with_kernel(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n__global__ __var_used__ extern void k(int *);\n\
         __global__ __var_used__ void k(\nint *p){{\n{{\n{body}\n}}}}\n"
    )
}

fn is_same(uncut: [&str; 2], cut: [&str; 2]) -> bool {
    let uncut = read(&with_kernel(uncut[0], uncut[1]));
    uncut.same_code(&read(&with_kernel(cut[0], cut[1])), ["k"], Asserts::Kept).is_ok()
}

#[test]
fn each_kind_of_entity_is_told_apart() {
    let lowered = read(
        "struct S;\ntypedef int (*F)(int);\nstruct S {\nint x;} __attribute__((__aligned__(8)));\n\
         ___device__(static  __no_sc__) __attribute__((__noinline__)) int f(int *__restrict__);\n\
         ___device__(static  __no_sc__) int (*g(int))(int);\n\
         static  __device__  __var_used__ const int table[2] = {1,2};\n\
         static  __device__  __var_used__ const int *pointer;\n\
         static  __device__  __var_used__ const char __T0[2] = \"a\";\n\
         static  __device__  __var_used__ const int __T1 = 7;\n\
         static  __shared__ struct S tile[4];\n\
         extern  __shared__ int dynamic[] __attribute__((__aligned__(32)));\n__asm__(\".align 2\");",
    );
    let kinds = Vec::from_iter(lowered.entities.iter().map(|it| (&it.symbol[..], it.kind)));
    assert_eq!(
        kinds,
        [
            ("S", EntityKind::Type),
            ("F", EntityKind::Type),
            ("f", EntityKind::OutOfLineFunction),
            ("g", EntityKind::Function),
            ("table", EntityKind::ReadOnly),
            ("pointer", EntityKind::Variable),
            ("__T0", EntityKind::ReadOnly),
            ("__T1", EntityKind::Variable),
            ("tile", EntityKind::StaticShared),
            ("dynamic", EntityKind::DynamicShared(32)),
        ]
    );
}

#[test]
fn a_form_that_is_not_known_is_an_error() {
    for text in
        ["int (name)(int) { }", "void __name__(int x) { }", "int x", "typedef int T; int T;"]
    {
        assert!(Lowered::read(text.as_bytes(), b"").is_err(), "{text}");
    }
}

#[test]
fn numbers_of_generated_names_and_unused_code_do_not_count() {
    let local = |name: &str| format!("int {name}; {name} = 1; (*p) = {name};");
    for (uncut, cut) in [
        (["", &local("__T7")[..]], ["", &local("__T0")[..]]),
        (["", &local("__1_40_12_rest")], ["", &local("__1_7_12_rest")]),
        (
            ["", &local("__cuda_local_var_9_5_non_const_x")],
            ["", &local("__cuda_local_var_2_5_non_const_x")],
        ),
        (["int other(void){ return 1; }", "(*p) = 1;"], ["", "{ (*p) = 1; }"]),
        (
            ["struct H; typedef struct H A; typedef A B;", "(const B *)p;"],
            ["struct H;", "(const struct H *)p;"],
        ),
        (["typedef int *P;", "const P q;"], ["", "int *const q;"]),
        (["typedef signed int I;", "I q;"], ["", "int q;"]),
        // Here the kernel's parameter hides the function.
        (["int p(void){ return 1; }", "(*p) = 1;"], ["", "(*p) = 1;"]),
        (["struct S; struct S { int x; };", "(struct S *)p;"], ["struct S;", "(struct S *)p;"]),
    ] {
        assert!(is_same(uncut, cut), "{uncut:?}");
    }
}

#[test]
fn any_difference_in_what_a_kernel_uses_counts() {
    let size = "(*p) = sizeof(struct S);";
    for (uncut, cut) in [
        (["", "(*p) = 1;"], ["", "(*p) = 2;"]),
        (["", "(*p) = (1 <= 2);"], ["", "(*p) = (1 >= 2);"]),
        (["", "int __T1; int __T2; (*p) = __T1;"], ["", "int __T1; int __T2; (*p) = __T2;"]),
        (["", "\n#pragma unroll 2\nfor (;;) {}"], ["", "\n#pragma unroll 4\nfor (;;) {}"]),
        (["", "int i; { int i; } (*p) = i;"], ["", "int i; { int i; (*p) = i; }"]),
        (["int f(void){ return 1; }", "f();"], ["int f(void){ return 2; }", "f();"]),
        (
            ["int f(void){ return 1; }", "{ int f; } f();"],
            ["int f(void){ return 2; }", "{ int f; } f();"],
        ),
        (["int f(void){ return 1; }", "f();"], ["int f(void);", "f();"]),
        (["int f(void);", "f();"], ["int g(void);", "g();"]),
        (["int a; int b;", "a = b;"], ["int a; int b;", "b = a;"]),
        (["const int t[1] = {1};", "t[0];"], ["const int t[1] = {2};", "t[0];"]),
        (["typedef int T;", "(T)p;"], ["typedef float T;", "(T)p;"]),
        (["typedef int *P;", "const P q;"], ["", "const int *q;"]),
        (["typedef int T __attribute__((__aligned__(8)));", "T q;"], ["typedef int T;", "T q;"]),
        (["enum E { A = 1};", "A;"], ["enum E { A = 2};", "A;"]),
        (
            ["#pragma pack(1)\nstruct S { int x; };\n#pragma pack()", size],
            ["struct S { int x; };", size],
        ),
        (
            ["__shared__ int a; __shared__ int b;", "a = b;"],
            ["__shared__ int b; __shared__ int a;", "a = b;"],
        ),
    ] {
        assert!(is_same(uncut, uncut) && !is_same(uncut, cut), "{uncut:?}");
    }
}

#[test]
fn the_text_of_an_assert_counts_unless_nothing_can_read_it() {
    let compare = |callee: &str, body: &str, asserts| {
        let file = |name: &str| {
            let declarations = format!(
                "___device__(extern) void __assert_fail(const char *, const char *){callee}\n\
                 static __device__ const char __T1[] = \"{name}\";"
            );
            read(&with_kernel(&declarations, body))
        };
        file("int").same_code(&file("signed int"), ["k"], asserts).is_ok()
    };
    let call = "__assert_fail(((const char *)\"false\"), __T1);";
    assert!(compare(";", call, Asserts::Removed));
    assert!(!compare(";", call, Asserts::Kept));
    assert!(!compare("{}", call, Asserts::Removed));
    assert!(!compare(";", &format!("{call} *p = __T1[0];"), Asserts::Removed));
}

#[test]
fn declarations_alone_show_another_signature_and_no_other_body() {
    let file = |field: &str, packs: usize, body: &str| {
        let packs = "static __device__ __T9 rest;\n".repeat(packs);
        let text = format!(
            "struct Inner {{ {field} x; }};\nstruct S {{ struct Inner *inner; }};\n{packs}\
             __global__ extern void k(struct S);\n__global__ void k(struct S s) {{ {body} }}"
        );
        Lowered::read_declarations(text.as_bytes(), b"").unwrap()
    };
    let uncut = file("int", 3, "s.inner->x = 1;");
    assert_eq!(uncut.same_declarations(&file("int", 1, "")), Ok(()));
    assert_eq!(
        uncut.same_declarations(&file("float", 3, "")),
        Err(Divergence::Entity("Inner".to_owned()))
    );
}

#[test]
fn only_the_cast_of_a_literal_to_its_own_type_means_nothing() {
    let is_same_value =
        |first, second| is_same(["", &format!("*p = {first};")], ["", &format!("*p = {second};")]);
    assert!(is_same_value("(((unsigned)0U) | 1U)", "(0U | 1U)"));
    assert!(is_same_value("((unsigned long)7UL)", "7UL"));
    for (cast, literal) in [
        ("((unsigned)1)", "1"),
        ("((int)1U)", "1U"),
        ("((unsigned)1UL)", "1UL"),
        ("((unsigned)4294967296U)", "4294967296U"),
        ("((int)1.5)", "1.5"),
        ("((unsigned)1U)", "2U"),
    ] {
        assert!(!is_same_value(cast, literal), "{cast}");
    }
}
