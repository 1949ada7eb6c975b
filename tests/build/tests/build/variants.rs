//! Variants over several macros, their dynamic shared memory, and those that no GPU could launch.

use cuda_build::{ErrorKind, File};
use harness::{Project, assert_has, error};

const TILED: &str = "extern \"C\" __global__ void k(float* p) {\n\
    __shared__ float t[TILE][X]; t[threadIdx.y][threadIdx.x] = *p; __syncthreads(); *p = t[Y - 1][1]; }\n";

#[test]
fn variants_multiply_and_each_has_its_own_figures() {
    let project = Project::new(&[("k.cu", TILED)]);
    let mut build = project.build();
    build.file_with("k.cu", |f| {
        f.block_shapes(["X", "Y"], [[32, 8], [16, 16]])
            .variants("TILE", [16, 8])
            .variants_where(|[x, y, tile]| tile == y && x > 0)
            .dynamic_shared_bytes("k", "X * Y * sizeof(double) + TILE")
    });
    let output = build.try_compile().unwrap();
    let found = output.manifest.modules[0].variants.iter().map(|variant| {
        let record = variant.kernels[0].builds[0].resources.unwrap();
        let bytes = (record.static_shared_bytes, record.dynamic_shared_bytes);
        format!("{} {:?} {bytes:?}", variant.choice, variant.choice.block.unwrap())
    });
    assert_eq!(
        Vec::from_iter(found),
        [
            "X=16, Y=16, TILE=16 [16, 16, 1] (1024, 2064)",
            "X=32, Y=8, TILE=8 [32, 8, 1] (1024, 2056)"
        ]
    );
}

#[test]
fn mistaken_variants_are_named() {
    let project = Project::new(&[("k.cu", &crate::storing("1"))]);
    type Settings = fn(&mut File) -> &mut File;
    let cases: [(Settings, &str); 11] = [
        (|f| f.block_shapes(["X", "Y"], [[64, 32]]), "2048 threads"),
        (|f| f.block_shapes(["X", "Y", "Z"], [[1, 1, 65]]), "64 deep"),
        (|f| f.block_sizes("X", [0]), "0 threads"),
        (|f| f.variants("X", []), "make 0 variants"),
        (|f| f.block_sizes("X", [32]).block_sizes("Y", [32]), "two lists of blocks"),
        (|f| f.block_sizes("X", [32]).variants("X", [1]), "name X twice"),
        (|f| f.variants("X", [1]).define("X", "2"), "no `define`"),
        (|f| f.variants("X", [1]).variants_where(|[a, b]| a < b), "takes 2 values"),
        (|f| f.variants("X", [1]).variants_where(|[x]| x > 1), "leaves no variant"),
        (|f| f.dynamic_shared_bytes("k", -1), "zero or more"),
        (|f| f.dynamic_shared_bytes("j", 1), "names `j`, but its kernels are: k"),
    ];
    for (settings, expected) in cases {
        assert_has(&error(project.build().file_with("k.cu", settings)), &["k.cu", expected]);
    }
}

#[test]
fn an_impossible_variant_fails_for_the_target_that_cannot_run_it() {
    let figures = include_str!("../../cases/resources/figures.cu");
    let project = Project::new(&[("k.cu", TILED), ("figures.cu", figures)]);
    let failure = |archs, file, settings: &dyn Fn(&mut File) -> &mut File| {
        let error =
            project.build().archs(archs).file_with(file, settings).try_compile().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Resources, "{error}");
        error.to_string()
    };
    fn tiled(f: &mut File, tile: u32, dynamic: usize) -> &mut File {
        f.block_shapes(["X", "Y"], [[32, 1]])
            .variants("TILE", [tile])
            .dynamic_shared_bytes("k", dynamic)
    }
    let mut at_the_limit = project.build();
    at_the_limit
        .archs("sm_75;sm_90")
        .file_with("k.cu", |f| tiled(f, 8, 64512))
        .try_compile()
        .unwrap();
    let text = failure("sm_75;sm_90", "k.cu", &|f| tiled(f, 8, 64513));
    assert_has(
        &text,
        &["TILE=8: `k` for sm_75 needs 65537 bytes", "1024 static", "can have 65536"],
    );
    assert!(!text.contains("sm_90"), "{text}");
    let text = failure("sm_90", "k.cu", &|f| tiled(f, 385, 0));
    assert_has(&text, &["TILE=385", "sm_90", "`k` has 49280 bytes of static", "can have 49152"]);

    let text =
        failure("sm_90", "figures.cu", &|f| f.only(["hungry", "bounded"]).block_sizes("B", [1024]));
    assert_has(
        &text,
        &["`hungry` for sm_90 uses 1", "1024 threads can have 64", "allow 512 threads"],
    );
    assert_has(
        &text,
        &["`bounded` for sm_90 has launch bounds of 100 threads, and the variant has 1024"],
    );
}

#[test]
fn a_file_that_this_toolkit_cannot_build_keeps_its_declarations() {
    let project = Project::new(&[("k.cu", &crate::storing("1"))]);
    let mut build = project.build();
    build.file_with("k.cu", |f| f.min_arch(990).constant("1").dynamic_shared_bytes("k", 4));
    assert_eq!(harness::kernel_names(&build.try_compile().unwrap()), [""; 0]);
}
