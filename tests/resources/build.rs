//! Builds the kernels of the tests, and falsifies one figure.

use cuda_build::{Build, File};

const FIGURES: &str = "../build/cases/resources/figures.cu";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Build::new()
        .file("kernels/shared.cu")
        .file("kernels/ladder.cu")
        .file_with("kernels/tile.cu", |f| tiles(f.min_arch(70), 16))
        .file_with(FIGURES, |f| f.name("figures"))
        .file_with(FIGURES, |f| f.name("figures/debug").device_debug(true))
        .file_with("kernels/calls.cu", |f| f.name("calls"))
        .file_with("kernels/calls.cu", |f| f.name("calls/debug").device_debug(true))
        .file_with("kernels/calls.cu", |f| f.name("calls/unoptimised").optimize(false))
        .file_with("kernels/shared.cu", |f| f.name("planted"))
        .compile();

    Build::new().archs("75-virtual").file_with(FIGURES, |f| f.name("ptx")).compile();

    // The stand-in's GPUs are the same on every machine, so these targets are too.
    let mut output = Build::new()
        .archs("90-real")
        .file_with("kernels/tile.cu", |f| tiles(f.name("fixed"), 32))
        .compile();

    let planted = output.manifest.modules.iter_mut().find(|module| module.name == "planted");
    for build in &mut planted.ok_or("it was built above")?.variants[0].kernels[0].builds {
        build.resources.iter_mut().for_each(|resources| resources.static_shared_bytes += 4);
    }
    Ok(std::fs::write(output.dir.join("manifest.json"), serde_json::to_vec(&output.manifest)?)?)
}

fn tiles(file: &mut File, depth: u32) -> &mut File {
    file.block_shapes(["X", "Y", "Z"], [[4, 4, 2], [8, 4, 4], [16, 16, 4]])
        .variants("DEPTH", [depth])
        .constant("DEPTH")
        .instantiate("add<float>")
        .instantiate("add<int>")
        .dynamic_shared_bytes("add", "kThreads * DEPTH * 4")
}
