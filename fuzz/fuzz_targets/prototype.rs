//! Any text gives parameters or an error within it, as a prototype and as a source. Its first line
//! also serves as the symbol that they are held against.

#![no_main]

use cuda_model::prototype::{self, Prototype, Symbol};
use cuda_model::ptx::{Class, Param};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (symbol, text) = text.split_once('\n').unwrap_or(("k", text));
    for result in prototype::in_source(text, "k").into_iter().chain([prototype::parse(text)]) {
        match result {
            Ok(params) => assert!(params.iter().all(|param| param.ty.size().is_some())),
            Err(error) => {
                assert!(error.column <= text.split('\n').nth(error.line - 1).unwrap().len() + 1)
            }
        }
    }
    let storage = [Param { class: Class::Bits, size: 8, align: 8 }];
    _ = Symbol::new(symbol).signature(Prototype::Text(text), &storage);
});
