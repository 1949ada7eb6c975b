//! The C++ types that no Rust declaration passes by value as C++ does.

use cuda_model::launcher::FunctionType;
use cuda_model::layout::MOST_REGISTER_BYTES;
use cuda_model::signature::{Record, Scalar, Type};

/// Why Rust cannot call a function of this type, if it cannot.
pub fn obstacle(function: &FunctionType) -> Option<String> {
    let params = function.params.iter().map(|param| (&param.spelling, &param.ty));
    let mut all = params.chain([(&function.result.spelling, &function.result.ty)]);
    let own = all.find_map(|(spelling, ty)| {
        let reason = reason(ty)?;
        Some(format!("it has a `{spelling}` by value, {reason}; pass a pointer to it instead"))
    });
    own.or_else(|| function.callbacks.iter().find_map(|callback| obstacle(&callback.ty)))
}

fn reason(ty: &Type) -> Option<&'static str> {
    let has_float = has_part(ty, &|part| matches!(part, Type::Scalar(Scalar::F32 | Scalar::F64)));
    let has_bytes =
        has_part(ty, &|part| matches!(part, Type::Record(it) if needs_bytes_in_rust(it)));
    match ty.size() {
        None => (*ty != Type::Void).then_some("whose layout is not known"),
        Some(..=MOST_REGISTER_BYTES) if has_float && has_bytes => {
            Some("whose floats Rust would put in other registers")
        }
        Some(_) => None,
    }
}

/// Whether `test` holds for `ty`, or for a field or an element in it.
fn has_part(ty: &Type, test: &dyn Fn(&Type) -> bool) -> bool {
    test(ty)
        || match ty {
            Type::Array { of, .. } => has_part(of, test),
            Type::Record(record) => record.fields.iter().any(|field| has_part(&field.ty, test)),
            _ => false,
        }
}

/// Whether its Rust type has an array of bytes: for a union, for bit-fields or for a gap between fields.
fn needs_bytes_in_rust(record: &Record) -> bool {
    let mut end = 0usize;
    record.is_union
        || record.fields.iter().any(|field| {
            let align = field.ty.align().unwrap_or(1).min(record.align).max(1);
            let natural = end.next_multiple_of(align);
            end = field.offset + field.ty.size().unwrap_or(0);
            field.is_bit_field || field.offset != natural
        })
}
