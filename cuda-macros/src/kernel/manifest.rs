//! Gets a manifest: the one that the build script wrote, or one for PTX text in an attribute.

use super::package::fingerprint;
use cuda_model::manifest::{self, HASH_VAR, Manifest, Module, PATH_VAR};
use cuda_model::ptx;
use cuda_model::signature::Signature;
use proc_macro2::{Span, TokenStream};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use syn::{Error, Result};

/// The latest manifest that was read from one path.
struct CachedManifest {
    hash: String,
    manifest: Arc<Manifest>,
}

/// An item that makes Cargo compile the crate again when the manifest changes.
pub fn dependency() -> TokenStream {
    quote::quote!(
        const _: &str = ::core::env!(#HASH_VAR);
    )
}

/// The manifest of the package that is being compiled. Errors point at `span`, and if there is no manifest
/// they propose this `call` of a `Build`.
pub fn of_package(span: Span, call: &str) -> Result<Arc<Manifest>> {
    // Every attribute needs it, and an editor keeps this process for many packages and builds.
    static BY_PATH: Mutex<BTreeMap<String, CachedManifest>> = Mutex::new(BTreeMap::new());
    let variable = |name| {
        let fix =
            format!("call `cuda_build::Build::new().dir(\"kernels\").{call}` in its build.rs");
        std::env::var(name)
            .map_err(|_| Error::new(span, format!("this package builds no kernels; {fix}")))
    };
    let path = variable(PATH_VAR)?;
    let hash = variable(HASH_VAR)?;
    let mut by_path = BY_PATH.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(cached) = by_path.get(&path).filter(|cached| cached.hash == hash) {
        return Ok(cached.manifest.clone());
    }
    let json = std::fs::read(&path).map_err(|error| {
        Error::new(span, format!("cannot read {path} ({error}); run `cargo clean`"))
    })?;
    let manifest = Arc::new(Manifest::from_json(&json).map_err(|error| Error::new(span, error))?);
    by_path.insert(path, CachedManifest { hash, manifest: manifest.clone() });
    Ok(manifest)
}

/// The manifest that a build of this PTX would have, if it made no machine code. Errors point at `span`.
pub fn of_ptx(text: &str, span: Span) -> Result<Manifest> {
    if text.contains('\0') {
        return Err(Error::new(span, "PTX cannot hold a NUL"));
    }
    let outline = ptx::Module::parse(text.as_bytes())
        .map_err(|error| Error::new(span, format!("this is not PTX: {error}")))?;
    let code = cuda_model::Code::Ptx(outline.target);
    let kernel = |entry: ptx::Entry| manifest::Kernel {
        builds: vec![manifest::KernelBuild {
            code,
            symbol: entry.name.clone(),
            block: entry.block,
            resources: None,
        }],
        name: entry.name,
        aliases: Vec::new(),
        signature: Signature::Ptx(entry.params),
        only_on: Vec::new(),
        dynamic_shared_bytes: 0,
        image: Some(0),
        measurements: Vec::new(),
        left_out_by: None,
    };
    let image = manifest::Image {
        file: String::new(),
        symbol: fingerprint(&text),
        bytes: text.len(),
        codes: vec![code],
    };
    let kernels = outline.entries.into_iter().map(kernel).collect();
    let module = Module {
        name: "the PTX text".into(),
        toolkit: outline.version.to_string(),
        library: String::new(),
        signatures_only: false,
        requirement: Some(format!("a GPU that runs {code}")),
        variants: vec![manifest::Variant { images: vec![image], kernels, ..Default::default() }],
    };
    Ok(Manifest { format: manifest::FORMAT, modules: vec![module], libraries: Vec::new() })
}
