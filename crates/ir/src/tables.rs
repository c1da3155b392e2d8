//! Storage that is as long as a module: its arenas, and the tables that passes keep beside them.

use rustc_hash::FxHashMap;

use crate::{Module, Op};

/// Makes room for `additional` more items, if there is that much memory. It is only a hint.
///
/// With the feature `huge-pages`, room of several megabytes asks Linux for such pages. Faulting it in 4 KiB at a time
/// is much of the time of a large compilation.
pub fn reserve<T>(items: &mut Vec<T>, additional: usize) {
    let before = items.capacity();
    if items.try_reserve(additional).is_ok() && items.capacity() > before {
        #[cfg(feature = "huge-pages")]
        if let bytes @ 0x20_0000.. = items.capacity() * size_of::<T>() {
            kevy_madvise::advise_hugepage(items.as_ptr().cast(), bytes);
        }
    }
}

/// An item for each index, such as that of a value. It grows as it is written to.
#[derive(Clone, Debug)]
pub struct SideTable<T> {
    dense: Vec<T>,
    /// If present it has all the items, and `dense` stays empty.
    sparse: Option<FxHashMap<usize, T>>,
}

impl<T: Default> SideTable<T> {
    /// An empty table that need not move until it has more than `items`.
    pub fn with_capacity(items: usize) -> Self {
        let mut table = Self::default();
        reserve(&mut table.dense, items);
        table
    }

    /// A table for the work on so much of a module, which has about `items` in all.
    #[doc(hidden)]
    pub fn for_extent(extent: Extent, items: usize) -> Self {
        match extent {
            Extent::Much => Self::with_capacity(items),
            Extent::Little => Self { dense: Vec::new(), sparse: Some(FxHashMap::default()) },
        }
    }

    /// The item at `index`. One that was never written is either absent or the default.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.dense.get(index).or_else(|| self.get_sparse(index))
    }

    #[cold]
    fn get_sparse(&self, index: usize) -> Option<&T> {
        self.sparse.as_ref()?.get(&index)
    }

    /// A copy of the item at `index`, or the default.
    #[inline]
    pub fn at(&self, index: usize) -> T
    where
        T: Copy,
    {
        self.get(index).copied().unwrap_or_default()
    }

    /// The item at `index`, to be written.
    #[inline]
    pub fn entry(&mut self, index: usize) -> &mut T {
        if index < self.dense.len() { &mut self.dense[index] } else { self.new_entry(index) }
    }

    /// Grows in steps, but not by doubling: memory that is filled with the default is memory that is touched.
    #[cold]
    fn new_entry(&mut self, index: usize) -> &mut T {
        if let Some(sparse) = &mut self.sparse {
            return sparse.entry(index).or_default();
        }
        let (wanted, room) = ((index + 1 + index / 16).next_multiple_of(128), self.dense.capacity());
        self.dense.resize_with(if index < room { wanted.min(room) } else { wanted }, T::default);
        &mut self.dense[index]
    }

    /// The items that there are.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.dense.iter().chain(self.sparse.iter().flat_map(FxHashMap::values))
    }
}

impl<T> Default for SideTable<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: None }
    }
}

/// How much of its module is under an op.
#[doc(hidden)] // For the built-in passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// So much that a pass on the op can afford a table or a search over the whole module.
    Much,
    /// A pass may be run on any number of such ops, and must spend nothing on the rest of the module.
    Little,
}

impl Extent {
    /// The room to make for a list of what is under the op, where the module has `items` in all.
    pub fn room(self, items: usize) -> usize {
        if self == Self::Much { items } else { 0 }
    }
}

impl Module {
    /// How much of the module is under `op`. This looks at no other op.
    #[doc(hidden)]
    pub fn extent(&self, op: Op) -> Extent {
        let is_much = op == self.root() || self.walk(op).nth(self.op_bound() / 32).is_some();
        if is_much { Extent::Much } else { Extent::Little }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_fills_its_room_before_it_moves() {
        let mut table = SideTable::with_capacity(1000);
        let start: *const u8 = table.entry(0);
        *table.entry(999) = 7;
        assert!(std::ptr::eq(start, table.entry(0)));
        *table.entry(5000) = 8;
        assert_eq!((table.get(999), table.get(5000)), (Some(&7), Some(&8)));
    }

    #[test]
    fn a_table_for_little_of_a_module_has_only_what_is_written() {
        let mut table = SideTable::for_extent(Extent::Little, 1 << 30);
        *table.entry(1 << 29) = 7;
        *table.entry(1 << 29) += 1;
        assert_eq!((table.at(1 << 29), table.at(5), table.iter().count()), (8, 0, 1));
    }

    #[test]
    fn room_that_cannot_be_had_is_done_without() {
        let mut items = vec![7u64];
        reserve(&mut items, usize::MAX / 16);
        reserve(&mut items, 1 << 20);
        assert!(items == [7] && items.capacity() > 1 << 20);
    }
}
