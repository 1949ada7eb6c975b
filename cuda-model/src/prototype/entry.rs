//! Picking a compiled kernel by name, and holding a prototype against it.

use super::error::{Disagreement, PickError, PrototypeKind, SignatureError};
use super::parser::Parser;
use crate::ptx::{self, Class};
use crate::signature::{Param, Type};
use crate::{mangling, names};

use std::fmt;
use std::ops::Range;

/// What states a kernel's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prototype<'a> {
    /// A C parameter list, with or without names: `const float *, float, int`.
    Text(&'a str),
    /// The text of the `.cu` file that defines the kernel. It is read as it stands, not preprocessed.
    Source(&'a str),
}

impl<'a> From<&'a str> for Prototype<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

/// The symbol of a compiled kernel, with what its mangling tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// What the driver calls it.
    pub mangled: String,
    /// Its C++ name, such as `ns::scale<256,float>`.
    pub name: String,
    /// Its parameter list, unless it is `extern "C"`.
    parameters: Option<String>,
}

impl Symbol {
    /// Reads `mangled`, which may be a plain name.
    pub fn new(mangled: &str) -> Self {
        let split = |text: String| {
            let text = text.replace("(anonymous namespace)::", "");
            let mut depth = 0;
            let open = text.strip_suffix(')')?.rfind(|c| {
                depth += i32::from(c == ')') - i32::from(c == '(');
                depth < 0
            })?;
            Some((names::compact(&text[..open]), Some(text[open + 1..text.len() - 1].to_owned())))
        };
        let (name, parameters) =
            mangling::declaration(mangled).and_then(split).unwrap_or((mangled.to_owned(), None));
        Self { mangled: mangled.to_owned(), name, parameters }
    }

    /// Gives an `extern "C"` kernel the parameter `list` that its mangled name would have.
    pub fn set_parameters(&mut self, list: &str) {
        self.parameters = Some(list.to_owned());
    }

    /// The parameters that its mangling gives it, once they agree with the `storage` that its code declares.
    ///
    /// # Errors
    /// If it has no mangling, or a parameter's name does not tell how it is passed.
    pub fn inferred_signature(&self, storage: &[ptx::Param]) -> Result<Vec<Param>, SignatureError> {
        let unknown = |spelling| SignatureError::NotInferred(self.name.clone(), spelling);
        let mut types = self.mangled_types().ok_or_else(|| unknown(None))?;
        types.retain(|(spelling, _)| !matches!(*spelling, "" | "void"));
        if types.len() != storage.len() {
            return Err(unknown(None));
        }
        let param = |((spelling, ty), stored): ((&str, Option<Type>), _)| {
            let ty =
                ty.or_else(|| pointer_to_class(spelling)).filter(|ty| is_stored_as(ty, stored));
            let ty = ty.ok_or_else(|| unknown(Some(spelling.to_owned())))?;
            Ok(Param { name: None, spelling: spelling.to_owned(), ty, pointees: Vec::new() })
        };
        types.into_iter().zip(storage).map(param).collect()
    }

    /// The parameters that `prototype` gives it, once they agree with its mangling and with the
    /// `storage` that its code declares.
    ///
    /// # Errors
    /// Names the parameter that differs, or the place at which the text cannot be read.
    pub fn signature(
        &self,
        prototype: Prototype<'_>,
        storage: &[ptx::Param],
    ) -> Result<Vec<Param>, SignatureError> {
        let (kind, candidates) = match prototype {
            Prototype::Text(text) => (PrototypeKind::Text, vec![super::parse(text)]),
            Prototype::Source(text) => {
                (PrototypeKind::Source, super::in_source(text, names::unqualified(&self.name)))
            }
        };
        let results = candidates.into_iter().map(|params| {
            let params = params.map_err(|error| SignatureError::Unreadable(kind, error))?;
            let agreed = self.verify(&params, storage).map(|()| params);
            agreed.map_err(|how| SignatureError::Disagrees(kind, self.to_string(), how))
        });
        let (agreeing, others): (Vec<_>, Vec<_>) = results.partition(Result::is_ok);
        let types =
            |params: &Vec<Param>| params.iter().map(|param| param.ty.clone()).collect::<Vec<_>>();
        let mut lists = agreeing.iter().flatten().map(types);
        if lists.next().is_some_and(|first| lists.any(|other| other != first)) {
            return Err(SignatureError::Ambiguous(self.name.clone()));
        }
        // A definition follows its declarations, and has the names.
        let chosen = agreeing.into_iter().next_back().or(others.into_iter().next());
        chosen.unwrap_or_else(|| Err(SignatureError::NotInSource(self.name.clone())))
    }

