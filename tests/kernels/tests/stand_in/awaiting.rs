use crate::driver::{call, fail_next, stream};
use cuda_rt::Result;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

const NOT_READY: u32 = 600;
const ILLEGAL_ADDRESS: u32 = 700;

#[derive(Default)]
struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

fn poll<F: Future + Unpin>(future: &mut F, task: &Arc<Task>) -> Poll<F::Output> {
    pin!(future).poll(&mut Context::from_waker(&Waker::from(task.clone())))
}

#[test]
fn only_the_last_task_that_polled_is_woken_and_it_gets_the_data() -> Result<()> {
    let a = stream(0);
    let [first, second] = [(); 2].map(|()| Arc::<Task>::default());
    let mut download = a.download_async(&a.upload(&[7, 8])?);
    fail_next(c"cuEventQuery", NOT_READY);
    assert!(poll(&mut download, &first).is_pending() && poll(&mut download, &second).is_pending());
    call("stand_in_run_callbacks", 0, 0);
    assert_eq!([first.0.load(SeqCst), second.0.load(SeqCst)], [0, 1]);
    assert_eq!(poll(&mut download, &second), Poll::Ready(Ok(vec![7, 8])));
    Ok(())
}

#[test]
fn a_cancelled_future_lets_go_of_its_task_at_once() -> Result<()> {
    let task = Arc::<Task>::default();
    let mut done = stream(0).record()?.into_future();
    fail_next(c"cuEventQuery", NOT_READY);
    assert!(poll(&mut done, &task).is_pending());
    drop(done);
    assert_eq!(Arc::strong_count(&task), 1);
    call("stand_in_run_callbacks", 0, 0);
    assert_eq!(task.0.load(SeqCst), 0);
    Ok(())
}

#[test]
fn a_fault_ends_the_wait() -> Result<()> {
    let task = Arc::<Task>::default();
    let mut done = stream(0).record()?.into_future();
    fail_next(c"cuEventQuery", NOT_READY);
    assert!(poll(&mut done, &task).is_pending());
    call("stand_in_run_callbacks", ILLEGAL_ADDRESS as usize, 0);
    fail_next(c"cuEventSynchronize", ILLEGAL_ADDRESS);
    assert!(matches!(poll(&mut done, &task), Poll::Ready(Err(error)) if error.is_fault()));
    Ok(())
}
