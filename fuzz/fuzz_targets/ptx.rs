//! Any bytes give an outline within the text, or an error on one of its lines.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| match cuda_model::ptx::Module::parse(text) {
    Ok(module) => {
        assert!(text.get(module.target_span).is_some());
        assert!(module.entries.into_iter().all(|entry| text[entry.span].ends_with(b"}")));
        assert!(
            module.variables.into_iter().all(|variable| text.get(variable.initializer).is_some())
        );
    }
    Err(error) => assert!((1..=text.split(|&byte| byte == b'\n').count()).contains(&error.line)),
});
