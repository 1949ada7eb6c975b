//! Reads the README and the manual, for the build script and the tests.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// A Markdown file, divided into its code and the rest.
pub struct Page {
    pub path: PathBuf,
    pub prose: String,
    pub blocks: Vec<Block>,
}

/// A fenced block.
pub struct Block {
    pub language: String,
    /// The line of the opening fence, from 1.
    pub line: usize,
    pub code: String,
}

/// A block with any other label is an error, so that `rs` or `rust,ignore` cannot hide Rust.
const LANGUAGES: [&str; 8] = ["rust", "cuda", "cpp", "toml", "json", "sh", "console", "text"];

/// Every page. Cargo runs build scripts and tests in the package's folder.
pub fn all() -> io::Result<Vec<Page>> {
    let mut paths = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|it| it == "md"));
    paths.sort();
    paths.iter().map(|path| Page::parse(path, &fs::read_to_string(path)?)).collect()
}

impl Page {
    pub fn parse(path: &Path, text: &str) -> io::Result<Self> {
        let error = |line, what| io::Error::other(format!("{}:{line}: {what}", path.display()));
        let mut page = Self { path: path.into(), prose: String::new(), blocks: Vec::new() };
        let mut open: Option<Block> = None;
        for (line, text) in (1..).zip(text.lines()) {
            let fence = ["```", "~~~"].iter().find_map(|it| text.trim().strip_prefix(it));
            match (&mut open, fence) {
                (Some(_), Some("")) => page.blocks.extend(open.take()),
                (Some(_), Some(_)) => return Err(error(line, "the block above is still open")),
                (Some(block), None) => block.code.extend([text, "\n"]),
                (None, Some(language)) if LANGUAGES.contains(&language) => {
                    open = Some(Block { language: language.into(), line, code: String::new() });
                }
                (None, Some(_)) => return Err(error(line, "this block has no known language")),
                (None, None) => page.prose.extend([text, "\n"]),
            }
        }
        open.map_or(Ok(page), |block| Err(error(block.line, "this block never ends")))
    }
}
