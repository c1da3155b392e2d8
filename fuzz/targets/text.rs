//! The parser, the verifier and the printer.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| spvlower_tests::any_input::check_text(text));
