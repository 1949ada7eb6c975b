//! Asks the compiler for signatures, by compiling the kernels with debug information and no bodies.

use super::dwarf::Probed;
use super::probe_source::{self, Extent, Fields, Questions};
use crate::config::Unit;
use crate::cpp::Source;
use crate::error::{Error, Result, unless_rejected};
use crate::inspect::{Lowered, UnreadableLowered};
use crate::scheduler::{Label, Stage};
use crate::toolkit::PlanKind;
use crate::tools::Session;
use cuda_model::Arch;
use cuda_model::signature::{Record, Signature, Type};
use std::sync::Arc;

/// What a probe revealed, and how the front end understood its text.
pub(super) struct Answer {
    pub probed: Probed,
    /// `None` if the probe had all of the text, and so needs no check.
    pub lowered: Option<Arc<Result<Lowered, UnreadableLowered>>>,
}

/// What `source` defines on `arch`, from the first extent from `least` on that compiles. It fails with
/// the compiler's messages if none does.
pub(super) fn run(
    session: &Session,
    unit: &Unit,
    arch: Arch,
    source: &Source,
    least: Extent,
) -> Result<Answer> {
    let plan = session.nvcc.plan(&unit.flags, arch, PlanKind::Probe)?;
    let title = unit.title();
    let compile = |extent, questions: &Questions| {
        let text = probe_source::text(source, extent, questions);
        let output = session.compile(Stage::Probe, Label::urgent(&title).on(arch), &plan, &text)?;
        let probed = Probed::read(&output.ptx).map_err(|why| {
            Error::toolkit(format!("cannot read the signatures of {title}")).because(why)
        })?;
        let lowered =
            (extent < Extent::Everything).then(|| Arc::new(session.declarations(&output)));
        Ok(Answer { probed, lowered })
    };
    let ask = |extent| {
        let mut questions = Questions::default();
        let mut answer = compile(extent, &questions)?;
        // Each round can uncover the fields of a class that was only named before.
        while ask_for_types(&mut questions, &answer.probed) {
            let mut fuller = None;
            for attempt in questions.attempts() {
                fuller = unless_rejected(compile(extent, &attempt))?;
                if fuller.is_some() {
                    questions = attempt;
                    break;
                }
            }
            match fuller {
                Some(fuller) => answer = fuller,
                None => break,
            }
        }
        Ok(answer)
    };
    for extent in
        [Extent::Declarations, Extent::AllButKernels].into_iter().filter(|&it| it >= least)
    {
        if let Some(answer) = unless_rejected(ask(extent))? {
            return Ok(answer);
        }
    }
    ask(Extent::Everything)
}

/// Has `probe` describe in full the records and enums that `probed` met. False if it does already.
fn ask_for_types(probe: &mut Questions, probed: &Probed) -> bool {
    let before = probe.clone();
    for kernel in probed.kernels.values() {
        let mut ask = |name| probe.kernels.entry(kernel.base.clone()).or_default().insert(name);
        let Signature::Cpp(params) = &kernel.signature else {
            ask(None);
            continue;
        };
        for param in params {
            let is_open = match &param.ty {
                // PTX gives the alignment of a record that is passed by value.
                Type::Record(record) => has_open_field(record, &mut probe.fields),
                other => is_open(other, &mut probe.fields),
            };
            if is_open {
                ask(param.name.clone());
            }
            note_open_fields(&param.pointees, &mut probe.fields);
        }
    }
    for global in &probed.globals {
        if is_open(&global.ty, &mut probe.fields) {
            probe.globals.insert(global.name.clone());
        }
        note_open_fields(&global.pointees, &mut probe.fields);
    }
    *probe != before
}

/// Whether `ty` has a record whose fields or alignment the plain probe leaves open, or an enum, whose
/// sign it does. The fields that lead to them go into `fields`.
fn is_open(ty: &Type, fields: &mut Fields) -> bool {
    match ty {
        Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } => is_open(inner, fields),
        Type::Record(record) => has_open_field(record, fields) || record.size % 2 == 0,
        Type::Opaque(_) | Type::Enum(_) => true,
        Type::Void | Type::Scalar(_) => false,
    }
}

fn has_open_field(record: &Record, fields: &mut Fields) -> bool {
    has_open_member(record, record.size, fields)
}

/// `record` is a class of `owner_size` bytes, or an anonymous member of one.
fn has_open_member(record: &Record, owner_size: usize, fields: &mut Fields) -> bool {
    let mut found = false;
    for field in &record.fields {
        match &field.ty {
            Type::Record(inner) if field.name.is_empty() => {
                found |= has_open_member(inner, owner_size, fields);
            }
            ty if !field.name.is_empty() && is_open(ty, fields) => {
                let noted = fields.entry(field.name.clone()).or_default();
                noted.owner_sizes.insert(owner_size);
                noted.is_inline |= !points_to_record(ty);
                found = true;
            }
            _ => {}
        }
    }
    found
}

fn note_open_fields(records: &[Record], fields: &mut Fields) {
    for record in records {
        has_open_field(record, fields);
    }
}

fn points_to_record(ty: &Type) -> bool {
    match ty {
        Type::Array { of, .. } => points_to_record(of),
        Type::Pointer { to, .. } => !matches!(**to, Type::Enum(_)),
        _ => false,
    }
}
