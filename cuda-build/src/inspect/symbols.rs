//! What the build reads from symbols without demangling them.
//!
//! It looks at every symbol of every shard in an unoptimised build script, and nvcc puts parts into symbols
//! that no demangler removes. Whole names come from [`cuda_model::mangling`].

use cuda_model::mangling;

/// With a number, names the variable that points to a kernel that the build script instantiates.
pub(crate) const ALIAS: &str = "__cuda_build_alias";
/// With a number, names the variable that holds a constant that the build script exports.
pub(crate) const CONSTANT: &str = "__cuda_build_constant";

/// Parts of a symbol that hash the text around it or spell out the target.
const UNSTABLE: [&str; 4] = ["_GLOBAL__N_", "_INTERNAL_", "THRUST_", "CUB_"];

/// `symbol` without its unstable parts: the same for one kernel in every shard, probe and architecture.
pub(crate) fn identity(symbol: &str) -> String {
    let mut stable = String::new();
    let mut rest = without_file(symbol);
    while let Some(at) = find_unstable(rest.as_bytes()) {
        // The source is always named `kernels.cu`, which keeps these parts under 100 bytes.
        let part =
            at.checked_sub(2).and_then(|start| Some((start, component(rest.get(start..)?)?)));
        let (keep, after) = match part {
            Some((start, (name, after))) if name.starts_with('_') || name.contains("_SM_") => {
                (start, after)
            }
            _ => (at + 1, &rest[at + 1..]),
        };
        stable.push_str(&rest[..keep]);
        // `ns::k` and a `k` in an anonymous namespace within `ns` are two kernels.
        if keep < at && rest[at..].starts_with(UNSTABLE[0]) {
            stable.push_str("12_GLOBAL__N_1");
        }
        rest = after;
    }
    stable + rest
}

/// Where the first of [`UNSTABLE`] starts. One plain loop, since a CUTLASS file has tens of megabytes of symbols.
fn find_unstable(symbol: &[u8]) -> Option<usize> {
    let mut rest = symbol;
    while let [_, tail @ ..] = rest {
        let may_be = matches!(
            rest,
            [b'_', b'G', b'L', ..]
                | [b'_', b'I', b'N', b'T', ..]
                | [b'T', b'H', ..]
                | [b'C', b'U', ..]
        );
        if may_be && UNSTABLE.iter().any(|mark| rest.starts_with(mark.as_bytes())) {
            return Some(symbol.len() - rest.len());
        }
        rest = tail;
    }
    None
}

/// The names in `_ZN2ns4nameE` or `_Z4name`, up to any template arguments. Other symbols are one name.
pub(crate) fn path(symbol: &str) -> Vec<&str> {
    let symbol = without_file(symbol);
    let Some(rest) = symbol.strip_prefix("_Z") else { return vec![symbol] };
    let (is_nested, mut rest) =
        rest.strip_prefix('N').map_or((false, rest), |rest| (true, rest.trim_start_matches('K')));
    let mut names = Vec::new();
    while let Some((name, after)) = component(rest.strip_prefix('L').unwrap_or(rest)) {
        names.extend((!UNSTABLE[..2].iter().any(|mark| name.starts_with(mark))).then_some(name));
        rest = if is_nested { after } else { "" };
    }
    if names.is_empty() { vec![symbol] } else { names }
}

/// The name of a function or variable, without namespaces and template arguments.
pub(crate) fn unqualified(symbol: &str) -> &str {
    path(symbol).pop().unwrap_or(symbol)
}

/// The C++ name of a kernel, such as `ns::scale<3,float>`.
pub(crate) fn kernel_name(symbol: &str) -> String {
    let arguments = template_arguments(without_file(symbol)).unwrap_or_default();
    without_targets(&(path(symbol).join("::") + &arguments))
}

