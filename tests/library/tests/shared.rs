//! The libraries link into a shared library, which loads and runs with or without a driver.

#[test]
fn a_shared_library_has_the_launchers() {
    let name = libloading::library_filename("library_tests");
    let path = std::env::current_exe().unwrap().with_file_name(name);
    // SAFETY: this is the package's own library, and the function has this type there.
    let status = unsafe {
        libloading::Library::new(path)
            .unwrap()
            .get::<extern "C" fn() -> i32>("empty_launch")
            .unwrap()()
    };
    assert_eq!(status, library_tests::empty_launch());
    assert_ne!(status, 0);
}
