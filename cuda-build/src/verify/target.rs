//! Compares one variant for one target: which kernels it has, and in which images.

use super::comparison::{Comparison, NvccModule, Pair, ParsedCubin};
use super::elf::Elf;
use super::figures::PtxasLog;
use super::names::{readable, stable, unqualified};
use super::reach::Reach;
use super::report::{Aspect, FindingSite, Report};
use super::sass::{self, Listing};

use super::tools::Refusal;
use crate::error::{Error, Result};
use crate::inspect::Cubin;

use cuda_model::kernel_list::Pattern;
use cuda_model::{Code, ptx};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

impl Comparison<'_> {
    /// `dir` has the images.
    pub fn run(&self, dir: &Path) -> Result<Report> {
        let mut report = Report::default();
        let cubins = self.our_cubins(dir, &mut report)?;
        let images = cubins.iter().map(|(index, bytes)| Ok((*index, self.parse(bytes)?)));
        let images = images.collect::<Result<BTreeMap<_, _>>>()?;
        let module =
            ptx::Module::parse(self.plain.ptx.as_bytes()).map_err(|it| self.unreadable(it))?;
        let nvcc = NvccModule {
            machine: self.parse(&self.plain.cubin)?,
            reach: Reach::of(&self.plain.ptx),
            log: PtxasLog::parse(&self.plain.log),
            entries: module.entries.into_iter().map(|it| (it.name.clone(), it)).collect(),
        };

        let pairs = self.pairs(&nvcc, &images, &mut report);
        let listing = self.listing(&nvcc, &images, &pairs)?;
        let parted = self.shared_variables(&nvcc, &pairs, &mut report);
        self.copied_globals(&images, &mut report);
        for pair in &pairs {
            report.merge(self.kernel(&nvcc, pair, &listing, parted.contains(pair.theirs.name)));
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
                Err(Refusal { log }) => {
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
        nvcc: &'a NvccModule,
        images: &'a BTreeMap<usize, ParsedCubin>,
        report: &mut Report,
    ) -> Vec<Pair<'a>> {
        let mut differ = |symbol: &str, detail: &str| {
            report
                .differences
                .push(self.place().in_kernel(symbol).finding(Aspect::Kernels, detail));
        };
        let (left_out, kept): (Vec<_>, Vec<_>) = (self.variant.kernels.iter())
            .partition(|kernel| kernel.left_out_by.is_some() && kernel.builds.is_empty());
        let left_out = BTreeSet::from_iter(left_out.iter().map(|it| unqualified(&it.name)));
        let builds = kept.iter().flat_map(|kernel| &kernel.builds);
        let with_code = BTreeSet::from_iter(builds.map(|build| stable(&build.symbol)));
        let is_wanted = |symbol: &str| {
            let name = readable(symbol);
            let is_in_only = self.compilation.only.as_ref().is_none_or(|only| {
                only.iter().any(|it| {
                    unqualified(it) == unqualified(&name) || Pattern::new(it).matches(&name)
                })
            });
            with_code.contains(&stable(symbol))
                || (is_in_only && !left_out.contains(&unqualified(&name)))
        };
        let kernels = |machine: &'a ParsedCubin| {
            machine.elf.functions().filter(move |it| it.is_kernel() && is_wanted(it.name))
        };
        let mut listed = BTreeMap::new();
        for kernel in kept {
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
        nvcc: &NvccModule,
        images: &BTreeMap<usize, ParsedCubin>,
        pairs: &[Pair],
    ) -> Result<Listing> {
        let mut wanted = BTreeSet::new();
        for pair in pairs.iter().filter(|pair| !pair.is_settled_by_bytes(nvcc)) {
            wanted.extend(sass::instructions(pair.machine.elf.contents(pair.ours)));
            wanted.extend(sass::instructions(nvcc.machine.elf.contents(pair.theirs)));
        }
        for ParsedCubin { elf, .. } in images.values().chain([&nvcc.machine]) {
            let callees = elf.functions().filter(|function| !function.is_kernel());
            wanted.extend(callees.flat_map(|function| sass::instructions(elf.contents(function))));
        }
        Listing::of(self.tools, &wanted, self.arch)
    }

    /// Reports the kernels that share something in nvcc's module but are in different images, and
    /// returns their symbols.
    fn shared_variables<'a>(
        &self,
        nvcc: &NvccModule<'a>,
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

    /// Reports each variable that the host can reach, and that is not in just the image that the
    /// manifest names.
    fn copied_globals(&self, images: &BTreeMap<usize, ParsedCubin>, report: &mut Report) {
        for global in &self.variant.globals {
            for (_, symbol) in global.symbols.iter().filter(|(code, _)| *code == self.code) {
                let has_it =
                    images.iter().filter(|(_, it)| it.elf.named(&stable(symbol)).next().is_some());
                let homes = Vec::from_iter(has_it.map(|(&index, _)| index));
                if homes != [global.image] {
                    let detail = format!(
                        "the host reaches `{}` in image {}, but it is in the images {homes:?}",
                        global.name, global.image
                    );
                    report.differences.push(self.place().finding(Aspect::SharedVariables, detail));
                }
            }
        }
    }

    fn parse<'a>(&self, cubin: &'a [u8]) -> Result<ParsedCubin<'a>> {
        let parsed =
            Elf::parse(cubin).and_then(|elf| Ok(ParsedCubin { elf, cubin: Cubin::parse(cubin)? }));
        parsed.map_err(|error| self.unreadable(error))
    }

    fn unreadable(&self, cause: impl std::error::Error + Send + Sync + 'static) -> Error {
        Error::toolkit(format!("cannot read its {} code", self.code))
            .because(cause)
            .about(&self.compilation.title)
    }

    pub fn place(&self) -> FindingSite<'_> {
        FindingSite::new(&self.compilation.title, Some(self.code))
    }
}
