//! Builds a `.cu` file: in shards where that is safe and pays, and otherwise whole.

use super::code::{self, Outcome, Piece};
use super::{Built, variant};
use crate::config::Unit;
use crate::cpp::{self, Cut, Lines, Shard};
use crate::error::{Error, ErrorKind, Result, unless_rejected};
use crate::exec::{Label, Stage, parallel_map};
use crate::inspect::diagnostics;
use crate::signatures::{Api, Survey};
use crate::steps::Session;
use crate::targets::Target;
use crate::toolkit::{Mode, Version};
use cuda_model::Arch;
use std::collections::{BTreeMap, BTreeSet};

struct Job<'a> {
    session: &'a Session<'a>,
    unit: &'a Unit,
    title: String,
    targets: &'a [Target],
    fronts: BTreeSet<Arch>,
    survey: Survey,
    api: Api,
}

pub(super) fn build(session: &Session, unit: &Unit, targets: &[Target]) -> Result<Built> {
    let fronts: BTreeSet<_> = targets.iter().map(|target| target.front).collect();
    let survey = Survey::take(session, unit, &fronts)?;
    let api = Api::gather(session, unit, &survey, &fronts)?;
    let job = Job { session, unit, title: unit.title(), targets, fronts, survey, api };

    let mut built = Built { inputs: job.survey.inputs(), ..Built::default() };
    // The highest architecture's text stands for all, so that the plan does not depend on the targets.
    let scale = job.survey.sources().next_back().map_or(1, |(_, source)| source.shard_scale());
    let shards = cpp::plan(&job.api.groups(&job.survey), scale, unit.kernels_per_shard);
    let mut outcomes = None;
    if unit.split && shards.len() > 1 {
        match job.split(&shards) {
            Err(why) if why.kind() == ErrorKind::Compile => built.unsplit = Some(why.to_string()),
            result => outcomes = Some(result?),
        }
    }
    let weight = shards.iter().map(|shard| shard.weight).sum();
    let outcomes = outcomes.map_or_else(|| job.whole(weight).map(|outcome| vec![outcome]), Ok)?;

    let mut warnings = Vec::new();
    for &front in &job.fronts {
        warnings
            .extend(session.nvcc.recipe(&unit.flags, front, Mode::Build)?.setting.warnings.clone());
        warnings.extend(diagnostics::messages(&job.survey.built(front).log));
    }
    warnings.extend(outcomes.iter().flat_map(|outcome| outcome.warnings.clone()));
    let images: Vec<_> = outcomes.into_iter().filter_map(|outcome| outcome.image).collect();
    let described = variant::from_source(unit, &job.survey, &job.api)?;
    (built.variant, built.fatbins) = described.finish(unit, images);
    if built.variant.kernels.is_empty() && !job.api.0.is_empty() {
        let fix = "`instantiate` its templates, or `exclude` it";
        warnings.push(format!("{}: warning: it has no kernels; {fix}", unit.name));
    }
    built.warnings = diagnostics::distinct(warnings);
    Ok(built)
}

