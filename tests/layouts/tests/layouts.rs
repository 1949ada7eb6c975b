//! The types that the build script drew, as a `mod` generates them and as a user writes them.
//! That the latter compile shows that the checks accept every right declaration.

use cuda_rt::types::*;
use cuda_rt::{
    Buffer, Device, DevicePtr, DeviceRepr, Launch, Result, Stream, Void, gpu_test, kernel,
};

#[kernel("$OUT_DIR/drawn.cu")]
mod generated {}

#[allow(dead_code, reason = "the values are made from bytes")]
mod own {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/own.rs"));
}

#[test]
fn sizes_alignments_and_offsets_are_nvccs() {
    use generated::*;
    use std::mem::offset_of;
    let figures = include!(concat!(env!("OUT_DIR"), "/figures.rs"));
    for (name, rust, cpp) in figures {
        assert_eq!(rust, cpp, "{name}");
    }
    assert_eq!(MODULE.unbound(), []);
    println!("{} figures are nvcc's", figures.len());
}

struct Echo {
    stream: Stream,
    out: Buffer<u8>,
    rng: fastrand::Rng,
    /// The bytes of the leaves drawn for this launch.
    sent: Vec<u8>,
}

impl Echo {
    fn draw<T: DeviceRepr>(&mut self) -> T {
        let mut bytes = vec![0; size_of::<T>()];
        self.rng.fill(&mut bytes);
        if !T::is_valid(&bytes) {
            bytes.fill(0);
            bytes[0] = self.rng.u8(..2);
        }
        assert!(T::is_valid(&bytes));
        self.sent.extend(&bytes);
        // SAFETY: the bytes are a valid `T`.
        unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
    }
}

fn check(echoes: &[fn(&mut Echo) -> Result<()>]) -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let mut echo = Echo {
        out: stream.zeros(4096)?,
        stream,
        rng: fastrand::Rng::with_seed(1),
        sent: Vec::new(),
    };
    let mut total = 0;
    for (index, launch) in echoes.iter().enumerate() {
        launch(&mut echo)?;
        assert_eq!(
            echo.stream.download(echo.out.slice(..echo.sent.len())?)?,
            echo.sent,
            "echo{index}"
        );
        total += std::mem::take(&mut echo.sent).len();
    }
    println!("{} kernels echoed {total} bytes of fields", echoes.len());
    Ok(())
}

macro_rules! echo_test {
    ($name:ident, $types:ident) => {
        #[gpu_test]
        #[allow(
            unused_mut,
            unused_assignments,
            clippy::undocumented_unsafe_blocks,
            reason = "the calls are generated"
        )]
        fn $name() -> Result<()> {
            use $types::*;
            check(&include!(concat!(env!("OUT_DIR"), "/echoes.rs")))
        }
    };
}

echo_test!(generated_types_come_back_field_by_field, generated);
echo_test!(own_types_come_back_field_by_field, own);
