//! Compares one kernel: its code, its figures and its signature.

use super::code;

use super::comparison::{Comparison, NvccModule, Pair};
use super::figures;
use super::report::{Aspect, Report};
use super::sass::Listing;
use super::signature::{self, SignatureComparer, SignatureDifference};

use cuda_model::signature::Signature;

impl Comparison<'_> {
    /// `is_parted` says that the kernel is apart from others with which it shares a variable.
    pub fn kernel(
        &self,
        nvcc: &NvccModule,
        pair: &Pair,
        listing: &Listing,
        is_parted: bool,
    ) -> Report {
        let mut report = Report::default();
        self.code_and_figures(nvcc, pair, listing, &mut report);
        self.signature(nvcc, pair, &mut report);
        if report.differences.is_empty() && report.maths_helpers.is_empty() && !is_parted {
            match pair.has_same_bytes(nvcc) {
                true => report.identical += 1,
                false => report.other_addresses += 1,
            }
        }
        report
    }

    fn code_and_figures(
        &self,
        nvcc: &NvccModule,
        pair: &Pair,
        listing: &Listing,
        report: &mut Report,
    ) {
        let Pair { theirs, ours, machine, kernel, build, .. } = *pair;
        let place = self.place().in_kernel(theirs.name);
        let has_all_callers = self.variant.images.len() == 1
            && self.compilation.only.is_none()
            && self.variant.kernels.iter().all(|it| it.left_out_by.is_none());
        let is_excused = !has_all_callers && nvcc.reach.calls_maths_helper(theirs.name);
        let mut excused = Vec::new();
        let mut differ = |aspect, detail: String, depends_on_callees: bool| {
            let list = if is_excused && depends_on_callees {
                &mut excused
            } else {
                &mut report.differences
            };
            list.push(place.finding(aspect, detail));
        };

        // Without the listing, the comparison of instructions is one of their bytes.
        let unlisted = Listing::default();
        let listing = if pair.is_settled_by_bytes(nvcc) { &unlisted } else { listing };
        let path_spellings = self.tools.path_spellings();
        let mut code =
            code::CodeComparison::new(&machine.elf, &nvcc.machine.elf, listing, &path_spellings);
        if let Err(why) = code.variables(nvcc.reach.variables(theirs.name)) {
            differ(Aspect::Code, why.to_string(), false);
        } else if let Err(why) = code.kernel(ours, theirs) {
            differ(Aspect::Code, why.to_string(), true);
        }

        let limits =
            figures::launch_limits((&machine.cubin, ours.name), (&nvcc.machine.cubin, theirs.name));
        let their_block = nvcc.machine.cubin.block(theirs.name);
        if limits.is_empty() && build.block != their_block {
            let detail = format!(
                "the manifest has the launch bounds {:?}, and nvcc has {their_block:?}",
                build.block
            );
            differ(Aspect::Figures, detail, false);
        }
        limits.into_iter().for_each(|detail| differ(Aspect::Figures, detail, false));
        let read = nvcc.machine.cubin.resources(theirs.name, self.arch, true);
        let makes_calls = nvcc.reach.makes_calls(theirs.name);
        match read.and_then(|read| nvcc.log.correct(theirs.name, read, makes_calls)) {
            Some(expected) => {
                let embedded = machine.cubin.resources(ours.name, self.arch, false);
                let measured = kernel.measurements.iter().filter(|it| it.arch == self.arch);
                let listed = build.resources.into_iter().chain(measured.map(|it| it.resources));
                let stated = Vec::from_iter(listed.chain(embedded));
                for mismatch in figures::resources(&stated, expected) {
                    differ(Aspect::Figures, mismatch.detail, mismatch.depends_on_callees);
                }
            }
            None => report
                .not_compared
                .push(place.finding(Aspect::Figures, "`ptxas -v` gives no figures for it")),
        }
        report.maths_helpers.extend(excused.into_iter().next());
    }

    fn signature(&self, nvcc: &NvccModule, pair: &Pair, report: &mut Report) {
        let symbol = pair.theirs.name;
        let finding = |detail| self.place().in_kernel(symbol).finding(Aspect::Signature, detail);
        let table = nvcc.machine.cubin.params(symbol);
        let declared = nvcc.entries.get(symbol).map_or(&[][..], |entry| &entry.params);
        let mut result = match &pair.kernel.signature {
            Signature::Cpp(params) => signature::layout(params, &table, declared).and_then(|()| {
                let Some(mut types) = self.debug_info.map(SignatureComparer::new) else {
                    return Ok(());
                };
                let result = types.params(params, symbol);
                report.not_compared.extend(types.not_compared.into_iter().map(finding));
                result
            }),
            Signature::Ptx(params) if params == declared => Ok(()),
            Signature::Ptx(_) => {
                Err(SignatureDifference("its parameters are not those of the PTX file".to_owned()))
            }
            Signature::Unknown(why) => {
                report
                    .not_compared
                    .push(finding(format!("the manifest has no signature for it: {why}")));
                Ok(())
            }
        };
        let our_table = pair.machine.cubin.params(pair.ours.name);
        if result.is_ok() && our_table != table {
            result = Err(SignatureDifference(format!(
                "its parameters' offsets and sizes are {our_table:?}, and nvcc's are {table:?}"
            )));
        }
        report.differences.extend(result.err().map(|it| finding(it.0)));
    }
}

impl Pair<'_> {
    fn has_same_bytes(&self, nvcc: &NvccModule) -> bool {
        self.machine.elf.contents(self.ours) == nvcc.machine.elf.contents(self.theirs)
    }

    /// Whether it needs no disassembly.
    pub fn is_settled_by_bytes(&self, nvcc: &NvccModule) -> bool {
        nvcc.reach.is_self_contained(self.theirs.name) && self.has_same_bytes(nvcc)
    }
}
