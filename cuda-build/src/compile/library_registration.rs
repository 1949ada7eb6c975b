//! Rewrites the host code with which an object registers its device code with the CUDA runtime. Pure.
//!
//! nvcc's stub registers one fatbin, which it includes from a file of its own. For a split file the stub
//! registers each image in turn, under the symbols that the kernels and variables have there.

use super::image::Fatbin;
use super::library_choice::LibraryKernel;
use crate::inspect::{Stub, symbols};
use crate::tools::Registration;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// Where the kernels and variables of a split file are.
pub(super) struct Placement<'a> {
    /// For each identity, its symbols in each image that has it.
    symbols: BTreeMap<String, BTreeMap<usize, BTreeSet<&'a str>>>,
}

impl<'a> Placement<'a> {
    pub fn of(images: &'a [Fatbin]) -> Self {
        let mut symbols = BTreeMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
        for (index, image) in images.iter().enumerate() {
            for entry in &image.entries {
                let kernels = entry.kernels.iter().map(|kernel| &kernel.build.symbol);
                for symbol in kernels.chain(&entry.variables) {
                    let images = symbols.entry(symbols::identity(symbol)).or_default();
                    images.entry(index).or_default().insert(&symbol[..]);
                }
            }
        }
        Self { symbols }
    }

    /// The one image that has what the stub calls `symbol`, with the one symbol that it has on all targets.
    pub fn home(&self, symbol: &str) -> Option<(usize, &'a str)> {
        let images = self.symbols.get(&symbols::identity(symbol)).filter(|it| it.len() == 1)?;
        let (&image, symbols) = images.first_key_value().filter(|(_, it)| it.len() == 1)?;
        Some((image, symbols.first()?))
    }
}

/// The registration for a file that nvcc's own commands have compiled. `kernels` are those of `stub`.
pub(super) fn of_whole_file(stub: &Stub, kernels: &[LibraryKernel]) -> Registration {
    let stub = rewritten(stub, kernels, &stub.text[stub.registrations.clone()]);
    Registration { stub, embedding: None }
}

/// The registration of `images`. What has no [home](Placement::home) in them is not registered.
pub(super) fn of_images(stub: &Stub, kernels: &[LibraryKernel], images: &[Fatbin]) -> Registration {
    let placement = Placement::of(images);
    let mut calls = vec![String::new(); images.len()];
    let of_kernels = stub.kernels.iter().map(|it| (it.symbol, &it.call));
    for (symbol, call) in of_kernels.chain(stub.variables.iter().map(|it| (it.symbol, &it.call))) {
        if let Some((image, symbol)) = placement.home(symbol) {
            calls[image] += &(call.with_symbol(symbol) + "\n");
        }
    }
    let handle = stub.handle;
    let mut embedding = "#include \"fatbinary_section.h\"\n".to_owned();
    let mut registrations = String::new();
    let mut unregistrations = String::new();
    for (number, (image, calls)) in images.iter().zip(calls).enumerate() {
        let name = format!("__cuda_build_image{number}");
        let data = as_assembly(&image.fatbin);
        // Tools such as cuobjdump find device code by these two sections.
        _ = write!(
            embedding,
            r#"asm(".pushsection .nv_fatbin, \"a\"\n.balign 8\n{name}:\n"
{data}".popsection\n");
extern "C" {{ extern const unsigned long long {name}[]; }}
static const __fatBinC_Wrapper_t {name}_wrapper __attribute__((aligned(8), section(".nvFatBinSegment"))) = {{FATBINC_MAGIC, FATBINC_VERSION, {name}, 0}};
static void **{name}_handle;
"#
        );
        _ = write!(
            registrations,
            "\n{handle} = {name}_handle = __cudaRegisterFatBinary((void *)&{name}_wrapper);\n\
             {calls}__cudaRegisterFatBinaryEnd({handle});\n"
        );
        _ = write!(unregistrations, "__cudaUnregisterFatBinary({name}_handle); ");
    }
    _ = write!(
        embedding,
        "static void __cuda_build_unregister(void) {{ {unregistrations}}}\n\
         #undef __cudaRegisterBinary\n\
         #define __cudaRegisterBinary(callback) callback(0); atexit(__cuda_build_unregister)\n"
    );
    Registration { stub: rewritten(stub, kernels, &registrations), embedding: Some(embedding) }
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

/// String literals of assembly for `bytes`. With `.incbin`, a compiler cache or cluster would not see them.
fn as_assembly(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(3 * bytes.len());
    for line in bytes.chunks(128) {
        for (index, chunk) in line.chunks(8).enumerate() {
            let mut quad = [0; 8];
            quad[..chunk.len()].copy_from_slice(chunk);
            let before = if index == 0 { "\".quad " } else { "," };
            _ = write!(text, "{before}{:#x}", u64::from_le_bytes(quad));
        }
        text += "\\n\"\n";
    }
    text
}

/// `text` as a literal of C++. Two question marks could start a trigraph.
fn c_string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}
