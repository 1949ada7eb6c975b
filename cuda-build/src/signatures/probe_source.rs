//! Writes the text of the signature probe.

use super::parameter_list::{name_of, parameters};
use crate::cpp::lexer::{Directives, Token, lex};
use crate::cpp::words::*;
use crate::cpp::{Body, Item, Kept, KernelDefinition, Lines, Source, find};
use std::collections::{BTreeMap, BTreeSet};

const SEE_TYPES: &str = include_str!("see_types.cuh");
const FOLLOW_FIELD: &str = include_str!("follow_field.cuh");

/// How much of a file a probe compiles, cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    /// The kernels, the variables, and every declaration that can bear on them.
    Declarations,
    /// All but the bodies of kernels.
    AllButKernels,
    /// All of it.
    Everything,
}

/// What a probe must describe in full, at some cost.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Questions {
    /// For the kernels with each unqualified name, these parameters, or with `None` all.
    pub kernels: BTreeMap<String, BTreeSet<Option<String>>>,
    /// The types of these variables.
    pub globals: BTreeSet<String>,
    /// Whether [`globals`](Self::globals) are left out after all, since asking for them does not compile.
    pub skips_globals: bool,
    /// These fields, in whichever of those types has one.
    pub fields: Fields,
    /// Which of them are followed after all.
    pub reach: FieldReach,
}

/// The fields that a probe follows, by name.
pub(super) type Fields = BTreeMap<String, FollowedField>;

#[derive(Clone, Default, PartialEq)]
pub(super) struct FollowedField {
    /// The size of each class that has a field of this name.
    pub owner_sizes: BTreeSet<usize>,
    /// Whether one of those fields is anything but a pointer to a class.
    pub is_inline: bool,
}

/// The kinds of field that a probe follows, from most to fewest.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum FieldReach {
    /// Private ones too. That does not compile if a class of the same size has a method of that name.
    #[default]
    All,
    /// Following a pointer instantiates its pointee, which does not compile for every template.
    Public,
    /// The public ones that are no pointers to classes.
    Inline,
}

/// The text that makes the compiler describe the kernels and variables of `source`.
pub(super) fn text(source: &Source, extent: Extent, questions: &Questions) -> Vec<u8> {
    let (kept, with_body) = selection(source, |_| true, extent);
    let body = |index, kernel: &KernelDefinition| {
        let wanted = questions.kernels.get(&kernel.name);
        let uses =
            wanted.map(|wanted| uses_of_parameters(source, kernel, wanted)).unwrap_or_default();
        match with_body.contains(&index) {
            true if uses.is_empty() => Body::Own,
            true => Body::Between(uses, String::new()),
            false => Body::Other(uses),
        }
    };
    let (prelude, ending) = questions.frame();
    let lines = if extent == Extent::Declarations { Lines::Dropped } else { Lines::Kept };
    [without_grid_constants(source.cut(&prelude, &kept, lines, body).bytes), ending.into_bytes()]
        .concat()
}

/// The user's declarations in a probe of the kernels `names`, without the bodies that it leaves out.
/// Where they are equal, so are the signatures of those kernels.
pub(super) fn users_declarations<'a>(source: &'a Source, names: &BTreeSet<&str>) -> Vec<&'a [u8]> {
    let (kept, with_body) = selection(source, |name| names.contains(name), Extent::Declarations);
    let declaration = |(index, item): (usize, &Item)| {
        let is_blank = match item.kernel {
            Some(_) => !with_body.contains(&index),
            None => kept[index] == Kept::Declared,
        };
        // A pragma outlives the body that it stands in.
        let left_out =
            item.body.clone().filter(|body| is_blank && !source.has_lasting_pragma(body));
        let end = left_out.map_or(item.span.end, |body| body.start);
        (kept[index] != Kept::Dropped && !item.is_library)
            .then(|| &source.text[item.span.start..end])
    };
    source.items.iter().enumerate().filter_map(declaration).collect()
}

/// The items that a probe keeps, and the kernels that keep their bodies since those may instantiate others.
fn selection(
    source: &Source,
    wanted: impl Fn(&str) -> bool,
    extent: Extent,
) -> (Vec<Kept>, BTreeSet<usize>) {
    let kernels = source.kernels().filter(|(_, kernel)| wanted(&kernel.name));
    let kernels = Vec::from_iter(kernels.map(|(index, _)| index));
    let templates =
        Vec::from_iter(source.kernels().filter(|(_, it)| it.is_template).map(|(index, _)| index));
    let mut with_body = BTreeSet::from_iter(kernels.iter().copied());
    if extent < Extent::Everything {
        let is_device_helper =
            |item: &Item| item.kernel.is_none() && !item.is_plain_host_code && !item.is_library;
        let parents = source.leading_to(templates.iter().copied(), is_device_helper);
        with_body.retain(|index| parents.contains(index));
    }
    if extent > Extent::Declarations {
        return (vec![Kept::Defined; source.items.len()], with_body);
    }
    let others = source.items.iter().enumerate().filter(|&(index, item)| {
        index >= source.compiled_items
            || (!item.is_library && !templates.is_empty() && item.is_plain_host_code)
    });
    let roots = source.instantiators(&kernels).into_iter().chain(others.map(|(index, _)| index));
    (source.select(roots, |index| with_body.contains(&index)), with_body)
}