impl Job<'_> {
    /// Compiles the shards. An error of the kind `Compile` says why the file must stay whole.
    fn split(&self, shards: &[Shard]) -> Result<Vec<Outcome>> {
        let Self { session, unit, targets, survey, .. } = self;
        let Some(&first) = self.fronts.first() else { return Ok(Vec::new()) };
        let recipe = session.nvcc.recipe(&unit.flags, first, Mode::Build)?;
        let state = self.api.0.values().flat_map(|probed| &probed.globals).next();
        let obstacle = (recipe.is_debug().then(|| "it is built for a debugger".to_owned()))
            .or_else(|| {
                (session.nvcc.toolkit.version < Version(12, 8, 0))
                    .then(|| "that needs toolkit 12.8".to_owned())
            })
            .or_else(|| {
                state.map(|global| format!("its kernels can share the variable {}", global.name))
            })
            .or_else(|| self.api.0.keys().find_map(|&arch| survey.texts[&arch].source.tie()));
        obstacle.map_or(Ok(()), |why| Err(Error::compile(why)))?;

        let lines = if recipe.setting.records_lines { Lines::Kept } else { Lines::Dropped };
        let mut tasks: Vec<_> = shards.iter().enumerate().map(Some).chain([None]).collect();
        tasks.sort_by_key(|task| task.map(|(_, shard)| std::cmp::Reverse(shard.weight)));
        let mut outcomes = parallel_map(&tasks, session.width(), |task| {
            let Some((index, shard)) = *task else { return Ok((0, self.check()?)) };
            let label = Label {
                file: &self.title,
                arch: None,
                kernels: &shard.kernels,
                priority: shard.weight,
            };
            let text = |arch| survey.built(arch).source.shard(shard, lines);
            Ok((index + 1, code::compile(session, unit, label, Piece::Shard, targets, text)?))
        })?;
        outcomes.sort_by_key(|(index, _)| *index);
        let outcomes: Vec<_> = outcomes.into_iter().map(|(_, outcome)| outcome).collect();
        self.verify(&outcomes)?;
        Ok(outcomes)
    }

    /// Runs the front end once over all of the user's code, for the messages that no shard would give.
    fn check(&self) -> Result<Outcome> {
        let mut texts = Vec::<(Arch, Vec<u8>)>::new();
        for &arch in &self.fronts {
            let text =
                self.survey.built(arch).source.whole(Cut::Library, |name| self.unit.wants(name));
            if texts.iter().all(|(_, other)| *other != text) {
                texts.push((arch, text));
            }
        }
        let logs = parallel_map(&texts, self.session.width(), |(arch, text)| {
            let recipe = self.session.nvcc.recipe(&self.unit.flags, *arch, Mode::Check)?;
            Ok(self
                .session
                .compile(Stage::Check, Label::urgent(&self.title).on(*arch), &recipe, text, false)?
                .log)
        })?;
        Ok(Outcome { warnings: diagnostics::messages(&logs.join("\n")), ..Outcome::default() })
    }

    /// Compiles the file as one piece. Only the uncut text gives an error that the user sees.
    fn whole(&self, priority: u64) -> Result<Outcome> {
        let compile = |piece, cut| {
            let label = Label { file: &self.title, priority, ..Label::default() };
            let text = |arch| {
                Some(self.survey.built(arch).source.whole(cut, |name| self.unit.wants(name)))
            };
            code::compile(self.session, self.unit, label, piece, self.targets, text)
        };
        if self.unit.split
            && self.fronts.iter().all(|&arch| self.survey.built(arch).source.can_be_cut())
        {
            let trimmed = unless_rejected(compile(Piece::Trimmed, Cut::Library))?;
            if let Some(outcome) =
                trimmed.filter(|outcome| self.verify(std::slice::from_ref(outcome)).is_ok())
            {
                return Ok(outcome);
            }
        }
        compile(Piece::Plain, Cut::Nothing)
    }

    /// Checks that each kernel was compiled exactly once for each target, and is in one image only.
    fn verify(&self, outcomes: &[Outcome]) -> Result<()> {
        let fail = |identity: &str, what| {
            Err(Error::compile(format!("the kernel {identity} would be {what}")))
        };
        let (mut homes, mut compiled) = (BTreeMap::new(), BTreeSet::new());
        for (index, image) in
            outcomes.iter().filter_map(|outcome| outcome.image.as_ref()).enumerate()
        {
            for (entry, kernel) in
                image.entries.iter().flat_map(|entry| entry.kernels.iter().map(move |k| (entry, k)))
            {
                compiled.insert((entry.target.front, &kernel.identity));
                if *homes.entry(&kernel.identity).or_insert(index) != index {
                    return fail(&kernel.identity, "in two shards");
                }
            }
        }
        let probed = self
            .fronts
            .iter()
            .flat_map(|&arch| self.api.0[&arch].kernels.keys().map(move |id| (arch, id)));
        let stubbed = outcomes
            .iter()
            .flat_map(|outcome| &outcome.stubs)
            .map(|(arch, identity)| (*arch, identity));
        let wanted = |(_, identity): &(Arch, &String)| {
            self.unit.wants(crate::inspect::symbols::path(identity).pop().unwrap_or_default())
        };
        match probed.chain(stubbed.filter(wanted)).find(|kernel| !compiled.contains(kernel)) {
            Some((_, identity)) => fail(identity, "lost"),
            None => Ok(()),
        }
    }
}
