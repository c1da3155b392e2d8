//! The patterns for `memref`, which are written with [`memory`](crate::memory).

mod access;
mod allocation;
mod copy;
mod map_spaces;
mod views;

pub use map_spaces::MapMemorySpaces;

use crate::Patterns;

pub(crate) fn populate(patterns: &mut Patterns) {
    access::populate(patterns);
    allocation::populate(patterns);
    views::populate(patterns);
    copy::populate(patterns);
}
