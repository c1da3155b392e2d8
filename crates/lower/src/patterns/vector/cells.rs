//! The elements that one vector op touches in memory, each under its own condition.
//!
//! An element whose condition fails is never accessed. Neighbours that share a condition share a branch, and those
//! that are also next to each other in memory are accessed together, so that whole words need no atomics.

use spvlower_ir::{Value, sign_extend};

use crate::emit::{Emitter, Hints, MemRef, Num, Nums, Place};
use crate::profile::Element;

/// One element.
#[derive(Clone, Copy)]
struct Cell<'e> {
    /// Whether it is accessed.
    guard: Num<'e>,
    /// How many scalars it is from the start: a part that is computed, and one that is known.
    moved: Num<'e>,
    fixed: i64,
}

impl<'e> Cell<'e> {
    fn advanced(self, scalars: Num<'e>) -> Self {
        match scalars.as_bits() {
            Some(bits) => {
                Self { fixed: self.fixed.wrapping_add(sign_extend(bits as i64, scalars.width())), ..self }
            }
            None => Self { moved: self.moved + scalars, ..self },
        }
    }
}

/// The elements of an access, in the order of their lanes.
#[derive(Clone)]
pub(super) struct Cells<'e> {
    e: Emitter<'e>,
    memref: MemRef<'e>,
    indices: Nums<'e>,
    strides: Nums<'e>,
    start: Place<'e>,
    cells: Vec<Cell<'e>>,
}

impl<'e> Cells<'e> {
    /// The one element at `indices` of the source memref `base`.
    pub(super) fn at(e: Emitter<'e>, base: Value, indices: &[Value], hints: Hints) -> Self {
        let (memref, indices): (_, Nums<'e>) =
            (e.memref(base), indices.iter().map(|&index| e.num(index)).collect());
        let cell = Cell { guard: e.constant(Element::BOOL, true), moved: e.constant(e.index(), 0), fixed: 0 };
        let start = memref.at(indices.iter().copied()).with_hints(hints);
        Self { e, strides: memref.strides(), memref, indices, start, cells: vec![cell] }
    }

    /// The scalars in an element.
    pub(super) fn lanes(&self) -> usize {
        self.memref.lanes()
    }

    /// Whether the element that is `step` further along the dimension `dim` lies inside it.
    fn is_inside(&self, dim: usize, step: usize) -> Num<'e> {
        let (index, size) = (self.indices[dim], self.memref.sizes()[dim]);
        let (range, least_size) = (index.range(), size.range().min);
        match range.min >= 0 && range.max.saturating_add(step as i64) < least_size {
            true => self.e.constant(Element::BOOL, true),
            false => (index + step).ult(size),
        }
    }

    /// Whether all of `count` elements along the dimension `dim` lie inside it.
    pub(super) fn are_inside(&self, dim: usize, count: usize) -> Num<'e> {
        let (index, last) = (self.indices[dim], self.is_inside(dim, count - 1));
        // From a negative index the last could be inside while the first is not, unless the index is aligned.
        let range = index.range();
        let cannot_cross_zero = range.min >= 0 || 1u128 << range.low_zeros.min(64) >= count as u128;
        if cannot_cross_zero { last } else { last & self.is_inside(dim, 0) }
    }

    /// Makes each element the first of `count` along the dimension `dim`. If `is_checked`, those past its end are
    /// left alone.
    pub(super) fn extend(&mut self, dim: usize, count: usize, is_checked: bool) {
        let stride = self.strides[dim] * self.lanes();
        let step = |at: usize| (stride * at, is_checked.then(|| self.is_inside(dim, at)));
        let steps: Vec<_> = (0..count).map(step).collect();
        let extended = self.cells.iter().flat_map(|&cell| {
            steps.iter().map(move |&(scalars, is_inside)| Cell {
                guard: is_inside.map_or(cell.guard, |is_inside| cell.guard & is_inside),
                ..cell.advanced(scalars)
            })
        });
        self.cells = extended.collect();
    }

    /// Makes the one element several, each moved along the last dimension by one of `offsets`.
    pub(super) fn spread(&mut self, offsets: impl IntoIterator<Item = Num<'e>>) {
        let (first, stride) = (self.cells[0], self.strides.last().copied());
        let moved = |offset: Num<'e>| first.advanced(stride.map_or(offset, |stride| offset * stride));
        self.cells = offsets.into_iter().map(moved).collect();
    }

    /// Leaves alone the elements whose lane of the source vector `mask` is clear.
    pub(super) fn restrict(&mut self, mask: Value) {
        for (cell, is_set) in self.cells.iter_mut().zip(self.e.lanes(mask)) {
            cell.guard = cell.guard & is_set;
        }
    }

    /// Each group of elements that share a condition, and the number of its first scalar.
    fn groups(&self) -> impl Iterator<Item = (usize, &[Cell<'e>])> {
        self.cells
            .chunk_by(|a, b| a.guard.is_same(b.guard))
            .scan(0, |next, group| Some((std::mem::replace(next, *next + group.len() * self.lanes()), group)))
    }

    /// The place and the number of scalars of each unbroken run in `group`.
    fn runs(&self, group: &[Cell<'e>]) -> impl Iterator<Item = (Place<'e>, usize)> {
        let lanes = self.lanes();
        let touch = move |a: &Cell<'e>, b: &Cell<'e>| {
            a.moved.is_same(b.moved) && b.fixed.wrapping_sub(a.fixed) == lanes as i64
        };
        group
            .chunk_by(touch)
            .map(move |run| (self.start.advanced(run[0].moved).advanced(run[0].fixed), run.len() * lanes))
    }

    /// Every scalar. `otherwise` gives the one at a position, for an element that is left alone.
    pub(super) fn load(&self, otherwise: impl Fn(usize) -> Num<'e>) -> Nums<'e> {
        let mut scalars = Nums::new();
        for (first, group) in self.groups() {
            let load =
                || self.runs(group).flat_map(|(place, count)| place.load_lanes(count)).collect::<Nums<'e>>();
            if group[0].guard.as_bits() == Some(1) {
                scalars.extend(load());
            } else {
                let others: Nums<'e> = (first..first + group.len() * self.lanes()).map(&otherwise).collect();
                scalars.extend(self.e.if_else(group[0].guard, load, || others));
            }
        }
        scalars
    }

    /// Stores the scalar that `scalar` gives for each position, in order.
    pub(super) fn store(&self, scalar: impl Fn(usize) -> Num<'e>) {
        for (mut next, group) in self.groups() {
            self.e.when(group[0].guard, || {
                for (place, count) in self.runs(group) {
                    place.store_lanes(&(next..next + count).map(&scalar).collect::<Nums<'e>>());
                    next += count;
                }
            });
        }
    }
}
