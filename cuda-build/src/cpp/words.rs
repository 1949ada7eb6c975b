//! Tokens as numbers, so that the parser can `match` on them.

/// A punctuation byte, one of the small constants below, or the hash of an identifier. Two identifiers
/// with one hash only keep a declaration that could have been dropped.
pub(super) type Word = u64;

pub(super) const END: Word = 0;
pub(super) const NUMBER: Word = 256;
pub(super) const LITERAL: Word = 257;
pub(super) const PRAGMA: Word = 258;
pub(super) const SCOPE: Word = 259;
pub(super) const ARROW: Word = 260;
pub(super) const SHIFT_LEFT: Word = 261;
/// `<=`, `>=`, `==` or `!=`.
pub(super) const COMPARISON: Word = 262;

pub(super) const SEED: Word = 0xcbf2_9ce4_8422_2325;
pub(super) const PRIME: Word = 0x100_0000_01b3;
pub(super) const IDENTIFIER: Word = 1 << 63;

/// FNV-1a, as the lexer computes it.
pub(super) const fn word(text: &[u8]) -> Word {
    let (mut hash, mut at) = (SEED, 0);
    while at < text.len() {
        hash = (hash ^ text[at] as Word).wrapping_mul(PRIME);
        at += 1;
    }
    hash | IDENTIFIER
}

pub(super) const fn is_identifier(word: Word) -> bool {
    word >= IDENTIFIER
}

macro_rules! words {
    (bytes: $($mark:ident = $byte:literal)*; names: $($name:ident = $text:literal)*) => {
        $(pub(super) const $mark: Word = $byte as Word;)*
        $(pub(super) const $name: Word = word($text.as_bytes());)*
    };
}

words! {
    bytes:
    OPEN_PAREN = b'(' CLOSE_PAREN = b')' OPEN_BRACE = b'{' CLOSE_BRACE = b'}' OPEN_BRACKET = b'['
    CLOSE_BRACKET = b']' LESS = b'<' GREATER = b'>' SEMICOLON = b';' COMMA = b',' COLON = b':'
    EQUALS = b'=' STAR = b'*' TILDE = b'~' HASH = b'#' AND = b'&' OR = b'|' DOT = b'.';
    names:
    ALIGNAS = "alignas" ASM = "asm" GNU_ASM = "__asm__" SHORT_ASM = "__asm" ATTRIBUTE = "__attribute__"
    SHORT_ATTRIBUTE = "__attribute" CATCH = "catch" CLASS = "class" CONST = "const" CONSTEXPR = "constexpr"
    DECLSPEC = "__declspec" DECLTYPE = "decltype" GNU_DECLTYPE = "__decltype" ENUM = "enum"
    EXPLICIT = "explicit" EXTERN = "extern" FINAL = "final" INLINE = "inline" NAMESPACE = "namespace"
    NOEXCEPT = "noexcept" OPERATOR = "operator" REQUIRES = "requires" STATIC = "static"
    STATIC_ASSERT = "static_assert" STRUCT = "struct" TEMPLATE = "template" THROW = "throw"
    TYPEDEF = "typedef" TYPEOF = "typeof" GNU_TYPEOF = "__typeof__" SHORT_TYPEOF = "__typeof"
    AUTO = "auto" FOR = "for" UNION = "union" MUTABLE = "mutable" ALIGNED = "aligned"
    LINE = "__builtin_LINE" COLUMN = "__builtin_COLUMN" FILE = "__builtin_FILE" LOCATION = "__builtin_source_location"
    USING = "using" VIRTUAL = "virtual"
    GLOBAL = "global" DEVICE = "device" CONSTANT = "constant" MANAGED = "managed" SHARED = "shared"
    MSVC_GLOBAL = "__global__" MSVC_DEVICE = "__device__" MSVC_CONSTANT = "__constant__"
    MSVC_MANAGED = "__managed__" MSVC_SHARED = "__shared__" USED = "used" GNU_USED = "__used__"
    NOINLINE = "noinline" CUDA_NOINLINE = "__noinline__"
    DEFINE = "define" DEFINED = "defined" IF = "if" IFDEF = "ifdef" IFNDEF = "ifndef" ELIF = "elif"
    ELIFDEF = "elifdef" ELIFNDEF = "elifndef" ENDIF = "endif" CUDA_ARCH = "__CUDA_ARCH__"
}
