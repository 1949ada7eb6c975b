use crate::assert_error;
use crate::driver::{log, stream};
use cuda_rt::Result;

#[test]
fn a_copy_between_gpus_is_ordered_on_both() -> Result<()> {
    let a = stream(0);
    let b = stream(1);
    let mut x = a.upload(&[7u8])?;
    let mut y = b.zeros::<u8>(1)?;
    log(&[]);
    b.copy(&x, &mut y)?;
    assert_eq!(
        log(&[&a, &b]),
        ["open GPU 0 to 1", "b: wait for a", "b: copy 1 from GPU 0 to 1", "a: wait for b"]
    );
    assert_eq!(b.download(&y)?, [7]);

    b.upload_into(&[8], &mut y)?;
    log(&[]);
    b.copy(&y, &mut x)?;
    assert_eq!(log(&[&a, &b]), ["b: wait for a", "b: copy 1 from GPU 1 to 0", "a: wait for b"]);
    let c = stream(0);
    assert_eq!(c.download(&x)?, [8]);
    assert_eq!(log(&[&a, &b, &c])[0], "c: wait for a");
    assert_error(stream(2).copy(&x, &mut y), &["GPU 0", "GPU 2"]);
    Ok(())
}

#[test]
fn gpus_that_cannot_reach_each_other_still_copy() -> Result<()> {
    let a = stream(0);
    let b = stream(3);
    let x = b.upload(&[7u8])?;
    let mut y = a.zeros::<u8>(1)?;
    log(&[]);
    a.copy(&x, &mut y)?;
    assert_eq!(log(&[&a, &b]), ["a: wait for b", "a: copy 1 from GPU 3 to 0", "b: wait for a"]);
    assert_eq!(a.download(&y)?, [7]);
    Ok(())
}
