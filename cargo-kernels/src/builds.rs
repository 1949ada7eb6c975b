//! Finds what was built: by the build scripts of a workspace, or into a folder.

use anyhow::{Context, Result, anyhow, ensure};
use cargo_metadata::{Message, MetadataCommand, Package};
use cuda_model::manifest::{Manifest, PATH_VAR};
use cuda_model::names;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(clap::Args)]
#[group(id = "builds")]
#[command(next_help_heading = "What to read")]
pub struct Args {
    /// Only this member of the workspace
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// The workspace's Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// The release build, whose targets do not depend on this machine
    #[arg(short, long)]
    release: bool,
    /// Cargo features to turn on
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on all Cargo features
    #[arg(long)]
    all_features: bool,
    /// Turn off the default Cargo features
    #[arg(long)]
    no_default_features: bool,
    /// A folder that `cargo kernels build` wrote, in place of a workspace
    #[arg(long, value_name = "DIR", conflicts_with_all = ["package", "manifest_path", "release", "features", "all_features", "no_default_features"])]
    dir: Option<PathBuf>,
    #[arg(skip)]
    env: Vec<(String, String)>,
    #[arg(skip)]
    has_dependencies: bool,
}

/// The output of one build.
pub struct BuildOutput {
    /// Its package. It is empty for a folder or a dependency.
    pub package: String,
    /// Its package's folder.
    pub root: Option<PathBuf>,
    /// Where its fatbins are.
    pub dir: PathBuf,
    pub manifest: Manifest,
}

const NO_KERNELS: &str = "no package here builds kernels; call `cuda_build::Build` in a build.rs, or turn on the feature that does";

impl Args {
    /// The same for the release profile, with these variables.
    pub fn in_release(self, env: &[(&str, &str)]) -> Self {
        Self {
            release: true,
            env: env.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            ..self
        }
    }

    /// The same with the kernels of all dependencies, built with these variables.
    pub fn with_dependencies(self, env: Vec<(String, String)>) -> Self {
        Self { has_dependencies: true, env, ..self }
    }

    pub fn find(&self) -> Result<Vec<BuildOutput>> {
        match &self.dir {
            Some(dir) => Ok(vec![BuildOutput::read(None, &dir.join("manifest.json"))?]),
            None => self.in_workspace(),
        }
    }

    pub fn names_folder(&self) -> bool {
        self.dir.is_some()
    }

    fn in_workspace(&self) -> Result<Vec<BuildOutput>> {
        let mut query = MetadataCommand::new();
        self.manifest_path.as_ref().map(|path| query.manifest_path(path));
        let metadata = query
            .no_deps()
            .exec()
            .context("cannot read the workspace; run this in one, or give --dir")?;
        let members = metadata.packages.iter().map(|package| package.name.as_str());
        if let Some(unknown) =
            self.package.iter().find(|name| members.clone().all(|it| it != *name))
        {
            anyhow::bail!(
                "the workspace has no package `{unknown}`; {}",
                names::suggestion(unknown, members)
            );
        }
        let is_wanted = |package: &&Package| {
            (self.has_dependencies || package.targets.iter().any(|target| target.is_custom_build()))
                && (self.package.is_empty() || self.package.contains(&package.name))
        };
        let packages: Vec<_> = metadata.packages.iter().filter(is_wanted).collect();
        ensure!(!packages.is_empty(), NO_KERNELS);

        // Cargo runs the scripts that are stale and repeats what the others said, so nothing old is read.
        let output = self.check(&packages).output().context("cannot run cargo")?;
        ensure!(output.status.success(), "`cargo check` failed; see its messages above");
        let mut manifests = BTreeMap::new();
        for message in Message::parse_stream(&output.stdout[..]) {
            if let Message::BuildScriptExecuted(script) = message?
                && let Some((_, path)) = script.env.into_iter().rfind(|(name, _)| name == PATH_VAR)
            {
                let package = packages.iter().copied().find(|it| it.id == script.package_id);
                if package.is_some() || self.has_dependencies {
                    let name = package.map(|package| &package.name);
                    manifests.insert((name, script.package_id), (package, PathBuf::from(path)));
                }
            }
        }
        ensure!(!manifests.is_empty(), NO_KERNELS);
        let builds =
            manifests.into_values().map(|(package, path)| BuildOutput::read(package, &path));
        builds.collect()
    }

    fn check(&self, packages: &[&Package]) -> Command {
        let mut cargo = crate::cargo::command("check");
        cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
        cargo.args(packages.iter().map(|package| format!("--package={}", package.id)));
        cargo.args(self.features.iter().map(|list| format!("--features={list}")));
        self.manifest_path.as_ref().map(|path| cargo.arg("--manifest-path").arg(path));
        let switches = [
            (self.release, "--release"),
            (self.all_features, "--all-features"),
            (self.no_default_features, "--no-default-features"),
        ];
        cargo.envs(self.env.iter().cloned());
        cargo.args(switches.iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag));
        cargo
    }
}

impl BuildOutput {
    fn read(package: Option<&Package>, path: &Path) -> Result<Self> {
        // The error's text has its cause in it, which a chain of sources would print again.
        let read = || Manifest::from_json(&std::fs::read(path)?).map_err(|why| anyhow!("{why}"));
        let manifest = read().with_context(|| format!("cannot read {}", path.display()))?;
        let root = package.map(|package| package.manifest_path.with_file_name("").into());
        let package = package.map(|package| package.name.to_string()).unwrap_or_default();
        Ok(Self { package, root, dir: path.with_file_name(""), manifest })
    }
}
