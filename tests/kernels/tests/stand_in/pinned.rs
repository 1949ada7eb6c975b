use crate::assert_error;
use crate::driver::{fail_next, log, stream};
use cuda_rt::Result;

#[test]
fn only_looking_at_pinned_memory_waits() -> Result<()> {
    let (a, b) = (stream(0), stream(0));
    let (mut host, mut x, y) = (a.device().pinned::<u8>(3)?, a.zeros(2)?, b.upload(&[9])?);
    host.as_mut_slice()?.copy_from_slice(&[1, 2, 3]);
    log(&[]);
    a.upload_pinned(&host, 1.., &mut x)?;
    assert_eq!(host.as_slice()?, [1, 2, 3]);
    b.download_pinned(&y, &mut host, 1..2)?;
    assert_eq!(log(&[&a, &b]), ["a: upload 2", "b: wait for a", "b: download 1"]);
    assert_eq!(host.as_slice()?, [1, 9, 3]);
    a.upload_pinned(&host, ..2, &mut x)?;
    host.as_mut_slice()?;
    a.upload_pinned(&host, ..2, &mut x)?;
    drop(host);
    let (upload, wait) = ("a: upload 2", "a: synchronize an event");
    assert_eq!(
        log(&[&a, &b]),
        ["b: synchronize an event", upload, wait, upload, wait, "free pinned memory"]
    );
    Ok(())
}

#[test]
fn a_plain_upload_waits_if_its_slice_is_pinned() -> Result<()> {
    let a = stream(0);
    let (host, mut x) = (a.device().pinned::<u8>(3)?, a.zeros(2)?);
    log(&[]);
    a.upload_into(&host.as_slice()?[1..], &mut x)?;
    assert_eq!(log(&[&a]), ["a: upload 2", "a: synchronize"]);
    Ok(())
}

#[test]
fn bad_copies_are_errors() -> Result<()> {
    let (a, elsewhere) = (stream(0), stream(1));
    let (mut host, bytes) = (a.device().pinned::<bool>(2)?, a.upload(&[1u8, 2])?);
    assert_error(a.download_pinned(bytes.view().cast()?, &mut host, 1..), &["1 elements over 2"]);
    assert_error(a.download_pinned(bytes.view().cast()?, &mut host, 1..3), &["1..3"]);
    assert_error(elsewhere.upload_pinned(&host, .., &mut elsewhere.zeros(2)?), &["GPU 0", "GPU 1"]);
    a.download_pinned(bytes.view().cast()?, &mut host, ..)?;
    assert_error(host.as_slice(), &["element 1", "`bool`"]);
    assert_error(host.as_mut_slice(), &["element 1"]);
    fail_next(c"cuMemHostAlloc", 2);
    assert!(a.device().pinned::<u8>(1).unwrap_err().is_out_of_memory());
    assert_eq!(a.device().pinned::<u64>(0)?.as_slice()?, [0; 0]);
    Ok(())
}
