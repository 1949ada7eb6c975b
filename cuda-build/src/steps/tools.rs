//! cicc, ptxas and fatbinary.

use super::Session;
use crate::cache::Key;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::exec::{Label, Stage, Streams};
use crate::inspect::{diagnostics, symbols};
use crate::toolkit::{Recipe, Tool, Version, explain};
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
        // Without a seed, names in anonymous namespaces are random.
        if self.nvcc.toolkit.version >= Version(12, 9, 0) && !recipe.compile.has("--frandom-seed") {
            options.extend(["--frandom-seed", "1"].map(str::to_owned));
        }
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
        let place = (job.stage == Stage::Compile && job.recipe.records_lines()).then_some(root);
        let key = Key::of((job.recipe.key(job.tool), &job.options, &job.inputs, place));
        if let Some((log, bytes)) = self.cache.get(key) {
            return Ok(Product { bytes, log });
        }
        let scratch = self.scratch()?;
        let dir = scratch.path();
        for (name, bytes) in &job.inputs {
            fs::write(dir.join(name), bytes).doing("write to", dir)?;
        }
        let mut command = self.env.command(&job.tool.program);
        // fatbinary splits its arguments at commas, so it gets bare names.
        let base = if job.stage == Stage::Compile { dir } else { Path::new("") };
        command
            .current_dir(if job.stage == Stage::Compile { root } else { dir })
            .args(job.args(base));
        command.envs(job.recipe.libdevice_dir.iter().map(|dir| ("NVVMIR_LIBRARY_DIR", dir)));
        let finished = self.runner.run(job.stage, label, &mut command, Streams::default())?;
        if !finished.success {
            return Err(failure(label, &finished.log));
        }
        let writes_nothing =
            job.stage == Stage::Check || job.options.iter().any(|o| o.starts_with("-arch=compute"));
        let output = dir.join(OUTPUT);
        let bytes =
            if writes_nothing { Vec::new() } else { fs::read(&output).doing("read", &output)? };
        // A tool may not notice that the disk was full, and what it left must not be cached.
        fs::write(dir.join("room"), [0; 4096]).doing("write to", dir)?;
        self.cache.put(key, &finished.log, &bytes);
        Ok(Product { bytes, log: finished.log })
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

/// The error for a tool that failed. One that could not write says nothing about the source.
pub(super) fn failure(label: Label, log: &str) -> Error {
    const NO_ROOM: [&str; 6] = [
        "No space left",
        "File too large",
        "quota exceeded",
        "error while writing",
        "IO failure",
        "could not be opened",
    ];
    let what = format!(
        "{}{}",
        label.file,
        label.arch.map(|arch| format!(" for sm_{arch}")).unwrap_or_default()
    );
    let said = explain(&diagnostics::failure(log));
    if let Some((kernel, used, most)) = diagnostics::excess_shared(log) {
        let fix = "Declare the array `extern __shared__` with `dynamic_shared_bytes`, or leave this variant out";
        return Error::new(
            ErrorKind::Resources,
            format!(
                "{what}: `{}` has {used} bytes of static shared memory, and a block can have {most}. {fix}",
                symbols::path(kernel).join("::")
            ),
        );
    }
    match NO_ROOM.iter().any(|sign| log.contains(sign)) {
        true => Error::new(
            ErrorKind::Io,
            format!("cannot write while compiling {what}; free some disk space:\n{said}"),
        ),
        false => Error::compile(format!("cannot compile {what}:\n{said}")),
    }
}
