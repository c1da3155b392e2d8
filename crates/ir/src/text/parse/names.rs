//! A table by SSA name. Most names end in a number that counts up, so that number finds them: no hashing, and in a
//! long function no cache misses.

use rustc_hash::FxHashMap;

/// How far a number may be ahead of the count of names and still get a slot.
const SLACK: usize = 1024;

pub(super) struct Names<'s, T> {
    /// By the number that it ends in, the first such name.
    numbered: Vec<Option<(&'s str, T)>>,
    others: FxHashMap<&'s str, T>,
    /// Whether a name is among the others because its number was too far ahead.
    has_early: bool,
    count: usize,
}

impl<'s, T: Copy> Names<'s, T> {
    pub fn with_capacity(names: usize) -> Self {
        Self { numbered: Vec::with_capacity(names), others: FxHashMap::default(), has_early: false, count: 0 }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<T> {
        match self.numbered.get(final_number(name)) {
            Some(&Some((own, item))) if own == name => Some(item),
            _ => self.others.get(name).copied(),
        }
    }

    /// Returns what the name stood for before.
    #[inline]
    pub fn insert(&mut self, name: &'s str, item: T) -> Option<T> {
        let number = final_number(name);
        self.count += 1;
        if (self.numbered.len()..2 * self.count + SLACK).contains(&number) {
            self.numbered.resize(number + 1, None);
        }
        match self.numbered.get_mut(number) {
            Some(Some((own, earlier))) if *own == name => Some(std::mem::replace(earlier, item)),
            Some(vacant @ None) => {
                *vacant = Some((name, item));
                if self.has_early { self.others.remove(name) } else { None }
            }
            slot => {
                self.has_early |= slot.is_none();
                self.others.insert(name, item)
            }
        }
    }
}

/// The number that the last few digits of `name` make, which is 0 if it ends in none.
#[inline]
fn final_number(name: &str) -> usize {
    let digits = name.bytes().rev().take(9).take_while(u8::is_ascii_digit);
    digits.fold((0, 1), |(sum, place), digit| (sum + usize::from(digit - b'0') * place, place * 10)).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_share_a_number_or_come_early_stay_apart() {
        let counted: Vec<String> = (0..3000).map(|number| format!("v{number}")).collect();
        let mut names = Names::with_capacity(0);
        for name in ["v2999", "x", "i7", "007"] {
            assert_eq!(names.insert(name, name), None);
        }
        let earlier: Vec<_> = counted.iter().filter_map(|name| names.insert(name, "counted")).collect();
        assert_eq!(earlier, ["v2999"]);
        let found = ["v7", "i7", "007", "x", "v2999", "7"].map(|name| names.get(name).unwrap_or("none"));
        assert_eq!(found, ["counted", "i7", "007", "x", "counted", "none"]);
    }
}
