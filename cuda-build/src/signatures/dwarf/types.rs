//! C++ types from DWARF entries.

use super::dies::Die;
use super::error::TooIntricate;
use super::leaves::{integer, is_signed, scalar, type_name};
use crate::inspect::symbols;
use cuda_model::signature::{Enumeration, Field, HANDLE_TYPEDEFS, Record, Scalar, Type};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

/// Far above real types. These bound the work on entries that refer to each other in circles.
const MAX_DEPTH: u32 = 64;
const MAX_PARTS: u32 = 20_000;

pub(super) struct Types<'a> {
    dies: &'a BTreeMap<usize, Die>,
    /// The alignments that the probe revealed, by the record's entry.
    aligns: BTreeMap<usize, usize>,
    /// In the same way, 1 for each enum that is signed and 0 for each that is not.
    signs: BTreeMap<usize, usize>,
    parts_left: Cell<u32>,
    /// The entry of each record that the type being resolved points to from a field, by name.
    pointees: RefCell<BTreeMap<String, usize>>,
    /// The entries of the pointees that are being written in place.
    enclosing: RefCell<Vec<usize>>,
}

/// A type, and the records that pointers in its fields lead to.
pub(super) struct Resolved {
    pub ty: Type,
    pub pointees: Vec<Record>,
}

impl<'a> Types<'a> {
    pub fn new(dies: &'a BTreeMap<usize, Die>) -> Self {
        let mut types = Self {
            dies,
            aligns: BTreeMap::new(),
            signs: BTreeMap::new(),
            parts_left: Cell::new(0),
            pointees: RefCell::default(),
            enclosing: RefCell::default(),
        };
        types.aligns = types.revealed("__cuda_build_align<");
        types.signs = types.revealed("__cuda_build_signed<");
        types
    }

