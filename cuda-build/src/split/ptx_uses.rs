//! What the kernels of a shard's PTX use, and which of that cannot be copied into two images.

use crate::cpp::find;
use crate::inspect::symbols;
use cuda_model::ptx::{self, Module};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Stands for every variable and function that inline PTX defines within a body. One such
/// definition can serve several kernels, and its scope is not worked out.
pub(crate) const INLINE_DEFINITION: &str = "a definition in inline PTX";

/// The maths library's own helpers may be copied: results stay the same, though code may differ.
const MATHS_HELPERS: [&str; 3] = ["__internal_", "__cuda_", "__nv_"];

/// C++ does not promise that a string literal has one address.
const STRINGS: [&str; 2] = ["$str", "__unnamed_"];

/// Symbols here are [identities](symbols::identity).
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Uses {
    /// For each kernel, variable and function, the variables and functions that it names.
    named: BTreeMap<String, BTreeSet<String>>,
    /// The functions that are not inlined, and the variables whose address is used for more than loads.
    pub uncopyable: BTreeSet<String>,
    /// Whether it takes the address of a function, or calls through one.
    pub has_function_pointers: bool,
    /// Whether an [`INLINE_DEFINITION`] is a variable.
    pub has_inline_variable: bool,
}

impl Uses {
    pub fn of(text: &[u8], module: &Module) -> Self {
        let variables = module.variables.iter().map(|it| (&it.name, it.initializer.clone()));
        let functions = module.functions.iter().map(|it| (&it.name, it.span.clone()));
        let entries = module.entries.iter().map(|it| (&it.name, it.span.clone()));
        let defined = variables.clone().chain(functions.clone());
        let defined = BTreeSet::from_iter(defined.map(|(name, _)| name.as_bytes()));
        let is_function =
            |name: &[u8]| module.functions.iter().any(|it| it.name.as_bytes() == name);
        let mut uses = Self::default();
        let mut uncopyable = BTreeSet::from_iter(functions.clone().map(|(name, _)| name.clone()));
        for (name, span) in variables {
            let named =
                BTreeSet::from_iter(ptx::tokens(&text[span]).filter(|it| defined.contains(it)));
            uses.has_function_pointers |= named.iter().any(|name| is_function(name));
            // An address in an initialiser can go anywhere.
            uncopyable.extend(named.iter().map(|name| symbol(name)));
            uses.add(name, named);
        }
        for (name, span) in functions.chain(entries) {
            let body = &text[span];
            let body = &body[find(body, b"{").unwrap_or(0)..];
            // Reading tokens is slow in a build script, and most kernels name nothing.
            let may_name =
                defined.len() > 16 || defined.iter().any(|name| find(body, name).is_some());
            let statements = if may_name { statements(body) } else { Vec::new() };
            let mut named = BTreeSet::from_iter(
                statements.iter().flatten().copied().filter(|it| defined.contains(it)),
            );
            uncopyable
                .extend(named.iter().filter(|it| escapes(it, &statements)).map(|it| symbol(it)));
            let others =
                statements.iter().filter(|it| it.first().is_some_and(|&opcode| opcode != b"call"));
            uses.has_function_pointers |=
                others.flatten().any(|it| named.contains(it) && is_function(it));
            let directives = directives(body);
            uses.has_function_pointers |= directives.iter().any(|it| it.starts_with(b".call"));
            uses.has_inline_variable |=
                directives.iter().any(|it| it.starts_with(b".global") || it.starts_with(b".const"));
            if !directives.is_empty() {
                named.insert(INLINE_DEFINITION.as_bytes());
                uncopyable.insert(INLINE_DEFINITION.to_owned());
            }
            uses.add(name, named);
        }
        let may_be_copied = |name: &String| {
            let prefixes = if is_function(name.as_bytes()) { &MATHS_HELPERS[..] } else { &STRINGS };
            prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        uses.uncopyable = uncopyable
            .iter()
            .filter(|it| !may_be_copied(it))
            .map(|it| symbols::identity(it))
            .collect();
        uses
    }

    fn add(&mut self, name: &str, named: BTreeSet<&[u8]>) {
        if !named.is_empty() {
            let named = named.iter().map(|name| symbols::identity(&symbol(name)));
            self.named.insert(symbols::identity(name), named.collect());
        }
    }

    /// Whether any code or initialiser names `identity`.
    pub fn is_named(&self, identity: &str) -> bool {
        self.named.values().any(|named| named.contains(identity))
    }

    /// `roots`, and all that they name directly or through others.
    pub fn reach<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a String>,
    ) -> BTreeSet<&'a String> {
        let mut pending = Vec::from_iter(roots);
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(self.named.get(name).into_iter().flatten());
            }
        }
        reached
    }
}

