//! Builds each file twice: as finely split as is allowed, and whole.

use std::path::Path;

const CASES: [&str; 7] = [
    "fn_pointer",
    "libdevice_helper",
    "noinline_helper",
    "shared_file_scope",
    "state_const",
    "state_device",
    "state_static",
];

fn main() -> std::io::Result<()> {
    let mut build = cuda_build::Build::new();
    for case in CASES {
        let path = Path::new("../build/cases/sharding").join(format!("{case}.cu"));
        build.file_with(&path, |f| f.name(format!("split/{case}")).kernels_per_shard(1));
        build.file_with(&path, |f| f.name(format!("whole/{case}")).split(false));
    }
    let unary = corpus::candle()?.join("unary.cu");
    build.file_with(&unary, |f| f.name("split/unary").flags(corpus::CANDLE_FLAGS));
    build.file_with(&unary, |f| f.name("whole/unary").flags(corpus::CANDLE_FLAGS).split(false));
    build.compile();
    Ok(())
}
