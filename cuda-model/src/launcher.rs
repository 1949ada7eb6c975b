//! The host functions of a library, which launch its kernels.

use crate::signature::{Param, Record, Type};

/// The function that a build adds to each library, from which wrappers learn of failed launches.
pub const TAKE_FAILURE: &str = "cuda_build_1_take_failure";

/// A host function with C linkage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Launcher {
    /// Its linker symbol.
    pub name: String,
    /// The file that holds its definition, spelled like a module's name. It can be a header.
    pub file: String,
    /// The line of its definition, from 1, or 0 if that is not known.
    pub line: u32,
    /// Its parameters and its result.
    pub signature: LauncherSignature,
}

/// What is known about a launcher's type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum LauncherSignature {
    /// The types that the host compiler gave it.
    Known(FunctionType),
    /// A declaration of it cannot be checked, for this reason.
    Unknown(String),
}

/// The parameters and the result of a host function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FunctionType {
    /// Its named parameters.
    pub params: Vec<Param>,
    /// What it returns.
    pub result: ReturnType,
    /// Whether its parameters end in `...`.
    pub is_variadic: bool,
    /// The functions that its parameters and its result point to.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub callbacks: Vec<Callback>,
}

/// A pointer to a function, among the types of another function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Callback {
    /// It is zero for the result, and parameters count from one.
    pub position: usize,
    /// The function that it points to.
    pub ty: FunctionType,
}

/// What a host function returns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ReturnType {
    /// The type as C++ spells it, typedefs kept: `cudaError_t`.
    pub spelling: String,
    /// The type, typedefs resolved. It is [`Type::Void`] for `void`.
    pub ty: Type,
    /// The records that pointers in the fields of `ty` lead to, as in [`Param::pointees`].
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub pointees: Vec<Record>,
}

impl FunctionType {
    /// The function that the type at `position` points to. See [`Callback::position`].
    pub fn callback(&self, position: usize) -> Option<&Self> {
        self.callbacks.iter().find(|it| it.position == position).map(|it| &it.ty)
    }

    /// The function `name` as C++ declares it: `int softmax(const float* x, int n)`.
    pub fn declaration(&self, name: &str) -> String {
        let rest = self.is_variadic.then(|| "...".to_owned());
        let params = Vec::from_iter(self.params.iter().map(Param::to_string).chain(rest));
        format!("{} {name}({})", self.result.spelling, params.join(", "))
    }
}
