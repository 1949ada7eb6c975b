//! The surroundings of one build: its environment, its folders, and Cargo if that runs it.

use crate::cache::Inputs;
use crate::config::targets::{Request, TARGET_VARS, defaults};
use crate::config::{Build, EnvOverrides, KernelList, Product, Unit};
use crate::env::Env;
use crate::error::{IoContext, Result};
use crate::output::CargoOutput;
use crate::roots::Roots;
use crate::tools::Session;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) struct BuildContext<'a> {
    pub build: &'a Build,
    pub env: Env,
    pub roots: Roots,
    /// `None` outside a build script.
    pub cargo: Option<CargoOutput>,
}

impl<'a> BuildContext<'a> {
    pub fn new(build: &'a Build) -> Result<Self> {
        let env = Env::new(&build.env);
        let var = |name| cargo_var(build, &env, name);
        let package = var("CARGO_MANIFEST_DIR").map(Path::new);
        let root = build.root.as_deref().or(package).unwrap_or(Path::new("."));
        let roots = Roots {
            root: std::path::absolute(root).io_context("find", root)?,
            out_dir: var("OUT_DIR").map(PathBuf::from),
        };
        let triple = var("TARGET").map(|triple| triple.to_string_lossy().into_owned());
        let start = |(dir, triple)| CargoOutput::start(dir, triple, roots.clone());
        let cargo = roots.out_dir.as_deref().zip(triple).map(start).transpose()?;
        Ok(Self { build, env, roots, cargo })
    }

    /// The units as the build script alone describes them. Prebuilt kernels are compared with these.
    pub fn declared_units(&self, product: Product) -> Result<Vec<Unit>> {
        self.build.units(&self.roots, &EnvOverrides::default(), product)
    }

    /// The units that are compiled, with what the environment adds.
    pub fn units(&self, product: Product) -> Result<Vec<Unit>> {
        let mut overrides = self.overrides()?;
        let package = self.cargo_text("CARGO_MANIFEST_DIR").map(Path::new);
        overrides.list = KernelList::read(&self.env, package)?.map(Arc::new);
        self.build.units(&self.roots, &overrides, product)
    }

    pub fn overrides(&self) -> Result<EnvOverrides> {
        let host = self.cargo_text("HOST").unwrap_or(env!("HOST"));
        EnvOverrides::of(self.build, &self.env, &self.roots.root, self.target_triple(), host)
    }

    /// The targets that the build script or the environment asks for, or else the default ones.
    pub fn request(&self, session: &Session) -> Result<Request> {
        let toolkit = &session.nvcc.toolkit;
        let asked = match &self.build.archs {
            Some(list) => Some(("the target list", list.as_ref())),
            None => self.env.first(&TARGET_VARS),
        };
        if let Some((origin, list)) = asked {
            let local_gpus = || session.nvcc.local_gpus();
            return Request::parse(&list.to_string_lossy(), &toolkit.archs, local_gpus).map_err(
                |error| error.about(format!("{origin} {list:?} with toolkit {}", toolkit.version)),
            );
        }
        let is_cross_build = self.cargo_text("TARGET") != self.cargo_text("HOST");
        let local_gpus = match self.cargo_text("PROFILE") {
            Some("debug") if is_cross_build => Some(Vec::new()),
            Some("debug") => Some(session.nvcc.local_gpus()?),
            _ => None,
        };
        let for_arm = self.target_triple().unwrap_or(env!("HOST")).starts_with("aarch64");
        Ok(defaults(&toolkit.archs, local_gpus.as_deref(), for_arm))
    }

    /// Has Cargo watch the `inputs` of `units`, and all else that the compilers used.
    pub fn watch(
        &self,
        session: &Session,
        cargo: &CargoOutput,
        units: &[Unit],
        inputs: &Inputs,
    ) -> Result<()> {
        // A file without targets has had no reason to ask for its tools.
        for unit in units {
            session.nvcc.any_plan(&unit.flags)?;
        }
        let toolkit = session.nvcc.dependencies();
        let dirs = self.build.dirs().iter().map(|dir| self.roots.root.join(dir));
        let mut variables = BTreeSet::from_iter(self.env.watched());
        variables.extend(toolkit.variables.iter().map(String::as_str));
        let list = units.iter().find_map(|unit| unit.list.as_deref());
        let list_files = list.into_iter().flat_map(KernelList::files).cloned();
        let others = dirs.chain(toolkit.files).chain(list_files).collect();
        cargo.watch(&self.roots, inputs, others, &Vec::from_iter(variables))
    }

    fn target_triple(&self) -> Option<&str> {
        self.build.target.as_deref().or(self.cargo_text("TARGET"))
    }

    fn cargo_text(&self, name: &str) -> Option<&str> {
        cargo_var(self.build, &self.env, name)?.to_str()
    }
}

/// What Cargo tells a build script. A build with its own `out_dir` is not one.
fn cargo_var<'e>(build: &Build, env: &'e Env, name: &str) -> Option<&'e OsStr> {
    env.unwatched(name).filter(|_| build.out_dir.is_none())
}
