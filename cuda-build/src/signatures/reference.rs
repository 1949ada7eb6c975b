//! What the front end makes of the uncut file. Probes and shards are compared with it.

use crate::cache::Digest;
use crate::config::Unit;
use crate::cpp::{Body, Kept, KernelDefinition, Lines, Source};
use crate::error::{ErrorKind, Result};
use crate::inspect::{Lowered, UnreadableLowered, diagnostics};
use crate::scheduler::{Label, Stage, parallel_map};
use crate::toolkit::{PlanKind, Version};
use crate::tools::Session;
use cuda_model::Arch;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The first toolkit with `-fdevice-syntax-only`.
const CHECKS_SYNTAX: Version = Version(12, 8, 0);

/// The uncut file on several architectures. Those with equal text share one.
pub(crate) type References = BTreeMap<Arch, Arc<UncutReference>>;

/// The uncut file on one architecture.
pub(crate) struct UncutReference {
    pub lowered: Result<Lowered, UnreadableLowered>,
    pub warnings: Vec<String>,
}

impl UncutReference {
    /// Whether the toolkit can make one without generating code.
    pub fn is_cheap(session: &Session) -> bool {
        session.nvcc.toolkit.version >= CHECKS_SYNTAX
    }

    /// From a run of the front end on the uncut text.
    pub fn new(lowered: Result<Lowered, UnreadableLowered>, log: &str) -> Self {
        Self { lowered, warnings: diagnostics::messages(log) }
    }

    /// Runs the front end, without code generation, on each of `sources`. Its errors are nvcc's own.
    pub fn of_each<'a>(
        session: &Session,
        unit: &Unit,
        sources: impl IntoIterator<Item = (Arch, &'a Source)>,
    ) -> Result<References> {
        // One run serves all architectures that have the same text.
        let mut runs = Vec::<(Arch, &Source)>::new();
        let mut run_of = BTreeMap::new();
        for (arch, source) in sources {
            let same = runs.iter().position(|(_, other)| other.text == source.text);
            run_of.insert(arch, same.unwrap_or(runs.len()));
            runs.extend(same.is_none().then_some((arch, source)));
        }
        let references = parallel_map(&runs, session.width(), |&(arch, source)| {
            Self::of(session, unit, arch, source).map(Arc::new)
        })?;
        Ok(run_of.into_iter().map(|(arch, run)| (arch, references[run].clone())).collect())
    }

    fn of(session: &Session, unit: &Unit, arch: Arch, source: &Source) -> Result<Self> {
        let kind = if Self::is_cheap(session) { PlanKind::Check } else { PlanKind::Build };
        let plan = session.nvcc.plan(&unit.flags, arch, kind)?;
        // Of all that a check gives, only its messages have positions. Clang's names of lambdas do too.
        let tokens = source.without_positions().filter(|_| !plan.has_clang());
        let command = plan.tool_env.key(&plan.compile);
        let key = tokens.map(|tokens| Digest::with_crate_version(("check", command, tokens)));
        if let Some((lowered, _)) = key.and_then(|key| session.cache.get(key)) {
            return Ok(Self::new(lowered, ""));
        }
        let title = unit.title();
        let check = |text: &[u8]| {
            session.compile(Stage::Check, Label::urgent(&title).on(arch), &plan, text)
        };
        let output = match (check(&source.text), key) {
            (Ok(output), Some(key)) if output.log.is_empty() => {
                let lowered = output.lowered();
                session.cache.put(key, &lowered, &[]);
                return Ok(Self::new(lowered, ""));
            }
            // `only` can leave out kernels that do not compile. Then nvcc has no code to differ from.
            (Err(error), _) if error.kind() == ErrorKind::Compile && unit.only.is_some() => {
                let body = |_, kernel: &KernelDefinition| match unit.wants(&kernel.name) {
                    true => Body::Own,
                    false => Body::Other(String::new()),
                };
                check(
                    &source
                        .cut("", &vec![Kept::Defined; source.items.len()], Lines::Kept, body)
                        .bytes,
                )
            }
            (result, _) => result,
        }?;
        Ok(Self::new(session.lowered(&output), &output.log))
    }
}
