//! Gives a large job a heap of huge pages. Faulting memory in 4 KiB at a time would take a quarter of its time.

use std::hint::black_box;

/// Smaller inputs do not fill one huge page.
const LEAST_INPUT_BYTES: u64 = 1 << 19;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// Just under the largest block that glibc can be brought to keep on its heap.
const BLOCK_BYTES: usize = 31 << 20;

/// Prepares the calling thread's heap for work on so many bytes. It only reserves addresses, and touches no memory.
///
/// Once glibc has freed a block that it mapped apart, it takes smaller ones from its heap, and keeps twice that size
/// when they are freed (see `M_MMAP_THRESHOLD` in `mallopt(3)`). So what is allocated from then on lies in the pages that
/// were asked for here. With any other allocator this does nothing.
pub fn prepare(input_bytes: u64) {
    let block = |bytes| {
        let mut block = Vec::<u8>::new();
        spvlower::ir::reserve(&mut block, bytes);
        black_box(block)
    };
    if input_bytes >= LEAST_INPUT_BYTES {
        drop(block(BLOCK_BYTES));
        // The heap's last huge page has been touched in small ones, so the rest of it is passed over.
        std::mem::forget(block(HUGE_PAGE_BYTES));
        drop([(); 2].map(|()| block(BLOCK_BYTES - HUGE_PAGE_BYTES)));
    }
}
