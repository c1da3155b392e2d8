//! Gives a large job a heap of huge pages. Faulting memory in 4 KiB at a time would take a quarter of its time.
//!
//! Once glibc has freed a block that it mapped apart, it takes smaller ones from its heap, and keeps up to twice that size
//! there when they are freed (see `M_MMAP_THRESHOLD` in `mallopt(3)`). So the job's memory lies in the blocks that are
//! freed here, for which huge pages have been asked. Nothing but speed depends on that.

use std::cell::Cell;
use std::hint::black_box;
use std::io::{self, Read, Seek};

const HAS_GLIBC: bool = cfg!(all(target_os = "linux", target_env = "gnu"));
/// The work on a smaller input takes only a few megabytes.
const LEAST_INPUT_BYTES: usize = 1 << 19;
pub const HUGE_PAGE_BYTES: usize = 2 << 20;
/// Just under the largest block that glibc can be brought to take from its heap.
const LARGEST_BYTES: usize = 31 << 20;
/// More than glibc writes between blocks.
const HEADER_BYTES: usize = 256;

thread_local! {
    static IS_PREPARED: Cell<bool> = const { Cell::new(false) };
}

/// Prepares the calling thread's heap for work on so many bytes. It reserves addresses, and touches no memory.
pub fn prepare(input_bytes: usize) {
    if HAS_GLIBC && input_bytes >= LEAST_INPUT_BYTES && !IS_PREPARED.replace(true) {
        drop(block(LARGEST_BYTES));
        let at_end_of_heap = block(HUGE_PAGE_BYTES / 8);
        let first = huge_pages_after(&at_end_of_heap);
        drop(huge_pages_after(&first));
    }
}

/// Whether a large text of so many bytes begins with many functions, so that threads are likely to share it out. They use
/// their memory again, so huge pages save them little, and a virtual machine can be slow to find those.
pub fn has_many_functions(mut text: impl Read + Seek, input_bytes: usize) -> io::Result<bool> {
    const HEAD_BYTES: u64 = 1 << 17;
    const MANY: usize = 8;
    if input_bytes < LEAST_INPUT_BYTES {
        return Ok(false);
    }
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    text.rewind()?;
    Ok(memchr::memmem::find_iter(&head, "func @").count() >= MANY)
}

/// A block of whole huge pages. glibc has written just past `last`, in a small page, so the rest of that huge page is
/// passed over for good.
fn huge_pages_after(last: &Vec<u8>) -> Vec<u8> {
    let end = last.as_ptr().addr() + last.capacity() + HEADER_BYTES;
    std::mem::forget(block(end.next_multiple_of(HUGE_PAGE_BYTES) - end));
    block((LARGEST_BYTES / HUGE_PAGE_BYTES - 1) * HUGE_PAGE_BYTES + 2 * HEADER_BYTES)
}

fn block(bytes: usize) -> Vec<u8> {
    let mut block = Vec::new();
    spvlower::ir::reserve(&mut block, bytes);
    black_box(block)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_file_of_short_functions_has_many() {
        let has_many = |functions: usize, lines: usize| {
            let function = format!("func.func @f() {{\n{}}}\n", "  gpu.barrier\n".repeat(lines));
            let mut file = io::Cursor::new(function.repeat(functions));
            let has_many = has_many_functions(&mut file, function.len() * functions).unwrap();
            assert_eq!(file.position(), 0);
            has_many
        };
        assert_eq!([has_many(500, 100), has_many(1, 50_000), has_many(20, 100)], [true, false, false]);
    }
}
