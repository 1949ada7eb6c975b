//! The report as JSON.

use crate::record::Record;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The version of the format that this release writes.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved<R> {
    format: u32,
    records: R,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

pub fn json(records: &[Record]) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Saved { format: FORMAT, records })? + "\n")
}

pub fn read(path: &Path) -> Result<Vec<Record>> {
    let parse = || {
        let json = std::fs::read(path)?;
        let damaged = "it is damaged or no report; save one with `cargo kernels report --json`";
        let Version { format } = serde_json::from_slice(&json).context(damaged)?;
        ensure!(
            format <= FORMAT,
            "it has format {format} and this release reads {FORMAT}; upgrade cargo-kernels"
        );
        serde_json::from_slice::<Saved<Vec<Record>>>(&json).context(damaged)
    };
    Ok(parse().with_context(|| format!("cannot read the baseline {}", path.display()))?.records)
}
