//! Whole vectors, addressed lane by lane. Naming a lane emits nothing: only gathering lanes into a chunk does.

use std::ops::Range;

use smallvec::SmallVec;
use spvlower_dialects::vector::{Extract, ExtractStridedSlice};
use spvlower_ir::{Module, Op, Value, Values};
use spvlower_spirv::{Opcode, Operand};

use crate::emit::{Emitter, Num, Nums};
use crate::profile::{Chunks, NumType};

/// Sizes or strides, one for each dimension.
pub(super) type Dims = SmallVec<[usize; 4]>;

/// The shape of `value`, which is empty for a scalar.
pub(super) fn shape_of(m: &Module, value: Value) -> Dims {
    to_dims(m.shape(m.type_of(value)).unwrap_or_default())
}

/// Numbers that the verifier has found not to be negative.
pub(super) fn to_dims(numbers: &[i64]) -> Dims {
    numbers.iter().map(|&number| number as usize).collect()
}

/// The row-major strides of `shape`.
pub(super) fn strides_of(shape: &[usize]) -> Dims {
    let mut strides = Dims::from_elem(1, shape.len());
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim] * shape[dim];
    }
    strides
}

/// A way through the lanes of a vector: a box whose every dimension has a stride.
pub(super) struct Grid(SmallVec<[(usize, usize); 4]>);

impl Grid {
    /// From the size and the stride of each dimension, outermost first.
    pub(super) fn new(dims: impl IntoIterator<Item = (usize, usize)>) -> Self {
        Self(dims.into_iter().filter(|&(size, _)| size != 1).collect())
    }

    /// The box `shape`, with `strides`.
    pub(super) fn strided(shape: &[usize], strides: &[usize]) -> Self {
        Self::new(shape.iter().copied().zip(strides.iter().copied()))
    }

    /// The number of points.
    pub(super) fn len(&self) -> usize {
        self.0.iter().fold(1, |count, &(size, _)| count.saturating_mul(size))
    }

    /// The lane at a row-major position in the box.
    pub(super) fn at(&self, mut position: usize) -> usize {
        let mut lane = 0;
        for &(size, stride) in self.0.iter().rev() {
            lane += position % size * stride;
            position /= size;
        }
        lane
    }
}

/// One lane of a chunk.
#[derive(Clone, Copy)]
pub(super) struct Lane<'e>(pub Num<'e>, pub usize);

impl<'e> Lane<'e> {
    /// Extracts it.
    pub(super) fn get(self) -> Num<'e> {
        self.0.lane(self.1)
    }
}

impl<'e> From<Num<'e>> for Lane<'e> {
    fn from(scalar: Num<'e>) -> Self {
        Self(scalar, 0)
    }
}

/// The chunk of one to four lanes.
pub(super) fn gather<'e>(e: Emitter<'e>, lanes: impl Iterator<Item = Lane<'e>>) -> Num<'e> {
    let lanes: SmallVec<[Lane<'e>; NumType::MAX_LANES]> = lanes.collect();
    let Lane(chunk, first) = lanes[0];
    let is_one_chunk = lanes.iter().all(|lane| lane.0.is_same(chunk));
    if is_one_chunk && lanes.iter().map(|lane| lane.1).eq(0..chunk.lanes()) {
        chunk
    } else if is_one_chunk && lanes.iter().all(|lane| lane.1 == first) {
        chunk.lane(first).splat(lanes.len())
    } else {
        let one_by_one = || e.vector(&lanes.iter().map(|lane| lane.get()).collect::<Nums>());
        shuffle_with_constant(e, &lanes).unwrap_or_else(one_by_one)
    }
}

/// One shuffle for lanes of a vector and of a constant one. Once those are extracted, nothing shows their origin.
fn shuffle_with_constant<'e>(e: Emitter<'e>, lanes: &[Lane<'e>]) -> Option<Num<'e>> {
    let first = lanes[0].0;
    let second = lanes.iter().map(|lane| lane.0).find(|chunk| !chunk.is_same(first))?;
    let is_constant = |chunk: Num<'e>| {
        chunk.as_bits().is_some() || chunk.values().iter().all(|&word| e.read(|m| m.constant(word).is_some()))
    };
    let are_two = lanes.iter().all(|lane| lane.0.is_same(first) || lane.0.is_same(second));
    if !are_two || first.lanes() == 1 || second.lanes() == 1 || is_constant(first) == is_constant(second) {
        return None;
    }
    let ty = NumType::new(first.element(), lanes.len());
    let component = |&Lane(chunk, at): &Lane<'e>| if chunk.is_same(first) { at } else { first.lanes() + at };
    let shuffle = |(a, b): (Value, Value)| {
        let components = lanes.iter().map(|lane| Operand::from(component(lane) as u32));
        let operands: SmallVec<[Operand; 6]> = [a.into(), b.into()].into_iter().chain(components).collect();
        e.instruction_value(Opcode::VectorShuffle, e.value_type(ty), &operands)
    };
    Some(e.adopt(ty, &first.values().into_iter().zip(second.values()).map(shuffle).collect::<Values>()))
}

/// The row-major positions that each chunk holds.
pub(super) fn spans(layout: Chunks) -> impl Iterator<Item = Range<usize>> {
    layout.iter().scan(0, |end, ty| {
        *end += ty.lanes();
        Some(*end - ty.lanes()..*end)
    })
}

/// How the source value `value` is split.
pub(super) fn layout_of(e: Emitter<'_>, value: Value) -> Chunks {
    e.chunks_of(e.read(|m| m.type_of(value)))
}

/// Gives the source value `result` the lane that `lane` names for each row-major position.
pub(super) fn set_each<'e>(e: Emitter<'e>, result: Value, mut lane: impl FnMut(usize) -> Lane<'e>) {
    e.set(result, spans(layout_of(e, result)).map(|span| gather(e, span.map(&mut lane))));
}

