use crate::assert_error;
use crate::driver::{capture, destroy_captured_graphs, log, stream};
use cuda_rt::Result;

#[test]
fn parts_are_written_side_by_side_and_the_whole_waits_for_each() -> Result<()> {
    let [a, b, c] = [(); 3].map(|()| stream(0));
    let mut x = a.zeros::<u8>(7)?;
    let log = || log(&[&a, &b, &c]);
    log();
    let (first, rest) = x.split_at_mut(1)?;
    let mut chunks = rest.chunks_mut(4)?;
    b.clear(first)?;
    c.clear(chunks.next().unwrap())?;
    a.clear(chunks.next().unwrap())?;
    assert!(chunks.next().is_none());
    drop(chunks);
    assert_eq!(log(), ["b: wait for a", "b: clear 1", "c: wait for a", "c: clear 4", "a: clear 2"]);
    a.copy(&x, &mut a.zeros(7)?)?;
    assert_eq!(log()[2..5], ["a: wait for b", "a: wait for c", "a: copy 7"]);

    b.clear(x.split_at_mut(7)?.0)?;
    log();
    drop(x);
    assert_eq!(log(), ["a: wait for b", "a: free"]);
    Ok(())
}

#[test]
fn a_graph_that_uses_a_part_keeps_the_whole() -> Result<()> {
    let a = stream(0);
    let b = stream(0);
    let mut x = a.zeros::<u8>(2)?;
    let theirs = crate::foreign::raw(&b);
    capture(b.as_raw());
    drop(x.split_at_mut(1)?.0.lend_mut(&theirs)?);
    capture(std::ptr::null_mut());
    drop(x);
    let is_freed = || a.synchronize().map(|()| log(&[&a]).contains(&"a: free".to_owned()));
    assert!(!is_freed()?);
    destroy_captured_graphs();
    assert!(is_freed()?);
    Ok(())
}

#[test]
fn chunks_cover_the_view() -> Result<()> {
    let a = stream(0);
    let mut x = a.upload(&[1u8, 2, 3, 4, 5])?;
    let chunks = x.slice(1..)?.chunks(3)?.map(|chunk| a.download(chunk));
    assert_eq!(chunks.collect::<Result<Vec<_>>>()?, [vec![2, 3, 4], vec![5]]);
    assert_error(x.chunks(0).map(|it| it.len()), &["at least one element"]);
    assert_error(x.split_at_mut(6), &["0..6", "5 elements"]);
    Ok(())
}
