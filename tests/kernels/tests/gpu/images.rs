//! Textures, surfaces and copies of rectangles. A slow kernel makes each missing wait show.

use crate::stream;
use crate::streams::{CYCLES, one_thread};
use cuda_rt::{Edge, Result, Sampler, Stream, Surface, Texture, args, gpu_test, kernel};

#[kernel("kernels/images.cu", unsafe(launch = one_thread(), requires(out.len() >= 1)))]
fn sample(image: &Texture<f32>, x: f32, y: f32, out: &mut [f32], cycles: i64);

#[kernel("kernels/images.cu", unsafe(
    launch = one_thread(),
    requires(0 <= x && x < image.width(), 0 <= y && y < image.height()),
))]
fn paint(image: &mut Surface<f32>, x: i32, y: i32, value: f32, cycles: i64);

#[gpu_test]
fn each_sampler_reads_as_documented(a: &Stream) -> Result<()> {
    let plain = Sampler::new();
    let normalized = plain.normalized_coordinates();
    let mut out = a.zeros::<f32>(1)?;
    for (sampler, (x, y), expected) in [
        (plain, (1.5, 1.5), 4.0),
        (plain, (9.0, 0.0), 2.0),
        (plain.edge(Edge::Border), (9.0, 0.0), 0.0),
        (plain.linear(), (1.0, 1.0), 2.5),
        (normalized.edge(Edge::Wrap), (1.25, 0.25), 1.0),
        (normalized.edge(Edge::Mirror), (1.25, 0.25), 2.0),
    ] {
        let mut texture = a.texture((2, 2), sampler)?;
        let mut surface = a.surface((2, 2), sampler)?;
        a.upload_2d(&[1.0, 2.0, 3.0, 4.0], 2, &mut texture)?;
        a.copy_2d(&texture, &mut surface)?;
        sample::launch(a, &texture, x, y, &mut out, 0)?;
        assert_eq!(a.download(&out)?, [expected], "{sampler:?}");
        unsafe { sample::kernel().launch(a, one_thread(), args![&surface, x, y, &mut out, 0i64]) }?;
        assert_eq!(a.download(&out)?, [expected], "{sampler:?} of a surface");
    }
    Ok(())
}

#[gpu_test]
fn an_image_is_ordered_across_streams_and_outlives_its_kernels(a: &Stream) -> Result<()> {
    let b = stream();
    let mut out = a.zeros::<f32>(2)?;
    let mut surface = a.surface((3, 2), Sampler::new())?;
    let mut texture = a.texture((3, 2), Sampler::new())?;
    assert!(paint::launch(a, &mut surface, 1, 2, 7.0, 0).is_err());
    paint::launch(a, &mut surface, 2, 1, 7.0, CYCLES)?;
    b.copy_2d(&surface, &mut texture)?;
    sample::launch(&b, &surface, 2.0, 1.0, out.slice_mut(..1)?, CYCLES)?;
    sample::launch(a, &texture, 2.0, 1.0, out.slice_mut(1..)?, CYCLES)?;
    drop((surface, texture));
    let _others =
        (a.texture::<f32>((3, 2), Sampler::new())?, a.surface::<f32>((3, 2), Sampler::new())?);
    assert_eq!(a.download(&out)?, [7.0; 2]);
    Ok(())
}

#[gpu_test]
fn rectangles_are_copied_with_their_pitches(a: &Stream) -> Result<()> {
    let mut x = a.zeros::<u16>(15)?;
    let mut surface = a.surface::<u16>((3, 3), Sampler::new())?;
    a.upload_2d(&[1, 2, 9, 3, 4], 3, x.view_mut().pitched((4, 3), 5)?.crop(1..3, 1..)?)?;
    assert_eq!(a.download(&x)?, [0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 3, 4, 0, 0]);
    a.copy_2d(x.slice(6..)?.pitched((2, 2), 5)?, surface.view_mut_2d().crop(1.., ..2)?)?;
    assert_eq!(a.download_2d(&surface)?, [0, 1, 2, 0, 3, 4, 0, 0, 0]);
    assert_eq!(a.download_2d(surface.view_2d().crop(..0, ..)?)?, [0u16; 0]);
    for size in [(0, 1), (1, 0), (1 << 24, 1)] {
        let error = a.surface::<u16>(size, Sampler::new()).unwrap_err();
        assert!(error.to_string().contains("empty, or larger"), "{error}");
    }
    Ok(())
}
