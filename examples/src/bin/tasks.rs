//! Tasks of tokio that await their kernels, all on one thread.

use cuda_rt::{Device, Launch, Result};
use examples::saxpy::saxpy;

const LEN: i32 = 1 << 20;

async fn scaled(device: Device, factor: f32) -> Result<Vec<f32>> {
    let stream = device.stream()?;
    let mut x = stream.zeros(LEN as usize)?;
    let mut y = stream.zeros(LEN as usize)?;
    stream.fill(&mut x, 1.0)?;
    for _ in 0..2 {
        // SAFETY: both buffers have `LEN` elements.
        unsafe { saxpy::launch(&stream, Launch::threads(LEN), LEN, factor, &x, &mut y) }?;
        stream.record()?.await?;
    }
    stream.download_async(&y).await
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(0)?;
    tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
        let tasks = Vec::from_iter((0..16u8).map(|it| tokio::spawn(scaled(device, it.into()))));
        // A task can be cancelled wherever it waits.
        let cancelled = tokio::spawn(scaled(device, 1.0));
        tokio::task::yield_now().await;
        cancelled.abort();
        for (factor, task) in (0u8..).zip(tasks) {
            assert_eq!(task.await??, vec![2.0 * f32::from(factor); LEN as usize]);
        }
        println!("Sixteen tasks got their results.");
        Ok(())
    })
}