fn symbol(token: &[u8]) -> String {
    String::from_utf8_lossy(token).into_owned()
}

/// The rest of `body` from each directive that defines a symbol or describes an indirect call.
fn directives(body: &[u8]) -> Vec<&[u8]> {
    const WANTED: [&[u8]; 5] =
        [b".global", b".const", b".func", b".callprototype", b".calltargets"];
    let mut found = Vec::new();
    let mut at = 1;
    while at < body.len() {
        // In `ld.global` the word is a modifier.
        if body[at] == b'.'
            && matches!(body[at - 1], b' ' | b'\t' | b'\n' | b'{' | b'}' | b';' | b':')
            && WANTED.iter().any(|word| body[at..].starts_with(word))
        {
            found.push(&body[at..]);
        }
        at += 1;
    }
    found
}

/// The tokens of each statement, from its opcode on.
fn statements(body: &[u8]) -> Vec<Vec<&[u8]>> {
    let mut statements = vec![Vec::new()];
    let mut tokens = ptx::tokens(body).peekable();
    while let Some(token) = tokens.next() {
        let Some(statement) = statements.last_mut() else { break };
        match token {
            b";" => statements.push(Vec::new()),
            b"{" | b"}" if statement.is_empty() => {}
            // A label ends in one colon, and `.L2::128B` has two.
            b":" if statement.len() == 1 && tokens.peek() != Some(&&b":"[..]) => statement.clear(),
            // Line information has no `;`.
            b".loc" if statement.is_empty() => {
                let is_operand = |it: &&[u8]| {
                    it[0].is_ascii_digit()
                        || matches!(*it, b"," | b"+" | b"function_name" | b"inlined_at")
                        || it.starts_with(b"$L__info")
                };
                while tokens.next_if(is_operand).is_some() {}
            }
            b"@" if statement.is_empty() => _ = tokens.find(|it| *it != b"!"),
            _ => statement.push(token),
        }
    }
    statements
}

/// Whether `statements` do more with the address of `variable` than compute others from it and load.
fn escapes(variable: &[u8], statements: &[Vec<&[u8]>]) -> bool {
    let mut addresses = BTreeSet::from([variable]);
    loop {
        let known = addresses.len();
        for statement in statements {
            let mut operands = statement.iter().skip(1).filter(|token| token[0] != b'.');
            let first = operands.next();
            let is_read = operands.any(|token| addresses.contains(token));
            match (statement.first().copied(), first) {
                (Some(b"ld" | b"ldu" | b"prefetch" | [b'.', ..]), _) => {}
                (Some(b"mov" | b"cvta" | b"cvt" | b"add" | b"mad" | b"selp"), Some(result))
                    if is_read && *result != b"{" =>
                {
                    addresses.insert(result);
                }
                _ if is_read => return true,
                _ => {}
            }
        }
        if addresses.len() == known {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uncopyable(body: &str) -> Vec<String> {
        let text = format!(
            ".version 8.0\n.target sm_90\n.global .u32 table[2] = {{1, 2}};\n\
             .entry k(.param .u64 .ptr .global p) {{\n{body}\n}}"
        );
        let module = Module::parse(text.as_bytes()).unwrap();
        Vec::from_iter(Uses::of(text.as_bytes(), &module).uncopyable)
    }

    #[test]
    fn a_table_that_is_only_read_can_be_copied() {
        let body = "mov.u64 %a, table; $L1: @!%p add.s64 %b, %i, %a;\n.loc 1 2 3\nld.global.L2::128B.u32 %r, [%b+4]; st.global.u32 [%o], %r;";
        assert_eq!(uncopyable(body), [""; 0]);
    }

    #[test]
    fn an_address_that_is_stored_compared_or_written_through_cannot() {
        for body in [
            "mov.u64 %a, table; cvta.global.u64 %b, %a; st.global.u64 [%o], %b;",
            "$L1: setp.eq.s64 %p, %b, %o; mov.u64 %b, table; bra $L1;",
            "st.global.u32 [table+4], %r;",
            "mov.u64 %a, table; mov.b64 {%lo, %hi}, %a;",
        ] {
            assert_eq!(uncopyable(body), ["table"], "{body}");
        }
        assert_eq!(uncopyable("{ .global .u32 counter; }"), [INLINE_DEFINITION]);
    }
}
