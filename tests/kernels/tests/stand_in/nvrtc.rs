//! `Program::compile` with the real NVRTC. Only the driver is a stand-in.

use crate::assert_error;
use crate::driver::{log, stream};
use cuda_rt::{CacheUse, CudaSource, Launch, Program, Result, args};
use std::fs;

fn compile(source: impl Into<CudaSource>) -> Result<Program> {
    Program::compile(stream(0).device(), source.into().no_cache())
}

fn declarations(program: &Program, name: &str) -> Result<Vec<String>> {
    let kernel = program.inferred_kernel(name)?;
    Ok(kernel.parameters().iter().map(|it| it.declaration.to_string()).collect())
}

#[test]
fn the_compiler_gives_the_parameters() -> Result<()> {
    let source = r#"
        #include <cuda_fp16.h>
        #include "real.cuh"
        namespace ns { struct Node; }
        extern "C" __global__ void scale(const Real* __restrict__ x, __half* y, size_t n) {}
        template <class T, unsigned N> __global__ void fill(T* out, T value, const ns::Node* node) {}
        __global__ void nothing() {}
        extern "C" __global__ void plain_nothing() {}"#;
    let source = CudaSource::new(source)
        .header("real.cuh", "#if WIDE\ntypedef double Real;\n#else\ntypedef float Real;\n#endif")
        .define("WIDE", 1)
        .instantiate("fill<Real, 2 + 2>");
    let program = compile(source)?;
    assert_eq!(program.kernel_names().len(), 4);
    assert_eq!(declarations(&program, "scale")?, ["double const*", "__half*", "unsigned long"]);
    assert_eq!(declarations(&program, "fill<Real,2+2>")?, ["double*", "double", "ns::Node const*"]);
    assert_eq!(declarations(&program, "nothing")?, [""; 0]);
    assert_eq!(declarations(&program, "plain_nothing")?, [""; 0]);
    program.kernel("scale", "const double *, half *, size_t")?;
    assert_error(
        program.kernel("scale", "const float *, half *, size_t"),
        &["parameter 1", "double const*"],
    );

    let a = stream(0);
    let scale = program.inferred_kernel("scale")?;
    let mut y = a.zeros::<cuda_rt::types::f16>(1)?;
    let narrow = a.zeros::<f32>(1)?;
    let wide = a.zeros::<f64>(1)?;
    log(&[]);
    unsafe {
        assert_error(
            scale.launch(&a, Launch::threads(1), args![&narrow, &mut y, 1usize]),
            &["argument 1"],
        );
        scale.launch(&a, Launch::threads(1), args![&wide, &mut y, 1usize])?;
    }
    assert_eq!(log(&[&a]), ["a: launch scale 1x1x1 of 256x1x1 with 0"]);
    Ok(())
}

#[test]
fn the_text_does_not_decide_which_kernels_have_parameters() -> Result<()> {
    let program = compile(
        r#"
        #define DEFINE(T) extern "C" __global__ void clear_##T(T* p) {}
        DEFINE(int)
        #if 0
        extern "C" __global__ void absent(int* p) {}
        #endif
        namespace ns { extern "C" __global__ void inner(int* p) {} }
        enum Mode { FAST };
        __global__ void moded(Mode mode) {}"#,
    )?;
    assert_eq!(program.compilation().unwrap().warnings, "");
    assert_eq!(declarations(&program, "clear_int")?, ["int*"]);
    assert_error(program.inferred_kernel("inner"), &["`inner`", "give a prototype"]);
    assert_error(program.inferred_kernel("moded"), &["`Mode`", "give a prototype"]);
    program.kernel("inner", "int *")?;
    program.kernel("moded", "int").map(drop)
}

#[test]
fn errors_have_the_compilers_words() {
    let broken =
        CudaSource::new("\nextern \"C\" __global__ void k() { absent(); }").name("mine.cu");
    let error = compile(broken).unwrap_err().to_string();
    assert!(error.contains("mine.cu(2): error") && error.contains("\"absent\""), "{error}");
    assert!(!error.contains("__cuda_rt"), "{error}");
    let empty = || CudaSource::new("");
    assert_error(compile(empty().option("--fast")), &["--fast"]);
    assert_error(compile(empty().option("-arch=sm_80")), &["remove `-arch=sm_80`"]);
    assert_error(compile(empty().option("-dlto")), &["no PTX"]);
    assert_error(compile(empty().instantiate("absent<int>")), &["\"absent\""]);
    assert_error(compile("int\0"), &["NUL after \"int\""]);
    assert_error(Program::compile(stream(3).device(), ""), &["no target for sm_70"]);
}

