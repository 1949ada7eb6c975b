//! Holds the runtime's declarations of the driver against the toolkit's `cuda.h`.
//!
//! The runtime's own lists are included here, where their macros write C++ assertions.

use std::process::Command;

macro_rules! functions {
    ($($since:literal $name:ident($($parameter:ty),*);)*) => {
        pub fn functions() -> Vec<String> {
            vec![$(super::function(stringify!($name), $since, &[$(super::kind::<$parameter>()),*])),*]
        }
    };
}

macro_rules! records {
    ($($(#[$attribute:meta])* $name:ident = $c_name:ident { $($field:ident = $c_field:ident: $ty:ty,)* })*) => {
        $(#[repr(C)] $(#[$attribute])* pub struct $name { $($field: $ty,)* })*

        pub fn records() -> Vec<String> {
            vec![$(
                super::whole::<$name>(stringify!($c_name)),
                $(format!("offsetof({}, {}) == {}", stringify!($c_name), stringify!($c_field), std::mem::offset_of!($name, $field)),)*
            )*]
        }
    };
}

macro_rules! constants {
    ($($name:ident = $value:literal;)*) => {
        pub const CONSTANTS: &[(&str, c_uint)] = &[$((stringify!($name), $value)),*];
    };
}

#[expect(dead_code, reason = "only its lists are used here")]
#[path = "../../../cuda-rt/src/sys/api.rs"]
mod sys;

/// `KIND` of a type is its size, or for a pointer to data 1000 plus that of the data. Handles count as `void*`.
const PRELUDE: &str = r"
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cstddef>
#include <type_traits>
#include <utility>
template <class T, class = void> constexpr int SIZE = 0;
template <class T> constexpr int SIZE<T, std::enable_if_t<!std::is_void_v<T>, decltype(void(sizeof(T)))>> = sizeof(T);
template <class T> constexpr int KIND = sizeof(T);
template <class T> constexpr int KIND<T*> = 1000 + SIZE<T>;
template <class... P> auto kinds(CUresult (*)(P...)) -> std::integer_sequence<int, KIND<P>...>;
";

trait Kind: Sized {
    const KIND: usize = size_of::<Self>();
}

impl Kind for u8 {}
impl Kind for u16 {}
impl Kind for i32 {}
impl Kind for u32 {}
impl Kind for u64 {}
impl Kind for usize {}

impl Kind for sys::HostFunction {
    const KIND: usize = 1000;
}

impl Kind for sys::StreamCallback {
    const KIND: usize = 1000;
}

impl Kind for sys::Handle {
    const KIND: usize = 1000;
}

impl<T> Kind for *const T {
    const KIND: usize = 1000 + size_of::<T>();
}

impl<T> Kind for *mut T {
    const KIND: usize = 1000 + size_of::<T>();
}

fn kind<T: Kind>() -> String {
    let is_void =
        std::any::type_name::<T>().split_once(' ').is_some_and(|(_, to)| to == "core::ffi::c_void");
    (if is_void { 1000 } else { T::KIND }).to_string()
}

/// The symbol has our parameters, and is the function of that version.
fn function(symbol: &str, since: u32, kinds: &[String]) -> String {
    let name = symbol.split('_').next().unwrap();
    let kinds = String::from_iter(kinds.iter().map(|it| format!(", {it}")));
    format!(
        "std::is_same_v<decltype(&{symbol}), PFN_{name}_v{since}> && std::is_same_v<decltype(kinds(&{symbol})), std::integer_sequence<int{kinds}>>"
    )
}

fn whole<T>(name: &str) -> String {
    format!("sizeof({name}) == {} && alignof({name}) == {}", size_of::<T>(), align_of::<T>())
}

fn compile(conditions: &[String]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let assertions = conditions.iter().map(|it| format!("static_assert({it}, \"{it}\");\n"));
    let source = folder.path().join("header.cpp");
    std::fs::write(&source, PRELUDE.to_owned() + &String::from_iter(assertions)).unwrap();
    let mut nvcc = Command::new(harness::tool("nvcc").unwrap());
    nvcc.current_dir(&folder).args(["-std=c++17", "-c"]).arg(source);
    harness::capture(&mut nvcc).map_err(|error| error.to_string())
}

#[test]
fn each_function_struct_and_constant_is_as_the_header_has_it() {
    let constants = sys::CONSTANTS.iter().map(|(name, value)| {
        format!(
            "{}_{name} == {value}",
            if name.starts_with("ERROR_") || name.starts_with("ARRAY3D_") { "CUDA" } else { "CU" }
        )
    });
    let conditions = [sys::functions(), sys::records(), constants.collect()].concat();
    compile(&conditions).unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn a_wrong_symbol_or_parameter_is_noticed() {
    let [address, size] = [kind::<*mut u64>(), kind::<usize>()];
    let error = compile(&[
        function("cuMemAlloc", 3020, &[address.clone(), size]),
        function("cuMemAlloc_v2", 3020, &[address, kind::<u32>()]),
    ]);
    assert_eq!(error.unwrap_err().matches("static assertion failed").count(), 2);
}
