//! Identifies a program together with all that stands behind it.

use super::environment::{Environment, SEARCH_PATH_VARS};
use super::machine::Machine;
use super::wrapper::{self, Mentions, Search};
use crate::cache::{Key, Stamp};
use crate::error::Result;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The variables with which gcc and clang find their own parts.
const DRIVER_VARS: [&str; 3] = ["GCC_EXEC_PREFIX", "COMPILER_PATH", "CCC_OVERRIDE_OPTIONS"];

/// Has a host compiler preprocess nothing, and say what it runs for that.
const DESCRIBE: [&str; 7] = ["-v", "-E", "-x", "c++", "-D__CUDACC__", "-D__NVCC__", "-"];

impl Machine<'_> {
    /// Identifies one of the toolkit's programs. Those cannot be asked what they run, so a wrapper
    /// that does not show the way to the real one gets a new identity in each build.
    pub fn toolkit_identity(&self, program: &Path, environment: &Environment) -> Result<Key> {
        self.identities.get(Key::of((program, environment)), || {
            let own = self.files_key(&[program.to_owned()]);
            if !wrapper::is_wrapper(program) {
                return Ok(own);
            }
            let mentions = self.mentions(program, environment);
            let is_known = mentions.reach_real_program(program);
            let this_build = (!is_known).then(|| (SystemTime::now(), std::process::id()));
            Ok(Key::of((own, self.mentions_key(&mentions, environment), this_build)))
        })
    }

    /// Identifies a host compiler that is run with `args`. A plain one is asked once what it runs,
    /// and a wrapper in every build.
    pub fn host_identity(
        &self,
        program: &Path,
        args: &[String],
        environment: &Environment,
    ) -> Result<Key> {
        let options = driver_options(args);
        self.identities.get(Key::of((program, environment, &options)), || {
            let vars = DRIVER_VARS.map(|name| self.env.get(name));
            let own = self.files_key(&[program.to_owned()]);
            let key = Key::of_conclusion(("parts", program, own, &options, vars, environment));
            if let Some(((parts, identity), _)) = self.cache.get::<(Vec<PathBuf>, Key)>(key)
                && self.files_key(&parts) == identity
            {
                return Ok(identity);
            }
            let mut command = environment.command(program, self.env);
            let answer = self.look_behind(command.args(&options).args(DESCRIBE))?;
            let driver = driver(&answer.log)
                .and_then(|name| self.env.which(Path::new(name), &environment.path(self.env)));
            let parts = Vec::from_iter(driver.iter().cloned().chain(files_in(&answer.log)));
            let is_plain = driver.is_some_and(|driver| Stamp::of(&driver) == Stamp::of(program))
                && !parts.iter().any(|part| wrapper::is_script(part));
            let identity = self.files_key(&parts);
            if is_plain && answer.success {
                self.cache.put(key, &(parts, identity), &[]);
                return Ok(identity);
            }
            // The answer shows the flags and the header folders that the wrapper adds.
            let answer = answer.log.replace(&*self.root.to_string_lossy(), "");
            let mentioned = self.mentions_key(&self.mentions(program, environment), environment);
            Ok(Key::of((own, identity, answer, mentioned)))
        })
    }

    /// What `wrapper` names. The build depends on all of it.
    pub fn mentions(&self, wrapper: &Path, environment: &Environment) -> Mentions {
        let path = environment.path(self.env);
        let mentions =
            Mentions::of(wrapper, &Search { env: self.env, root: self.root, path: &path });
        self.depend_on_files(mentions.files.iter().cloned());
        self.depend_on_variables(mentions.variables.iter().cloned());
        mentions
    }

    /// Identifies `files` without reading them. The build depends on them.
    pub fn files_key(&self, files: &[PathBuf]) -> Key {
        self.depend_on_files(files.iter().cloned());
        Key::of(Vec::from_iter(files.iter().map(|file| Stamp::of(file))))
    }

    fn mentions_key(&self, mentions: &Mentions, environment: &Environment) -> Key {
        let settings =
            mentions.variables.iter().filter(|name| !SEARCH_PATH_VARS.contains(&name.as_str()));
        let values = Vec::from_iter(settings.map(|name| environment.value(name, self.env)));
        Key::of((self.files_key(&mentions.files), values))
    }
}

/// The options among `args` that tell a host compiler where its parts are.
fn driver_options(args: &[String]) -> Vec<&String> {
    let is_option = |index: usize| {
        args[index].starts_with("-B") || index.checked_sub(1).is_some_and(|at| args[at] == "-B")
    };
    (0..args.len()).filter(|&index| is_option(index)).map(|index| &args[index]).collect()
}

/// The program that gave the answer `log`. gcc names itself, and clang runs itself again.
fn driver(log: &str) -> Option<&str> {
    let gcc = log.lines().find_map(|line| line.strip_prefix("COLLECT_GCC="));
    gcc.or_else(|| {
        log.lines().find_map(|line| Some(line.strip_prefix(" \"")?.split_once("\" -cc1")?.0))
    })
}

/// The files that `log` names, such as cc1plus and a file of specs.
fn files_in(log: &str) -> impl Iterator<Item = PathBuf> {
    let words = log.split([' ', '\n', '=', '"']).chain(log.split('"'));
    words.map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gcc_and_clang_show_who_answered() {
        assert_eq!(driver("Using built-in specs.\nCOLLECT_GCC=g++\n /lib/cc1plus -E"), Some("g++"));
        let clang = "clang version 17\n (in-process)\n \"/my llvm/clang-17\" -cc1 -E -v\n";
        assert_eq!(driver(clang), Some("/my llvm/clang-17"));
        assert_eq!(driver("Export NVCOMPILER=/opt/nvidia"), None);
    }
}
