//! `cargo kernels check-list`.
//!
//! One list serves every crate of a build, so no build script can tell that a line is misspelt. This
//! command sees the kernels of all of them.

use crate::builds;
use crate::terminal::print;
use anyhow::{Context, Result, ensure};
use cuda_model::kernel_list::{BUILD_VAR, Pattern};
use cuda_model::names;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The list [default: the one that CUDA_BUILD_KERNELS names]
    #[arg(value_name = "FILE")]
    list: Option<PathBuf>,
    #[command(flatten)]
    builds: builds::Args,
}

pub fn run(args: Args) -> Result<()> {
    let named = args.list.or(std::env::var_os(BUILD_VAR).map(PathBuf::from));
    let named = named.with_context(|| format!("give the list's path, or set {BUILD_VAR}"))?;
    let list = named.display();
    let text = std::fs::read_to_string(&named).with_context(|| format!("cannot read {list}"))?;
    // Without the list, the check would build every kernel.
    let env = vec![(BUILD_VAR.to_owned(), std::path::absolute(&named)?.display().to_string())];
    let builds = args.builds.with_dependencies(env).find()?;
    let modules = builds.iter().flat_map(|build| build.manifest.all_modules());
    let variants = modules.flat_map(|(_, module)| &module.variants);
    let kernels = variants.flat_map(|variant| &variant.kernels);
    let kernels = BTreeSet::from_iter(kernels.map(|kernel| &kernel.name[..]));

    let lines = Vec::from_iter(Pattern::lines(&text));
    let mut unmatched = 0;
    for (number, pattern) in &lines {
        if !kernels.iter().any(|kernel| pattern.matches(kernel)) {
            let line = pattern.as_str();
            let nearest = names::suggestion(line, kernels.iter().copied());
            print(&format!("{list}:{number}: `{line}` matches no kernel; {nearest}\n"))?;
            unmatched += 1;
        }
    }
    let patterns = || lines.iter().map(|(_, pattern)| pattern);
    let listed = kernels.iter().filter(|kernel| Pattern::any_matches(patterns(), kernel)).count();
    print(&format!("{list} lists {listed} of {} kernels\n", kernels.len()))?;
    ensure!(unmatched == 0, "correct or remove the lines that match no kernel");
    Ok(())
}
