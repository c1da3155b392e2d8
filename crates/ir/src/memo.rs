//! Remembers what was worked out for an op, for later ops that differ from it only in which values they use.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::*;

/// All that the fields of a small op are checked by, and all that matters of one with [`Traits::BY_TYPES`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    def: usize,
    attrs: Attrs,
    result: Option<Type>,
    operands: [Option<Type>; 4],
}

impl Key {
    #[inline]
    pub fn of(m: &Module, op: Op) -> Option<Self> {
        let (data, mut operands) = (&m.ops[op], [None; 4]);
        let is_small = data.operand_count as usize <= operands.len() && data.results.len() <= 1;
        if !is_small || data.nest.is_some() {
            return None;
        }
        for (ty, &value) in operands.iter_mut().zip(m.operands(op)) {
            *ty = Some(m.type_of(value));
        }
        let result = data.results.get(0).map(|value| m.type_of(value));
        Some(Key { def: std::ptr::from_ref(data.def).addr(), attrs: data.attrs, result, operands })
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
