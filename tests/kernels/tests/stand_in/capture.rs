use crate::assert_error;
use crate::basics::saxpy;
use crate::driver::{capture, log, stream};
use crate::foreign::{LAUNCH, raw};
use cuda_rt::{Buffer, Launch, Result, Stream};

#[test]
fn a_capture_neither_waits_for_other_streams_nor_draws_them_in() -> Result<()> {
    let (a, b, one) = (stream(0), stream(0), Launch::threads(1));
    let (mut y, guest) = (a.zeros::<f32>(1)?, raw(&b));
    capture(b.as_raw());
    unsafe { saxpy::launch(&guest, one, 0, 0.0, None, &mut y) }?;
    unsafe { saxpy::launch(&b, one, 0, 0.0, None, &mut y) }?;
    assert_eq!(log(&[&a, &b]), ["a: synchronize", LAUNCH, "a: synchronize", LAUNCH]);
    Ok(())
}

#[test]
fn memory_that_is_dropped_during_a_capture_is_freed_after_it() -> Result<()> {
    for (gpu, expected) in [
        (0, &["a: wait for b", "a: free", "b: free", "a: allocate 1", "a: clear 1"][..]),
        (
            3,
            &[
                "a: wait for b",
                "a: synchronize",
                "free",
                "b: synchronize",
                "free",
                "allocate 1",
                "a: clear 1",
            ],
        ),
    ] {
        let (a, b) = (stream(gpu), stream(gpu));
        let (read_on_b, mut of_b) = (a.zeros::<u8>(1)?, b.zeros::<u8>(1)?);
        b.copy(&read_on_b, &mut of_b)?;
        capture(b.as_raw());
        log(&[]);
        assert_error(a.download(&of_b), &["being captured", "end the capture"]);
        drop((read_on_b, of_b));
        assert_eq!(log(&[]), [""; 0]);
        capture(std::ptr::null_mut());
        let _later = a.zeros::<u8>(1)?;
        assert_eq!(log(&[&a, &b]), expected);
    }
    Ok(())
}

#[test]
fn memory_of_other_streams_is_freed_during_a_capture() -> Result<()> {
    for (gpu, expected) in [
        (0, &["a: free", "free pinned memory"][..]),
        (3, &["a: synchronize", "free", "free pinned memory"]),
    ] {
        let (a, b) = (stream(gpu), stream(gpu));
        let memory = (a.zeros::<u8>(1)?, a.device().pinned::<u8>(1)?);
        capture(b.as_raw());
        log(&[]);
        drop(memory);
        assert_eq!(log(&[&a, &b]), expected);
        // The thread is as restricted as before.
        assert_error(a.synchronize(), &["ERROR_900"]);
        capture(std::ptr::null_mut());
    }
    Ok(())
}

/// A buffer of `a` that `b` read in a capture of both, and one that it wrote there.
fn used_in_a_capture(a: &Stream, b: &Stream) -> Result<[Buffer<f32>; 2]> {
    let (x, mut y) = (a.zeros(1)?, a.zeros(1)?);
    capture(a.as_raw());
    b.wait(&a.record()?)?;
    for _ in 0..2 {
        unsafe { saxpy::launch(b, Launch::threads(1), 0, 0.0, &x, &mut y) }?;
    }
    capture(std::ptr::null_mut());
    log(&[]);
    Ok([x, y])
}

#[test]
fn a_wait_inside_a_capture_is_made_again_after_it() -> Result<()> {
    let (a, b, c) = (stream(0), stream(0), stream(0));
    let waits =
        || Vec::from_iter(log(&[&a, &b, &c]).into_iter().filter(|line| line.contains("wait for")));
    for mut buffer in used_in_a_capture(&a, &b)? {
        log(&[]);
        b.download(&buffer)?;
        assert_eq!(waits(), ["b: wait for a"]);
        b.download(&buffer)?;
        assert_eq!(waits(), [""; 0]);
        b.clear(&mut buffer)?;
        assert_eq!(waits(), ["b: wait for a"]);
        b.clear(&mut buffer)?;
        assert_eq!(waits(), [""; 0]);
    }

    let [_x, y] = used_in_a_capture(&a, &b)?;
    c.download(&y)?;
    assert_eq!(waits(), ["c: wait for b", "c: wait for a"]);
    unsafe { saxpy::launch(&raw(&c), Launch::threads(1), 0, 0.0, &y, None) }?;
    assert_eq!(waits(), ["b: wait for a", "c: wait for b", "b: wait for c"]);

    let [_x, y] = used_in_a_capture(&a, &b)?;
    drop(y);
    assert_eq!(log(&[&a, &b]), ["b: wait for a", "b: free"]);
    Ok(())
}

#[test]
fn a_postponed_free_waits_for_the_uses_from_before_the_capture() -> Result<()> {
    let (a, b) = (stream(0), stream(0));
    let mut y = a.zeros::<u8>(1)?;
    capture(a.as_raw());
    b.wait(&a.record()?)?;
    b.clear(&mut y)?;
    drop(y);
    capture(std::ptr::null_mut());
    log(&[]);
    let _later = a.zeros::<u8>(1)?;
    assert_eq!(log(&[&a, &b])[..2], ["b: wait for a", "b: free"]);
    Ok(())
}
