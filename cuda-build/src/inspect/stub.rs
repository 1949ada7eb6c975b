//! Reads the host code with which nvcc registers a file's kernels and variables with the CUDA runtime.

use crate::cpp::lexer::{Directives, Token, group_end, lex};
use crate::cpp::words::{COMMA, OPEN_BRACE, OPEN_PAREN, SEMICOLON};
use std::ops::Range;

/// The start of the function that has all registrations.
const CALLBACK: &str = "static void __nv_cudaEntityRegisterCallback(";

/// The calls in it that register nothing.
const PREAMBLE: [&str; 2] = ["__nv_dummy_param_ref", "__nv_save_fatbinhandle_for_managed_rt"];

/// The file that cicc writes for host code to include.
pub(crate) struct Stub<'a> {
    pub text: &'a str,
    /// Where the definition of the function that has all registrations starts.
    pub callback_start: usize,
    /// The name of its parameter, which is the handle of the fatbin.
    pub handle: &'a str,
    /// Its statements, without the first ones, which register nothing.
    pub registrations: Range<usize>,
    pub kernels: Vec<StubKernel<'a>>,
    pub variables: Vec<StubVariable<'a>>,
    /// Whether it registers anything else, such as a managed variable.
    pub has_other_registrations: bool,
}

/// From `__cudaRegisterEntry(handle, ((void ( *)(int *))name), symbol, (-1));`.
pub(crate) struct StubKernel<'a> {
    /// The C++ expression for its function in host code.
    pub address: &'a str,
    pub symbol: &'a str,
    pub statement: &'a str,
}

/// From `__cudaRegisterVariable(handle, __shadow_var(symbol, ::ns::name), 0, 4UL, 0, 0);`.
pub(crate) struct StubVariable<'a> {
    pub symbol: &'a str,
    /// Whether it is as small as an object without fields.
    pub is_one_byte: bool,
    pub statement: &'a str,
}

impl<'a> Stub<'a> {
    /// It is `None` for a text of another form.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let callback_start = text.rfind(CALLBACK)?;
        let callback = &text[callback_start..];
        let tokens = lex(callback.as_bytes(), Directives::Whole).tokens;
        let open = tokens.iter().position(|token| token.word == OPEN_BRACE)?;
        let close = group_end(&tokens, open) - 1;
        let mut stub = Self {
            text,
            callback_start,
            handle: &callback[tokens[open.checked_sub(2)?].span()],
            registrations: callback_start + tokens[open].span().end
                ..callback_start + tokens[close].span().start,
            kernels: Vec::new(),
            variables: Vec::new(),
            has_other_registrations: false,
        };
        for statement in tokens.get(open + 1..close)?.split_inclusive(|it| it.word == SEMICOLON) {
            stub.add(callback, statement)?;
        }
        Some(stub)
    }

    /// Reads one `statement`, whose tokens are those of `callback`.
    fn add(&mut self, callback: &'a str, statement: &[Token]) -> Option<()> {
        let span = statement.first()?.span().start..statement.last()?.span().end;
        let text_of = |tokens: &[Token]| {
            Some(&callback[tokens.first()?.span().start..tokens.last()?.span().end])
        };
        match &callback[statement[0].span()] {
            "__cudaRegisterEntry" => {
                // Both the address and the launch bound after the symbol can have commas of their own.
                statement.get(4).filter(|token| token.word == OPEN_PAREN)?;
                let end = group_end(statement, 4);
                let &[comma, symbol, _, ..] = statement.get(end..)? else { return None };
                (comma.word == COMMA).then_some(())?;
                let address = text_of(statement.get(4..end)?)?;
                self.kernels.push(StubKernel {
                    address,
                    symbol: &callback[symbol.span()],
                    statement: &callback[span],
                });
            }
            "__cudaRegisterVariable" => {
                let symbol = *statement.get(6)?;
                let is_one_byte = text_of(statement.rsplit(|token| token.word == COMMA).nth(2)?)?
                    .trim_end_matches(['U', 'L'])
                    == "1";
                self.variables.push(StubVariable {
                    symbol: &callback[symbol.span()],
                    is_one_byte,
                    statement: &callback[span],
                });
            }
            name if PREAMBLE.contains(&name)
                && self.kernels.is_empty()
                && self.variables.is_empty() =>
            {
                self.registrations.start = self.callback_start + span.end;
            }
            _ => self.has_other_registrations = true,
        }
        Some(())
    }

    /// The symbol and the statement of each kernel, and then of each variable.
    pub fn registered(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let kernels = self.kernels.iter().map(|it| (it.symbol, it.statement));
        kernels.chain(self.variables.iter().map(|it| (it.symbol, it.statement)))
    }

    /// Its `typedef` lines. Each gives a type its mangled name, by which an address can spell it.
    pub fn typedefs(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.text.lines().filter(|line| line.starts_with("typedef "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STUB: &str = "static void __nv_cudaEntityRegisterCallback(void **);\n\
        static void __nv_cudaEntityRegisterCallback( void **__T2) { __nv_dummy_param_ref(__T2); \
        __cudaRegisterEntry(__T2, ((void ( *)(int *, int))k<1, ';'> ), _Z1kILi1ELc59EEvPii, Policy<1, T, 2> ::THREADS); \
        __cudaRegisterEntry(__T2, ((void ( *)(void))plain), plain, 256); \
        __cudaRegisterVariable(__T2, __shadow_var(_Z1vILi1ELi2EE,::v<1, 2>), 0, 1UL, 0, 0); }\nrest";

    #[test]
    fn finds_kernels_and_variables() {
        let stub = Stub::parse(STUB.as_bytes()).unwrap();
        let symbols = Vec::from_iter(stub.kernels.iter().map(|kernel| kernel.symbol));
        assert_eq!(symbols, ["_Z1kILi1ELc59EEvPii", "plain"]);
        assert_eq!(stub.kernels[0].address, "((void ( *)(int *, int))k<1, ';'> )");
        let statement = "__cudaRegisterEntry(__T2, ((void ( *)(void))plain), plain, 256);";
        assert_eq!(stub.kernels[1].statement, statement);
        assert_eq!(stub.variables[0].symbol, "_Z1vILi1ELi2EE");
        assert!(stub.variables[0].is_one_byte && !stub.has_other_registrations);
        assert_eq!(stub.handle, "__T2");
        assert!(STUB[stub.registrations.clone()].starts_with(" __cudaRegisterEntry"));
        assert_eq!(&STUB[stub.registrations.end..], "}\nrest");
    }

    #[test]
    fn a_cut_off_text_does_not_panic() {
        let parsed = (0..STUB.len()).filter_map(|len| Stub::parse(&STUB.as_bytes()[..len]));
        assert!(parsed.into_iter().all(|stub| stub.kernels.len() <= 2));
    }
}
