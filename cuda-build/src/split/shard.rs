//! Compiles one shard to PTX.

use super::messages::{self, QUIET_PRELUDE};
use super::plan::Part;
use super::ptx_reuse::front_end_class;
use super::ptx_uses::Uses;
use super::{Blocker, Shard, SplitError};
use crate::cache::Digest;
use crate::config::Unit;
use crate::cpp::{Body, CutText, Kept, KernelDefinition, Lines, Source, find};
use crate::error::Result;
use crate::inspect::{Asserts, Lowered, UnreadableLowered, symbols};
use crate::scheduler::{Label, Stage, parallel_map};
use crate::signatures::PreprocessedByArch;

use crate::tools::Session;
use cuda_model::{Arch, ptx};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The comment in the PTX of a kernel whose body was left out. Such entries are deleted, so that a
/// stray reference to one fails the shard.
const STUB_MARK: &str = "cuda_build_stub";

const INSTANCE: &str = "__cuda_build_instance_";

const INSTANCE_HASH: &str =
    "__attribute__((device)) constexpr unsigned __cuda_build_hash(const char* s) {
  unsigned h = 2166136261u;
  while (*s) h = (h ^ (unsigned char)*s++) * 16777619u;
  return h ^ h >> 16;
}
";

/// Compiles the shards of one file.
pub(crate) struct ShardCompiler<'a> {
    pub session: &'a Session<'a>,
    pub unit: &'a Unit,
    pub preprocessed: &'a PreprocessedByArch,
    /// The file has no other shard, so this one has all of the user's code.
    pub is_alone: bool,
}

/// One run of the front end, which serves all the architectures that would get the same PTX.
pub(crate) struct FrontEndRun<'a> {
    /// The architecture that the front end is run for.
    arch: Arch,
    /// All that it serves, from `arch` up.
    archs: Vec<Arch>,
    text: CutText<'a>,
}

/// The PTX of a shard, without its stubs.
pub(crate) struct ShardPtx {
    /// The architectures that it serves, lowest first.
    pub archs: Vec<Arch>,
    text: Vec<u8>,
    /// The identities of its kernels.
    pub kernels: BTreeSet<String>,
    /// The outline of `text`. Of its spans, only the target's still holds.
    pub module: ptx::Module,
    pub warnings: Vec<String>,
    pub uses: Uses,
    /// The most bytes that each variable in constant memory takes, also those that were deleted.
    pub(super) constant_bytes: BTreeMap<String, usize>,
    pub(super) has_uncalled_function: bool,
    pub(super) lowered: Result<Lowered, UnreadableLowered>,
}

impl<'a> ShardCompiler<'a> {
    /// The runs that give `shard` for the `archs` which have any of it.
    pub fn runs(&self, shard: &Shard, archs: &BTreeSet<Arch>) -> Result<Vec<FrontEndRun<'a>>> {
        let mut runs = Vec::<(Arch, FrontEndRun)>::new();
        for &arch in archs {
            let source = &self.preprocessed.built(arch).source;
            let own = source.kernels().filter(|(_, kernel)| shard.has(&kernel.name));
            let own = Vec::from_iter(own.map(|(index, _)| index));
            if own.is_empty() && shard.globals.is_empty() {
                continue;
            }
            let mut roots = source.instantiators(&own);
            roots.extend(users_helpers(source).filter(|_| self.is_alone));
            roots.retain(|&index| !shard.is_other_instance(source, index));
            let kept = source.select(roots, |index| own.binary_search(&index).is_ok());
            let plan = self.session.plan(self.unit, arch)?;
            let lines = if plan.tool_env.records_lines { Lines::Kept } else { Lines::Dropped };
            let text = shard.text(source, &kept, lines);
            let class =
                front_end_class(arch, &text.bytes, &plan, self.session.nvcc.toolkit.version);
            match runs
                .iter_mut()
                .find(|(other, run)| *other == class && run.text.bytes == text.bytes)
            {
                Some((_, run)) => run.archs.push(arch),
                None => runs.push((class, FrontEndRun { arch, archs: vec![arch], text })),
            }
        }
        Ok(runs.into_iter().map(|(_, run)| run).collect())
    }

    /// The run that leaves out nothing but the bodies of other kernels.
    pub fn full_run(&self, shard: &Shard, arch: Arch) -> FrontEndRun<'a> {
        let source = &self.preprocessed.built(arch).source;
        let kept = |index| match shard.is_other_instance(source, index) {
            true => Kept::Dropped,
            false => Kept::Defined,
        };
        let kept = Vec::from_iter((0..source.items.len()).map(kept));
        FrontEndRun { arch, archs: vec![arch], text: shard.text(source, &kept, Lines::Kept) }
    }

    /// Carries out `run`. The result is right only if [`UncutFile::check`](super::UncutFile::check) says so.
    pub fn compile(
        &self,
        shard: &Shard,
        run: &FrontEndRun,
        label: Label,
    ) -> Result<ShardPtx, SplitError> {
        let session = self.session;
        let arch = run.arch;
        let plan = session.plan(self.unit, arch)?;
        let output = session.compile(Stage::Compile, label.on(arch), &plan, &run.text.bytes)?;
        let text = &output.ptx;
        let mut module = ptx::Module::parse(text).map_err(Blocker::UnreadablePtx)?;
        let uses: Uses = session.cached(("uses", text), || Uses::of(text, &module));
        let is_stub =
            |entry: &ptx::Entry| find(&text[entry.span.clone()], STUB_MARK.as_bytes()).is_some();
        let (stubs, entries): (Vec<_>, Vec<_>) =
            std::mem::take(&mut module.entries).into_iter().partition(is_stub);
        let kernels =
            BTreeSet::from_iter(entries.iter().map(|entry| symbols::identity(&entry.name)));
        let mut deleted = Vec::from_iter(stubs.into_iter().map(|stub| stub.span));
        let in_bank = module.variables.iter().filter(|it| it.is_constant_memory);
        let constant_bytes =
            in_bank.map(|it| (symbols::identity(&it.name), it.storage.size + it.storage.align));
        let constant_bytes = constant_bytes.collect();
        let used = uses.reach(kernels.iter().chain(&shard.globals));
        let is_unused = |name: &str| !used.contains(&symbols::identity(name));
        let has_uncalled_function = module.functions.iter().any(|it| is_unused(&it.name));
        if !self.is_alone && !has_uncalled_function {
            // Every shard declares every variable, and each copy would take memory of its own.
            deleted.extend(
                module.variables.extract_if(.., |it| is_unused(&it.name)).map(|it| it.span),
            );
        }
        module.entries = entries;
        Ok(ShardPtx {
            archs: run.archs.clone(),
            // Debug information refers to the stubs, so there they stay.
            text: if plan.is_debug() { text.clone() } else { without(text, deleted) },
            kernels,
            module,
            constant_bytes,
            has_uncalled_function,
            warnings: messages::of_code_generation(&run.text, &output.log),
            uses,
            lowered: session.lowered(&output),
        })
    }

    /// Generates code for all of the user's functions but kernels, for the messages about those that
    /// no kernel calls.
    pub fn check_helpers(
        &self,
        archs: impl Iterator<Item = Arch>,
        label: Label,
    ) -> Result<Vec<String>> {
        let mut texts = Vec::<(Arch, CutText)>::new();
        for arch in archs {
            let source = &self.preprocessed.built(arch).source;
            let device_code =
                users_helpers(source).filter(|&it| !source.items[it].is_plain_host_code);
            let kept = source.select(device_code, |_| false);
            let text = source.cut(
                QUIET_PRELUDE,
                &kept[..source.compiled_items],
                Lines::Dropped,
                |_, _| Body::Other(String::new()),
            );
            if texts.iter().all(|(_, other)| other.bytes != text.bytes) {
                texts.push((arch, text));
            }
        }
        let warnings = parallel_map(&texts, self.session.width(), |(arch, text)| {
            let plan = self.session.plan(self.unit, *arch)?;
            let output = self.session.compile(Stage::Check, label.on(*arch), &plan, &text.bytes)?;
            Ok(messages::of_code_generation(text, &output.log))
        })?;
        Ok(warnings.concat())
    }
}

