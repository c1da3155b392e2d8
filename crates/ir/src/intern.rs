//! Hash-consing: each distinct item is stored once and named by its id.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::id::{Arena, Id};

#[derive(Clone)]
pub(crate) struct Interner<I, T> {
    items: Arena<I, T>,
    /// Each id with its hash, so that growing need not look at the items again.
    table: HashTable<(u32, I)>,
}

impl<I: Id, T: Hash + Eq> Interner<I, T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { items: Arena::with_capacity(capacity), table: HashTable::with_capacity(capacity) }
    }

    #[inline]
    fn find_hashed<Q: Eq + ?Sized>(&self, hash: u32, key: &Q) -> Option<I>
    where
        T: Borrow<Q>,
    {
        self.table
            .find(spread(hash), |&(own, id)| own == hash && self.items[id].borrow() == key)
            .map(|&(_, id)| id)
    }

    #[inline]
    pub fn intern(&mut self, item: T) -> I {
        let hash = FxBuildHasher.hash_one(&item) as u32;
        self.find_hashed(hash, &item).unwrap_or_else(|| self.insert(hash, item))
    }

    /// Copies `key` only if it is new.
    #[inline]
    pub fn intern_ref<'k, Q: Hash + Eq + ?Sized>(&mut self, key: &'k Q) -> I
    where
        T: Borrow<Q> + From<&'k Q>,
    {
        let hash = FxBuildHasher.hash_one(key) as u32;
        self.find_hashed(hash, key).unwrap_or_else(|| self.insert(hash, key.into()))
    }

    fn insert(&mut self, hash: u32, item: T) -> I {
        let id = self.items.push(item);
        self.table.insert_unique(spread(hash), (hash, id), |&(own, _)| spread(own));
        id
    }

    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(id)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }
}

/// The table takes its slot from the low bits of a hash, and a tag from the high ones.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<I: Id, T> Index<I> for Interner<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id]
    }
}
