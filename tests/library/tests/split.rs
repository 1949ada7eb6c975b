//! A library whose object registers several images, with the real CUDA runtime.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each launcher uses four values, which its buffer has"
)]

use cuda_model::manifest::Manifest;
use cuda_rt::{Error, Result, Stream, gpu_test, launcher};
use library_tests as _;

#[launcher("split")]
unsafe fn split_run(values: &mut [i32], stream: &Stream) -> i32;

#[launcher("split")]
unsafe fn split_most_threads(stream: &Stream) -> i32;

#[launcher("split")]
unsafe fn split_unlisted(values: &mut [i32], stream: &Stream);

#[launcher("split")]
unsafe fn split_unlisted_instance(values: &mut [f32], stream: &Stream);

#[test]
fn each_kernel_has_an_image_of_its_own() {
    let manifest = Manifest::from_json(include_bytes!(env!("CUDA_BUILD_MANIFEST"))).unwrap();
    let variant = &manifest.library("split").unwrap().modules[0].variants[0];
    assert!(variant.images.len() >= 5, "{:?}", variant.images);
    let without_code = variant.kernels.iter().filter(|kernel| kernel.image.is_none());
    assert_eq!(Vec::from_iter(without_code.map(|it| &it.name)), ["scale<float,5>", "unlisted"]);
}

#[gpu_test]
fn kernels_and_variables_work_across_images(stream: &Stream) -> Result<()> {
    run(stream)
}

#[gpu_test(env(CUDA_MODULE_LOADING = "EAGER"))]
fn they_also_work_when_all_images_load_at_once(stream: &Stream) -> Result<()> {
    run(stream)
}

fn run(stream: &Stream) -> Result<()> {
    let mut values = stream.upload(&[1, 2, 3, 4])?;
    let sum = unsafe { split_run::launch(stream, &mut values) }?;
    assert_eq!(stream.download(&values)?, [218, 118, 212, 112]);
    assert_eq!(sum, 660);
    assert_eq!(unsafe { split_most_threads::launch(stream) }?, 96);
    Ok(())
}

#[gpu_test]
fn a_kernel_that_was_left_out_is_named_and_does_no_harm(stream: &Stream) -> Result<()> {
    let mut values = stream.zeros::<i32>(4)?;
    let mut floats = stream.zeros::<f32>(4)?;
    let left_out = |result: Result<()>| match result {
        Err(Error::LeftOut { kernel, .. }) => kernel,
        other => panic!("{other:?}"),
    };
    assert_eq!(left_out(unsafe { split_unlisted::launch(stream, &mut values) }), "unlisted");
    let instance = unsafe { split_unlisted_instance::launch(stream, &mut floats) };
    assert_eq!(left_out(instance), "scale<float,5>");
    assert_eq!(stream.download(&values)?, [0; 4]);
    run(stream)
}
