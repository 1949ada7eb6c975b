//! Plans a `mod`, which binds every kernel, type, variable and constant of a file.

use super::cpp_params::{ParamTitle, Unbindable, cpp_params};
use super::elements::scalar_path;
use super::overloads::{KernelInVariants, VariantKernel, groups};
use super::types::GeneratedTypes;
use crate::kernel::idents::NameScope;
use crate::kernel::kernel_file::KernelFile;
use crate::kernel::layouts::LAYOUTS;
use crate::kernel::plan::{
    BindingPlan, InVariant, KernelInstance, PerVariant, UnboundKernel, Wrapper,
};
use crate::kernel::syntax::{DeclaredModule, ParamKind, WrapperParam};
use crate::kernel::variant_macros::{macro_arguments, macro_parameters, with_macros};
use cuda_model::layout::Layout;
use cuda_model::manifest::Variant;
use cuda_model::signature::{self, Scalar, Type};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::collections::BTreeMap;
use syn::Generics;

pub fn check<'a>(declared: &DeclaredModule, file: &'a KernelFile) -> BindingPlan<'a> {
    let variants = &file.module().variants;
    let groups = groups(file);
    let mut plan = BindingPlan::default();
    let mut types = GeneratedTypes::new(declared, file.module());
    let others = variants.iter().flat_map(|it| {
        it.globals.iter().map(|it| &it.name).chain(it.constants.iter().map(|it| &it.name))
    });
    groups
        .iter()
        .map(|group| &group.name)
        .chain(others)
        .for_each(|name| types.scope.reserve_namespaces(name));

    // A generated item must not have the name of a const parameter, which it would hide.
    for name in file.choice().map(macro_parameters).unwrap_or_default() {
        types.scope.claim(&name.to_string());
    }

    // Kernels choose their names first, so that a new type cannot rename one.
    let heads: Vec<_> = groups.iter().map(|group| types.scope.head(&group.name)).collect();
    let constants = variants
        .iter()
        .flat_map(|variant| variant.constants.iter().map(move |it| (&it.name, variant, it)));
    plan.constants = per_variant(constants, &mut types, |_, constant, _| scalar_path(constant.ty));
    let globals = variants
        .iter()
        .flat_map(|variant| variant.globals.iter().map(move |it| (&it.name, variant, it)));
    let globals = globals.filter(|(.., global)| global.ty.size().is_some_and(|size| size > 0));
    plan.variables = per_variant(globals, &mut types, |types, global, depth| {
        types.rust(LAYOUTS.of(&global.ty), depth)
    });

    for (head, group) in heads.into_iter().zip(groups) {
        match instances(&group, file) {
            Ok(instances) => {
                let params = instances[0]
                    .params
                    .iter()
                    .enumerate()
                    .map(|(index, cpp)| param(index, cpp, head.namespaces.len(), &mut types))
                    .collect();
                let generics = with_macros(Generics::default(), file);
                let handle = match generics.params.is_empty() {
                    true => head.ident.clone(),
                    false => types.scope.head(&format!("{} variant", group.name)).ident,
                };
                plan.wrappers.push(Wrapper {
                    head,
                    handle,
                    generics,
                    params,
                    is_declared: false,
                    contract: None,
                    instances,
                });
            }
            Err(reason) => {
                let name = group.members[0].kernel.name.clone();
                plan.unbound.push(UnboundKernel { head, name, reason: reason.to_string() });
            }
        }
    }
    plan.types = types.finish();
    name_params(&mut plan, file);
    plan
}

/// One instance for each variant. They share a `launch`, so their parameters must agree.
fn instances<'a>(
    group: &KernelInVariants<'a>,
    file: &KernelFile,
) -> Result<Vec<KernelInstance<'a>>, Unbindable> {
    let mut instances = Vec::<KernelInstance<'_>>::new();
    for &VariantKernel { variant, kernel } in &group.members {
        if instances.iter().any(|earlier| std::ptr::eq(earlier.variant, variant)) {
            return Err(Unbindable::Duplicate);
        }
        let params = cpp_params(kernel, None, file)?;
        let first = instances.first().map_or(&params, |first| &first.params);
        if first.len() != params.len() {
            return Err(Unbindable::CountVaries);
        }
        for (index, (param, first)) in params.iter().zip(&**first).enumerate() {
            if param.ty.size().is_none() {
                return Err(Unbindable::UnknownLayout(ParamTitle::new(index, param)));
            }
            if param.ty != first.ty {
                return Err(Unbindable::TypeVaries(ParamTitle::new(index, param)));
            }
        }
        let arguments = macro_arguments(&variant.choice).collect();
        let block = variant.choice.block;
        instances.push(KernelInstance {
            arguments,
            variant,
            kernel,
            params,
            block,
            assertions: Vec::new(),
        });
    }
    Ok(instances)
}

fn param(
    index: usize,
    cpp: &signature::Param,
    depth: usize,
    types: &mut GeneratedTypes,
) -> WrapperParam {
    let (kind, element) = match &cpp.ty {
        // C++ does not say which pointers may be null.
        Type::Pointer { to, to_const } => (
            ParamKind::Slice { is_mut: !to_const, is_nullable: true },
            types.rust(LAYOUTS.of(to), depth),
        ),
        Type::Scalar(Scalar::Handle | Scalar::U64)
            if cpp.spelling.ends_with("cudaTextureObject_t") =>
        {
            (ParamKind::Value, quote!(::cuda_rt::types::TextureObject))
        }
        ty => (ParamKind::Value, types.rust(LAYOUTS.of(ty), depth)),
    };
    WrapperParam { name: format_ident!("arg{index}"), kind, whole: element.clone(), element }
}

/// Gives parameters their C++ names. Rust would read the name of a constant or a tuple struct as a
/// pattern, so a parameter with such a name gets a number after it.
fn name_params(plan: &mut BindingPlan<'_>, file: &KernelFile) {
    let enums =
        plan.types.iter().filter(|it| matches!(it.layout, Layout::Enum { .. })).map(|it| &it.ident);
    let mut taken = NameScope::default();
    let macros = file.choice().map(macro_parameters).unwrap_or_default();
    for ident in plan.constants.iter().map(|it| &it.head.ident).chain(enums).chain(&macros) {
        taken.claim(&ident.to_string());
    }
    for Wrapper { params, instances, .. } in &mut plan.wrappers {
        let mut scope = taken.clone();
        for (param, cpp) in params.iter_mut().zip(&*instances[0].params) {
            param.name = scope.claim(&cpp.name.clone().unwrap_or_else(|| param.name.to_string()));
        }
    }
}

/// Groups the variables or constants of all variants by name. `rust` gives the Rust type of one.
fn per_variant<'a, T>(
    all: impl Iterator<Item = (&'a String, &'a Variant, &'a T)>,
    types: &mut GeneratedTypes,
    rust: fn(&mut GeneratedTypes, &T, usize) -> TokenStream,
) -> Vec<PerVariant<'a, T>> {
    let mut by_name = BTreeMap::new();
    for (name, variant, item) in all {
        let new = || PerVariant {
            head: types.scope.head(name),
            variants: Vec::new(),
            assertions: Vec::new(),
        };
        let found = by_name.entry(name).or_insert_with(new);
        let rust_type = rust(types, item, found.head.namespaces.len());
        found.variants.push(InVariant { variant, item, rust_type });
    }
    by_name.into_values().collect()
}
