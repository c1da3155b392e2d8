//! Ids and the arenas that they index. An id belongs to one [`Module`](crate::Module) and is never reused.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

pub(crate) trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn to_index(self) -> usize;
}

/// Set in every id, so that an `Option` of one is no larger. Unlike adding 1 it cannot overflow, and needs no test.
const TAG: u32 = 1 << 31;

macro_rules! ids {
    ($($(#[$doc:meta])* $vis:vis $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(NonZeroU32);

        impl $name {
            #[inline]
            pub(crate) const fn at(index: usize) -> Self {
                Self(NonZeroU32::new(index as u32 | TAG).expect("the tag is not zero"))
            }

            /// A dense number from 0, for side tables.
            #[inline]
            $vis const fn index(self) -> usize {
                (self.0.get() & !TAG) as usize
            }
        }

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self::at(index)
            }

            #[inline]
            fn to_index(self) -> usize {
                self.index()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    )*};
}

ids! {
    /// An operation.
    pub Op;
    /// An SSA value: an op's result or a block's argument.
    pub Value;
    /// A list of ops with arguments.
    pub Block;
    /// A list of blocks, owned by an op.
    pub Region;
    /// An interned type: equal types have equal ids.
    pub Type;
    /// An interned attribute.
    pub Attr;
    /// An interned set of named attributes.
    pub Attrs;
    /// An interned string.
    pub Name;
    pub(crate) UseId;
    pub(crate) NestId;
}

impl Value {
    /// What is given for a result that an op lacks. No module has made it.
    pub(crate) const MISSING: Self = Self(NonZeroU32::MAX);

    /// The inverse of [`index`](Self::index).
    #[doc(hidden)]
    #[inline]
    pub fn with_index(index: usize) -> Self {
        Self::at(index)
    }
}

impl Type {
    /// A number that is never 0.
    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.0.get()
    }
}

impl Name {
    /// `value`, the attribute of a constant, in every module.
    pub(crate) const VALUE: Self = Self::at(0);
}

/// Consecutive values: the results of an op, or some of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ValueRange {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl ValueRange {
    /// How many values there are.
    #[inline]
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The value at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<Value> {
        (index < self.len()).then(|| Value::at(self.start as usize + index))
    }

    /// The values, to destructure, if there are just `N`: `let [sum, count] = results.to_array()?`.
    pub fn to_array<const N: usize>(self) -> Option<[Value; N]> {
        (self.len() == N).then(|| std::array::from_fn(|index| Value::at(self.start as usize + index)))
    }

    /// The values as a list, to index or to pass as a slice.
    pub fn to_vec(self) -> crate::Values {
        self.iter().collect()
    }

    /// The values in order.
    #[inline]
    pub fn iter(self) -> <Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    pub(crate) fn slice(self, range: std::ops::Range<usize>) -> Self {
        Self { start: self.start + range.start as u32, len: range.len() as u32 }
    }
}

/// Iterates over a [`ValueRange`].
#[derive(Clone, Debug)]
pub struct ValueIter(std::ops::Range<u32>);

impl Iterator for ValueIter {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        self.0.next().map(|index| Value::at(index as usize))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for ValueIter {}

impl IntoIterator for ValueRange {
    type Item = Value;
    type IntoIter = ValueIter;

    #[inline]
    fn into_iter(self) -> ValueIter {
        ValueIter(self.start..self.start + self.len)
    }
}

#[derive(Clone)]
pub(crate) struct Arena<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I, T> Default for Arena<I, T> {
    fn default() -> Self {
        Self { items: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T> Arena<I, T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), id: PhantomData }
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    pub fn truncate(&mut self, length: usize) {
        self.items.truncate(length);
    }

    pub fn reserve(&mut self, additional: usize) {
        crate::reserve(&mut self.items, additional);
    }

    #[inline]
    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(id.to_index())
    }

    #[inline]
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.items.get_mut(id.to_index())
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    #[inline]
    pub fn next_id(&self) -> I {
        I::from_index(self.items.len())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.to_index()]
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.to_index()]
    }
}
