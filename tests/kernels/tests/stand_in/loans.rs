use crate::assert_error;
use crate::basics::saxpy;
use crate::driver::{context, log, log_of, stream};
use crate::foreign::{LAUNCH, raw};
use cuda_rt::{DevicePtr, Launch, RawViewMut, Result, Stream};
use cudarc::driver::CudaContext;

#[test]
fn a_loan_orders_its_stream_and_keeps_its_gpu_current() -> Result<()> {
    let a = stream(1);
    let b = stream(1);
    let mut x = a.zeros::<f32>(1)?;
    CudaContext::new(0).unwrap().bind_to_thread().unwrap();
    let theirs = raw(&b);
    let loan = x.lend_mut(&theirs)?;
    assert_eq!((log(&[&a, &b]), context()), (vec!["b: wait for a".to_owned()], 2));
    let address = loan.as_mut_ptr().addr() as u64;
    drop(loan);
    assert_eq!((log(&[&a, &b]), context()), (vec!["a: wait for b".to_owned()], 1));
    assert_eq!(address, x.as_ptr().as_raw());
    let on_first_gpu = stream(0);
    let y = on_first_gpu.zeros::<f32>(1)?;
    let [first, second, third] = [x.lend(&a)?, y.lend(&on_first_gpu)?, x.lend(&a)?];
    let after = |loan| (drop(loan), context()).1;
    assert_eq!([after(second), after(first), after(third)], [2, 2, 1]);
    assert_error(x.lend(&stream(0)).map(drop), &["GPU 1", "GPU 0"]);
    Ok(())
}

#[test]
fn a_raw_view_costs_events_only_on_another_stream() -> Result<()> {
    let a = stream(0);
    let b = stream(0);
    let one = Launch::threads(1);
    let mut y = unsafe { RawViewMut::new(raw(&b), DevicePtr::<f32>::from_raw(256), 1) };
    unsafe { saxpy::launch(&b, one, 0, 0.0, cuda_rt::Nullable(Some(y.view())), None) }?;
    assert_eq!(log(&[&a, &b]), [LAUNCH]);
    unsafe { saxpy::launch(&a, one, 0, 0.0, None, &mut y) }?;
    assert_eq!(log(&[&b, &a]), ["b: wait for a", LAUNCH, "a: wait for b"]);
    assert_error(unsafe { saxpy::launch(&stream(1), one, 0, 0.0, None, y) }, &["GPU 0", "GPU 1"]);
    Ok(())
}

#[test]
fn cudarc_uses_a_buffer_in_order() -> Result<()> {
    let a = stream(0);
    let theirs = CudaContext::new(0).unwrap().new_stream().unwrap();
    let log = || log_of(&[a.as_raw(), theirs.cu_stream().cast()]);
    let mut x = a.zeros::<u8>(1)?;
    log();
    theirs.memset_zeros(&mut x).unwrap();
    assert_eq!(log(), ["b: wait for a", "a: wait for b", "b: clear 1", "b: synchronize"]);

    drop(Stream::from_cudarc(&theirs)?);
    theirs.memset_zeros(&mut x).unwrap();
    theirs.memset_zeros(&mut x.slice_mut(..)?).unwrap();
    a.clear(&mut x)?;
    assert_eq!(log(), ["b: wait for a", "b: clear 1", "b: clear 1", "a: wait for b", "a: clear 1"]);
    let elsewhere = CudaContext::new(1).unwrap().default_stream();
    for refused in [&elsewhere, cudarc::driver::DeviceSlice::stream(&x)] {
        assert_eq!(cudarc::driver::DevicePtr::device_ptr(&x, refused).0, 0);
    }
    assert_ne!(stream(0).as_raw(), theirs.cu_stream().cast());
    assert_error(
        Stream::from_cudarc(&theirs.context().per_thread_stream()),
        &["per-thread", "`new_stream`"],
    );
    Ok(())
}