    fn verify(&self, params: &[Param], storage: &[ptx::Param]) -> Result<(), Disagreement> {
        if params.len() != storage.len() {
            return Err(Disagreement::Count { stated: params.len(), compiled: storage.len() });
        }
        let mangled = self.mangled_types().filter(|types| types.len() == params.len());
        for (index, (param, stored)) in params.iter().zip(storage).enumerate() {
            let found = match mangled.as_ref().map(|types| &types[index]) {
                _ if !is_stored_as(&param.ty, stored) => {
                    format!("the code has {}", describe(stored))
                }
                Some((spelling, Some(ty))) if !is_same(&param.ty, ty) => {
                    format!("the mangled name has `{spelling}`")
                }
                _ => continue,
            };
            return Err(Disagreement::Type { index, stated: param.spelling.clone(), found });
        }
        Ok(())
    }

    /// Each parameter's spelling in the mangled name, and its type where a prototype could name it.
    fn mangled_types(&self) -> Option<Vec<(&str, Option<Type>)>> {
        let mut parser = Parser::new(self.parameters.as_ref()?);
        let tokens = parser.tokens();
        let parameters = parser.parameters(&tokens);
        let read = |range: Range<usize>| {
            let own = &tokens[range];
            // Any other name is the user's own struct or enum.
            let is_own = |name: &&&str| {
                super::types::named(name).is_none() && !super::types::is_keyword(name)
            };
            parser.aliases.clear();
            if let Some(&name) = own.first().filter(is_own) {
                parser.aliases.insert(name, (Type::Opaque(name.to_owned()), false));
            }
            let declarator = own.first().and_then(|first| parser.declarator(first, own).ok());
            (parser.spelling(own), declarator.map(|it| it.ty))
        };
        Some(parameters.into_iter().map(read).collect())
    }
}

/// The index of the kernel that `name` picks: a symbol, a C++ name with or without namespaces and
/// template arguments, or one with its parameter list. A single kernel needs no name.
///
/// # Errors
/// Lists the candidates.
pub fn pick(symbols: &[Symbol], name: Option<&str>) -> Result<usize, PickError> {
    let all = || 0..symbols.len();
    let found: Vec<_> = match name.map(names::compact) {
        None => all().collect(),
        Some(name) if symbols.iter().any(|it| it.mangled == name) => {
            all().filter(|&index| symbols[index].mangled == name).collect()
        }
        Some(name) => names::most_exact(|spelling| {
            let is_named = |it: &Symbol| spelling.of(&it.name, || it.parameters.clone()) == name;
            all().filter(|&index| is_named(&symbols[index])).collect()
        }),
    };
    match found[..] {
        [index] => Ok(index),
        _ => Err(PickError {
            name: name.map(str::to_owned),
            fitting: found.iter().map(|&index| symbols[index].to_string()).collect(),
            all: symbols.iter().map(|it| it.name.clone()).collect(),
        }),
    }
}

/// The type of a demangled pointer such as `ns::Tile<4> const*`, whose pointee no prototype could name.
fn pointer_to_class(spelling: &str) -> Option<Type> {
    let pointee = spelling.strip_suffix('*')?;
    let class = pointee.strip_suffix(" const");
    let to = Box::new(Type::Opaque(class.unwrap_or(pointee).to_owned()));
    Some(Type::Pointer { to, to_const: class.is_some() })
}

fn is_stored_as(ty: &Type, stored: &ptx::Param) -> bool {
    let class_fits = match (ty, stored.class) {
        (_, Class::Bits) => true,
        (Type::Pointer { .. }, class) => matches!(class, Class::Pointer | Class::Integer),
        // `__half` is a struct to nvcc, and `__int128` is passed as bytes.
        (Type::Scalar(scalar), Class::Array) => {
            scalar.size() == 16 || (scalar.is_float() && scalar.size() == 2)
        }
        (Type::Scalar(scalar), class) => {
            class == if scalar.is_float() { Class::Float } else { Class::Integer }
        }
        (_, class) => class == Class::Array,
    };
    class_fits && ty.size() == Some(stored.size)
}

fn describe(stored: &ptx::Param) -> String {
    let kind = match stored.class {
        Class::Integer if stored.size == 8 => "an integer or pointer",
        Class::Integer => "an integer",
        Class::Float => "a float",
        Class::Bits => "a value",
        Class::Pointer => "a pointer",
        Class::Array => "a struct",
    };
    format!("{kind} of {} bytes", stored.size)
}

fn is_same(stated: &Type, mangled: &Type) -> bool {
    match (stated, mangled) {
        (Type::Scalar(a), Type::Scalar(b)) => a.is_like(*b),
        (Type::Pointer { to: a, to_const }, Type::Pointer { to: b, to_const: other }) => {
            to_const == other
                && match (&**a, &**b) {
                    (Type::Opaque(_) | Type::Record(_), Type::Opaque(_)) => true,
                    (_, Type::Opaque(_)) => false,
                    _ => is_same(a, b),
                }
        }
        // An enum by value, which a prototype gives as its integer.
        (Type::Scalar(_) | Type::Record(_), Type::Opaque(_)) => true,
        _ => stated == mangled,
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.parameters.iter().try_for_each(|parameters| write!(f, "({parameters})"))
    }
}
