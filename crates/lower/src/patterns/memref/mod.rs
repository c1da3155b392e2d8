//! The patterns for `memref`, which are written with [`memory`](crate::memory).

mod access;
mod allocation;
mod copy;
mod views;

use crate::emit::Patterns;

pub(crate) fn populate(patterns: &mut Patterns) {
    access::populate(patterns);
    allocation::populate(patterns);
    views::populate(patterns);
    copy::populate(patterns);
}
