//! Builds one unit of any kind, unless the cache has all of it.

use super::{BuiltUnit, cuda_file, kernel_choice, linked, ptx_file, targets, unbuilt};
use crate::cache::Digest;
use crate::config::targets::Target;
use crate::config::{Language, Unit};
use crate::error::Result;
use crate::tools::Session;
use std::collections::BTreeSet;

/// Builds `unit`, or takes it whole from the cache.
pub(crate) fn build(session: &Session, unit: &Unit, targets: &[Target]) -> Result<BuiltUnit> {
    let mut archs: BTreeSet<_> = targets.iter().map(|target| target.code.arch()).collect();
    archs.retain(|arch| session.nvcc.toolkit.archs.iter().any(|known| known.number == arch.number));
    archs.insert(session.nvcc.toolkit.oldest_arch());
    let describe = |&arch| {
        let plan = session.plan(unit, arch)?;
        let root = plan.tool_env.records_lines.then_some(&session.roots().root);
        Ok((
            session.preprocess_key(unit, &plan.tool_env, &plan.preprocess),
            plan.tools().map(|tool| plan.tool_env.key(tool)),
            root,
        ))
    };
    let commands = archs.iter().map(describe).collect::<Result<Vec<_>>>()?;
    let key = Digest::with_crate_version((unit, targets, commands));
    if let Some((inputs, built, fatbins)) = session.cache.get_traced(key, &session.snapshot) {
        return Ok(BuiltUnit { inputs, fatbins, ..built });
    }
    let mut built = match unit.language {
        Language::Ptx => ptx_file::build(session, unit, targets)?,
        _ if unit.relocatable => linked::build(session, unit, targets)?,
        _ => cuda_file::build(session, unit, targets)?,
    };
    if targets.is_empty() {
        built.warnings.push(targets::no_code_warning(unit));
        if unit.language == Language::Ptx {
            built.variant = unbuilt::ptx_file(session, unit)?;
        }
    }
    kernel_choice::mark_left_out(unit, &mut built.variant);
    built.inputs.volatile |= session.snapshot.saw_an_edit();
    session.cache.put_traced(key, &built.inputs, &built, &built.fatbins);
    Ok(built)
}
