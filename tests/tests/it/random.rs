//! Random kernels with loops, branches, calls and views. The fuzz target `kernels` runs many more.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use spvlower_tests::{RandomKernel, targets};

#[test]
fn random_kernels_compute_what_their_references_do() {
    for (seed, target) in (1..).zip(targets()) {
        let config = Config {
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            max_shrink_iters: 64,
            ..Config::default()
        };
        let cases = std::env::var("PROPTEST_CASES").map_or(16, |_| config.cases);
        let outcome = TestRunner::new(Config { cases, ..config }).run(
            &prop::collection::vec(any::<u8>(), 50..400),
            |bytes| {
                RandomKernel::new(&bytes).check(&target);
                Ok(())
            },
        );
        outcome.unwrap_or_else(|failure| panic!("{failure}"));
    }
}
