//! What ends up in an executable and in a library.

#![cfg(target_os = "linux")]

use cuda_rt::kernel;
use std::path::{Path, PathBuf};

#[kernel("fixed/once")]
unsafe fn saxpy(n: i32, a: f32, x: &[f32], y: &mut [f32]);

const MANIFEST: &str = env!("CUDA_BUILD_MANIFEST");

/// The images of the file that was built as `name`.
fn images(name: &str) -> Vec<Vec<u8>> {
    let manifest =
        cuda_model::manifest::Manifest::from_json(&std::fs::read(MANIFEST).unwrap()).unwrap();
    let module = manifest.modules.iter().find(|module| module.name == name).unwrap();
    let marker = module.variants[0]
        .kernels
        .iter()
        .filter(|it| it.name == "saxpy" || it.name.starts_with("marks"));
    let file = |kernel: &cuda_model::manifest::Kernel| {
        &module.variants[0].images[kernel.image.unwrap()].file
    };
    marker
        .map(|kernel| std::fs::read(Path::new(MANIFEST).with_file_name(file(kernel))).unwrap())
        .collect()
}

fn copies(file: &Path, image: &[u8]) -> usize {
    memchr::memmem::find_iter(&std::fs::read(file).unwrap(), image).count()
}

fn executable() -> PathBuf {
    std::env::current_exe().unwrap()
}

#[test]
fn an_image_is_in_the_executable_once_and_an_unused_one_not_at_all() {
    use kernel_tests::{once, saxpy_again};
    std::hint::black_box([
        saxpy::kernel(),
        saxpy_again::kernel(),
        once::saxpy::kernel(),
        once::marks_the_shared_image::kernel(),
    ]);
    for image in images("fixed/once") {
        assert_eq!(copies(&executable(), &image), 1);
    }
    assert_eq!(copies(&executable(), &images("fixed/unused")[0]), 0);
}

#[test]
fn a_library_holds_an_image_once_however_many_declarations_name_it() {
    let files = std::fs::read_dir(executable().parent().unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let libraries = files.filter(|path| {
        path.to_string_lossy().contains("libkernel_tests-")
            && path.extension().is_some_and(|it| it == "rlib")
    });
    let image = &images("fixed/once")[0];
    assert_eq!(libraries.map(|library| copies(&library, image)).max(), Some(1));
}

#[test]
fn the_executable_names_no_cuda_library_to_the_loader() {
    let loaded = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(loaded.contains("embedding") && !loaded.contains("libcuda"), "{loaded}");
}
