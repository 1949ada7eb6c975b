use crate::assert_error;
use crate::driver::{fail_next, log, stream};
use cuda_rt::{Edge, Result, Sampler};

#[test]
fn a_texture_object_outlives_the_work_that_uses_it() -> Result<()> {
    let a = stream(0);
    let texture = a.texture::<f32>((9, 2), Sampler::new())?;
    assert_eq!((texture.pitch(), texture.view().as_ptr().as_raw() % 512), (16, 0));
    fail_next(c"cuEventQuery", 600);
    drop(texture);
    let is_destroyed =
        || a.zeros::<u8>(1).map(|_| log(&[]).contains(&"destroy a texture".to_owned()));
    fail_next(c"cuEventQuery", 600);
    assert!(!is_destroyed()?);
    assert!(is_destroyed()?);
    Ok(())
}

#[test]
fn wrong_samplers_and_rectangles_are_refused() -> Result<()> {
    let a = stream(0);
    let sampler = Sampler::new();
    assert_error(a.texture::<u8>((1, 1), sampler.linear()), &["`u8`", "add `normalized_values`"]);
    assert_error(a.texture::<u32>((1, 1), sampler.normalized_values()), &["8 or 16 bits"]);
    assert_error(a.surface::<f32>((1, 1), sampler.edge(Edge::Wrap)), &["`normalized_coordinates`"]);
    assert!(a.texture::<f32>((usize::MAX, 2), sampler).is_err());
    let x = a.zeros::<u8>(7)?;
    let mut y = a.zeros::<u8>(7)?;
    let image = x.view().pitched((3, 2), 4)?;
    assert_error(x.view().pitched((4, 2), 4), &["2 rows of 4", "7 elements"]);
    assert_error(x.view().pitched((3, 1), 2), &["at least the width"]);
    assert_error(x.view().pitched((1, usize::MAX), usize::MAX), &["7 elements"]);
    assert_error(image.crop(..4, ..), &["0..4"]);
    assert_error(a.copy_2d(image, y.view_mut().pitched((2, 3), 2)?), &["(3, 2)", "(2, 3)"]);
    assert_error(a.upload_2d(&[0; 5], 3, y.view_mut().pitched((3, 2), 4)?), &["5 elements"]);
    Ok(())
}
