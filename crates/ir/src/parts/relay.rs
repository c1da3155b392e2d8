//! Shares out numbered parts among threads, and lets each add its result to the whole in their order.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

/// See [`Module::set_nesting_limit`](crate::Module::set_nesting_limit).
const STACK_BYTES_PER_LEVEL: usize = 8 << 10;

/// Passes a `T` from each part to the next.
pub struct Relay<T> {
    /// The number of the first part that no thread has taken, and where the `T` will come from for it.
    next: Mutex<(usize, Receiver<T>)>,
}

/// One part's turn with the `T`. If it is dropped, no later part gets that.
pub struct Leg<T> {
    previous: Receiver<T>,
    next: Sender<T>,
}

impl<T: Send> Relay<T> {
    /// Runs `work` on `threads` threads, of which this is one, with stacks for `nesting_limit`. Gives what the parts have
    /// made of `start`, unless any `work` gives up.
    pub fn run(
        start: T,
        threads: NonZero<usize>,
        nesting_limit: usize,
        work: impl Fn(&Self) -> Option<()> + Sync,
    ) -> Option<T> {
        let (sender, first) = channel();
        sender.send(start).ok()?;
        let relay = Self { next: Mutex::new((0, first)) };
        let stack_bytes = nesting_limit.saturating_mul(STACK_BYTES_PER_LEVEL).saturating_add(1 << 20);
        thread::scope(|scope| {
            let spawn =
                |_| thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, || work(&relay));
            // A thread that cannot start leaves its share to the others.
            let others: Vec<_> = (1..threads.get()).flat_map(spawn).collect();
            work(&relay)?;
            others.into_iter().try_for_each(|other| other.join().ok()?)
        })?;
        relay.next.into_inner().ok()?.1.try_recv().ok()
    }

    /// The first of `parts` that no thread has taken. Every thread must have as many.
    pub fn take<'p, P>(&self, parts: &'p [P]) -> Option<(&'p P, Leg<T>)> {
        let (number, receiver) = &mut *self.next.lock().ok()?;
        let (part, (next, later)) = (parts.get(*number)?, channel());
        *number += 1;
        Some((part, Leg { previous: std::mem::replace(receiver, later), next }))
    }
}

impl<T> Leg<T> {
    /// Waits for the earlier parts, and hands on what `add` makes of their result.
    pub fn finish(self, add: impl FnOnce(T) -> Option<T>) -> Option<()> {
        self.next.send(add(self.previous.recv().ok()?)?).ok()
    }
}
