//! The whole pipeline and a driver, on well-typed random kernels.
#![no_main]

use spvlower_tests::{RandomKernel, targets};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let targets = targets();
    RandomKernel::new(bytes).check(&targets[bytes.len() % targets.len()]);
});