#[test]
fn the_cache_notices_each_change() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = dir.path().join(name);
        fs::create_dir_all(path.with_file_name("")).unwrap();
        fs::write(path, text).unwrap();
    };
    let text = "#include <outer.h>\n#warning take care\nextern \"C\" __global__ void k(T* p) {}";
    let source = CudaSource::new(text)
        .include_dir(dir.path().join("first"))
        .include_dir(dir.path().join("second"))
        .cache_dir(dir.path().join("cache"));
    // The first compilation must miss, and the second must give the same from the cache.
    let changes_to = |gpu, source: &CudaSource, parameter: &str| {
        for expected in [CacheUse::Stored, CacheUse::Hit] {
            let program = Program::compile(stream(gpu).device(), source.clone())?;
            let compilation = program.compilation().unwrap();
            assert_eq!(compilation.cache, expected, "{parameter}");
            assert!(compilation.warnings.contains("take care"));
            assert_eq!(declarations(&program, "k")?, [parameter]);
        }
        Ok(())
    };
    write("second/outer.h", "#include \"inner.h\"");
    write("second/inner.h", "typedef float T;");
    changes_to(0, &source, "float*")?;

    let inner = dir.path().join("second/inner.h");
    let modified = inner.metadata().unwrap().modified().unwrap();
    write("second/inner.h", "typedef short T;");
    fs::File::options().write(true).open(inner).unwrap().set_modified(modified).unwrap();
    changes_to(0, &source, "short*")?;

    let optional = "#ifdef NUMBER\ntypedef NUMBER T;\n#elif __has_include(<new.h>)\ntypedef int T;\n#elif __CUDA_ARCH__ < 900\ntypedef long T;\n\
                    #else\ntypedef char T;\n#endif";
    write("first/outer.h", optional);
    changes_to(0, &source, "char*")?;
    changes_to(2, &source, "long*")?;
    write("second/new.h", "");
    changes_to(0, &source, "int*")?;
    changes_to(0, &source.clone().define("NUMBER", "bool"), "bool*")?;
    changes_to(0, &source.clone().header("outer.h", "typedef double T;"), "double*")?;
    changes_to(0, &source.clone().header("outer.h", "typedef float T;"), "float*")?;
    changes_to(0, &source.clone().architecture_specific(), "int*")?;

    for folder in fs::read_dir(dir.path().join("cache")).unwrap() {
        for entry in fs::read_dir(folder.unwrap().path()).unwrap().map(|it| it.unwrap().path()) {
            let mut bytes = fs::read(&entry).unwrap();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            fs::write(entry, bytes).unwrap();
        }
    }
    changes_to(0, &source, "int*")
}

#[test]
fn only_what_is_known_in_full_is_cached() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let cache = |source: CudaSource| {
        Program::compile(stream(0).device(), source)
            .map(|it| it.compilation().unwrap().cache.clone())
    };
    let source = |text: &str| CudaSource::new(text).header("a.h", "").cache_dir(dir.path());
    let cuda = "#include <cuda_bf16.h>\n#include <mma.h>\n#include <cuda/std/cstdint>\n#include <cooperative_groups.h>";
    assert_eq!(cache(source(cuda).option("--std=c++17"))?, CacheUse::Stored);
    fs::write(dir.path().join("file"), "").unwrap();
    for (source, part) in [
        (source("#define NAME \"a.h\"\n#include NAME"), "only the preprocessor"),
        (source("").define("BUILT", "__TIME__"), "the time"),
        (source("").option("--pre-include=a.h"), "`--pre-include=a.h`"),
        (source("").cache_dir(dir.path().join("file")), "cannot write"),
        (source("").no_cache(), "turned off"),
    ] {
        let cache = cache(source)?;
        assert!(
            matches!(&cache, CacheUse::Bypassed { reason } if reason.contains(part)),
            "{cache:?}"
        );
    }
    Ok(())
}
