//! Rewrites the host code with which an object registers its device code with the CUDA runtime. Pure.
//!
//! nvcc's stub registers one fatbin, which it includes from a file of its own. For a split file the stub
//! registers each image of a table in turn, which [another object](super::library_images) has.

use super::library_choice::LibraryKernel;
use crate::inspect::Stub;
use crate::tools::Registration;
use std::fmt::Write;

/// Takes the place of the file with the fatbin. `$TABLE` is the start of the table's symbols. The macros
/// skip what is not in the current image, and give all else the symbol that it has there.
const TABLE_READER: &str = r#"
struct __cuda_build_image { void *wrapper; void **handle; };
struct __cuda_build_home { const __cuda_build_image *image; char *symbol; };
extern "C" __attribute__((visibility("hidden"))) __cuda_build_image $TABLE_images[];
extern "C" __attribute__((visibility("hidden"))) __cuda_build_home $TABLE_homes[];
static void __cuda_build_unregister(void) {
  for (__cuda_build_image *each = $TABLE_images; each->wrapper; each++) __cudaUnregisterFatBinary(each->handle);
}
#define __cuda_build_register(function, handle, address, ...) \
  if ((__home++)->image == __image) function(handle, address, __home[-1].symbol, __home[-1].symbol, __VA_ARGS__)
#define __cudaRegisterFunction(handle, address, a, b, ...) __cuda_build_register(__cudaRegisterFunction, handle, (address), __VA_ARGS__)
#define __cudaRegisterVar(handle, address, a, b, ...) __cuda_build_register(__cudaRegisterVar, handle, (address), __VA_ARGS__)
#undef __cudaRegisterBinary
#define __cudaRegisterBinary(callback) callback(0); atexit(__cuda_build_unregister)
"#;

/// The registration for a file that nvcc's own commands have compiled. `kernels` are those of `stub`.
pub(super) fn of_whole_file(stub: &Stub, kernels: &[LibraryKernel]) -> Registration {
    let stub = rewritten(stub, kernels, &stub.text[stub.registrations.clone()]);
    Registration { stub, embedding: None }
}

/// The registration of the images in the table whose symbols start with `table`.
pub(super) fn of_table(stub: &Stub, kernels: &[LibraryKernel], table: &str) -> Registration {
    let handle = stub.handle;
    let statements = String::from_iter(stub.registered().flat_map(|(_, it)| [it, "\n"]));
    let registrations = format!(
        "\nfor (__cuda_build_image *__image = {table}_images; __image->wrapper; __image++) {{\n\
         __attribute__((unused)) __cuda_build_home *__home = {table}_homes;\n\
         {handle} = __image->handle = __cudaRegisterFatBinary(__image->wrapper);\n\
         {statements}__cudaRegisterFatBinaryEnd({handle});\n}}\n"
    );
    Registration {
        stub: rewritten(stub, kernels, &registrations),
        embedding: Some(TABLE_READER.replace("$TABLE", table)),
    }
}

/// `stub` with these `registrations`. Before them it tells the library's hooks the name of each kernel,
/// and whether that was left out. The table's type is `Kernel` in `kernel_list.c`.
fn rewritten(stub: &Stub, kernels: &[LibraryKernel], registrations: &str) -> String {
    let mut table = String::new();
    if !kernels.is_empty() {
        table += "\nstatic struct { const void *address; const char *name, *left_out_by; void *next; int flags; } __cuda_build_kernels[] = {\n";
        for (registered, kernel) in stub.kernels.iter().zip(kernels) {
            let address = registered.address;
            let list = kernel.left_out_by.as_deref().map_or("0".to_owned(), c_string);
            _ = writeln!(
                table,
                "{{(const void *){address}, {}, {list}, 0, 0}},",
                c_string(&kernel.name)
            );
        }
        _ = writeln!(
            table,
            "}};\ncuda_build_1_add_kernels(__cuda_build_kernels, {});",
            kernels.len()
        );
    }
    [
        &stub.text[..stub.callback_start],
        "extern \"C\" void cuda_build_1_add_kernels(void *, int);\n",
        &stub.text[stub.callback_start..stub.registrations.start],
        &table,
        registrations,
        &stub.text[stub.registrations.end..],
    ]
    .concat()
}

/// `text` as a literal of C++. Two question marks could start a trigraph.
fn c_string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}
