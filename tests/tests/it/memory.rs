//! Memrefs on the drivers: every kind of element in every kind of memory, atomics, views, copies and globals.

mod atomics;
mod elements;
mod limits;
mod views;

use spvlower_tests::{TestTarget, targets};

const WORKGROUP: &str = "#gpu.address_space<workgroup>";

/// The usual targets, one that has narrow types for storage alone, and one that has them for arithmetic alone.
fn all_targets() -> Vec<TestTarget> {
    let lacking = [
        &["Int8", "Int16", "Float16"][..],
        &[
            "StorageBuffer8BitAccess",
            "StorageBuffer16BitAccess",
            "UniformAndStorageBuffer8BitAccess",
            "UniformAndStorageBuffer16BitAccess",
            "StorageUniform16",
        ],
    ];
    let partial = lacking.into_iter().filter_map(|names| Some(TestTarget::full()?.without(names)));
    targets().into_iter().filter(|target| target.name() != "newest").chain(partial).collect()
}

/// Defines `%c0` to `%c16` as constants of type `index`.
fn small_constants() -> String {
    (0..=16).map(|k| format!("%c{k} = arith.constant {k} : index\n")).collect()
}

/// A reference for the layout of a buffer: fields of `bits` each, from the low bits of each byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields {
    pub bits: usize,
    pub values: Vec<u64>,
}

impl Fields {
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; (self.values.len() * self.bits).div_ceil(8)];
        for (index, value) in self.values.iter().enumerate() {
            for bit in (0..self.bits).filter(|bit| value >> bit & 1 == 1) {
                let at = index * self.bits + bit;
                bytes[at / 8] |= 1 << (at % 8);
            }
        }
        bytes
    }
}

/// `count` numbers of `width` bits that look random.
pub fn noise(seed: u64, width: usize, count: usize) -> Vec<u64> {
    let step = |state: &u64| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407))
    };
    std::iter::successors(Some(seed), step).skip(2).take(count).map(|state| state >> (64 - width)).collect()
}

/// How many instructions of a module have `name` in their text.
fn count(words: &[u32], name: &str) -> usize {
    spvlower_tests::disassemble(words).lines().filter(|line| line.contains(name)).count()
}