/// The C++ `name` without the inline namespaces in which CUB and Thrust spell out the targets.
pub(crate) fn without_targets(name: &str) -> String {
    let spells_targets = |part: &&str| {
        (part.starts_with("CUB_") || part.starts_with("THRUST_"))
            && part.contains("_SM_")
            && part.trim_end_matches(':').bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    name.split_inclusive("::").filter(|part| !spells_targets(part)).collect()
}

/// The template arguments of a kernel, as in `<3,float>`. Debug information has them too, but under
/// whichever typedefs first named them.
pub(crate) fn template_arguments(symbol: &str) -> Option<String> {
    let name = mangling::name(symbol)?;
    let mut arguments = without_module_ids(&name[name.find('<')?..])
        .replace("(anonymous namespace)::", "")
        .replace(", ", ",")
        .replace(" >", ">");
    // An integer argument is written without its type.
    for integer in ["char", "short", "int", "long", "long long"] {
        for sign in ["", "signed ", "unsigned "] {
            let cast = format!("({sign}{integer})");
            arguments =
                arguments.replace(&format!("<{cast}"), "<").replace(&format!(",{cast}"), ",");
        }
    }
    Some(arguments)
}

/// The C++ `name` without the namespaces in which nvcc puts what is private to a file. Each is like
/// `_INTERNAL_8a308a5b_4_a_cu_first::`, and differs between shards and after an edit.
fn without_module_ids(mut name: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = name.split_once(UNSTABLE[1]) {
        let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(0);
        let has_hash = after.bytes().take_while(u8::is_ascii_hexdigit).count() == 8;
        let rest = after[end..].strip_prefix("::").filter(|_| has_hash);
        kept.extend([before, if rest.is_some() { "" } else { UNSTABLE[1] }]);
        name = rest.unwrap_or(after);
    }
    kept + name
}

/// The innermost name of a symbol that has no parameters, such as an enumerator's.
pub(crate) fn last_name(symbol: &str) -> String {
    let Some(nested) = symbol
        .strip_prefix("_ZN")
        .or(symbol.strip_prefix("_ZZ"))
        .and_then(|rest| rest.strip_suffix('E'))
    else {
        return unqualified(symbol).to_owned();
    };
    // `6Fp8Fmt4E4M3` can end in `8Fmt4E4M3` or `4E4M3`. Only reading it from the start tells which.
    let whole = |at| component(nested.get(at..)?).filter(|(_, after)| after.is_empty());
    let readings = Vec::from_iter((0..nested.len()).filter_map(whole).map(|(name, _)| name));

    let confirmed = || {
        let demangled = mangling::declaration(symbol)?;
        readings.iter().find(|name| demangled.ends_with(&format!("::{name}")))
    };
    match readings[..] {
        [] => symbol,
        [name] => name,
        [first, ..] => confirmed().unwrap_or(&first),
    }
    .to_owned()
}

/// In relocatable code, `__nv_static_3_abc_` stands before the symbols that are private to the file `abc`.
fn without_file(symbol: &str) -> &str {
    let after = || {
        let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(length.parse::<usize>().ok()?.checked_add(1)?..)
    };
    after().unwrap_or(symbol)
}

/// Splits `4name` off the front.
fn component(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(digits.parse().ok().filter(|&length| length > 0)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identity_ignores_hashes_and_targets() {
        assert_eq!(
            identity("_ZN2v136_GLOBAL__N__feb29947_4_a_cu_000000052anEPi"),
            "_ZN2v112_GLOBAL__N_12anEPi"
        );
        assert_eq!(
            identity("_ZN3cub17CUB_300001_SM_9001kEv"),
            identity("_ZN3cub18CUB_300001_SM_12001kEv")
        );
        assert_eq!(identity("my_INTERNAL_kernel"), "my_INTERNAL_kernel");
        assert_eq!(identity("_Z10CUB_kernelv"), "_Z10CUB_kernelv");
    }

    #[test]
    fn names_come_out_of_symbols() {
        assert_eq!(path("_ZN2ns1tILi3EfEEvPT0_"), ["ns", "t"]);
        assert_eq!(path("_ZN29_GLOBAL__N__2a7b10d1_4_p_cu_k2anEPi"), ["an"]);
        assert_eq!(path("_Z1k6Params"), ["k"]);
        assert_eq!(path("__nv_static_6__a_1_k__Z2stPi"), ["st"]);
        assert_eq!(path("plain"), ["plain"]);
        let arguments = template_arguments("_Z2tkIN2ns1TILi2EEEjLin3ELm4ELb1ELNS0_1KE1EEvPT_");
        assert_eq!(arguments.unwrap(), "<ns::T<2>,unsigned int,-3,4,true,(ns::K)1>");
        assert_eq!(kernel_name("_ZN3cub17CUB_300001_SM_9001kINS0_1PEEEvv"), "cub::k<cub::P>");
        let private = "_Z1kIXadL_ZN27_INTERNAL_8a308a5b_4_a_cu_f3addEfEEEvv";
        assert_eq!(kernel_name(private), "k<&add(float)>");
        assert_eq!(without_module_ids("<MY_INTERNAL_ns::T>"), "<MY_INTERNAL_ns::T>");
        assert_eq!(last_name("_ZN1TILi2EE1K3a1xE"), "a1x");
        assert_eq!(last_name("_ZN6Fp8Fmt4E4M3E"), "E4M3");
        assert_eq!(last_name("_ZZ1fvEN1E2A1E"), "A1");
        assert_eq!(last_name("_ZN7DerivedUt_E"), "_ZN7DerivedUt_E");
    }
}
