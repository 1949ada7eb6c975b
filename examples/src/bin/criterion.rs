//! A benchmark of criterion that counts the GPU's time. With `--bench` it measures, and otherwise it runs once.

use criterion::{Criterion, Throughput};
use cuda_rt::{Device, Launch};
use examples::saxpy::saxpy;

const LEN: i32 = 1 << 24;

fn main() -> cuda_rt::Result<()> {
    let stream = Device::new(0)?.stream()?;
    let mut x = stream.zeros::<f32>(LEN as usize)?;
    let mut y = stream.zeros::<f32>(LEN as usize)?;
    stream.fill(&mut x, 1.0)?;
    let mut launches = 0;
    let mut launch = || {
        launches += 1;
        // SAFETY: both buffers have `LEN` elements.
        unsafe { saxpy::launch(&stream, Launch::threads(LEN), LEN, 1.0, &x, &mut y) }
    };

    let mut criterion = Criterion::default().configure_from_args();
    criterion
        .benchmark_group("saxpy")
        .throughput(Throughput::Bytes(12 * LEN as u64))
        .bench_function("f32", |bencher| {
            bencher
                .iter_custom(|repeats| stream.time(repeats, &mut launch).expect("a launch failed"))
        });
    assert_eq!(stream.download(y.slice(..1)?)?, [launches as f32]);
    Ok(())
}
