//! The folder of compiled code. Each result has a file of its own, so processes need no lock.

use super::code::CompiledCode;
use super::compiler::Invocation;
use super::headers::{HeaderSnapshot, UnknownHeaders};
use super::source::CachePlace;
use cuda_model::files::{AtomicFile, user_cache_dir};
use std::path::{Path, PathBuf};
use std::{env, fs};

const VARIABLE: &str = "CUDA_NVRTC_CACHE";

/// Part of each key. It changes with the form of an entry, so that no release reads another's.
const FORMAT: u32 = 1;

/// The limit for each of the 16 folders. A write lists only its own.
const MOST_FOLDER_BYTES: u64 = 64 << 20;

/// The options that make NVRTC read and write no file, with no dashes and no value.
const SELF_CONTAINED_OPTIONS: &str = "G device-debug lineinfo generate-line-info dopt Ofc Ofast-compile \
    maxrregcount ftz prec-sqrt prec-div fmad use_fast_math extra-device-vectorization modify-stack-limit jtd \
    jump-table-density device-stack-protector no-cache frandom-seed no-source-include std builtin-move-forward \
    builtin-initializer-list w disable-warnings restrict default-device device-as-default-execution-space \
    device-int128 device-float128 opt-info optimization-info err-no display-error-number no-err-no \
    no-display-error-number diag-error diag-suppress diag-warn brief-diag brief-diagnostics split-compile \
    minimal undefine-macro";

/// The starts of the names of the environment variables that NVRTC's compilers read.
const COMPILER_VARIABLES: [&str; 5] = ["NVRTC", "NVVM", "NV_NVVM", "LIBNVVM", "EDG_"];

/// What the cache did for a compilation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheUse {
    /// It had the code, so nothing was compiled.
    Hit,
    /// The code was compiled, and is there for next time.
    Stored,
    /// The code was compiled, and will be again next time.
    Bypassed {
        /// Why it was not stored.
        reason: String,
    },
}

/// The reason why a compilation is not cached.
pub struct Uncacheable(pub String);

impl From<UnknownHeaders> for Uncacheable {
    fn from(why: UnknownHeaders) -> Self {
        Self(why.to_string())
    }
}

/// The place in the cache for one compilation.
pub struct CacheEntry {
    path: PathBuf,
    headers: HeaderSnapshot,
}

impl CacheEntry {
    pub fn of(invocation: &Invocation<'_>) -> Result<Self, Uncacheable> {
        let Invocation { nvrtc, source, options } = invocation;
        let dir = dir(&source.cache)?;
        let unknown =
            || Uncacheable("the files that NVRTC was loaded from are not known".to_owned());
        let identity = nvrtc.identity.as_ref().ok_or_else(unknown)?;
        if env::var_os("NVRTC_APPEND_FLAGS").is_some_and(|flags| !flags.is_empty()) {
            return Err(Uncacheable("NVRTC_APPEND_FLAGS is set".to_owned()));
        }
        let headers = headers(invocation)?;
        let mut variables = Vec::from_iter(env::vars_os().filter(|(name, _)| {
            COMPILER_VARIABLES
                .iter()
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        }));
        variables.sort();
        // Debug information names the working folder.
        let is_debug = |it: &String| {
            matches!(option_name(it), "G" | "device-debug" | "lineinfo" | "generate-line-info")
        };
        let working_dir = options.iter().any(is_debug).then(env::current_dir);
        let settings =
            (FORMAT, identity, options, &source.name, &source.instances, variables, working_dir);

        let mut key = blake3::Hasher::new();
        let mut add = |part: &[u8]| _ = key.update(&part.len().to_le_bytes()).update(part);
        add(format!("{settings:?} {:?}", source.headers.keys()).as_bytes());
        source.headers.values().chain([&source.text]).for_each(|text| add(text.as_bytes()));
        for (path, hash) in headers.files() {
            add(path.as_os_str().as_encoded_bytes());
            add(hash.as_bytes());
        }
        let name = key.finalize().to_hex();
        Ok(Self { path: dir.join(&name[..1]).join(format!("{name}.nvrtc")), headers })
    }

    /// The code, if it is there and whole.
    pub fn read(&self) -> Option<CompiledCode> {
        CompiledCode::from_bytes(&fs::read(&self.path).ok()?)
    }

