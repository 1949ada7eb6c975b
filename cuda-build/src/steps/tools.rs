//! cicc, ptxas and fatbinary.

use super::Session;
use super::execute::Run;
use crate::cache::Key;
use crate::error::{IoContext, Result};
use crate::exec::{Label, Stage};
use crate::toolkit::{Recipe, Tool};
use cuda_model::Code;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

/// What a step wrote and what it said.
pub(crate) struct Product {
    pub bytes: Vec<u8>,
    pub log: String,
}

/// One run of a tool. All of it is in the key.
struct Job<'a> {
    stage: Stage,
    recipe: &'a Recipe,
    tool: &'a Tool,
    /// Arguments that replace the recipe's with the same name, or are added to them.
    options: Vec<String>,
    /// File names and contents. The first is the tool's input.
    inputs: Vec<(String, &'a [u8])>,
}

impl Session<'_> {
    /// Runs the front end on preprocessed text. `stage` says what for, and `recipe` agrees with it.
    pub fn compile(
        &self,
        stage: Stage,
        label: Label,
        recipe: &Recipe,
        text: &[u8],
        quiet: bool,
    ) -> Result<Product> {
        let mut options = Vec::from_iter(quiet.then(|| "-w".to_owned()));
        options.extend(self.seed(&recipe.compile));
        self.run(
            label,
            Job {
                stage,
                recipe,
                tool: &recipe.compile,
                options,
                inputs: vec![("kernels.ii".into(), text)],
            },
        )
    }

    /// Makes machine code. For PTX as the target, ptxas only checks it.
    pub fn assemble(
        &self,
        label: Label,
        recipe: &Recipe,
        code: Code,
        ptx: &[u8],
    ) -> Result<Product> {
        let (options, inputs) = (vec![format!("-arch={code}")], vec![("kernels.ptx".into(), ptx)]);
        self.run(
            label,
            Job { stage: Stage::Assemble, recipe, tool: &recipe.assemble, options, inputs },
        )
    }

    /// Makes a fatbin.
    pub fn pack(&self, label: Label, recipe: &Recipe, images: &[(Code, &[u8])]) -> Result<Vec<u8>> {
        let inputs = images.iter().map(|&(code, bytes)| (code.to_string(), bytes)).collect();
        let compress = !recipe.pack.has("--compress") && !recipe.pack.has("--compress-all");
        let options = Vec::from_iter(compress.then(|| "--compress-all".to_owned()));
        Ok(self
            .run(label, Job { stage: Stage::Pack, recipe, tool: &recipe.pack, options, inputs })?
            .bytes)
    }

    fn run(&self, label: Label, job: Job) -> Result<Product> {
        let root = &self.disk.places.root;
        // Line information has absolute paths.
        let place =
            (job.stage == Stage::Compile && job.recipe.setting.records_lines).then_some(root);
        let key = Key::of((job.recipe.setting.key(job.tool), &job.options, &job.inputs, place));
        if let Some((log, bytes)) = self.cache.get(key) {
            return Ok(Product { bytes, log });
        }
        let writes_nothing =
            job.stage == Stage::Check || job.options.iter().any(|o| o.starts_with("-arch=compute"));
        let (stage, setting, tool, inputs) =
            (job.stage, &job.recipe.setting, job.tool, &job.inputs);
        let run = Run {
            stage,
            setting,
            tool,
            inputs,
            in_root: place.is_some(),
            shareable: stage != Stage::Pack && !writes_nothing,
        };
        let (scratch, log) = self.execute(label, run, |dir| job.args(dir))?;
        let output = scratch.path().join(OUTPUT);
        let bytes =
            if writes_nothing { Vec::new() } else { fs::read(&output).doing("read", &output)? };
        self.cache.put(key, &log, &bytes);
        Ok(Product { bytes, log })
    }
}

const OUTPUT: &str = "kernels.out";

impl Job<'_> {
    fn args(&self, dir: &Path) -> Vec<OsString> {
        let mut args = self.tool.args_for(&dir.join(&self.inputs[0].0), &dir.join(OUTPUT));
        for (name, _) in self.options.iter().filter_map(|option| option.split_once('=')) {
            args.retain(|arg| !arg.as_encoded_bytes().starts_with(format!("{name}=").as_bytes()));
        }
        let images = self.inputs.iter().filter(|_| self.stage == Stage::Pack).map(|(name, _)| {
            let (kind, arch) = name
                .strip_prefix("sm_")
                .map_or(("ptx", name.trim_start_matches("compute_")), |a| ("elf", a));
            format!("--image3=kind={kind},sm={arch},file={name}")
        });
        self.options
            .iter()
            .cloned()
            .map(OsString::from)
            .chain(args)
            .chain(images.map(OsString::from))
            .collect()
    }
}
