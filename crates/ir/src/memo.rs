//! Remembers what was worked out for an op, for later ops that differ from it only in which values they use.

use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::ptr::NonNull;

use rustc_hash::FxBuildHasher;

use crate::*;

/// All that the fields of a small op are checked by, and all that matters of one with [`Traits::BY_TYPES`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    def: NonZeroUsize,
    /// The attributes, the result's type and four operands' types, two to a word. An absent type is 0.
    rest: (u64, u64, u64),
}

impl Key {
    #[inline]
    pub fn of(m: &Module, op: Op) -> Option<Self> {
        let (data, operands) = (&m.ops[op], m.operands(op));
        if operands.len() > 4 || data.results.len() > 1 || data.nest.is_some() {
            return None;
        }
        let ty = |value: Option<Value>| value.map_or(0, |value| m.type_of(value).index() as u64 + 1);
        let pair = |at: usize| ty(operands.get(at).copied()) << 32 | ty(operands.get(at + 1).copied());
        let rest = ((data.attrs.index() as u64) << 32 | ty(data.results.get(0)), pair(0), pair(2));
        Some(Key { def: NonNull::from(data.def).addr(), rest })
    }
}

/// A cache in which each key has one slot, which it shares with others. Nothing but speed may depend on a hit.
pub(crate) struct Memo<T>(Vec<(Option<Key>, T)>);

impl<T: Clone + Default> Memo<T> {
    /// A cache that suits the size of `m`.
    pub fn new(m: &Module) -> Self {
        Memo(vec![(None, T::default()); (m.op_bound() / 16).min(1024).next_power_of_two()])
    }

    /// The slot of `key`, which holds the key that it is for now.
    #[inline]
    pub fn slot(&mut self, key: Key) -> &mut (Option<Key>, T) {
        let mask = self.0.len() - 1;
        &mut self.0[FxBuildHasher.hash_one(key) as usize & mask]
    }
}
