//! CUDA's vector types, such as `float4`.

use crate::signature::{Field, Record, Scalar, Type};

/// `long` and `unsigned long`. nvcc builds only for a platform with the `long` of the one it runs on.
pub const LONG: (Scalar, Scalar) = match size_of::<std::ffi::c_long>() {
    4 => (Scalar::I32, Scalar::U32),
    _ => (Scalar::I64, Scalar::U64),
};

/// The stem of each family of names, and its lanes' type.
pub const FAMILIES: [(&str, Scalar); 12] = [
    ("char", Scalar::I8),
    ("uchar", Scalar::U8),
    ("short", Scalar::I16),
    ("ushort", Scalar::U16),
    ("int", Scalar::I32),
    ("uint", Scalar::U32),
    ("longlong", Scalar::I64),
    ("ulonglong", Scalar::U64),
    ("long", LONG.0),
    ("ulong", LONG.1),
    ("float", Scalar::F32),
    ("double", Scalar::F64),
];

/// The vector type called `name`, as the toolkit's headers define it.
pub fn named(name: &str) -> Option<Record> {
    let (lane, lanes) = match name {
        "__half2" => (Scalar::F16, 2),
        "__nv_bfloat162" => (Scalar::Bf16, 2),
        _ => {
            FAMILIES.iter().find_map(|&(stem, lane)| match name.strip_prefix(stem)?.as_bytes() {
                [digit @ b'1'..=b'4'] => Some((lane, usize::from(digit - b'0'))),
                _ => None,
            })?
        }
    };
    let field = |(index, name): (usize, &&str)| Field {
        name: (*name).to_owned(),
        offset: index * lane.size(),
        ty: Type::Scalar(lane),
        is_bit_field: false,
    };
    let fields = ["x", "y", "z", "w"][..lanes].iter().enumerate().map(field).collect();
    let size = lanes * lane.size();
    let align = if lanes == 3 { lane.size() } else { size.min(16) };
    Some(Record { name: name.to_owned(), size, align, is_union: false, fields })
}
