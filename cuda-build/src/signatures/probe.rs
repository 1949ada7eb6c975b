//! Asks the compiler for signatures, by compiling the kernels with debug information and no bodies.

use crate::config::Unit;
use crate::cpp::{Cut, Probe, Source};
use crate::error::{Error, Result, unless_rejected};
use crate::exec::{Label, Stage};
use crate::inspect::Probed;
use crate::steps::Session;
use crate::toolkit::Mode;
use cuda_model::Arch;
use cuda_model::signature::{Record, Signature, Type};
use std::collections::BTreeSet;

/// What `source` defines on `arch`. It fails with the compiler's messages if the file does not compile.
pub(super) fn run(session: &Session, unit: &Unit, arch: Arch, source: &Source) -> Result<Probed> {
    let (recipe, title) = (session.nvcc.recipe(&unit.flags, arch, Mode::Probe)?, unit.title());
    let compile = |text: Vec<u8>| {
        let ptx = session
            .compile(Stage::Probe, Label::urgent(&title).on(arch), &recipe, &text, true)?
            .bytes;
        Probed::read(&ptx)
            .map_err(|why| Error::toolkit(format!("cannot read the signatures of {title}: {why}")))
    };
    for cut in [Cut::Library, Cut::Nothing].into_iter().skip(usize::from(!source.is_understood)) {
        let mut probe = Probe::default();
        let Some(mut probed) = unless_rejected(compile(source.probe(cut, &probe)))? else {
            continue;
        };
        // Each round can uncover the fields of a class that was only named before.
        while ask_for_records(&mut probe, &probed) {
            match unless_rejected(compile(source.probe(cut, &probe)))? {
                Some(fuller) => probed = fuller,
                None => break,
            }
        }
        return Ok(probed);
    }
    compile(source.probe_with_bodies())
}

/// Has `probe` describe in full the records that `probed` met. False if it does already.
fn ask_for_records(probe: &mut Probe, probed: &Probed) -> bool {
    let before = probe.clone();
    for kernel in probed.kernels.values() {
        let mut ask = |name| probe.kernels.entry(kernel.base.clone()).or_default().insert(name);
        let Signature::Cpp(params) = &kernel.signature else {
            ask(None);
            continue;
        };
        for param in params.iter().filter(|param| param.name.is_some()) {
            // PTX gives the alignment of a record that is passed by value.
            let is_flat = matches!(&param.ty, Type::Record(record) if !has_open_field(record, &mut probe.fields));
            if !is_flat && is_open(&param.ty, &mut probe.fields) {
                ask(param.name.clone());
            }
        }
    }
    let open = probed.globals.iter().filter(|global| is_open(&global.ty, &mut probe.fields));
    probe.globals.extend(open.map(|global| global.name.clone()));
    *probe != before
}

/// Whether `ty` has a record whose fields or alignment the plain probe leaves open. The fields that
/// lead to such records go into `fields`.
fn is_open(ty: &Type, fields: &mut BTreeSet<String>) -> bool {
    match ty {
        Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } => is_open(inner, fields),
        Type::Record(record) => has_open_field(record, fields) || record.size % 2 == 0,
        Type::Opaque(_) => true,
        Type::Void | Type::Scalar(_) | Type::Enum(_) => false,
    }
}

fn has_open_field(record: &Record, fields: &mut BTreeSet<String>) -> bool {
    let inline = record
        .fields
        .iter()
        .filter(|field| !matches!(field.ty, Type::Pointer { .. }) && !field.name.is_empty());
    let open: Vec<_> = inline.filter(|field| is_open(&field.ty, fields)).collect();
    fields.extend(open.iter().map(|field| field.name.clone()));
    !open.is_empty()
}
