//! C++ that instantiates kernel templates as a file's launchers do, and so can take their place in a shard.

use crate::inspect::{EntityKind, Lowered, Stub, StubKernel, symbols};
use crate::split::instance_function;
use std::collections::{BTreeMap, BTreeSet};

/// What the stub calls an anonymous namespace. Lookup finds its members without that.
const ANONYMOUS_NAMESPACE: &str = "_NV_ANON_NAMESPACE::";

/// The start of the types that stand for extended lambdas in host code only.
const LAMBDA_WRAPPERS: [&str; 2] = ["__nv_dl_", "__nv_hdl_"];

/// Whether `kernel` is an instantiation of a template.
pub(super) fn is_instance(kernel: &StubKernel) -> bool {
    kernel.address.trim_end_matches([')', ' ']).ends_with('>')
}

/// Whether device code can spell each kernel of `stub`. A lambda's type has no name.
pub(super) fn can_spell_all(stub: &Stub) -> bool {
    !LAMBDA_WRAPPERS.iter().any(|wrapper| stub.text.contains(wrapper))
}

/// One function for each instantiation that `stub` and `uncut` have and that is not `left_out`, which takes
/// its address.
///
/// The text of each depends on that kernel alone, and not on where or whether a launcher names it.
pub(super) fn text(stub: &Stub, uncut: &Lowered, left_out: &BTreeSet<String>) -> String {
    let instances = stub.kernels.iter().filter(|kernel| is_instance(kernel));
    let mut addresses =
        BTreeMap::from_iter(instances.map(|it| (symbols::identity(it.symbol), it.address)));
    addresses
        .retain(|identity, _| uncut.kernels.contains_key(identity) && !left_out.contains(identity));
    let mut addresses = Vec::from_iter(&addresses);
    // Shared memory is laid out in the order of instantiation. Elsewhere the launchers' order does not matter.
    if uncut.entities.iter().any(|it| it.kind == EntityKind::StaticShared) {
        addresses.sort_by_key(|(identity, _)| uncut.kernels[*identity]);
    }
    let function = |(identity, address): (&String, &&str)| {
        let name = instance_function(identity);
        format!("void {name}(const void** p) {{ *p = (const void*){}; }}\n", stable(address))
    };
    let functions = String::from_iter(addresses.into_iter().map(function));
    // A typedef can use those before it. Their order in the stub is that of the launches.
    let mut typedefs = Vec::<String>::new();
    for typedef in stub.typedefs().rev().map(stable) {
        let name = words(&typedef).rfind(|word| word.starts_with("_Z"));
        let name = name.map(|word| word.trim_end_matches(is_separator));
        let uses_it = |text: &String| name.is_some_and(|name| text.contains(name));
        if uses_it(&functions) || typedefs.iter().any(uses_it) {
            typedefs.insert(0, typedef + "\n");
        }
    }
    if typedefs.iter().all(|typedef| typedef.matches(" _Z").count() == 1) {
        typedefs.sort();
    }
    format!("\n# 1 \"instantiations\"\n{}{functions}", typedefs.concat())
}

/// `code` from the stub, without the names that hash the file.
fn stable(code: &str) -> String {
    let code = code.replace(ANONYMOUS_NAMESPACE, "");
    let stable_word = |word: &str| match word.starts_with("_Z") {
        true => symbols::identity(word),
        false => word.to_owned(),
    };
    words(&code).map(stable_word).collect()
}

/// The words of `code`, each with the one character after it.
fn words(code: &str) -> impl DoubleEndedIterator<Item = &str> {
    code.split_inclusive(is_separator)
}

fn is_separator(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}
