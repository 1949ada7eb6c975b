//! Tests with programs and packages from outside. `.ci/run` installs those and runs these.

use crate::libraries::{LibraryPackage, case};
use crate::trivial;
use harness::{Project, capture, kernel};
use std::process::{Child, Command, Stdio};

/// A server of the test's own, which ends with it.
struct Server(Child);

impl Server {
    fn start(command: &mut Command, is_up: impl Fn() -> bool) -> Self {
        let server = Self(command.stdout(Stdio::null()).spawn().unwrap());
        let up = (0..600).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            is_up()
        });
        assert!(up, "{command:?} did not start");
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The figure called `name` in sccache's `stats`.
fn count(stats: &str, name: &str) -> u32 {
    stats.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
}

#[test]
#[ignore = "needs sccache and redis-server on PATH"]
fn a_second_checkout_gets_every_compile_from_redis() {
    let home = Project::new(&[]);
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut redis = Command::new("redis-server");
    redis.current_dir(home.path("")).args([
        "--bind",
        "127.0.0.1",
        "--save",
        "",
        "--port",
        &address.port().to_string(),
    ]);
    let _redis = Server::start(&mut redis, || std::net::TcpStream::connect(address).is_ok());

    // Each checkout has its own build cache and its own sccache server. This gives the hits and misses.
    let checkout = || {
        let (project, mut build) = trivial();
        let socket = project.path("sccache.socket");
        let sccache = || {
            let mut command = Command::new("sccache");
            command
                .env("SCCACHE_SERVER_UDS", &socket)
                .env("SCCACHE_REDIS_ENDPOINT", format!("tcp://{address}"));
            command
        };
        let _server = Server::start(
            sccache().env("SCCACHE_START_SERVER", "1").env("SCCACHE_NO_DAEMON", "1"),
            || socket.exists(),
        );
        build.archs("80;90").env("RUSTC_WRAPPER", "sccache").env("SCCACHE_SERVER_UDS", &socket);
        let manifest = build.try_compile().unwrap().manifest;
        let stats = capture(sccache().arg("--stop-server")).unwrap();
        (manifest, count(&stats, "Cache hits"), count(&stats, "Cache misses"))
    };
    let (_plain, mut build) = trivial();
    let expected = build.archs("80;90").try_compile().unwrap().manifest;
    // One probe, and a compile and an assembly for each target.
    assert_eq!(checkout(), (expected.clone(), 0, 5));
    assert_eq!(checkout(), (expected, 5, 0));
}

#[test]
#[ignore = "needs sccache on PATH"]
fn sccache_serves_every_compiler_of_a_library() {
    let home = Project::new(&[]);
    let socket = home.path("sccache.socket");
    let sccache = || {
        let mut command = Command::new("sccache");
        command.env("SCCACHE_SERVER_UDS", &socket).env("SCCACHE_DIR", home.path("sccache"));
        command
    };
    let _server = Server::start(
        sccache().env("SCCACHE_START_SERVER", "1").env("SCCACHE_NO_DAEMON", "1"),
        || socket.exists(),
    );
    let checkout = || {
        let script = format!(
            r#"Build::new().dir("kernels").env("CUDA_BUILD_CACHE", "off").env("RUSTC_WRAPPER", "sccache")
                   .env("SCCACHE_SERVER_UDS", {socket:?}).compile_library("ops");"#
        );
        let package = LibraryPackage::new("shared", &script);
        package.write("kernels/split.cu", case("split.cu"));
        package.write("kernels/host.cpp", "extern \"C\" int one() { return 1; }");
        harness::assert_has(&package.run(&[]), &["Running"]);
        let stats = capture(sccache().arg("--show-stats")).unwrap();
        ["Cache hits", "Cache misses", "Non-cacheable calls"].map(|name| count(&stats, name))
    };
    // cudafe++, cicc, ptxas, and the host compiler for each file.
    assert_eq!(checkout(), [0, 5, 0]);
    assert_eq!(checkout(), [5, 5, 0]);
}

const GEMM: &str = r#"
#include <cutlass/gemm/device/gemm.h>
using Row = cutlass::layout::RowMajor;
using Gemm = cutlass::gemm::device::Gemm<cutlass::half_t, Row, cutlass::half_t, cutlass::layout::ColumnMajor, float, Row,
                                         float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80>;
"#;

#[test]
#[ignore = "downloads NVIDIA's CUTLASS wheel"]
fn a_cutlass_kernel_builds() {
    let project = Project::new(&[("gemm.cu", GEMM)]);
    let mut build = project.build();
    build.env("DEP_CUTLASS_INCLUDE", corpus::cutlass().unwrap()).include_from("cutlass");
    build.flag("--expt-relaxed-constexpr");
    build.file_with("gemm.cu", |f| {
        f.supported_archs([80]).instantiate("cutlass::Kernel<Gemm::GemmKernel>")
    });
    let output = build.archs("sm_80").try_compile().unwrap();
    let gemm = kernel(&output, harness::kernel_names(&output)[0]);
    assert!(
        gemm.name.starts_with("cutlass::Kernel<")
            && gemm.builds[0].resources.unwrap().registers > 64,
        "{}",
        gemm.name
    );
    assert!(
        matches!(&gemm.signature, cuda_build::model::signature::Signature::Cpp(params) if params.len() == 1),
        "{:?}",
        gemm.signature
    );
}
