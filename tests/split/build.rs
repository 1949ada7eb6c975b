//! Builds each file twice: as finely split as is allowed, and whole.

use std::path::Path;

const CASES: [&str; 17] = [
    "meaning/address_tag",
    "meaning/alias_operator",
    "meaning/pack_label",
    "meaning/read_only_table",
    "meaning/requires_and",
    "meaning/shared_in_helper",
    "meaning/state_asm",
    "meaning/state_template",
    "meaning/trait_in_unused_helper",
    "meaning/two_counters",
    "sharding/fn_pointer",
    "sharding/libdevice_helper",
    "sharding/noinline_helper",
    "sharding/shared_file_scope",
    "sharding/state_const",
    "sharding/state_device",
    "sharding/state_static",
];

fn main() -> std::io::Result<()> {
    let mut build = cuda_build::Build::new();
    for case in CASES {
        let path = Path::new("../build/cases").join(format!("{case}.cu"));
        let name = case.rsplit('/').next().unwrap_or(case);
        build.file_with(&path, |f| {
            f.name(format!("split/{name}")).flag("-std=c++20").kernels_per_shard(1)
        });
        build.file_with(&path, |f| f.name(format!("whole/{name}")).flag("-std=c++20").split(false));
    }
    let unary = corpus::candle()?.join("unary.cu");
    build.file_with(&unary, |f| f.name("split/unary").flags(corpus::CANDLE_FLAGS));
    build.file_with(&unary, |f| f.name("whole/unary").flags(corpus::CANDLE_FLAGS).split(false));
    build.compile();
    Ok(())
}
