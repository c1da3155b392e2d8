//! Storage that is as long as a module: its arenas, and the tables that passes keep beside them.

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
pub struct SideTable<T>(Vec<T>);

impl<T: Default> SideTable<T> {
    /// An empty table that need not move until it has more than `items`.
    pub fn with_capacity(items: usize) -> Self {
        let mut table = Self::default();
        reserve(&mut table.0, items);
        table
    }

    /// The item at `index`. One that was never written is either absent or the default.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index)
    }

    /// The item at `index`, to be written.
    #[inline]
    pub fn entry(&mut self, index: usize) -> &mut T {
        if index >= self.0.len() {
            self.grow(index);
        }
        &mut self.0[index]
    }

    /// Grows in steps, but not by doubling: memory that is filled with the default is memory that is touched.
    #[cold]
    fn grow(&mut self, index: usize) {
        let (wanted, room) = ((index + 1 + index / 16).next_multiple_of(128), self.0.capacity());
        self.0.resize_with(if index < room { wanted.min(room) } else { wanted }, T::default);
    }

    /// The items that there are.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }
}

impl<T> Default for SideTable<T> {
    fn default() -> Self {
        Self(Vec::new())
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
    fn room_that_cannot_be_had_is_done_without() {
        let mut items = vec![7u64];
        reserve(&mut items, usize::MAX / 16);
        reserve(&mut items, 1 << 20);
        assert!(items == [7] && items.capacity() > 1 << 20);
    }
}
