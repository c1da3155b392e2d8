//! Has the code that a compilation runs read from disk as one huge page. That is much quicker to map than small ones, for
//! this run and for all that find it in the page cache.
//!
//! `order.ld` gives that code an aligned place, far from what runs before it is advised. Nothing but speed depends on that.

use crate::heap::HUGE_PAGE_BYTES;

/// Advises the huge page that `function` lies in. None of it must have run yet.
pub fn advise_around<T>(function: fn() -> T) {
    if cfg!(has_link_order) {
        let start = (function as *const u8).map_addr(|address| address - address % HUGE_PAGE_BYTES);
        kevy_madvise::advise_hugepage(start, HUGE_PAGE_BYTES);
    }
}
