//! Threads and stacks that are deep enough for any input within the command's nesting limit.

use std::{io, thread};

/// How deeply the input's regions, types and attributes may nest.
pub const NESTING_LIMIT: usize = 4096;
/// Room for that nesting, in a debug build too. Only the pages that are touched cost anything.
const STACK_BYTES: usize = 128 << 20;

/// A thread with such a stack.
pub fn worker() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

/// Runs `work` on a [`worker`], and waits for it.
pub fn on_worker<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| worker().spawn_scoped(scope, work).map(join))
}

/// `work`, for a thread that is to run beside this one. A scheduler that packs threads onto few cores, as that of a
/// virtual machine may, would else start it on this one's, and move it only when it is all but done.
#[cfg(target_os = "linux")]
pub fn on_another_core<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};
    let taken = sched_getcpu();
    move || {
        if let Ok(mut cores) = sched_getaffinity(None) {
            cores.unset(taken);
            // This fails if there is no other core, and the thread then stays where it is.
            let _ = sched_setaffinity(None, &cores);
        }
        work()
    }
}

#[cfg(not(target_os = "linux"))]
pub use std::convert::identity as on_another_core;

pub fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `work` on such a stack, but on this thread. Starting another takes a tenth of the time of a small compilation.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn on_deep_stack<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    Ok(corosensei::on_stack(corosensei::stack::DefaultStack::new(STACK_BYTES)?, work))
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub use on_worker as on_deep_stack;

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_thread_gives_up_one_core_unless_that_is_its_last() {
        let cores = || rustix::thread::sched_getaffinity(None).unwrap().count();
        let before = cores();
        assert_eq!(on_worker(on_another_core(cores)).unwrap(), (before - 1).max(1));
        assert_eq!(cores(), before);
    }
}
