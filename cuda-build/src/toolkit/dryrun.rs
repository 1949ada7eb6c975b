//! Reads what `nvcc --dryrun` prints. Pure.
//!
//! The build runs those commands itself. Each can then be cached and scheduled alone, and no path or
//! define passes through a shell.

use std::collections::BTreeMap;

/// The source file that nvcc is asked about. Symbols in anonymous namespaces hash this name, so they
/// are the same in every checkout.
pub(super) const SOURCE: &str = "kernels.cu";

/// Stands for a step's input file.
pub(super) const INPUT: &str = "{input}";
/// Stands for a step's output file.
pub(super) const OUTPUT: &str = "{output}";
/// Starts the name of a file that a step writes and nothing reads.
pub(super) const SCRATCH: &str = "{scratch}";

#[derive(Debug, Default)]
pub(super) struct Dryrun {
    pub vars: BTreeMap<String, String>,
    /// Each command's program and arguments, with file names replaced by the marks above.
    commands: Vec<Vec<String>>,
    /// What nvcc said besides.
    pub messages: Vec<String>,
}

impl Dryrun {
    pub fn parse(log: &str) -> Self {
        let mut dryrun = Self::default();
        for line in log.lines() {
            let Some(line) = line.strip_prefix("#$ ") else {
                dryrun.messages.extend((!line.trim().is_empty()).then(|| line.to_owned()));
                continue;
            };
            let is_name = |name: &str| name.bytes().all(|b| b == b'_' || b.is_ascii_alphanumeric());
            if let Some((name, value)) = line.split_once('=').filter(|(name, _)| is_name(name)) {
                dryrun.vars.insert(name.to_owned(), value.to_owned());
            } else if let Some(mut words) = shlex::split(line).filter(|words| !words.is_empty()) {
                for (name, value) in &dryrun.vars {
                    words[0] = words[0].replace(&format!("${name}/"), &format!("{value}/"));
                }
                dryrun.commands.push(generalise(words));
            }
        }
        dryrun
    }

    /// The command that preprocesses.
    pub fn preprocessor(&self) -> Option<&[String]> {
        self.commands.iter().find(|words| words.iter().any(|word| word == "-E")).map(Vec::as_slice)
    }

    /// The first command that runs `program`.
    pub fn command(&self, program: &str) -> Option<&[String]> {
        let runs = |words: &&Vec<String>| {
            std::path::Path::new(&words[0]).file_stem() == Some(program.as_ref())
        };
        self.commands.iter().find(runs).map(Vec::as_slice)
    }
}

fn generalise(words: Vec<String>) -> Vec<String> {
    let mut general: Vec<String> = Vec::new();
    for word in words {
        let is_temporary = word.contains("tmpxft_");
        let word = match general.last().map(String::as_str) {
            _ if word.starts_with("--image") => continue,
            _ if word.starts_with("--create=") => format!("--create={OUTPUT}"),
            Some("-o") => OUTPUT.to_owned(),
            Some("--orig_src_path_name" | "--orig_src_file_name") => SOURCE.to_owned(),
            Some(option) if is_temporary && option.ends_with("_file_name") => {
                format!("{SCRATCH}{}", general.len())
            }
            _ if is_temporary || word == SOURCE => INPUT.to_owned(),
            _ => word,
        };
        general.push(word);
    }
    general
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_lose_their_file_names() {
        let dryrun = Dryrun::parse(
            r#"nvcc warning : old target
#$ CICC_PATH=/my kit/nvvm/bin
#$ "/usr/bin"/g++ -E -D "S=\"$(x)\"" "kernels.cu" -o "/t/tmpxft_1-7_kernels.cpp1.ii"
#$ "$CICC_PATH/cicc" --orig_src_path_name "/home/kernels.cu" --stub_file_name "/t/tmpxft_1.c" -ftz=0 "/t/tmpxft_1-7_kernels.cpp1.ii" -o "/t/tmpxft_1.ptx"
#$ fatbinary --create="kernels.fatbin" -64 "--image3=kind=elf,sm=90,file=/t/tmpxft_1.cubin"
"#,
        );
        assert_eq!(dryrun.messages, ["nvcc warning : old target"]);
        assert_eq!(
            dryrun.preprocessor().unwrap().join("|"),
            r#"/usr/bin/g++|-E|-D|S="$(x)"|{input}|-o|{output}"#
        );
        assert_eq!(
            dryrun.command("cicc").unwrap().join("|"),
            "/my kit/nvvm/bin/cicc|--orig_src_path_name|kernels.cu|--stub_file_name|{scratch}4|-ftz=0|{input}|-o|{output}"
        );
        assert_eq!(
            dryrun.command("fatbinary").unwrap().join("|"),
            "fatbinary|--create={output}|-64"
        );
        assert!(dryrun.command("ptxas").is_none());
    }
}
