//! `vector.extract` and `vector.insert`, whose positions may be known only when the kernel runs.
//!
//! A position picks a slab of whole rows and then, if it reaches the last dimension, a lane. A dynamic slab is
//! selected among all that it could be. A position out of range gives an arbitrary value, never undefined behaviour.

use std::ops::Range;

use spvlower_dialects::memref::Mixed;
use spvlower_dialects::vector::{Extract, Insert};
use spvlower_ir::{Value, Values};
use spvlower_rewrite::Outcome;
use spvlower_spirv::Opcode;

use super::lanes::*;
use crate::emit::{Emitter, Matcher, Num, Nums};
use crate::profile::{Chunks, NumType};

const CHUNK: usize = NumType::MAX_LANES;

/// A position, in terms of chunks.
struct Position<'e> {
    /// The first chunk of the first slab that it could pick, and the way from there to the others.
    start: usize,
    candidates: Grid,
    /// The number of the candidate that it does pick.
    selector: Num<'e>,
    /// The number of chunks in a slab.
    len: usize,
    /// The lane, if the slab is a row and only one of its lanes is meant.
    lane: Option<Num<'e>>,
}

impl<'e> Position<'e> {
    fn new(e: Emitter<'e>, vector: Value, position: &[Mixed]) -> Self {
        let (shape, layout) = (e.read(|m| shape_of(m, vector)), layout_of(e, vector));
        let index = |number: usize| e.constant_bits(e.index(), number as u64);
        let mut coordinates = position.iter().zip(&shape).map(|(&at, &size)| {
            let at = match at {
                Mixed::Static(number) => e.constant(e.index(), number),
                Mixed::Dynamic(value) => e.num(value),
            };
            let is_poison = at.as_bits().is_some_and(|known| known >= size as u64);
            (if size == 1 || is_poison { index(0) } else { at }, size)
        });
        let (mut start, mut len, mut selector, mut dynamic) = (0, layout.count(), index(0), Vec::new());
        for (at, size) in coordinates.by_ref().take(shape.len().saturating_sub(1)) {
            len /= size;
            if let Some(known) = at.as_bits() {
                start += known as usize * len;
            } else {
                selector = selector * index(size) + at;
                dynamic.push((size, len));
            }
        }
        let mut lane = coordinates.next().map(|(at, _)| at);
        if let Some(known) = lane.and_then(Num::as_bits).map(|known| known as usize) {
            (start, len, lane) = (start + known / CHUNK, 1, Some(index(known % CHUNK)));
        }
        Self { start, candidates: Grid::new(dynamic), selector, len, lane }
    }

    /// The chunks of a candidate.
    fn slab(&self, candidate: usize) -> Range<usize> {
        let start = self.start + self.candidates.at(candidate);
        start..start + self.len
    }

    fn picks(&self, candidate: usize) -> Num<'e> {
        self.selector.eq(candidate as i64)
    }
}

pub(super) fn extract(op: Extract, m: Matcher<'_>) -> Outcome {
    let (source, position, result) = (op.source(&m), op.position(&m), op.result(&m));
    m.emit(|e| {
        let (at, layout) = (Position::new(e, source, &position), layout_of(e, source));
        let read = |candidate| -> Nums<'_> {
            let slab: Nums<'_> = at.slab(candidate).map(|index| e.chunk(source, layout, index)).collect();
            // Scalars are the cheapest to select, but a dynamic lane is better taken once.
            match at.lane.and_then(Num::as_bits) {
                Some(known) => Nums::from_slice(&[slab[0].lane(known as usize)]),
                None => slab,
            }
        };
        let slab = (1..at.candidates.len()).fold(read(0), |others, candidate| {
            let is_picked = at.picks(candidate);
            read(candidate).into_iter().zip(others).map(|(own, other)| is_picked.select(own, other)).collect()
        });
        match at.lane.filter(|lane| lane.as_bits().is_none()) {
            Some(lane) => e.set(result, [extract_lane(&slab, lane)]),
            None => e.set(result, slab),
        }
    })
}

/// The low bits of `lane`, kept inside `chunk` as SPIR-V demands.
fn inside<'e>(chunk: Num<'e>, lane: Num<'e>) -> Value {
    let last = chunk.lanes() as i64 - 1;
    if chunk.lanes() == 3 { (lane & 3).umin(last) } else { lane & last }.value()
}

fn extract_lane<'e>(row: &[Num<'e>], lane: Num<'e>) -> Num<'e> {
    let e = lane.emitter();
    let from = |chunk: Num<'e>| {
        if chunk.lanes() == 1 || chunk.as_bits().is_some() {
            return chunk.lane(0);
        }
        let (ty, lane) = (e.value_type(chunk.element()), inside(chunk, lane));
        let extract = |word| e.value(Opcode::VectorExtractDynamic, ty, &[word, lane]);
        e.adopt(chunk.element(), &chunk.values().into_iter().map(extract).collect::<Values>())
    };
    let starts = (0i64..).step_by(CHUNK);
    starts
        .zip(row)
        .skip(1)
        .fold(from(row[0]), |before, (start, &chunk)| lane.ult(start).select(before, from(chunk)))
}

pub(super) fn insert(op: Insert, m: Matcher<'_>) -> Outcome {
    let (value, dest, position, result) = (op.value(&m), op.dest(&m), op.position(&m), op.result(&m));
    m.emit(|e| {
        let (at, part, mut dest) = (Position::new(e, dest, &position), e.chunks(value), Patched::of(e, dest));
        let layout = dest.layout;
        for candidate in 0..at.candidates.len() {
            let is_picked = at.picks(candidate);
            for (offset, index) in at.slab(candidate).enumerate() {
                dest.update(index, |old| {
                    let inserted =
                        at.lane.map(|lane| insert_lane(layout, old, offset * CHUNK, lane, part[0]));
                    is_picked.select(inserted.unwrap_or_else(|| part[offset]), old)
                });
            }
        }
        dest.finish(result);
    })
}

/// `chunk`, whose first lane is number `start` of its row, with `scalar` at `lane` of that row.
fn insert_lane<'e>(layout: Chunks, chunk: Num<'e>, start: usize, lane: Num<'e>, scalar: Num<'e>) -> Num<'e> {
    let e = lane.emitter();
    if let Some(known) = lane.as_bits() {
        return gather(
            e,
            (0..chunk.lanes()).map(|at| if at as u64 == known { scalar.into() } else { Lane(chunk, at) }),
        );
    } else if layout.per_row() > 1 {
        let numbers: [u64; CHUNK] = std::array::from_fn(|at| (start + at) as u64);
        let numbers = e.constant_lanes(chunk.ty().with(lane.element()), &numbers[..chunk.lanes()]);
        return lane.eq(numbers).select(scalar, chunk);
    }
    let (ty, lane) = (e.value_type(chunk.ty()), inside(chunk, lane));
    let insert = |(word, part)| e.value(Opcode::VectorInsertDynamic, ty, &[word, part, lane]);
    e.adopt(chunk.ty(), &chunk.values().into_iter().zip(scalar.values()).map(insert).collect::<Values>())
}
