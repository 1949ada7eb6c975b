//! What a signature probe revealed: kernels, variables and exported constants.

use super::dies::{self, Die};
use super::error::{NoSignature, ProbeError};
use super::types::{Resolved, Types};
use crate::inspect::symbols::{self, ALIAS, CONSTANT};
use cuda_model::manifest::Global;
use cuda_model::ptx;
use cuda_model::signature::{Param, Scalar, Signature, Type};
use std::collections::BTreeMap;

// The address classes of DWARF for PTX.
const CONSTANT_MEMORY: u64 = 4;
const GLOBAL_MEMORY: u64 = 5;

#[derive(Clone, Debug, Default)]
pub(crate) struct Probed {
    /// By [`symbols::identity`].
    pub kernels: BTreeMap<String, ProbedKernel>,
    /// The writable variables, with no symbols yet.
    pub globals: Vec<Global>,
    /// The identity of each instantiated kernel, by its number.
    pub aliases: BTreeMap<usize, String>,
    /// The type and bits of each constant that is a number, by its number.
    pub constants: BTreeMap<usize, (Scalar, u64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct ProbedKernel {
    pub name: String,
    /// Its name without namespaces and template arguments.
    pub base: String,
    pub signature: Signature,
}

impl Probed {
    /// The `kernels` with these identities and the `variables` with these symbols, by name only.
    pub fn untyped<'a>(kernels: impl Iterator<Item = &'a String>, variables: &[&str]) -> Self {
        let kernel = |identity: &String| {
            let base = symbols::unqualified(identity).to_owned();
            let signature = Signature::Unknown("it was not probed".to_owned());
            (identity.clone(), ProbedKernel { name: base.clone(), base, signature })
        };
        let global = |symbol: &&str| Global {
            name: symbols::path(symbol).join("::"),
            ty: Type::Void,
            pointees: Vec::new(),
            is_constant_memory: false,
            image: 0,
            symbols: Vec::new(),
        };
        Self {
            kernels: kernels.map(kernel).collect(),
            globals: variables.iter().map(global).collect(),
            ..Self::default()
        }
    }

    /// Reads the PTX of a probe.
    pub fn read(text: &[u8]) -> Result<Self, ProbeError> {
        let module = ptx::Module::parse(text).map_err(ProbeError::Ptx)?;
        let dies = dies::read(text)?;
        let types = Types::new(&dies);
        let mut probed = Self::default();
        let top_level = |tag| dies.values().filter(move |die| die.is_top_level && die.is(tag));
        let functions: BTreeMap<_, _> =
            top_level(gimli::DW_TAG_subprogram).map(|die| (&die.symbol, die)).collect();
        for entry in module.entries.iter().filter(|entry| !entry.name.starts_with("__cuda_build_"))
        {
            let die = functions.get(&entry.name).copied();
            probed.kernels.insert(symbols::identity(&entry.name), kernel(entry, die, &types));
        }
        let initial: BTreeMap<_, _> =
            module.variables.iter().map(|v| (&v.name, &text[v.initializer.clone()])).collect();
        for die in top_level(gimli::DW_TAG_variable) {
            let name = symbols::path(&die.symbol).join("::");
            let number = |prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
            let value =
                String::from_utf8_lossy(initial.get(&die.symbol).copied().unwrap_or_default());
            if let Some(number) = number(ALIAS) {
                let symbol = value.trim().trim_start_matches("generic(").trim_end_matches(')');
                probed.aliases.insert(number, symbols::identity(symbol));
            } else if let Some(number) = number(CONSTANT) {
                let ty = types.resolve(die.ty).map_err(ProbeError::Constant)?.ty;
                probed.constants.extend(constant(&ty, value.trim()).map(|found| (number, found)));
            } else if matches!(die.address_class, CONSTANT_MEMORY | GLOBAL_MEMORY)
                && !types.is_const(die.ty)
                // Toolkit 13.5 lists a function's static variables here too.
                && !die.symbol.starts_with("_ZZ")
            {
                let Resolved { ty, pointees } = types.resolve(die.ty).unwrap_or_else(|_| {
                    Resolved { ty: Type::Opaque(types.normalize(die.ty, 0)), pointees: Vec::new() }
                });
                let is_constant_memory = die.address_class == CONSTANT_MEMORY;
                probed.globals.push(Global {
                    name,
                    ty,
                    pointees,
                    is_constant_memory,
                    image: 0,
                    symbols: Vec::new(),
                });
            }
        }
        probed.globals.sort_by(|a, b| a.name.cmp(&b.name));
        for same_name in
            probed.globals.chunk_by_mut(|a, b| a.name == b.name).filter(|it| it.len() > 1)
        {
            let why = "one of several variables with this name; give each a name of its own";
            same_name.iter_mut().for_each(|global| global.ty = Type::Opaque(why.to_owned()));
        }
        Ok(probed)
    }
}

fn kernel<'a>(entry: &ptx::Entry, die: Option<&'a Die>, types: &Types<'a>) -> ProbedKernel {
    let mut path = symbols::path(&entry.name);
    let base = path.pop().unwrap_or_default();
    let described = die.and_then(|die| die.name.strip_prefix(base)).unwrap_or_default();
    let arguments =
        described.starts_with('<').then(|| symbols::template_arguments(&entry.name)).flatten();
    let name = format!("{base}{}", arguments.as_deref().unwrap_or(described));
    path.push(&name);
    let signature = die
        .ok_or(NoSignature::Undescribed)
        .and_then(|die| params(entry, die, types))
        .map_or_else(|why| Signature::Unknown(why.to_string()), Signature::Cpp);
    ProbedKernel { name: path.join("::"), base: base.to_owned(), signature }
}

