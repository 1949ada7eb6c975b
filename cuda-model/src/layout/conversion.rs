//! Converts the manifest's types to layouts.

use super::{FieldLayout, Layout};
use crate::signature::{Record, Scalar, Type};
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Makes the layouts of C++ types, and allocates each distinct one once.
///
/// A [`Layout`] borrows for `'static`, as constants need, so its memory is never freed. A cache that
/// is kept in a `static` bounds that memory by the number of distinct types.
#[derive(Debug, Default)]
pub struct LayoutCache(Mutex<Layouts>);

type Layouts = HashMap<LayoutKey, &'static Layout, BuildHasherDefault<DefaultHasher>>;

#[derive(Debug, PartialEq, Eq, Hash)]
enum LayoutKey {
    Converted {
        ty: Type,
        pointees: Vec<Record>,
    },
    /// The addresses of a record's layout and of those of its pointees.
    Linked(Vec<usize>),
}

impl LayoutCache {
    /// An empty cache.
    pub const fn new() -> Self {
        Self(Mutex::new(HashMap::with_hasher(BuildHasherDefault::new())))
    }

    /// The layout of `ty`. A record whose fields Rust cannot express, such as a union or one with
    /// bit-fields, has a single field, `bytes`.
    pub fn of(&self, ty: &Type) -> &'static Layout {
        self.with_pointees(ty, &[])
    }

    /// As [`of`](Self::of), with the records that pointers in the fields of `ty` lead to.
    pub fn with_pointees(&self, ty: &Type, pointees: &[Record]) -> &'static Layout {
        let key = LayoutKey::Converted { ty: ty.clone(), pointees: pointees.to_vec() };
        if let Some(known) = self.lock().get(&key) {
            return known;
        }
        // Converting asks for the layouts of the parts, so it cannot hold the lock.
        let layout = self.convert(ty, pointees);
        self.lock().entry(key).or_insert_with(|| Box::leak(Box::new(layout)))
    }

    /// `record` with the `pointees` that pointers in its fields may lead to. Any other layout stays as it is.
    pub fn linked(&self, record: &'static Layout, pointees: &[&'static Layout]) -> &'static Layout {
        let has_pointers = matches!(record, Layout::Record { .. }) && record.may_hold_address();
        if !has_pointers || pointees.is_empty() {
            return record;
        }
        let addresses =
            [&record].into_iter().chain(pointees).map(|it| std::ptr::from_ref(*it).addr());
        self.lock().entry(LayoutKey::Linked(addresses.collect())).or_insert_with(|| {
            Box::leak(Box::new(Layout::Linked { record, pointees: pointees.to_vec().leak() }))
        })
    }

    fn lock(&self) -> MutexGuard<'_, Layouts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn convert(&self, ty: &Type, pointees: &[Record]) -> Layout {
        let leak = |text: &String| &*text.clone().leak();
        match ty {
            Type::Void => Layout::Void,
            Type::Scalar(scalar) => Layout::Scalar(*scalar),
            Type::Pointer { to, to_const } => {
                Layout::Pointer { to: self.with_pointees(to, pointees), to_const: *to_const }
            }
            Type::Array { of, len } => {
                Layout::Array { of: self.with_pointees(of, pointees), len: *len }
            }
            Type::Opaque(name) => Layout::Opaque(leak(name)),
            Type::Enum(it) => {
                let values = it.enumerators.iter().map(|(name, value)| (leak(name), *value));
                Layout::Enum {
                    name: leak(&it.name),
                    size: it.repr.size(),
                    is_signed: it.repr.is_signed(),
                    values: Vec::from_iter(values).leak(),
                }
            }
            Type::Record(_) if !pointees.is_empty() => {
                let pointees = pointees.iter().map(|it| self.of(&Type::Record(it.clone())));
                Layout::Linked { record: self.of(ty), pointees: Vec::from_iter(pointees).leak() }
            }
            Type::Record(it) => Layout::Record {
                name: leak(&it.name),
                size: it.size,
                align: it.align,
                fields: self.fields(it).leak(),
            },
        }
    }

    fn fields(&self, record: &Record) -> Vec<FieldLayout> {
        if !has_plain_fields(record) {
            let bytes = Type::Array { of: Box::new(Type::Scalar(Scalar::U8)), len: record.size };
            return vec![FieldLayout { name: "bytes", offset: 0, layout: self.of(&bytes) }];
        }
        let mut fields: Vec<FieldLayout> = Vec::new();
        for (index, field) in record.fields.iter().enumerate() {
            // A member can be anonymous, or hide one of a base class.
            let name = match &*field.name {
                "" => format!("anonymous{index}"),
                name if fields.iter().any(|earlier| earlier.name == name) => {
                    format!("{name}{index}")
                }
                name => name.to_owned(),
            };
            let layout = self.of(&field.ty);
            fields.push(FieldLayout { name: name.leak(), offset: field.offset, layout });
        }
        fields
    }
}

/// Whether a `#[repr(C)]` struct can have each field of `record` at its offset.
fn has_plain_fields(record: &Record) -> bool {
    let mut end = 0;
    let fields_are_apart = record.fields.iter().all(|field| {
        let (Some(size), Some(align)) = (field.ty.size(), field.ty.align()) else { return false };
        let starts_after_last = field.offset >= end;
        end = field.offset.saturating_add(size);
        let is_aligned = field.offset.checked_rem(align.min(record.align)) == Some(0);
        // Rust cannot pack a type that states its own alignment.
        let can_pack = align <= record.align || !holds_record(&field.ty);
        !field.is_bit_field && starts_after_last && is_aligned && can_pack
    });
    !record.is_union && fields_are_apart && end <= record.size
}

fn holds_record(ty: &Type) -> bool {
    match ty {
        Type::Array { of, .. } => holds_record(of),
        _ => matches!(ty, Type::Record(_)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_allocated_once() {
        let cache = LayoutCache::new();
        let array = |len| Type::Array { of: Box::new(Type::Opaque("Node".into())), len };
        assert!(std::ptr::eq(cache.of(&array(2)), cache.of(&array(2))));
        assert_ne!(cache.of(&array(2)), cache.of(&array(3)));
        assert_eq!(cache.lock().len(), 3);
    }
}