    /// The number after `prefix` in the names of functions, by the type that their parameter points to.
    fn revealed(&self, prefix: &str) -> BTreeMap<usize, usize> {
        let number_of = |die: &'a Die| {
            let digits =
                die.name.strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?;
            let parameter = self.children(die, gimli::DW_TAG_formal_parameter).next()?;
            let (_, pointer) = self.chain(parameter.ty).last()?;
            Some((self.chain(pointer.ty).last()?.0, digits.parse().ok()?))
        };
        self.dies.values().filter_map(number_of).collect()
    }

    pub fn children(
        &self,
        die: &'a Die,
        tag: gimli::DwTag,
    ) -> impl Iterator<Item = &'a Die> + use<'a> {
        let dies = self.dies;
        die.children
            .iter()
            .filter_map(move |child| dies.get(child))
            .filter(move |child| child.is(tag))
    }

    /// The typedefs and qualifiers from `ty` on, and then the type itself.
    fn chain(&self, ty: Option<usize>) -> impl Iterator<Item = (usize, &'a Die)> + use<'a> {
        let dies = self.dies;
        let entry = move |ty: Option<usize>| Some((ty?, dies.get(&ty?)?));
        std::iter::successors(entry(ty), move |(_, die)| entry(die.ty.filter(|_| is_wrapper(die))))
            .take(MAX_DEPTH as usize)
    }

    /// The type of the function that `ty` points to, if it points to one.
    pub fn function_behind(&self, ty: Option<usize>) -> Option<&'a Die> {
        let (_, pointer) = self.chain(ty).last()?;
        let (_, pointee) = self.chain(pointer.ty).last()?;
        let is_pointer =
            pointer.is(gimli::DW_TAG_pointer_type) || pointer.is(gimli::DW_TAG_reference_type);
        (is_pointer && pointee.is(gimli::DW_TAG_subroutine_type)).then_some(pointee)
    }

    /// Whether `ty`, or the elements of such an array, cannot be written.
    pub fn is_const(&self, mut ty: Option<usize>) -> bool {
        for _ in 0..MAX_DEPTH {
            match self
                .chain(ty)
                .find(|(_, die)| die.is(gimli::DW_TAG_const_type) || !is_wrapper(die))
            {
                Some((_, array)) if array.is(gimli::DW_TAG_array_type) => ty = array.ty,
                found => return found.is_some_and(|(_, die)| is_wrapper(die)),
            }
        }
        false
    }

    /// Whether a host function gets or returns a value of `ty` through a pointer that its type does not show.
    pub fn is_passed_by_address(&self, ty: Option<usize>, depth: u32) -> bool {
        let Some((_, die)) = self.chain(ty).last().filter(|_| depth < MAX_DEPTH) else {
            return false;
        };
        let parts = self.children(die, gimli::DW_TAG_member);
        let parts = parts.chain(self.children(die, gimli::DW_TAG_inheritance));
        let mut parts = parts.chain(die.is(gimli::DW_TAG_array_type).then_some(die));
        die.is_nontrivial || parts.any(|part| self.is_passed_by_address(part.ty, depth + 1))
    }

    pub fn resolve(&self, ty: Option<usize>) -> Result<Resolved, TooIntricate> {
        self.parts_left.set(MAX_PARTS);
        self.pointees.take();
        let ty = self.convert(ty, 0, Place::Outside)?;
        let mut described = BTreeMap::new();
        // Describing one record can add more to the list.
        while let Some((name, offset)) = self.next_pointee(&described) {
            // One that is too intricate stays opaque, so that its pointer can still be passed.
            described.insert(name, self.record(offset, &self.dies[&offset], 0).ok());
        }
        Ok(Resolved { ty, pointees: described.into_values().flatten().collect() })
    }

    fn next_pointee(&self, done: &BTreeMap<String, Option<Record>>) -> Option<(String, usize)> {
        let pointees = self.pointees.borrow();
        let (name, &offset) = pointees.iter().find(|(name, _)| !done.contains_key(*name))?;
        Some((name.clone(), offset))
    }

    /// The type for a record that a field points to: its name, under which it is listed as a pointee.
    /// A record that has no name, or that of another one in the list, is written in place instead.
    fn pointee(&self, offset: usize, die: &'a Die, depth: u32) -> Type {
        let name = type_name(die);
        if !name.is_empty()
            && *self.pointees.borrow_mut().entry(name.clone()).or_insert(offset) == offset
        {
            return Type::Opaque(name);
        }
        if self.enclosing.borrow().contains(&offset) {
            return Type::Opaque(String::new());
        }
        self.enclosing.borrow_mut().push(offset);
        let record = self.record(offset, die, depth);
        self.enclosing.borrow_mut().pop();
        record.map_or(Type::Opaque(String::new()), Type::Record)
    }

    fn convert(&self, ty: Option<usize>, depth: u32, place: Place) -> Result<Type, TooIntricate> {
        let left = self.parts_left.get().checked_sub(1).filter(|_| depth < MAX_DEPTH);
        self.parts_left.set(left.ok_or(TooIntricate(ty.unwrap_or(0)))?);
        let Some((offset, die)) = self.chain(ty).last() else { return Ok(Type::Void) };
        let named =
            |names: &[&str]| self.chain(ty).any(|(_, die)| names.contains(&die.name.as_str()));
        Ok(match gimli::DwTag(die.tag) {
            // Any code can have a typedef with one of these names, so the type behind it counts too.
            gimli::DW_TAG_base_type => match scalar(die) {
                Some(Scalar::U64) if named(&HANDLE_TYPEDEFS) => Type::Scalar(Scalar::Handle),
                Some(Scalar::U64) if named(&["size_t", "uintptr_t"]) => Type::Scalar(Scalar::Usize),
                Some(Scalar::I64) if named(&["ptrdiff_t", "intptr_t", "ssize_t"]) => {
                    Type::Scalar(Scalar::Isize)
                }
                Some(scalar) => Type::Scalar(scalar),
                None => Type::Opaque(die.name.clone()),
            },
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                let place = if place == Place::Outside { place } else { Place::BehindField };
                Type::Pointer {
                    to: Box::new(self.convert(die.ty, depth + 1, place)?),
                    to_const: self.is_const(die.ty),
                }
            }
            gimli::DW_TAG_array_type if die.is_vector => Type::Opaque("a SIMD vector".to_owned()),
            gimli::DW_TAG_array_type => {
                let extents: Vec<_> = self
                    .children(die, gimli::DW_TAG_subrange_type)
                    .take(MAX_DEPTH as usize)
                    .collect();
                let element = self.convert(die.ty, depth + extents.len().max(1) as u32, place)?;
                extents.iter().rfold(element, |of, extent| Type::Array {
                    of: Box::new(of),
                    len: extent.value.max(0) as usize,
                })
            }
            gimli::DW_TAG_enumeration_type => self.enumeration(offset, die),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                match die.name.as_str() {
                    // The size is zero where the type is only pointed to.
                    "__half" if matches!(die.size, 0 | 2) => Type::Scalar(Scalar::F16),
                    "__nv_bfloat16" if matches!(die.size, 0 | 2) => Type::Scalar(Scalar::Bf16),
                    _ if die.size == 0 => Type::Opaque(type_name(die)),
                    _ if place == Place::BehindField => self.pointee(offset, die, depth),
                    _ => Type::Record(self.record(offset, die, depth)?),
                }
            }
            gimli::DW_TAG_subroutine_type => Type::Opaque("a function".to_owned()),
            _ if is_wrapper(die) || die.name == "void" => Type::Void,
            _ => Type::Opaque(type_name(die)),
        })
    }

    fn enumeration(&self, offset: usize, die: &'a Die) -> Type {
        let enumerators = || self.children(die, gimli::DW_TAG_enumerator);
        // The values stand in where the probe cannot name the type: a private field of a final class.
        let has_negative = || enumerators().any(|enumerator| enumerator.value < 0);
        // A host compiler names the underlying type.
        let underlying = self.chain(die.ty).last().and_then(|(_, base)| is_signed(base));
        let revealed = self.signs.get(&offset).map(|&sign| sign == 1);
        let is_signed = revealed.or(underlying).unwrap_or_else(has_negative);
        let Some(repr) = integer(die.size, is_signed) else { return Type::Opaque(type_name(die)) };
        // The compiler writes every value as a signed one.
        let unused_bits = 128 - 8 * die.size;
        let value = |written: i128| match is_signed {
            true => written << unused_bits >> unused_bits,
            false => ((written as u128) << unused_bits >> unused_bits) as i128,
        };
        let enumerators = enumerators().map(|it| (symbols::last_name(&it.name), value(it.value)));
        Type::Enum(Enumeration { name: type_name(die), repr, enumerators: enumerators.collect() })
    }

    fn record(&self, offset: usize, die: &'a Die, depth: u32) -> Result<Record, TooIntricate> {
        let mut fields = Vec::new();
        // Toolkit 13.0 turns a base class into a member, and 13.5 lists it apart. A virtual base has no
        // offset there, so its fields overlap the others, and the record is not bound field by field.
        let is_base = |m: &Die| m.is(gimli::DW_TAG_inheritance) || m.name.starts_with("__b_");
        let members = self.children(die, gimli::DW_TAG_member);
        for member in self
            .children(die, gimli::DW_TAG_inheritance)
            .chain(members.filter(|m| !m.name.starts_with("__nv_no_debug")))
        {
            match self.convert(member.ty, depth + 1, Place::Field)? {
                Type::Record(base) if is_base(member) => {
                    let shift = |field: Field| Field {
                        offset: field.offset.saturating_add(member.offset),
                        ..field
                    };
                    fields.extend(base.fields.into_iter().map(shift));
                }
                ty => fields.push(Field {
                    name: member.name.clone(),
                    offset: member.offset,
                    ty,
                    is_bit_field: member.is_bit_field,
                }),
            }
        }
        // What the fields need stands in where the probe cannot name the type: a private field of a final class.
        let natural = fields.iter().filter_map(|field| field.ty.align()).max().unwrap_or(1);
        // A packed record shows in its size, or in a field that is not aligned.
        let is_misaligned =
            |it: &&Field| !it.is_bit_field && !it.offset.is_multiple_of(it.ty.align().unwrap_or(1));
        let limits = fields.iter().filter(is_misaligned).map(|it| it.offset).chain([die.size]);
        let natural =
            limits.fold(natural, |align, limit| align.min(1 << limit.trailing_zeros().min(31)));
        let asked = self.children(die, gimli::DW_TAG_member).chain([die]).map(|it| it.align);
        let align = self.aligns.get(&offset).copied().unwrap_or(asked.fold(natural, usize::max));
        Ok(Record {
            name: type_name(die),
            size: die.size,
            align,
            is_union: die.is(gimli::DW_TAG_union_type),
            fields,
        })
    }

    /// `ty` as C++ writes it, typedefs kept.
    pub fn normalize(&self, ty: Option<usize>, depth: u32) -> String {
        let Some(die) = ty.and_then(|ty| self.dies.get(&ty)).filter(|_| depth < MAX_DEPTH) else {
            return "void".into();
        };
        let inner = || self.normalize(die.ty, depth + 1);
        let qualify = |word: &str| match inner() {
            pointer if pointer.ends_with('*') => format!("{pointer} {word}"),
            other => format!("{word} {other}"),
        };
        match gimli::DwTag(die.tag) {
            gimli::DW_TAG_const_type => qualify("const"),
            gimli::DW_TAG_volatile_type => qualify("volatile"),
            gimli::DW_TAG_restrict_type => inner(),
            gimli::DW_TAG_pointer_type => inner() + "*",
            gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => inner() + "&",
            gimli::DW_TAG_array_type => {
                let extents = self.children(die, gimli::DW_TAG_subrange_type);
                extents.fold(inner(), |text, extent| format!("{text}[{}]", extent.value))
            }
            gimli::DW_TAG_subroutine_type => inner() + "(...)",
            _ => type_name(die),
        }
    }
}

/// Where a type is met. A record behind a field's pointer is described apart, since it can lead back.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Field,
    BehindField,
}

fn is_wrapper(die: &Die) -> bool {
    let tag = gimli::DwTag(die.tag);
    matches!(
        tag,
        gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type
    )
}
