//! The whole pipeline, on any text.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| spvlower_tests::any_input::check_pipeline(text));
