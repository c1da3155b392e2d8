//! The `gpu` dialect on drivers: ids, attributed memory, what invocations do together, and `printf`.

mod exchange;
mod kernels;
mod matrices;
mod reductions;

use spvlower_tests::{TestTarget, vulkan_targets};

/// The targets whose subgroups can shuffle and vote.
fn subgroup_targets() -> impl DoubleEndedIterator<Item = TestTarget> {
    vulkan_targets().into_iter().filter(|target| target.has("GroupNonUniformShuffle"))
}

/// Bits with no pattern to them, the same on every run.
fn scrambled(count: usize) -> Vec<u64> {
    let mix = |x: u64| (x ^ x >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    (1..=count as u64).map(|seed| mix(mix(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15)))).collect()
}
