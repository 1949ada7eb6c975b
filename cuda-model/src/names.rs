//! C++ names: the ways in which a user can name a kernel, and suggestions for a name that is not found.

use std::borrow::Cow;

/// A way to name the kernel `ns::scale<256,float>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `ns::scale<256,float>`.
    Full,
    /// `ns::scale<256,float>(float*)`, which tells overloads apart.
    WithParameters,
    /// `ns::scale`.
    WithoutArguments,
    /// `scale<256,float>`.
    WithoutNamespaces,
    /// `scale`.
    Unqualified,
}

impl Spelling {
    /// The most exact comes first.
    pub(crate) const ALL: [Self; 5] = [
        Self::Full,
        Self::WithParameters,
        Self::WithoutArguments,
        Self::WithoutNamespaces,
        Self::Unqualified,
    ];

    /// The [`compact`] `name` of a kernel in this spelling. `parameters` gives what stands between its
    /// parentheses, where that is known.
    pub fn of(self, name: &str, parameters: impl FnOnce() -> Option<String>) -> Cow<'_, str> {
        match self {
            Self::Full => name.into(),
            Self::WithParameters => {
                parameters().map_or(name.into(), |list| compact(&format!("{name}({list})")).into())
            }
            Self::WithoutArguments => without_arguments(name).into(),
            Self::WithoutNamespaces => without_namespaces(name).into(),
            Self::Unqualified => unqualified(name).into(),
        }
    }
}

/// What `search` finds for the most exact spelling for which it finds anything. A name that picks one
/// kernel is looked up with this, so `mark` means `ns::mark` only if no kernel is called just `mark`.
pub fn most_exact<T>(search: impl FnMut(Spelling) -> Vec<T>) -> Vec<T> {
    Spelling::ALL.into_iter().map(search).find(|found| !found.is_empty()).unwrap_or_default()
}

/// Whether `wanted` is any spelling of the kernel `name`. A setting applies to all kernels that answer to
/// the name which it gives.
pub fn answers_to(name: &str, wanted: &str) -> bool {
    let name = compact(name);
    let wanted = compact(wanted);
    Spelling::ALL.iter().any(|spelling| spelling.of(&name, || None) == wanted)
}

/// `name` without the spaces that C++ does not need: `scale<256,unsigned int>`.
pub fn compact(name: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut compact = String::with_capacity(name.len());
    for word in name.split_whitespace() {
        if compact.ends_with(is_word) && word.starts_with(is_word) {
            compact.push(' ');
        }
        compact.push_str(word);
    }
    compact
}

/// `ns::scale` for `ns::scale<256,float>`.
pub fn without_arguments(name: &str) -> &str {
    name.split_once('<').map_or(name, |(template, _)| template)
}

/// `scale<256,float>` for `ns::scale<256,float>`.
pub fn without_namespaces(name: &str) -> &str {
    without_arguments(name).rfind("::").map_or(name, |at| &name[at + 2..])
}

/// `scale` for `ns::scale<256,float>`.
pub fn unqualified(name: &str) -> &str {
    without_namespaces(without_arguments(name))
}

/// A clause that lists the five of `known` that are nearest to `wanted`.
#[cfg(feature = "binding")]
pub fn suggestion<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let distance = |name| (strsim::levenshtein(wanted, name), name);
    let mut known: Vec<_> = known.into_iter().map(distance).collect();
    known.sort_unstable();
    known.dedup();
    let nearest = list(known.iter().take(5).map(|(_, name)| name));
    match known.len() {
        0 => "there are none".to_owned(),
        1 => format!("the only one is {nearest}"),
        2..=5 => format!("there are {nearest}"),
        _ => format!("the nearest are {nearest}"),
    }
}

/// The items in backticks, with commas between them.
pub fn list(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_exact_spelling_wins() {
        let kernels =
            ["mark", "ns::mark", "ns::scale<4,a::B>", "ns::scale<8,int>", "x::add", "y::add"];
        let find = |wanted: &str| {
            most_exact(|spelling| {
                let is_named = |name: &&str| spelling.of(name, || Some("int *".into())) == wanted;
                kernels.into_iter().filter(is_named).collect()
            })
        };
        assert_eq!(find("mark"), ["mark"]);
        assert_eq!(find("ns::mark(int*)"), ["ns::mark"]);
        assert_eq!(find("scale<4,a::B>"), ["ns::scale<4,a::B>"]);
        assert_eq!([find("ns::scale"), find("scale")], [&kernels[2..4]; 2]);
        assert_eq!(find("add"), ["x::add", "y::add"]);
        assert_eq!([find("z::add"), find("B>")], [[""; 0]; 2]);
        assert!(answers_to("ns::mark", "mark") && answers_to("ns::f<1, 2>", "f<1,2 >"));
    }
}
