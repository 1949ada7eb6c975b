use crate::assert_error;
use crate::basics::saxpy;
use crate::driver::{capture, log, stream};
use cuda_rt::{Launch, RawStream, Result, Stream};

const LAUNCH: &str = "b: launch saxpy 1x1x1 of 256x1x1 with 0";

fn raw(stream: &Stream) -> RawStream {
    saxpy::kernel().load(stream.device()).unwrap();
    log(&[]);
    unsafe { RawStream::new(stream.device(), stream.as_raw()) }
}

#[test]
fn a_buffer_visits_a_raw_stream_and_a_bare_pointer_does_not() -> Result<()> {
    let (a, b, one) = (stream(0), stream(0), Launch::threads(1));
    let mut y = a.zeros::<f32>(1)?;
    unsafe { saxpy::launch(&raw(&b), one, 0, 0.0, None, &mut y) }?;
    assert_eq!(log(&[&a, &b]), ["b: wait for a", LAUNCH, "a: wait for b"]);
    unsafe { saxpy::launch(&raw(&b), one, 0, 0.0, None, y.as_ptr()) }?;
    assert_eq!(log(&[&a, &b]), [LAUNCH]);
    assert_error(
        unsafe { saxpy::launch(&raw(&stream(1)), one, 0, 0.0, &y, None) },
        &["`saxpy`", "GPU 1"],
    );
    Ok(())
}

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
