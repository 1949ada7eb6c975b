//! Compares all the kernels of one variant for one target.

use super::code;
use super::dwarf::DebugInfo;
use super::elf::{Elf, Symbol};
use super::figures::{self, PtxasLog};
use super::names::{readable, stable, unqualified};
use super::reach::Reach;
use super::report::{Aspect, Place, Report};
use super::sass::{self, Listing};
use super::signature::{self, Types};
use super::tools::{Plain, Tools};
use crate::error::{Error, Result};
use crate::inspect::Cubin;
use crate::record::Compilation;
use cuda_model::manifest::{Kernel, KernelBuild, Variant};
use cuda_model::signature::Signature;
use cuda_model::{Arch, Code, ptx};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

pub(super) struct Comparison<'a> {
    pub tools: &'a Tools<'a>,
    pub compilation: &'a Compilation,
    pub variant: &'a Variant,
    pub code: Code,
    /// The architecture of the machine code that is compared. PTX is assembled for it.
    pub arch: Arch,
    pub virtual_arch: Arch,
    pub plain: &'a Plain,
    pub debug_info: Option<&'a DebugInfo>,
}

/// A cubin, read for its code and for its figures.
struct Machine<'a> {
    elf: Elf<'a>,
    cubin: Cubin<'a>,
}

/// All that is known of nvcc's module.
struct Reference<'a> {
    machine: Machine<'a>,
    reach: Reach<'a>,
    log: PtxasLog<'a>,
    entries: HashMap<String, ptx::Entry>,
}

/// A kernel that nvcc's module, one of our images and the manifest all have.
struct Pair<'a> {
    theirs: &'a Symbol<'a>,
    ours: &'a Symbol<'a>,
    image: usize,
    machine: &'a Machine<'a>,
    kernel: &'a Kernel,
    build: &'a KernelBuild,
}