impl Questions {
    /// These questions, and then ever fewer of them, to try until a probe compiles.
    pub fn attempts(&self) -> Vec<Self> {
        let mut attempts = Vec::new();
        for reach in [FieldReach::All, FieldReach::Public, FieldReach::Inline] {
            if reach == self.reach || (reach > self.reach && !self.fields.is_empty()) {
                attempts.push(Self { reach, ..self.clone() });
                // The instance of a variable template cannot be named by its name alone.
                if !self.skips_globals && !self.globals.is_empty() {
                    attempts.push(Self { reach, skips_globals: true, ..self.clone() });
                }
            }
        }
        attempts
    }

    /// What stands before the user's text and after it.
    fn frame(&self) -> (String, String) {
        if self.kernels.is_empty() && self.globals.is_empty() {
            return Default::default();
        }
        let fields = Vec::from_iter(
            self.fields.iter().filter(|(_, it)| it.is_inline || self.reach < FieldReach::Inline),
        );
        let follow = fields.iter().enumerate().map(|(number, (name, field))| {
            let sizes = field.owner_sizes.iter().filter(|_| self.reach == FieldReach::All);
            let is_owner = String::from_iter(sizes.map(|size| format!("sizeof(T) == {size} || ")));
            FOLLOW_FIELD
                .replace("$NUMBER", &number.to_string())
                .replace("$MAY_OWN_IT", &(is_owner + "false"))
                .replace("$NAME", name)
        });
        let calls =
            (0..fields.len()).map(|number| format!("__cuda_build_field{number}((T*)0, 0);"));
        let prelude = SEE_TYPES
            .replace("SEE_FIELDS", &String::from_iter(calls))
            .replace("FOLLOW_FIELDS", &String::from_iter(follow));
        let see = |name: &String| format!("__cuda_build_see((__typeof__({name})*)0, 0);");
        let globals =
            String::from_iter(self.globals.iter().filter(|_| !self.skips_globals).map(see));
        (
            prelude,
            format!(
                "\nextern \"C\" __attribute__((global)) void __cuda_build_globals() {{ {globals} }}\n"
            ),
        )
    }
}

/// Statements that use the `wanted` parameters of `kernel`.
fn uses_of_parameters(
    source: &Source,
    kernel: &KernelDefinition,
    wanted: &BTreeSet<Option<String>>,
) -> String {
    let text = &source.text[kernel.params.clone()];
    let tokens = lex(text, Directives::Whole).tokens;
    let statement = |parameter: &[Token]| match name_of(parameter) {
        Some((name, is_pack)) => {
            let name = String::from_utf8_lossy(&text[name.span()]).into_owned();
            let dots = if is_pack { "..." } else { "" };
            let statement = format!("{{ int uses[] = {{0, __cuda_build_use({name}){dots}}}; }}");
            (wanted.contains(&None) || wanted.contains(&Some(name))).then_some(statement)
        }
        // A parameter without a name is its type, unless that is deduced, a pack or a reference.
        None => {
            let is_type =
                parameter.iter().all(|it| !matches!(it.word, AUTO | DOT | AND | OPEN_PAREN));
            let ty = String::from_utf8_lossy(
                &text[parameter.first()?.span().start..parameter.last()?.span().end],
            );
            (is_type && wanted.contains(&None))
                .then(|| format!("__cuda_build_see((__typeof__({ty})*)0, 0);"))
        }
    };
    parameters(&tokens).into_iter().filter_map(statement).collect()
}

/// The debug information of a kernel leaves out its `__grid_constant__` parameters.
fn without_grid_constants(mut text: Vec<u8>) -> Vec<u8> {
    const MARK: &[u8] = b"__attribute__((grid_constant))";
    let mut at = 0;
    while let Some(found) = find(&text[at..], &MARK[15..]).map(|found| at + found) {
        at = found + MARK.len() - 15;
        if text[..at].ends_with(MARK) {
            text[at - MARK.len()..at].fill(b' ');
        }
    }
    text
}