fn params<'a>(
    entry: &ptx::Entry,
    die: &'a Die,
    types: &Types<'a>,
) -> Result<Vec<Param>, NoSignature> {
    let described: Vec<_> = types.children(die, gimli::DW_TAG_formal_parameter).collect();
    if described.len() != entry.params.len() {
        return Err(NoSignature::MissingParameters {
            described: described.len(),
            passed: entry.params.len(),
        });
    }
    let param = |(die, passed): (&Die, &ptx::Param)| {
        let Resolved { mut ty, pointees } = types
            .resolve(die.ty)
            .map_err(|cause| NoSignature::Parameter { name: die.name.clone(), cause })?;
        if let Type::Record(record) = &mut ty {
            record.align = passed.align;
        }
        let name = (!die.name.is_empty()).then(|| die.name.clone());
        Ok(Param { name, spelling: types.normalize(die.ty, 0), ty, pointees })
    };
    described.into_iter().zip(&entry.params).map(param).collect()
}

/// Reads an initialiser such as `-3` or `0f3F800000`. PTX leaves out one that is zero.
fn constant(ty: &Type, text: &str) -> Option<(Scalar, u64)> {
    let scalar = match ty {
        Type::Scalar(scalar) => *scalar,
        Type::Enum(enumeration) => enumeration.repr,
        _ => return None,
    };
    let bits = match text.split_at_checked(2) {
        Some(("0f" | "0d" | "0x", hex)) => u64::from_str_radix(hex, 16).ok()?,
        _ if text.is_empty() => 0,
        _ => text.parse::<i128>().ok()? as u64,
    };
    let unused = 64usize.checked_sub(scalar.size() * 8)?;
    Some((scalar, bits & (u64::MAX >> unused)))
}

/// Reads the sample probe with the bytes of its debug information overwritten as `edits` says.
#[cfg(any(test, fuzzing))]
pub fn read_damaged(
    edits: &[(u16, u8)],
) -> Result<impl std::fmt::Debug + use<>, impl std::error::Error + use<>> {
    let mut lines: Vec<_> = include_str!("samples/probe.ptx").lines().map(str::to_owned).collect();
    let bytes: Vec<_> = (0..lines.len()).filter(|&line| lines[line].starts_with(".b8 ")).collect();
    for &(place, value) in edits {
        let line = &mut lines[bytes[usize::from(place) % bytes.len()]];
        *line = format!(".b8 {value}{}", line.find(',').map_or("", |comma| &line[comma..]));
    }
    Probed::read(lines.join("\n").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use cuda_model::signature::declaration;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn reads_the_sample() {
        let probed = Probed::read(include_bytes!("samples/probe.ptx")).unwrap();
        let kernel = probed.kernels.values().next().unwrap();
        let Signature::Cpp(params) = &kernel.signature else { panic!("{kernel:?}") };
        assert_eq!(
            declaration(&kernel.name, params),
            "walk<double>(Node node, ns::Mode mode, const double* out)"
        );
        assert_eq!((params[0].ty.size(), &probed.globals[0].name[..]), (Some(40), "table"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn damage_gives_types_or_a_place(edits in prop::collection::vec(any::<(u16, u8)>(), 1..5)) {
            if let Err(error) = read_damaged(&edits) {
                prop_assert!(error.to_string().contains("offset"), "{}", error);
            }
        }
    }
}