impl Comparison<'_> {
    /// `dir` has the images.
    pub fn run(&self, dir: &Path) -> Result<Report> {
        let mut report = Report::default();
        let cubins = self.our_cubins(dir, &mut report)?;
        let images = cubins.iter().map(|(index, bytes)| Ok((*index, self.parse(bytes)?)));
        let images = images.collect::<Result<BTreeMap<_, _>>>()?;
        let module =
            ptx::Module::parse(self.plain.ptx.as_bytes()).map_err(|it| self.unreadable(it))?;
        let nvcc = Reference {
            machine: self.parse(&self.plain.cubin)?,
            reach: Reach::of(&self.plain.ptx),
            log: PtxasLog::parse(&self.plain.log),
            entries: module.entries.into_iter().map(|it| (it.name.clone(), it)).collect(),
        };

        let pairs = self.pairs(&nvcc, &images, &mut report);
        let listing = self.listing(&nvcc, &images, &pairs)?;
        let parted = self.shared_variables(&nvcc, &pairs, &mut report);
        for pair in &pairs {
            let mut found = Report::default();
            self.code_and_figures(&nvcc, pair, &listing, &mut found);
            self.signature(&nvcc, pair, &mut found);
            if found.differences.is_empty()
                && found.maths_helpers.is_empty()
                && !parted.contains(pair.theirs.name)
            {
                match pair.has_same_bytes(&nvcc) {
                    true => found.identical += 1,
                    false => found.other_addresses += 1,
                }
            }
            report.merge(found);
        }
        Ok(report)
    }

    /// The machine code of each image that has this target, with the image's index.
    fn our_cubins(&self, dir: &Path, report: &mut Report) -> Result<Vec<(usize, Vec<u8>)>> {
        let mut cubins = Vec::new();
        let images = self.variant.images.iter().enumerate();
        for (index, image) in images.filter(|(_, image)| image.codes.contains(&self.code)) {
            let cubin = match (self.code, self.tools.extract(dir, image, self.code)?) {
                (Code::Ptx(_), Ok(ptx)) => self.tools.assemble(&ptx, self.arch)?.map(|it| it.cubin),
                (_, extracted) => extracted,
            };
            match cubin {
                Ok(cubin) => cubins.push((index, cubin)),
                Err(log) => {
                    let detail =
                        format!("{} has no usable code for this target: {log}", image.file);
                    report.differences.push(self.place().finding(Aspect::Kernels, detail));
                }
            }
        }
        Ok(cubins)
    }

    /// Matches the kernels of nvcc, the images and the manifest, and reports those that any of them lacks.
    fn pairs<'a>(
        &'a self,
        nvcc: &'a Reference,
        images: &'a BTreeMap<usize, Machine>,
        report: &mut Report,
    ) -> Vec<Pair<'a>> {
        let mut differ = |symbol: &str, detail: &str| {
            report
                .differences
                .push(self.place().in_kernel(symbol).finding(Aspect::Kernels, detail));
        };
        let is_wanted = |name: &str| {
            self.compilation
                .only
                .as_ref()
                .is_none_or(|only| only.contains(&unqualified(&readable(name))))
        };
        let kernels = |machine: &'a Machine| {
            machine.elf.functions().filter(move |it| it.is_kernel() && is_wanted(it.name))
        };
        let mut listed = BTreeMap::new();
        for kernel in self.variant.kernels.iter().filter(|it| is_wanted(&it.name)) {
            match kernel.builds.iter().find(|build| build.code == self.code) {
                Some(build) => _ = listed.insert(stable(&build.symbol), (kernel, build)),
                None if kernel.only_on.is_empty()
                    || kernel.only_on.contains(&self.virtual_arch) =>
                {
                    differ(
                        &kernel.name,
                        "the manifest says that it exists here, but gives it no code",
                    );
                }
                None => {}
            }
        }
        let mut built = BTreeMap::new();
        for (&image, machine) in images {
            for ours in kernels(machine) {
                if built.insert(&ours.stable_name, (image, machine, ours)).is_some() {
                    differ(ours.name, "it is in two images");
                }
            }
        }

        let mut pairs = Vec::new();
        for theirs in kernels(&nvcc.machine) {
            match (built.remove(&theirs.stable_name), listed.remove(&theirs.stable_name)) {
                (Some((image, machine, ours)), Some((kernel, build)))
                    if kernel.image == Some(image) && build.symbol == ours.name =>
                {
                    pairs.push(Pair { theirs, ours, image, machine, kernel, build });
                }
                (Some(_), _) => differ(theirs.name, "the manifest does not lead to its code"),
                (None, _) => differ(
                    theirs.name,
                    &format!("nvcc has {}, and the build does not", theirs.name),
                ),
            }
        }
        let built = built.values().map(|(_, _, ours)| ours.name);
        let extra =
            BTreeSet::from_iter(built.chain(listed.values().map(|(_, build)| &*build.symbol)));
        extra.iter().for_each(|symbol| {
            differ(symbol, &format!("the build has {symbol}, and nvcc does not"))
        });
        pairs.sort_by_key(|pair| &pair.kernel.name);
        pairs
    }

    /// Disassembles the functions that their bytes do not settle.
    fn listing(
        &self,
        nvcc: &Reference,
        images: &BTreeMap<usize, Machine>,
        pairs: &[Pair],
    ) -> Result<Listing> {
        let mut wanted = BTreeSet::new();
        for pair in pairs.iter().filter(|pair| !pair.is_settled_by_bytes(nvcc)) {
            wanted.extend(sass::instructions(pair.machine.elf.contents(pair.ours)));
            wanted.extend(sass::instructions(nvcc.machine.elf.contents(pair.theirs)));
        }
        for Machine { elf, .. } in images.values().chain([&nvcc.machine]) {
            let callees = elf.functions().filter(|function| !function.is_kernel());
            wanted.extend(callees.flat_map(|function| sass::instructions(elf.contents(function))));
        }
        Listing::of(self.tools, &wanted, self.arch)
    }

    fn code_and_figures(
        &self,
        nvcc: &Reference,
        pair: &Pair,
        listing: &Listing,
        report: &mut Report,
    ) {
        let Pair { theirs, ours, machine, kernel, build, .. } = *pair;
        let place = self.place().in_kernel(theirs.name);
        let is_excused =
            self.variant.images.len() > 1 && nvcc.reach.calls_maths_helper(theirs.name);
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
        let mut code = code::Code::new(&machine.elf, &nvcc.machine.elf, listing, &path_spellings);
        if let Err(why) = code.variables(nvcc.reach.variables(theirs.name)) {
            differ(Aspect::Code, why, false);
        } else if let Err(why) = code.kernel(ours, theirs) {
            differ(Aspect::Code, why, true);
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

    fn signature(&self, nvcc: &Reference, pair: &Pair, report: &mut Report) {
        let symbol = pair.theirs.name;
        let finding = |detail| self.place().in_kernel(symbol).finding(Aspect::Signature, detail);
        let table = nvcc.machine.cubin.params(symbol);
        let declared = nvcc.entries.get(symbol).map_or(&[][..], |entry| &entry.params);
        let mut result = match &pair.kernel.signature {
            Signature::Cpp(params) => signature::layout(params, &table, declared).and_then(|()| {
                let Some(mut types) = self.debug_info.map(Types::new) else { return Ok(()) };
                let result = types.params(params, symbol);
                report.not_compared.extend(types.not_compared.into_iter().map(finding));
                result
            }),
            Signature::Ptx(params) if params == declared => Ok(()),
            Signature::Ptx(_) => Err("its parameters are not those of the PTX file".to_owned()),
            Signature::Unknown(why) => {
                report
                    .not_compared
                    .push(finding(format!("the manifest has no signature for it: {why}")));
                Ok(())
            }
        };
        let our_table = pair.machine.cubin.params(pair.ours.name);
        if result.is_ok() && our_table != table {
            result = Err(format!(
                "its parameters' offsets and sizes are {our_table:?}, and nvcc's are {table:?}"
            ));
        }
        report.differences.extend(result.err().map(finding));
    }

    /// Reports the kernels that share something in nvcc's module but are in different images, and
    /// returns their symbols.
    fn shared_variables<'a>(
        &self,
        nvcc: &Reference<'a>,
        pairs: &[Pair],
        report: &mut Report,
    ) -> BTreeSet<&'a str> {
        let image_of: HashMap<_, _> =
            pairs.iter().map(|pair| (pair.theirs.name, pair.image)).collect();
        let is_declared_writable = |symbol: &str| {
            let variable = self.debug_info.and_then(|debug_info| debug_info.find(symbol));
            variable.is_some_and(|variable| !variable.has_const_type())
        };
        let mut parted = BTreeSet::new();
        for group in nvcc.reach.groups(is_declared_writable) {
            let mut placed = group.kernels.iter().filter_map(|&it| Some((it, image_of.get(it)?)));
            let Some((first, home)) = placed.next() else { continue };
            if let Some((other, _)) = placed.find(|(_, image)| *image != home) {
                let detail = format!(
                    "`{}` and `{}` both reach `{}`, {}, but are in different images",
                    readable(first),
                    readable(other),
                    readable(group.symbol),
                    group.why
                );
                report.differences.push(self.place().finding(Aspect::SharedVariables, detail));
                parted.extend(group.kernels);
            }
        }
        parted
    }

    fn parse<'a>(&self, cubin: &'a [u8]) -> Result<Machine<'a>> {
        let parsed =
            Elf::parse(cubin).and_then(|elf| Ok(Machine { elf, cubin: Cubin::parse(cubin)? }));
        parsed.map_err(|error| self.unreadable(error))
    }

    fn unreadable(&self, why: impl std::fmt::Display) -> Error {
        Error::toolkit(format!("cannot read its {} code: {why}", self.code))
            .about(&self.compilation.title)
    }

    fn place(&self) -> Place<'_> {
        Place::new(&self.compilation.title, Some(self.code))
    }
}

impl Pair<'_> {
    fn has_same_bytes(&self, nvcc: &Reference) -> bool {
        self.machine.elf.contents(self.ours) == nvcc.machine.elf.contents(self.theirs)
    }

    fn is_settled_by_bytes(&self, nvcc: &Reference) -> bool {
        nvcc.reach.is_self_contained(self.theirs.name) && self.has_same_bytes(nvcc)
    }
}
