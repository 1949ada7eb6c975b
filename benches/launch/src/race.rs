//! Timing several ways of doing one thing. The driver's cost drifts, so they take turns.

use anyhow::Result;
use std::sync::Barrier;
use std::time::Instant;

/// The launches between two waits.
pub const BATCH: usize = 200;

/// The median µs of `work` for each way. Threads that share a `start` run the same way at the same time.
pub fn race<W: Copy>(
    ways: &[W],
    rounds: usize,
    start: Option<&Barrier>,
    mut work: impl FnMut(W) -> Result<()>,
) -> Result<Vec<f64>> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut order = Vec::from_iter(0..ways.len());
    let mut times = vec![Vec::new(); ways.len()];
    let mut outcome = Ok(());
    for _ in 0..rounds {
        rng.shuffle(&mut order);
        for &way in &order {
            // A thread that has failed still comes here, or the others would wait for ever.
            start.map(Barrier::wait);
            let start = Instant::now();
            outcome = outcome.and_then(|()| work(ways[way]));
            times[way].push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    outcome.map(|()| times.into_iter().map(median).collect())
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Prints the time of each way for one of `count` launches, and as a multiple of the first way's.
pub fn table(title: &str, ways: &[impl std::fmt::Debug], micros: &[f64], count: usize) {
    println!("\n{title}");
    for (way, time) in ways.iter().zip(micros) {
        println!("{:12.3} {:9.3}x  {way:?}", time / count as f64, time / micros[0]);
    }
}

/// Races ours, for which `work` gets true, against a peer, and prints one line.
pub fn duel(title: &str, rounds: usize, work: impl FnMut(bool) -> Result<()>) -> Result<()> {
    let micros = race(&[true, false], rounds, None, work)?;
    println!("{:10.1} {:10.1} {:7.3}x  {title}", micros[0], micros[1], micros[0] / micros[1]);
    Ok(())
}
