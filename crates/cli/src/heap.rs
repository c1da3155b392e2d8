//! Gives a large job a heap of huge pages. Faulting memory in 4 KiB at a time would take a quarter of its time.

use std::cell::Cell;
use std::hint::black_box;

/// The work on a smaller input takes only a few megabytes.
const LEAST_INPUT_BYTES: u64 = 1 << 19;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// Just under the largest block that glibc can be brought to take from its heap.
const BLOCK_BYTES: usize = 31 << 20;

thread_local! {
    static IS_PREPARED: Cell<bool> = const { Cell::new(false) };
}

/// Prepares the calling thread's heap for work on so many bytes. It reserves addresses, and touches no memory.
///
/// Once glibc has freed a block that it mapped apart, it takes smaller ones from its heap, and keeps up to twice that size
/// there when they are freed (see `M_MMAP_THRESHOLD` in `mallopt(3)`). So what is allocated from then on lies in the pages
/// that are asked for here. Another allocator just gets its blocks back.
pub fn prepare(input_bytes: u64) {
    if input_bytes < LEAST_INPUT_BYTES || IS_PREPARED.replace(true) {
        return;
    }
    let block = |bytes| {
        let mut block = Vec::<u8>::new();
        spvlower::ir::reserve(&mut block, bytes);
        black_box(block)
    };
    drop(block(BLOCK_BYTES));
    // Where the heap ends there are small pages already, so the rest of that huge page is passed over.
    std::mem::forget(block(HUGE_PAGE_BYTES));
    drop([(); 2].map(|()| block(BLOCK_BYTES - HUGE_PAGE_BYTES)));
}
