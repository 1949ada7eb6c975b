//! The three steps from preprocessed text to a fatbin: cicc, ptxas and fatbinary.

use super::Session;
use super::ptxas_threads::hide_thread_count;
use super::run::{OutputFiles, ToolRun};
use crate::error::Result;
use crate::inspect::{Lowered, UnreadableLowered};
use crate::scheduler::{Label, Stage};
use crate::toolkit::{NvccPlan, SCRATCH, ToolCommand, Version};
use cuda_model::Code;

/// The name under which ptxas gets its input, and which its messages have.
pub(crate) const PTX_FILE: &str = "kernels.ptx";

const PREPROCESSED_FILE: &str = "kernels.ii";
const OUTPUT_FILE: &str = "kernels.out";

/// The first toolkit whose front end takes a seed.
const TAKES_SEED: Version = Version(12, 9, 0);

/// What cicc wrote and printed.
pub(crate) struct FrontEndOutput {
    /// It is empty for [`Stage::Check`].
    pub ptx: Vec<u8>,
    pub log: String,
    /// The device code, lowered to C.
    pub(super) device_file: Vec<u8>,
    /// The host's launch stubs.
    pub stub_file: Vec<u8>,
}

impl FrontEndOutput {
    /// The outline of what it made of the text. [`Session::lowered`] has that from the cache.
    pub fn lowered(&self) -> Result<Lowered, UnreadableLowered> {
        Lowered::read(&self.device_file, &self.stub_file)
    }
}

/// What ptxas wrote and printed.
pub(crate) struct PtxasOutput {
    /// It is empty if ptxas only checked the PTX.
    pub cubin: Vec<u8>,
    pub log: String,
}

impl Session<'_> {
    /// Runs the front end on preprocessed text. `stage` says what for, and `plan` agrees with it. A probe
    /// gets no warnings, since the user did not write its text.
    pub fn compile(
        &self,
        stage: Stage,
        label: Label,
        plan: &NvccPlan,
        text: &[u8],
    ) -> Result<FrontEndOutput> {
        let tool = &plan.compile;
        let mut args =
            Vec::from_iter((stage == Stage::Probe && !tool.has("-w")).then(|| "-w".to_owned()));
        args.extend(self.seed(tool));
        args.extend(tool.args_in_scratch(PREPROCESSED_FILE, OUTPUT_FILE));
        let file_after = |option: &str| {
            let value = args.iter().skip_while(|arg| *arg != option).nth(1)?;
            value.strip_prefix(SCRATCH).map(str::to_owned)
        };
        let names = [
            (stage != Stage::Check).then(|| OUTPUT_FILE.to_owned()),
            file_after("--gen_device_file_name"),
            file_after("--stub_file_name"),
        ];
        let run = ToolRun {
            stage,
            tool,
            tool_env: &plan.tool_env,
            args,
            inputs: vec![(PREPROCESSED_FILE, text)],
            outputs: OutputFiles::Named(names.iter().flatten().cloned().collect()),
            suits_sccache: stage != Stage::Check,
        };
        let mut output = self.run(label, run)?;
        let [ptx, device_file, stub_file] =
            names.map(|name| name.and_then(|name| output.files.remove(&name)).unwrap_or_default());
        Ok(FrontEndOutput { ptx, log: output.log, device_file, stub_file })
    }

    /// The outline of what the front end made of a text.
    pub fn lowered(&self, output: &FrontEndOutput) -> Result<Lowered, UnreadableLowered> {
        let FrontEndOutput { device_file, stub_file, .. } = output;
        self.cached(("lowered", device_file, stub_file), || output.lowered())
    }

    /// As much of that outline as shows signatures.
    pub fn declarations(&self, output: &FrontEndOutput) -> Result<Lowered, UnreadableLowered> {
        let FrontEndOutput { device_file, stub_file, .. } = output;
        let read = || Lowered::read_declarations(device_file, stub_file);
        self.cached(("declarations", device_file, stub_file), read)
    }

    /// Makes machine code. For PTX as the target, ptxas only checks it.
    pub fn assemble(
        &self,
        label: Label,
        plan: &NvccPlan,
        code: Code,
        ptx: &[u8],
    ) -> Result<PtxasOutput> {
        let tool = &plan.assemble;
        let mut args = tool.args_in_scratch(PTX_FILE, OUTPUT_FILE);
        args.retain(|arg| !arg.starts_with("-arch="));
        args.insert(0, format!("-arch={code}"));
        let writes_cubin = matches!(code, Code::Machine(_));
        let threads = self.thread_option(plan, ptx).filter(|_| writes_cubin);
        args.extend(threads.clone());
        let run = ToolRun {
            stage: Stage::Assemble,
            tool,
            tool_env: &plan.tool_env,
            args,
            inputs: vec![(PTX_FILE, ptx)],
            outputs: OutputFiles::Named(Vec::from_iter(
                writes_cubin.then(|| OUTPUT_FILE.to_owned()),
            )),
            suits_sccache: writes_cubin,
        };
        let mut output = self.run(label, run)?;
        let mut cubin = output.files.remove(OUTPUT_FILE).unwrap_or_default();
        if threads.is_some() {
            hide_thread_count(&mut cubin);
        }
        Ok(PtxasOutput { cubin, log: output.log })
    }

    /// Makes a compressed fatbin of `entries`.
    pub fn pack(
        &self,
        label: Label,
        plan: &NvccPlan,
        entries: &[(Code, &[u8])],
    ) -> Result<Vec<u8>> {
        let tool = &plan.pack;
        let compresses = tool.has("--compress") || tool.has("--compress-all");
        let mut args = Vec::from_iter((!compresses).then(|| "--compress-all".to_owned()));
        let names = Vec::from_iter(entries.iter().map(|(code, _)| code.to_string()));
        args.extend(tool.args_in_scratch(names.first().map_or("", String::as_str), OUTPUT_FILE));
        args.extend(entries.iter().map(|(code, _)| {
            let kind = if matches!(code, Code::Machine(_)) { "elf" } else { "ptx" };
            format!("--image3=kind={kind},sm={},file={SCRATCH}{code}", code.arch())
        }));
        let run = ToolRun {
            stage: Stage::Pack,
            tool,
            tool_env: &plan.tool_env,
            args,
            inputs: names
                .iter()
                .zip(entries)
                .map(|(name, &(_, bytes))| (&name[..], bytes))
                .collect(),
            outputs: OutputFiles::Named(vec![OUTPUT_FILE.to_owned()]),
            suits_sccache: false,
        };
        Ok(self.run(label, run)?.files.remove(OUTPUT_FILE).unwrap_or_default())
    }

    /// The options of a front end without which names in anonymous namespaces are random.
    pub(super) fn seed(&self, tool: &ToolCommand) -> Vec<String> {
        let applies = self.nvcc.toolkit.version >= TAKES_SEED && !tool.has("--frandom-seed");
        if applies { vec!["--frandom-seed".to_owned(), "1".to_owned()] } else { Vec::new() }
    }
}
