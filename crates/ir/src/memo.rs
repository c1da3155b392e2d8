//! Remembers what was worked out for an op, for later ops that differ from it only in which values they use.

use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::ptr::NonNull;

use rustc_hash::FxBuildHasher;

use crate::*;

/// All that the fields of a small op are checked by, and all that matters of one with [`Traits::BY_TYPES`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    /// The address of the definition, plus a small number for those of regions and successors.
    kind: NonZeroUsize,
    /// The attributes, the result's type and four operands' types, two to a word. An absent type is 0.
    /// An op with variants has its own in place of the fourth operand.
    rest: (u64, u64, u64),
}

impl Key {
    #[inline(always)] // The key then stays in registers.
    pub fn of(m: &Module, op: Op) -> Option<Self> {
        let data = &m.ops[op];
        let nest = match data.nest.map(|nest| (m.nests[nest].regions.len(), m.nests[nest].successors.len())) {
            _ if data.results.len() > 1 => return None,
            None => 0,
            Some((regions @ 0..2, successors @ 0..4)) => regions << 2 | successors,
            Some(_) => return None,
        };
        let ty = |value: Value| u64::from(m.type_of(value).bits());
        let (first, mut second) = match *m.operands(op) {
            [] => (0, 0),
            [a] => (ty(a), 0),
            [a, b] => (ty(a) | ty(b) << 32, 0),
            [a, b, c] => (ty(a) | ty(b) << 32, ty(c)),
            [a, b, c, d] if data.def.variant.is_none() => (ty(a) | ty(b) << 32, ty(c) | ty(d) << 32),
            _ => return None,
        };
        if let Some(variant) = data.def.variant {
            second |= u64::from(variant(op, m)?) << 32;
        }
        let own = (data.attrs.index() as u64) << 32 | data.results.get(0).map_or(0, ty);
        Some(Key { kind: NonNull::from(data.def).addr().saturating_add(nest), rest: (own, first, second) })
    }
}

/// A cache in which each key has one slot, which it shares with others. Nothing but speed may depend on a hit.
#[derive(Default)]
pub(crate) struct Memo<T>(Vec<Option<(Key, T)>>);

impl<T: Clone> Memo<T> {
    /// A cache that suits the size of `m`.
    pub fn new(m: &Module) -> Self {
        Memo(vec![None; (m.op_bound() / 2).min(4096).next_power_of_two()])
    }

    #[inline]
    fn position(&self, key: &Key) -> usize {
        FxBuildHasher.hash_one(key) as usize & self.0.len().wrapping_sub(1)
    }

    #[inline]
    pub fn get(&self, key: &Key) -> Option<&T> {
        self.0.get(self.position(key))?.as_ref().filter(|(own, _)| own == key).map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: Key, value: T) {
        let position = self.position(&key);
        if let Some(slot) = self.0.get_mut(position) {
            *slot = Some((key, value));
        }
    }
}
