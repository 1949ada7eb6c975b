//! The pieces of C++ that cases are made of.
//!
//! In a file of `features/`, a line `== title` begins a piece. Its C++ follows, with these lines:
//!
//! | Line | Meaning |
//! |---|---|
//! | `-- later` | the C++ below it comes further down in the file, after other pieces |
//! | `-- value TEXT` | an `int` expression in `$x`, for later pieces to use |
//! | `-- late value TEXT` | the same, once the later part has come |
//! | `-- constant TEXT` | a constant expression that is not negative |
//! | `-- type TEXT` | a type that a kernel can take |
//! | `-- statement TEXT` | a statement for a kernel, in `int x` and `int* o` |
//! | `-- include <name>` | it needs that header |
//! | `-- c++20` | it needs that standard |
//! | `-- global` | it cannot be in a namespace |
//! | `-- once` | a file can have it once only |
//! | `-- ties` | the kernels that use it may have to stay together, so half the cases lack it |
//!
//! All the text can have these placeholders:
//!
//! | Placeholder | Becomes |
//! |---|---|
//! | `«a¦b»` | `a` or `b` |
//! | `@` | a number that makes a name unique |
//! | `$Q` | the piece's namespace, as a qualifier |
//! | `$T`, `$S` | an arithmetic type and an earlier piece's type, each the same throughout the piece |
//! | `$N`, `$C` | a number, and an earlier piece's constant |
//! | `$E{v}` | an earlier piece's value of `v` |
//! | `$P`, `$B` | more parameters for a kernel, and its body |

use std::sync::LazyLock;

/// What kernels are made of.
pub static HELPERS: LazyLock<Vec<Feature>> = LazyLock::new(|| {
    let files = [
        include_str!("../features/calls.txt"),
        include_str!("../features/layout.txt"),
        include_str!("../features/lookup.txt"),
        include_str!("../features/state.txt"),
        include_str!("../features/templates.txt"),
    ];
    files.into_iter().flat_map(parse).collect()
});

/// The ways to declare and instantiate a kernel.
pub static KERNELS: LazyLock<Vec<Feature>> =
    LazyLock::new(|| parse(include_str!("../features/kernels.txt")));

/// What nvcc warns about or rejects.
pub static DIAGNOSTICS: LazyLock<Vec<Feature>> =
    LazyLock::new(|| parse(include_str!("../features/diagnostics.txt")));

#[derive(Default)]
pub struct Feature {
    pub title: &'static str,
    pub code: String,
    pub later: Option<String>,
    pub offers: Vec<(Use, &'static str)>,
    pub late_values: Vec<&'static str>,
    pub includes: Vec<&'static str>,
    pub needs_cpp20: bool,
    pub is_global: bool,
    pub is_once: bool,
    pub ties_kernels: bool,
}

/// How later pieces can use a text.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Value,
    Constant,
    Type,
    Statement,
}

fn parse(file: &'static str) -> Vec<Feature> {
    let mut features = Vec::<Feature>::new();
    for line in file.lines().filter(|line| !line.is_empty()) {
        if let Some(title) = line.strip_prefix("== ") {
            features.push(Feature { title, ..Feature::default() });
            continue;
        }
        let feature = features.last_mut().expect("a file of features starts with a title");
        let Some(directive) = line.strip_prefix("-- ") else {
            *feature.later.as_mut().unwrap_or(&mut feature.code) += &format!("{line}\n");
            continue;
        };
        match directive.split_once(' ').unwrap_or((directive, "")) {
            ("later", "") => feature.later = Some(String::new()),
            ("value", text) => feature.offers.push((Use::Value, text)),
            ("constant", text) => feature.offers.push((Use::Constant, text)),
            ("type", text) => feature.offers.push((Use::Type, text)),
            ("statement", text) => feature.offers.push((Use::Statement, text)),
            ("late", text) => feature.late_values.push(text.trim_start_matches("value ")),
            ("include", header) => feature.includes.push(header),
            ("c++20", "") => feature.needs_cpp20 = true,
            ("global", "") => feature.is_global = true,
            ("once", "") => feature.is_once = true,
            ("ties", "") => feature.ties_kernels = true,
            _ => panic!("`{}` has the unknown line `{line}`", feature.title),
        }
    }
    features
}
