//! Times typed, safe and checked launches of one small kernel. Build it with `--release`.

use cuda_rt::{Device, Launch, Result, args, kernel};
use examples::saxpy;
use std::time::Instant;

#[kernel("kernels/saxpy.cu", name = "saxpy", unsafe(launch = Launch::threads(n), requires(n <= x.len(), n <= y.len())))]
fn safe(n: i32, a: f32, x: &[f32], y: &mut [f32]);

const WAYS: [&str; 4] = ["typed", "safe", "checked", "checked, found by name each time"];
const BATCH: usize = 200;
const ROUNDS: usize = 501;

fn main() -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let (x, mut y, one) = (stream.upload(&[1f32])?, stream.zeros::<f32>(1)?, Launch::threads(1));
    let mut micros = WAYS.map(|_| Vec::new());
    // The driver's cost drifts, so the ways take turns.
    for way in (0..WAYS.len()).cycle().take(WAYS.len() * ROUNDS) {
        let start = Instant::now();
        for _ in 0..BATCH {
            // SAFETY: both buffers have one element.
            unsafe {
                match way {
                    0 => saxpy::saxpy::launch(&stream, one, 1, 1.0, &x, &mut y),
                    1 => safe::launch(&stream, 1, 1.0, &x, &mut y),
                    2 => saxpy::saxpy::kernel().launch(&stream, one, args![1, 1f32, &x, &mut y]),
                    _ => saxpy::MODULE.kernel("saxpy")?.launch(
                        &stream,
                        one,
                        args![1, 1f32, &x, &mut y],
                    ),
                }
            }?;
        }
        stream.synchronize()?;
        micros[way].push(start.elapsed().as_secs_f64() * 1e6 / BATCH as f64);
    }
    assert_eq!(stream.download(&y)?, [(WAYS.len() * ROUNDS * BATCH) as f32]);
    println!(
        "µs for each launch, end to end: the median of {ROUNDS} batches of {BATCH} on {:?}",
        stream.device()
    );
    for (way, mut micros) in WAYS.into_iter().zip(micros) {
        micros.sort_by(f64::total_cmp);
        println!("{:7.3}  {way}", micros[ROUNDS / 2]);
    }
    Ok(())
}