/// A source vector or scalar, as it was converted.
pub(super) struct Vector<'e> {
    pub shape: Dims,
    pub layout: Chunks,
    pub chunks: Nums<'e>,
}

impl<'e> Vector<'e> {
    pub(super) fn of(e: Emitter<'e>, value: Value) -> Self {
        Self { shape: e.read(|m| shape_of(m, value)), layout: layout_of(e, value), chunks: e.chunks(value) }
    }

    /// The number of lanes.
    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn strides(&self) -> Dims {
        strides_of(&self.shape)
    }

    /// The lane at a row-major position.
    pub(super) fn lane(&self, position: usize) -> Lane<'e> {
        let (chunk, lane) = self.layout.locate(position);
        Lane(self.chunks[chunk], lane)
    }

    /// The chunk of the lanes at one to four positions.
    pub(super) fn take(&self, positions: impl Iterator<Item = usize>) -> Num<'e> {
        gather(self.chunks[0].emitter(), positions.map(|position| self.lane(position)))
    }
}

/// A source vector of which some chunks change. The others stay plain values, which keeps a chain of inserts quick.
pub(super) struct Patched<'e> {
    e: Emitter<'e>,
    pub layout: Chunks,
    values: Values,
}

impl<'e> Patched<'e> {
    pub(super) fn of(e: Emitter<'e>, value: Value) -> Self {
        /// Shorter lists are cheaper to copy than to check.
        const LONG: usize = 64;
        let layout = layout_of(e, value);
        let values = e.rewrite(|rw| {
            match layout.count() >= LONG && ends_with(rw, value, rw.op(), |made| rw.mapped(made).is_some()) {
                true => rw.take_values(value),
                false => rw.values(value),
            }
        });
        Self { e, layout, values }
    }

    /// Replaces the chunk at `index` by what `change` makes of it.
    pub(super) fn update(&mut self, index: usize, change: impl FnOnce(Num<'e>) -> Num<'e>) {
        let words = self.values.len() / self.layout.count();
        let held = &mut self.values[index * words..][..words];
        let new = change(self.e.adopt(self.layout.get(index), held));
        held.iter_mut().zip(new.values()).for_each(|(word, new)| *word = new);
    }

    /// Gives it to the source value `result`.
    pub(super) fn finish(self, result: Value) {
        self.e.rewrite(|rw| rw.give_values(result, self.values));
    }
}

/// Whether `value` is made shortly before `op`, which uses it once, and its only other users are converted extractions
/// between the two.
fn ends_with(m: &Module, value: Value, op: Op, is_converted: impl Fn(Value) -> bool) -> bool {
    const NEAR: usize = 64;
    let uses_in = |user: Op| m.operands(user).iter().filter(|&&operand| operand == value).count();
    let mut uses = 1;
    for earlier in std::iter::successors(m.prev_op(op), |&op| m.prev_op(op)).take(NEAR) {
        if m.producer(value) == Some(earlier) {
            return m.uses(value).nth(uses).is_none();
        }
        let extracts = m.is::<Extract>(earlier) || m.is::<ExtractStridedSlice>(earlier);
        if extracts && is_converted(m.result(earlier)) {
            uses += uses_in(earlier);
        }
    }
    false
}
