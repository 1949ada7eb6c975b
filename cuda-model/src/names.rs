//! C++ names, and suggestions for one that is not found.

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

/// A clause that lists the five of `known` that are nearest to `wanted`.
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
