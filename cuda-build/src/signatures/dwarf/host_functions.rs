//! The types of functions in an object of the host compiler.

use super::dies::Die;
use super::error::{NoHostSignature, TooIntricate};
use super::host_dies::{Definition, HostDies, RECORDS};
use super::types::{Resolved, Types};
use crate::inspect::HostObject;
use cuda_model::launcher::{Callback, FunctionType, ReturnType};
use cuda_model::signature::Param;
use gimli::{DwarfSections, EndianSlice, LittleEndian, SectionId};
use std::collections::BTreeMap;

/// The sections that entries and the names of their files are in.
const SECTIONS: [SectionId; 6] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
];

/// nvcc gives a `__device__` function a host body that has this variable and ends the process.
const DEVICE_ONLY_VARIABLE: &str = "___";

/// Damaged debug information could have a function that takes itself.
const MAX_CALLBACK_DEPTH: u32 = 4;

/// A function that an object defines.
pub(crate) struct HostFunction {
    /// Its name without scopes.
    pub name: String,
    /// Its linker symbol, unless it is private to the file.
    pub symbol: Option<String>,
    pub file: Option<String>,
    pub line: u32,
    /// Whether it only stands for a `__device__` function.
    pub is_device_only: bool,
    pub ty: Result<FunctionType, NoHostSignature>,
    /// Why a C caller cannot pass or receive one of those types, if it cannot.
    pub unlike_c: Option<NoHostSignature>,
}

/// The functions of `object` whose symbol or name `is_wanted`.
pub(crate) fn host_functions(
    object: &HostObject,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<HostFunction>, NoHostSignature> {
    let section = |id: SectionId| match SECTIONS.contains(&id) {
        true => object.debug_section(id.name()),
        false => Ok(Vec::new()),
    };
    let sections = DwarfSections::load(section).map_err(NoHostSignature::Object)?;
    let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
    HostDies::new(dwarf).and_then(|dies| read(dies, is_wanted)).map_err(NoHostSignature::Dwarf)
}

fn read(mut dies: HostDies, is_wanted: impl Fn(&str) -> bool) -> gimli::Result<Vec<HostFunction>> {
    let definitions = dies.definitions(is_wanted)?;
    let mut device_only = Vec::new();
    for definition in &definitions {
        dies.load([definition.offset].into_iter().chain(definition.result))?;
        device_only.push(dies.has_variable(definition.offset, DEVICE_ONLY_VARIABLE)?);
    }
    let mut dies = dies.loaded;
    name_after_typedefs(&mut dies);
    let types = Types::new(&dies);
    let function = |(definition, is_device_only): (Definition, bool)| HostFunction {
        ty: function_type(&dies[&definition.offset], definition.result, &types, 0),
        unlike_c: unlike_c(&definition, &dies[&definition.offset], &types),
        name: definition.name,
        symbol: definition.symbol,
        file: definition.file,
        line: definition.line,
        is_device_only,
    };
    Ok(definitions.into_iter().zip(device_only).map(function).collect())
}

/// Calls the struct or enum of `typedef struct { .. } Name` by that name.
fn name_after_typedefs(dies: &mut BTreeMap<usize, Die>) {
    // nvcc's own typedefs have mangled names.
    let is_users = |die: &&Die| die.is(gimli::DW_TAG_typedef) && !die.name.starts_with("_Z");
    let names = dies.values().filter(is_users);
    let names = Vec::from_iter(names.map(|it| (it.ty, format!("{}{}", it.scope, it.name))));
    for (ty, name) in names {
        if let Some(die) = ty.and_then(|ty| dies.get_mut(&ty))
            && die.name.is_empty()
            && RECORDS.iter().chain([&gimli::DW_TAG_enumeration_type]).any(|&tag| die.is(tag))
        {
            die.scope.clear();
            die.name = name;
        }
    }
}

/// The type of the function `die`, which is a callback of `depth` others.
fn function_type<'a>(
    die: &'a Die,
    result: Option<usize>,
    types: &Types<'a>,
    depth: u32,
) -> Result<FunctionType, NoHostSignature> {
    let param = |die: &Die| -> Result<Param, TooIntricate> {
        let Resolved { ty, pointees } = types.resolve(die.ty)?;
        let name = (!die.name.is_empty()).then(|| die.name.clone());
        Ok(Param { name, spelling: types.normalize(die.ty, 0), ty, pointees })
    };
    let params = types.children(die, gimli::DW_TAG_formal_parameter).map(param);
    let params = params.collect::<Result<_, _>>().map_err(NoHostSignature::Type)?;
    let Resolved { ty, pointees } = types.resolve(result).map_err(NoHostSignature::Type)?;
    let param_types = types.children(die, gimli::DW_TAG_formal_parameter).map(|it| it.ty);
    let mut callbacks = Vec::new();
    for (position, ty) in [result].into_iter().chain(param_types).enumerate() {
        if let Some(function) = types.function_behind(ty).filter(|_| depth < MAX_CALLBACK_DEPTH) {
            let ty = function_type(function, function.ty, types, depth + 1)?;
            callbacks.push(Callback { position, ty });
        }
    }
    Ok(FunctionType {
        params,
        result: ReturnType { spelling: types.normalize(result, 0), ty, pointees },
        callbacks,
        is_variadic: types.children(die, gimli::DW_TAG_unspecified_parameters).next().is_some(),
    })
}

fn unlike_c<'a>(
    definition: &Definition,
    die: &'a Die,
    types: &Types<'a>,
) -> Option<NoHostSignature> {
    let has_params = types.children(die, gimli::DW_TAG_formal_parameter).next().is_some();
    if definition.lacks_prototype && has_params {
        return Some(NoHostSignature::NoPrototype);
    }
    passed_by_address(die, definition.result, types, 0).map(NoHostSignature::PassedByAddress)
}

/// A type that C++ passes through a hidden pointer, to or from the function `die` or one of its callbacks.
fn passed_by_address<'a>(
    die: &'a Die,
    result: Option<usize>,
    types: &Types<'a>,
    depth: u32,
) -> Option<String> {
    let params = types.children(die, gimli::DW_TAG_formal_parameter).map(|it| it.ty);
    params.chain([result]).find_map(|ty| match types.function_behind(ty) {
        Some(callback) if depth < MAX_CALLBACK_DEPTH => {
            passed_by_address(callback, callback.ty, types, depth + 1)
        }
        _ => types.is_passed_by_address(ty, 0).then(|| types.normalize(ty, 0)),
    })
}
