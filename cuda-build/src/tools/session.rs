//! What all the steps of one build share.

use crate::cache::{Cache, Digest, FsSnapshot, TempDir, temporary};
use crate::config::Unit;
use crate::cpp::Conditions;
use crate::cpp::directives::DirectiveList;
use crate::env::Env;
use crate::error::{IoContext, Result};
use crate::roots::Roots;
use crate::scheduler::{OnceMap, Scheduler};
use crate::toolkit::{Nvcc, NvccPlan, PlanKind};
use cuda_model::Arch;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub(crate) struct Session<'a> {
    pub env: &'a Env,
    pub cache: &'a Cache,
    pub scheduler: &'a Scheduler,
    pub nvcc: Nvcc<'a>,
    pub snapshot: FsSnapshot,
    /// Where tools write.
    scratch: PathBuf,
    /// This build's own folder in there, from when the first tool runs.
    own_scratch: OnceLock<Result<temporary::Folder>>,
    directives: OnceMap<String, Arc<DirectiveList>>,
    conditions: OnceMap<String, Arc<Conditions>>,
}

impl<'a> Session<'a> {
    pub fn new(
        env: &'a Env,
        cache: &'a Cache,
        scheduler: &'a Scheduler,
        nvcc: Nvcc<'a>,
        snapshot: FsSnapshot,
        scratch: PathBuf,
    ) -> Self {
        temporary::clear_abandoned(&scratch);
        Self {
            env,
            cache,
            scheduler,
            nvcc,
            snapshot,
            scratch,
            own_scratch: OnceLock::new(),
            directives: OnceMap::default(),
            conditions: OnceMap::default(),
        }
    }

    /// The folders that paths start from.
    pub fn roots(&self) -> &Roots {
        &self.snapshot.roots
    }

    /// How nvcc would compile `unit` for `arch`.
    pub fn plan(&self, unit: &Unit, arch: Arch) -> Result<Arc<NvccPlan>> {
        self.nvcc.plan(&unit.flags, arch, PlanKind::Build)
    }

    /// What `compute` makes of `inputs`, from the cache if this version of the crate has computed it before.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        inputs: impl Hash,
        compute: impl FnOnce() -> T,
    ) -> T {
        let key = Digest::with_crate_version(inputs);
        self.cache.get(key).map(|(known, _)| known).unwrap_or_else(|| {
            let computed = compute();
            self.cache.put(key, &computed, &[]);
            computed
        })
    }

    /// How many tasks to have ready, so that no slot waits while one reads or writes.
    pub fn width(&self) -> usize {
        self.scheduler.slots.width() + 1
    }

    /// What the file at `path` says about architectures.
    pub fn conditions(&self, path: &str) -> Arc<Conditions> {
        self.conditions.get(path.to_owned(), || {
            Arc::new(Conditions::scan(&self.snapshot.read(path).unwrap_or_default()))
        })
    }

    /// The directives of the file at `path` that can make the preprocessor look for headers.
    pub(super) fn directives(&self, path: &str) -> Arc<DirectiveList> {
        self.directives.get(path.to_owned(), || {
            Arc::new(DirectiveList::scan(&self.snapshot.read(path).unwrap_or_default()))
        })
    }

    /// Where the toolkit's libraries are for `unit`.
    pub fn library_dirs(&self, unit: &Unit) -> Result<Vec<PathBuf>> {
        Ok(self.nvcc.any_plan(&unit.flags)?.tool_env.library_dirs.clone())
    }

    /// A folder with this crate's device headers that stays after the build.
    pub fn lasting_headers(&self) -> Result<PathBuf> {
        super::own_headers::write(&self.scratch)
    }

    /// A folder for one run of a tool.
    pub(super) fn scratch(&self) -> Result<TempDir> {
        let make =
            || temporary::Folder::new(&self.scratch).io_context("make a folder in", &self.scratch);
        let own = self.own_scratch.get_or_init(make).as_ref().map_err(Clone::clone)?.path();
        TempDir::new(own, "run-").io_context("make a folder in", &self.scratch)
    }
}
