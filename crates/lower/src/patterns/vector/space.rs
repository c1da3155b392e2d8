//! The iteration space of a reduction, and how each operand is walked through it.

use std::ops::Range;

use spvlower_ir::Value;

use super::lanes::*;
use crate::emit::{Emitter, Num, Nums};

/// The dimensions of an iteration, split into those of its result and those that it reduces.
pub(super) struct Space {
    pub sizes: Dims,
    kept: Dims,
    reduced: Dims,
}

impl Space {
    pub fn keeping(sizes: Dims, kept: Dims) -> Self {
        Self { reduced: others(sizes.len(), &kept), sizes, kept }
    }

    pub fn reducing(sizes: Dims, reduced: &[usize]) -> Self {
        let kept = others(sizes.len(), reduced);
        Self::keeping(sizes, kept)
    }

    /// The number of terms that each lane of the result has.
    pub fn steps(&self) -> usize {
        self.reduced.iter().map(|&dim| self.sizes[dim]).product()
    }

    /// `vector`, whose dimensions are the dimensions `dims` of the iteration.
    pub fn operand<'e>(&self, vector: Vector<'e>, dims: impl IntoIterator<Item = usize>) -> Operand<'e> {
        let mut strides = Dims::from_elem(0, self.sizes.len());
        dims.into_iter().zip(vector.strides()).for_each(|(dim, stride)| strides[dim] = stride);
        let grid = |dims: &Dims| Grid::new(dims.iter().map(|&dim| (self.sizes[dim], strides[dim])));
        Operand { vector, kept: grid(&self.kept), reduced: grid(&self.reduced) }
    }

    /// A value that has all the dimensions of the iteration.
    pub fn whole<'e>(&self, e: Emitter<'e>, value: Value) -> Operand<'e> {
        self.operand(Vector::of(e, value), 0..self.sizes.len())
    }

    /// `acc`, after `add` has taken each chunk through every step at which `mask` is set.
    pub fn accumulate<'e>(
        &self,
        e: Emitter<'e>,
        acc: Value,
        mask: Option<Value>,
        add: impl Fn(Num<'e>, Range<usize>, usize) -> Num<'e>,
    ) -> Nums<'e> {
        let (mask, steps) = (mask.map(|mask| self.whole(e, mask)), self.steps());
        let total = |(start, span): (Num<'e>, Range<usize>)| {
            (0..steps).fold(start, |acc, step| {
                let next = add(acc, span.clone(), step);
                mask.as_ref().map_or(next, |mask| mask.take(span.clone(), step).select(next, acc))
            })
        };
        e.chunks(acc).into_iter().zip(spans(layout_of(e, acc))).map(total).collect()
    }
}

/// The dimensions below `rank` that are not among `dims`.
fn others(rank: usize, dims: &[usize]) -> Dims {
    let mut is_other = vec![true; rank];
    dims.iter().for_each(|&dim| is_other[dim] = false);
    (0..rank).filter(|&dim| is_other[dim]).collect()
}

/// A vector, as a [`Space`] goes through it.
pub(super) struct Operand<'e> {
    pub vector: Vector<'e>,
    kept: Grid,
    reduced: Grid,
}

impl<'e> Operand<'e> {
    /// Where its lane is for one `position` of the result, at one step of the reduction.
    pub fn position(&self, position: usize, step: usize) -> usize {
        self.reduced.at(step) + self.kept.at(position)
    }

    /// Its lanes for the positions `span` of the result, at one step of the reduction.
    pub fn take(&self, span: Range<usize>, step: usize) -> Num<'e> {
        let start = self.reduced.at(step);
        self.vector.take(span.map(|position| start + self.kept.at(position)))
    }
}
