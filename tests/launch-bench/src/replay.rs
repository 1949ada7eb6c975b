//! A batch of launches in which every argument differs from the time before.

use crate::race::{BATCH, race, table};
use crate::rig::{CONFIG, LEN, On, Ours, Theirs, kernels};
use anyhow::{Result, ensure};
use cuda_rt::{Launch, Replay};
use cudarc::driver::PushKernelArg;

const ROUNDS: usize = 301;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Replay,
    /// What the GPU takes for the graphs alone.
    ReplayWithNoChange,
    /// The same if each kernel returns at once.
    ReplayOfIdleKernels,
    Plain,
    CudarcOnItsDefaultStream,
}

const WAYS: [Way; 5] = [
    Way::Replay,
    Way::ReplayWithNoChange,
    Way::ReplayOfIdleKernels,
    Way::Plain,
    Way::CudarcOnItsDefaultStream,
];

pub fn run() -> Result<()> {
    for (batches, title) in [(1, "a wait after each"), (10, "a wait after every tenth")] {
        let (mut ours, mut theirs) = (Ours::new()?, Theirs::new(On::DefaultStream, "small_f32")?);
        let (mut states, mut expected) = (WAYS.map(|_| (Replay::new(), 0)), 0.0);
        let micros = race(&WAYS, ROUNDS / batches, None, |way| {
            let (replay, turn) = &mut states[WAYS.iter().position(|&it| it == way).unwrap_or(0)];
            let Ours { stream, inputs, outputs } = &mut ours;
            for _ in 0..batches {
                *turn ^=
                    usize::from(!matches!(way, Way::ReplayWithNoChange | Way::ReplayOfIdleKernels));
                let turn = *turn;
                let (n, a) = if way == Way::ReplayOfIdleKernels {
                    (0, 0.0)
                } else {
                    ((LEN - turn) as i32, (1 + turn) as f32)
                };
                expected += a * BATCH as f32;
                let mut plain = || {
                    let (launch, x, y) =
                        (Launch::grid(1).block(LEN), &inputs[turn], &mut outputs[turn]);
                    (0..BATCH).try_for_each(|_| unsafe {
                        kernels::small_f32::launch(stream, launch, n, a, x, &mut *y)
                    })
                };
                match way {
                    Way::Replay | Way::ReplayWithNoChange | Way::ReplayOfIdleKernels => {
                        replay.run(stream, plain)?
                    }
                    Way::Plain => plain()?,
                    Way::CudarcOnItsDefaultStream => {
                        for _ in 0..BATCH {
                            let mut builder = theirs.stream.launch_builder(&theirs.function);
                            builder
                                .arg(&n)
                                .arg(&a)
                                .arg(&theirs.inputs[turn])
                                .arg(&mut theirs.outputs[turn]);
                            unsafe { builder.launch(CONFIG) }?;
                        }
                    }
                }
            }
            match way {
                Way::CudarcOnItsDefaultStream => Ok(theirs.stream.synchronize()?),
                _ => Ok(stream.synchronize()?),
            }
        })?;
        ensure!(
            ours.total()? + theirs.total()? == expected,
            "some launches had the wrong arguments"
        );
        ensure!(states[0].0.counts().replayed == BATCH, "the launches were not replayed");
        table(
            &format!("A launch in batches of {BATCH}, with {title}"),
            &WAYS,
            &micros,
            BATCH * batches,
        );
    }
    Ok(())
}
