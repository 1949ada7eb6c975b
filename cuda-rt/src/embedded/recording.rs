//! Adds the kernels that wrappers ask for to the list that `CUDA_RT_RECORD` names.
//!
//! A library does the same for the kernels that its C++ asks for, with no need for this crate.

use crate::sync::lock;
use cuda_model::kernel_list::RECORD_VAR;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Mutex;

/// Adds `kernel` to the list, if there is one and it lacks that line.
pub(super) fn record(kernel: &'static str) {
    static RECORDED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let Some(list) = std::env::var_os(RECORD_VAR).filter(|path| !path.is_empty()) else { return };
    let mut recorded = lock(&RECORDED);
    if recorded.insert(kernel)
        && let Err(error) = append(list.as_ref(), kernel)
    {
        // The launch itself is fine, so this is no reason to fail it.
        let list = list.display();
        _ = writeln!(io::stderr(), "{RECORD_VAR}: cannot add `{kernel}` to {list}: {error}");
    }
}

fn append(list: &Path, kernel: &str) -> io::Result<()> {
    let mut file = File::options().read(true).append(true).create(true).open(list)?;
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    if text.lines().any(|line| line.trim() == kernel) {
        return Ok(());
    }
    let end_of_last_line = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    // One write keeps the line whole when other processes add theirs.
    file.write_all(format!("{end_of_last_line}{kernel}\n").as_bytes())
}
