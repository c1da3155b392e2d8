//! The binary reader and writer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spvlower_tests::any_input::check_binary(bytes));
