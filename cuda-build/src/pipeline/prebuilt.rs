//! When a crate's committed signatures or fatbins take the place of a build.

use super::context::BuildContext;
use crate::cache::Inputs;
use crate::compile;
use crate::config::targets::TARGET_VARS;
use crate::config::{CODE_VARS, Product, Unit};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::output::prebuilt::{self, Prebuilt};
use crate::output::{CargoOutput, OutputModule, Provenance, Tolerance};
use crate::toolkit::{Flag, Location, TOOL_FLAG_VARS, VariableFlags};
use cuda_model::manifest::{Manifest, Module};
use std::fmt::Display;
use std::path::Path;

const SIGNATURES_ONLY_VAR: &str = "CUDA_BUILD_SIGNATURES_ONLY";

/// In the order in which they are tried.
const KINDS: [Prebuilt; 2] = [Prebuilt::Signatures, Prebuilt::Vendor];

/// Which edits to comments a stored result of this `kind` may outlive.
fn tolerance(kind: Prebuilt, signatures_only: bool) -> Tolerance {
    match kind {
        _ if signatures_only => Tolerance::Moved,
        Prebuilt::Signatures => Tolerance::MovedUnlessLinesCount,
        Prebuilt::Vendor => Tolerance::NothingMoved,
    }
}

/// For a build from signatures that a `change` may have outdated. Nobody can tell without a toolkit.
fn line_macro_warning(change: impl Display) -> String {
    format!(
        "{change}, and the sources use `__LINE__`; a signature that depends on it is as it was stored"
    )
}

/// The variables that are set and ask for other code than a crate's authors built.
fn source_build_variables(env: &Env, root: &Path) -> Result<Vec<&'static str>> {
    let named = TARGET_VARS.into_iter().chain(CODE_VARS).chain(TOOL_FLAG_VARS);
    let flags = VariableFlags::read(env, root)?;
    Ok(named
        .filter(|name| env.get(name).is_some())
        .chain(flags.variables_with(Flag::affects_code))
        .collect())
}

#[cfg(feature = "cli")]
impl Prebuilt {
    /// The variables of this process that would change the kernels, and so must be unset to store them.
    ///
    /// # Errors
    /// If one of them names an options file that cannot be read.
    pub fn variables_to_unset() -> Result<Vec<&'static str>> {
        let env = Env::new(&[]);
        let list = cuda_model::kernel_list::BUILD_VAR;
        let mut variables = source_build_variables(&env, Path::new("."))?;
        variables.extend(env.get(list).map(|_| list));
        Ok(variables)
    }
}

