//! Builds each kind of library and linked module.

use cuda_build::Build;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut plain = Build::new();
    let lowest = plain.targets()?[0].arch().number.to_string();
    plain
        .define("LOWEST", lowest.as_str())
        .file("kernels/figures.cu")
        .file("kernels/launchers.cu")
        .file("kernels/sum.cu")
        .compile_library("plain");

    for (name, default_stream) in [("legacy", "legacy"), ("per_thread", "per-thread")] {
        Build::new()
            .define("PREFIX", format!("{name}_").as_str())
            .flag(format!("--default-stream={default_stream}"))
            .file("kernels/wrapped.cu")
            .compile_library(name);
    }
    let listed = ["clamp", "accumulate", "shift", "scale<int,*>", "reverse"];
    Build::new()
        .file_with("kernels/split.cu", |f| f.only(listed).kernels_per_shard(1))
        .compile_library("split");
    let mistralrs = corpus::source("mistralrs-quant", "0.8.1")?.join("kernels");
    Build::new()
        .file(mistralrs.join("hqq/hqq_bitpack.cu"))
        .file(mistralrs.join("rotary/rotary.cu"))
        .compile_library("mistralrs");

    for (name, lto) in [("linked", false), ("optimised", true)] {
        let parts = ["kernels/caller.cu", "kernels/callee.cu"];
        Build::new()
            .define("SPACE", name)
            .relocatable(true)
            .lto(lto)
            .file(parts[0])
            .file(parts[1])
            .compile_library(name);
        Build::new()
            .file_with(parts[0], |f| {
                f.name(name).define("SPACE", name).link_with([parts[1]]).lto(lto)
            })
            .compile();
    }
    Build::new()
        .file("kernels/sum.cu")
        .file_with("kernels/nested.cu", |f| f.relocatable(true))
        .compile();
    Ok(())
}
