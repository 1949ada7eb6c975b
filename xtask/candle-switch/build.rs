use cuda_build::Build;

fn main() -> cuda_build::Result<()> {
    let mut common = Build::new();
    common.flags(["--expt-relaxed-constexpr", "-std=c++17", "-O3"]);
    common.clone().dir("src").exclude("src/*/*").exclude("mmvq_gguf.cu").compile();

    let mut library = common;
    library.dir("src/moe").dir("src/mmq_gguf").file("src/mmvq_gguf.cu");
    if std::env::var_os("CARGO_FEATURE_CUTILE").is_none() {
        library.exclude("moe_align.cu");
    }
    library.define_below(80, "NO_BF16_KERNEL", None).try_compile_library("moe").map(drop)
}