impl BuildContext<'_> {
    fn wants_signatures_only(&self) -> Result<bool> {
        Ok(self.env.switch(SIGNATURES_ONLY_VAR)?.unwrap_or(self.env.get("DOCS_RS").is_some()))
    }

    /// Delivers the stored result for `units`, or gives `None` if they are to be built from source.
    pub fn prebuilt(&self, units: &[Unit], warnings: &mut Vec<String>) -> Result<Option<Manifest>> {
        let Some(cargo) = &self.cargo else { return Ok(None) };
        if self.env.switch("CUDA_BUILD_FROM_SOURCE")? == Some(true) {
            return Ok(None);
        }
        let signatures_only = self.wants_signatures_only()?;
        // The search has Cargo watch `PATH`, so it happens only where its result counts.
        let has_toolkit = || Location::find(&self.env).is_ok();
        let mut outdated = Vec::new();
        let mut with_signatures = None;
        for kind in KINDS {
            let Some(stored) = kind.open(&self.roots.root)? else { continue };
            let path = kind.path(&self.roots.root);
            cargo.watch(&self.roots, &Inputs::default(), vec![path.clone()], &[])?;
            let variable = source_build_variables(&self.env, &self.roots.root)?.first().copied();
            let within = |tolerance| stored.modules(units, &self.roots, tolerance);
            let modules = within(tolerance(kind, signatures_only));
            if modules.is_ok() || within(Tolerance::Moved).is_ok() {
                with_signatures.get_or_insert(kind);
            }
            match modules {
                Err(change) => outdated.push((kind, self.out_of_date(kind, change))),
                Ok(modules)
                    if signatures_only
                        || (kind == Prebuilt::Vendor && !(variable.is_some() && has_toolkit())) =>
                {
                    warnings.extend(match signatures_only {
                        true => Some("no kernels were built, only their signatures; every launch will fail".to_owned()),
                        false => variable.map(|name| format!("{name} has no effect: there is no toolkit, so the vendored kernels are used")),
                    });
                    if signatures_only {
                        let moved = within(Tolerance::MovedUnlessLinesCount).err();
                        warnings.extend(moved.map(line_macro_warning));
                    }
                    warnings.iter().for_each(|warning| cargo.warn(warning));
                    return self.deliver(cargo, units, &modules, signatures_only).map(Some);
                }
                Ok(_) => {}
            }
        }
        outdated.retain(|(kind, _)| signatures_only || *kind == Prebuilt::Vendor || has_toolkit());
        match outdated.first() {
            Some((_, why)) if signatures_only || !has_toolkit() => {
                Err(self.naming_the_switch(Error::config(why), with_signatures))
            }
            None if signatures_only => Err(Error::config(format!(
                "a build without a toolkit needs the crate's signatures; run {} and commit its file",
                Prebuilt::Signatures.command()
            ))),
            _ => {
                self.require_toolkit(with_signatures)?;
                warnings.extend(outdated.into_iter().map(|(_, why)| why));
                Ok(None)
            }
        }
    }

    /// Delivers the stored signatures of the library `name`, or gives `None` if it is to be built.
    pub fn prebuilt_library(
        &self,
        cargo: &CargoOutput,
        name: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Manifest>> {
        if self.env.switch("CUDA_BUILD_FROM_SOURCE")? == Some(true) {
            return Ok(None);
        }
        let signatures_only = self.wants_signatures_only()?;
        let mut outdated = Vec::new();
        let mut with_signatures = None;
        for kind in KINDS {
            let Some(stored) = kind.open(&self.roots.root)? else { continue };
            cargo.watch(&self.roots, &Inputs::default(), vec![kind.path(&self.roots.root)], &[])?;
            let Some(library) = stored.library(name) else { continue };
            let units = self.declared_units(Product::Library)?;
            let within = |tolerance| stored.up_to_date(library, &units, &self.roots, tolerance);
            // Vendored or not, only the signatures of a library are stored.
            let library = within(tolerance(Prebuilt::Signatures, signatures_only));
            if library.is_ok() || within(Tolerance::Moved).is_ok() {
                with_signatures.get_or_insert(kind);
            }
            match library {
                Err(change) => outdated.push(self.out_of_date(kind, change)),
                Ok(stored) if signatures_only => {
                    let moved = within(Tolerance::MovedUnlessLinesCount).err();
                    warnings.extend(moved.map(line_macro_warning).inspect(|it| cargo.warn(it)));
                    self.watch_stored(cargo, &units, stored.provenance.values())?;
                    return cargo.write_library(&stored).map(Some);
                }
                Ok(_) => {}
            }
        }
        match outdated.first() {
            Some(why) if signatures_only => Err(Error::config(why)),
            // A crate that declares its launchers without `#[launcher]` needs no signatures.
            None if signatures_only => {
                let awaited = Vec::from(KINDS.map(|kind| kind.path(&self.roots.root)));
                cargo.watch(&self.roots, &Inputs::default(), awaited, &self.env.watched())?;
                let warning = format!(
                    "the library `{name}` was not built; for `#[launcher]` to work without a toolkit, run {} and commit its file",
                    Prebuilt::Signatures.command()
                );
                cargo.warn(&warning);
                warnings.push(warning);
                cargo.write(&[]).map(Some)
            }
            _ => {
                self.require_toolkit(with_signatures)?;
                warnings.extend(outdated);
                Ok(None)
            }
        }
    }

    fn out_of_date(&self, kind: Prebuilt, change: impl Display) -> String {
        let path = kind.path(&self.roots.root);
        let why = format!("{} is out of date: {change}. Run {}", path.display(), kind.command());
        match Location::find(&self.env) {
            Ok(_) => why,
            Err(_) => why + ", after `cargo kernels toolkit install` (no root or GPU needed)",
        }
    }

    /// Fails if there is no toolkit, where a stored result `with_signatures` offers a way to go on without one.
    fn require_toolkit(&self, with_signatures: Option<Prebuilt>) -> Result<()> {
        let found = with_signatures.map(|_| Location::find(&self.env)).transpose();
        found.map(drop).map_err(|error| self.naming_the_switch(error, with_signatures))
    }

    /// Adds to `error` how to use the stored result `with_signatures`, if there is one that is up to date.
    fn naming_the_switch(&self, error: Error, with_signatures: Option<Prebuilt>) -> Error {
        let Some(kind) = with_signatures else { return error };
        let path = kind.path(&self.roots.root);
        error.reworded(|message| {
            format!(
                "{message}. To compile without a toolkit, set {SIGNATURES_ONLY_VAR}=1: that uses the \
                 signatures in {}, and builds no kernels",
                path.display()
            )
        })
    }

    fn deliver(
        &self,
        cargo: &CargoOutput,
        units: &[Unit],
        modules: &[(&Module, &Provenance)],
        signatures_only: bool,
    ) -> Result<Manifest> {
        let finish = |&(module, provenance): &(&Module, &Provenance)| {
            let mut module = module.clone();
            if signatures_only {
                prebuilt::without_code(&mut module);
            }
            Ok(OutputModule {
                built: prebuilt::load(&module, &self.roots.root)?,
                module,
                provenance: provenance.clone(),
            })
        };
        compile::check_budgets(units, modules.iter().flat_map(|(module, _)| &module.variants))?;
        self.watch_stored(cargo, units, modules.iter().map(|&(_, provenance)| provenance))?;
        cargo.write(&modules.iter().map(finish).collect::<Result<Vec<_>>>()?)
    }

    /// Has Cargo watch all that could outdate the stored result for `units`.
    fn watch_stored<'a>(
        &self,
        cargo: &CargoOutput,
        units: &'a [Unit],
        provenance: impl Iterator<Item = &'a Provenance>,
    ) -> Result<()> {
        let files =
            provenance.flat_map(Provenance::files).chain(units.iter().map(|unit| &unit.path));
        let dirs = self.build.dirs().iter().map(|dir| self.roots.root.join(dir));
        let files: Vec<_> =
            files.map(|path| self.roots.absolute(path)).filter(|path| path.exists()).collect();
        // A new header in one of these folders could take another's place.
        let includes =
            units.iter().flat_map(|unit| &unit.includes).map(|dir| self.roots.absolute(dir));
        let folders = files
            .iter()
            .filter_map(|file| file.parent().map(Path::to_owned))
            .chain(includes)
            .chain(dirs);
        let paths = folders.chain(files.iter().cloned()).collect();
        cargo.watch(&self.roots, &Inputs::default(), paths, &self.env.watched())
    }
}