/// The name of the function that instantiates the kernel with this `identity` in a library's text.
pub(crate) fn instance_function(identity: &str) -> String {
    format!("{INSTANCE}{}", Digest::of(identity).short())
}

/// The user's items that are not kernels.
fn users_helpers(source: &Source) -> impl Iterator<Item = usize> {
    let items = source.items[..source.compiled_items].iter().enumerate();
    items.filter(|(_, item)| !item.is_library && item.kernel.is_none()).map(|(index, _)| index)
}

impl Shard {
    pub(super) fn has(&self, name: &str) -> bool {
        self.kernels.binary_search_by(|it| it[..].cmp(name)).is_ok()
    }

    /// Whether the item at `index` makes another instantiation than the one that this shard is for.
    fn is_other_instance(&self, source: &Source, index: usize) -> bool {
        let text = &source.text[source.items[index].span.clone()];
        let name = text.strip_prefix(b"void ").filter(|it| it.starts_with(INSTANCE.as_bytes()));
        let own = self.instance.as_deref();
        name.zip(own)
            .is_some_and(|(name, own)| !name.starts_with(instance_function(own).as_bytes()))
    }

    fn text<'a>(&self, source: &'a Source, kept: &[Kept], lines: Lines) -> CutText<'a> {
        let Part { index: part, count: parts } = self.part;
        let stub = format!("asm volatile(\"trap; // {STUB_MARK}\");");
        let body = |_, kernel: &KernelDefinition| match self.has(&kernel.name) {
            true if parts > 1 && kernel.is_template => Body::Between(
                format!(
                    "if constexpr (__cuda_build_hash(__PRETTY_FUNCTION__) % {parts} == {part})"
                ),
                format!("else {{ {stub} }}"),
            ),
            true if part == 0 => Body::Own,
            _ => Body::Other(stub.clone()),
        };
        let prelude = [QUIET_PRELUDE, if parts > 1 { INSTANCE_HASH } else { "" }].concat();
        source.cut(&prelude, &kept[..source.compiled_items], lines, body)
    }
}

impl ShardPtx {
    /// Whether its code can still fail an `assert`. The toolkit's function for that is `__assertfail`.
    pub(super) fn asserts(&self) -> Asserts {
        if find(&self.text, b"__assert").is_some() { Asserts::Kept } else { Asserts::Removed }
    }

    /// Its text in a file whose dynamic shared memory has the alignment `align`. ptxas rounds the
    /// static shared memory of every kernel in a module to that, also for an array that none uses.
    pub fn text_with(&self, align: Option<usize>) -> Vec<u8> {
        let missing = align.filter(|_| self.module.dynamic_shared_aligns.is_empty());
        let array = missing
            .map(|align| format!("\n.extern .shared .align {align} .b8 __cuda_build_dynamic[];\n"));
        [&self.text[..], array.unwrap_or_default().as_bytes()].concat()
    }
}

/// `text` without the `spans`, which are equal or apart.
fn without(text: &[u8], mut spans: Vec<Range<usize>>) -> Vec<u8> {
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    let mut shorter = Vec::with_capacity(text.len());
    let mut at = 0;
    for span in spans {
        shorter.extend_from_slice(&text[at..span.start]);
        at = span.end;
    }
    shorter.extend_from_slice(&text[at..]);
    shorter
}