    pub fn write(&self, code: &CompiledCode) -> Result<(), Uncacheable> {
        if let Some(path) = self.headers.change() {
            return Err(Uncacheable(format!("{} changed during the compilation", path.display())));
        }
        let dir = self.path.with_file_name("");
        trim(&dir, MOST_FOLDER_BYTES);
        fs::create_dir_all(&dir)
            .and_then(|()| AtomicFile::new_in(&dir)?.commit(&self.path, &code.to_bytes()))
            .map_err(|error| Uncacheable(format!("cannot write in {}: {error}", dir.display())))
    }
}

fn dir(place: &CachePlace) -> Result<PathBuf, Uncacheable> {
    let off = || Uncacheable("the cache is turned off".to_owned());
    match (place, env::var_os(VARIABLE).filter(|it| !it.is_empty())) {
        (CachePlace::In(dir), _) => Ok(dir.clone()),
        (CachePlace::Off, _) => Err(off()),
        (CachePlace::Usual, Some(dir)) => (dir != "off").then(|| dir.into()).ok_or_else(off),
        (CachePlace::Usual, None) => user_cache_dir(env::var_os)
            .map(|cache| cache.join("cuda-rt/nvrtc"))
            .ok_or_else(|| Uncacheable(format!("there is no cache folder; set {VARIABLE}"))),
    }
}

/// Every header that the source, its options or its headers in memory could lead to.
fn headers(
    Invocation { source, options, .. }: &Invocation<'_>,
) -> Result<HeaderSnapshot, Uncacheable> {
    // NVRTC adds the folder in the source's name to the include path.
    let own_dir = std::path::Path::new(&source.name).parent();
    let mut include_dirs = Vec::from_iter(own_dir.map(std::path::PathBuf::from));
    let mut defines = String::new();
    for option in options {
        let value = |starts: [&str; 2]| {
            let value = starts.iter().find_map(|start| option.strip_prefix(start))?;
            // NVRTC does not say how it reads spaces or quotes around a value.
            let is_plain = !value.starts_with([' ', '=', '"', '\'']) && !value.ends_with(' ');
            Some(value).filter(|value| is_plain && !value.is_empty())
        };
        if let Some(dir) = value(["-I", "--include-path="]) {
            include_dirs.push(dir.into());
        } else if let Some(define) = value(["-D", "--define-macro="]) {
            defines += &format!("#define {define}\n\n");
        } else if !option.starts_with("-arch=")
            && value(["-U", "--undefine-macro="]).is_none()
            && !SELF_CONTAINED_OPTIONS.split(' ').any(|known| known == option_name(option))
        {
            return Err(Uncacheable(format!(
                "the option `{option}` may make NVRTC use other files"
            )));
        }
    }
    let mut snapshot = HeaderSnapshot::new(include_dirs);
    snapshot.add("a define", &defines)?;
    snapshot.add("an instance", &source.instances.join("\n"))?;
    for (name, text) in source.headers.iter().chain([(&source.name, &source.text)]) {
        snapshot.add(name, text)?;
    }
    Ok(snapshot)
}

/// `std` for `--std=c++20`.
fn option_name(option: &str) -> &str {
    option.trim_start_matches('-').split('=').next().unwrap_or_default()
}

/// Removes the oldest entries of `dir` that do not fit into `most_bytes`.
fn trim(dir: &Path, most_bytes: u64) {
    let files = fs::read_dir(dir).into_iter().flatten().flatten();
    let entries = files.filter(|file| file.path().extension().is_some_and(|it| it == "nvrtc"));
    let mut entries =
        Vec::from_iter(entries.filter_map(|it| Some((it.metadata().ok()?, it.path()))));
    entries.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, path) in entries {
        total += metadata.len();
        if total > most_bytes {
            // Another process may have been first.
            _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, UNIX_EPOCH};

    #[test]
    fn the_oldest_entries_go_first_and_other_files_stay() {
        let dir = env::temp_dir().join(cuda_model::files::random_name("trim-"));
        fs::create_dir(&dir).unwrap();
        let names = ["notes.txt", "c.nvrtc", "a.nvrtc", "b.nvrtc"];
        for (seconds, name) in (0..).zip(names) {
            let file = fs::File::create(dir.join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        }
        trim(&dir, 25);
        assert_eq!(names.map(|name| dir.join(name).exists()), [true, false, true, true]);
        fs::remove_dir_all(dir).unwrap();
    }
}
