//! A table by SSA name. Most names are short and end in a number that counts up, so that number finds them: no hashing,
//! and in a long function no cache misses.

use rustc_hash::FxHashMap;

use crate::text::continues_name;

/// How far a number may be ahead of the count of names and still get a slot.
const SLACK: usize = 1024;

/// An SSA name without its `%`, and what finds it.
#[derive(Clone, Copy)]
pub(super) struct Key<'s> {
    bytes: &'s [u8],
    /// Its last eight bytes. None is zero, so they tell any two short names apart.
    packed: u64,
    /// What the digits at its end make, or 0.
    number: usize,
}

impl<'s> Key<'s> {
    /// The name that `text` starts with, which may be empty.
    #[inline(always)]
    pub fn read(text: &'s [u8]) -> Self {
        let (mut length, mut packed, mut number) = (0, 0u64, 0usize);
        for &byte in text.iter().take_while(|&&byte| continues_name(byte)) {
            let digit = usize::from(byte).wrapping_sub(b'0'.into());
            number = if digit < 10 { number.wrapping_mul(10).wrapping_add(digit) } else { 0 };
            (length, packed) = (length + 1, packed << 8 | u64::from(byte));
        }
        Self { bytes: &text[..length], packed, number }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.bytes.len()
    }

    pub fn text(self) -> &'s str {
        str::from_utf8(self.bytes).unwrap_or_default()
    }

    #[inline]
    fn is_short(self) -> bool {
        self.len() <= size_of_val(&self.packed)
    }
}

impl<'s> From<&'s str> for Key<'s> {
    #[inline]
    fn from(name: &'s str) -> Self {
        Self::read(name.as_bytes())
    }
}

pub(super) struct Names<'s, T> {
    /// By the number that it ends in, the first such short name, packed. A vacant slot has 0.
    numbered: Vec<(u64, T)>,
    short: FxHashMap<u64, T>,
    long: FxHashMap<&'s [u8], T>,
    /// Whether a short name has no slot because its number was too far ahead.
    has_early: bool,
    count: usize,
}

impl<'s, T: Copy + Default> Names<'s, T> {
    pub fn with_capacity(names: usize) -> Self {
        let numbered = vec![Default::default(); names];
        Self { numbered, short: FxHashMap::default(), long: FxHashMap::default(), has_early: false, count: 0 }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn get(&self, name: Key<'_>) -> Option<T> {
        match self.numbered.get(name.number) {
            _ if !name.is_short() => self.long.get(name.bytes).copied(),
            Some(&(own @ 1.., item)) if own == name.packed => Some(item),
            _ => self.short.get(&name.packed).copied(),
        }
    }

    /// Returns what the name stood for before.
    #[inline(always)]
    pub fn insert(&mut self, name: Key<'s>, item: T) -> Option<T> {
        self.count += 1;
        match self.numbered.get_mut(name.number) {
            Some(vacant @ (0, _)) if name.is_short() && !self.has_early => {
                *vacant = (name.packed, item);
                None
            }
            _ => self.insert_slowly(name, item),
        }
    }

    #[inline(never)]
    fn insert_slowly(&mut self, name: Key<'s>, item: T) -> Option<T> {
        if !name.is_short() {
            return self.long.insert(name.bytes, item);
        }
        if (self.numbered.len()..2 * self.count + SLACK).contains(&name.number) {
            self.numbered.resize((name.number + 1).next_multiple_of(32), Default::default());
        }
        match self.numbered.get_mut(name.number) {
            Some((own, earlier)) if *own == name.packed => Some(std::mem::replace(earlier, item)),
            Some(vacant @ (0, _)) => {
                *vacant = (name.packed, item);
                self.short.remove(&name.packed)
            }
            slot => {
                self.has_early |= slot.is_none();
                self.short.insert(name.packed, item)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_share_a_number_or_come_early_stay_apart() {
        let counted: Vec<String> = (0..3000).map(|number| format!("v{number}")).collect();
        let mut names = Names::with_capacity(0);
        for name in ["v2999", "x", "i7", "007"] {
            assert_eq!(names.insert(name.into(), name), None);
        }
        let earlier: Vec<_> =
            counted.iter().filter_map(|name| names.insert(name.as_str().into(), "counted")).collect();
        assert_eq!(earlier, ["v2999"]);
        let found =
            ["v7", "i7", "007", "x", "v2999", "7"].map(|name| names.get(name.into()).unwrap_or("none"));
        assert_eq!(found, ["counted", "i7", "007", "x", "counted", "none"]);
    }

    #[test]
    fn names_that_end_alike_stay_apart() {
        let all = ["abcdefg1", "aabcdefg1", "babcdefg1", "bcdefg1", "99999999999999999999999"];
        let mut names = Names::with_capacity(4);
        assert_eq!(all.map(|name| names.insert(name.into(), name)), [None; 5]);
        assert_eq!(all.map(|name| names.get(name.into())), all.map(Some));
        assert_eq!(names.get("".into()), None);
    }
}
