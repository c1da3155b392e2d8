//! The ops that copy. `memref.copy` is a nest of loops with as few levels as the two layouts allow.

use spvlower_dialects::memref;
use spvlower_ir::Values;
use spvlower_rewrite::Outcome;

use crate::emit::memory::Allocation;
use crate::emit::{Emitter, Matcher, MemRef, Num, Nums, Patterns, Place};
use crate::profile::stored_bits;

/// A loop of up to this many trips is written out, if it is the only one.
const UNROLL_LIMIT: u64 = 4;

/// One loop: its trips, and the elements that each steps over in the source and in the target.
#[derive(Clone, Copy)]
struct Level<'e> {
    size: Num<'e>,
    strides: [Num<'e>; 2],
}

pub(super) fn populate(patterns: &mut Patterns) {
    patterns.add(copy).add(realloc).add(dma_start);
    patterns.add(|_: memref::DmaWait, m| m.emit(|_| ()));
}

fn realloc(op: memref::Realloc, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    let allocation = Allocation::of(&m, m.lowering(), result)?;
    m.emit(|e| {
        e.map(result, &[allocation.emit(e)]);
        let [from, to] = [source, result].map(|end| e.memref(end));
        copy_run([from.at([]), to.at([])], from.sizes()[0].umin(to.sizes()[0]) * from.lanes());
    })
}

/// The transfer is over when the op is, so there is nothing to wait for.
fn dma_start(op: memref::DmaStart, m: Matcher<'_>) -> Outcome {
    let operands = Values::from_slice(op.inputs(&m));
    let mut rest = &operands[..];
    let mut take = |extra| {
        let rank = rest.first().and_then(|&first| m.shape(m.type_of(first))).map_or(0, <[_]>::len);
        rest.split_off(..1 + rank + extra).ok_or("it has too few operands")
    };
    let (source, target, _tag) = (take(0)?, take(1)?, take(0)?);
    let [from, to] = [source[0], target[0]].map(|end| m.element_type(m.type_of(end)));
    let Some((&count, target)) = target.split_last().filter(|_| rest.is_empty() && from == to) else {
        return Err(
            "only a transfer with no stride and one element type is supported; use memref.copy".into()
        );
    };
    m.emit(|e| {
        let places = [source, target].map(|end| e.memref(end[0]).at_values(&end[1..]));
        copy_run(places, e.num(count) * e.memref(source[0]).lanes());
    })
}

fn copy_run<'e>([from, to]: [Place<'e>; 2], scalars: Num<'e>) {
    let copy_one = |index, ()| to.advanced(index).store(from.advanced(index).load());
    scalars.emitter().for_range(scalars.like(0), scalars, (), copy_one);
}

fn copy(op: memref::Copy, m: Matcher<'_>) -> Outcome {
    let ends = [op.source(&m), op.target(&m)];
    m.emit(|e| {
        let mut ends = ends.map(|end| e.memref(end));
        if ends.iter().any(MemRef::is_mapped) {
            return copy_by_index(e, &ends);
        }
        let mut levels = levels(&ends);
        let run = levels.last_mut().map_or(1, |innermost| take_run(innermost, &ends[0]));
        for (index, end) in ends.iter_mut().enumerate() {
            end.strides = Some(levels.iter().map(|level| level.strides[index]).collect());
        }
        let scalars = run * ends[0].lanes();
        each_index(e, &levels, &mut Nums::new(), &|indices| {
            let [from, to] = ends.each_ref().map(|end| end.at(indices.iter().copied()));
            to.store_lanes(&from.load_lanes(scalars));
        });
    })
}

/// With no strides there is nothing to join or to step by, so each dimension is a loop.
fn copy_by_index<'e>(e: Emitter<'e>, ends: &[MemRef<'e>; 2]) {
    let levels: Vec<_> = ends[0].sizes().iter().map(|&size| Level { size, strides: [size; 2] }).collect();
    each_index(e, &levels, &mut Nums::new(), &|indices| {
        let [from, to] = ends.each_ref().map(|end| end.at(indices.iter().copied()));
        to.store_lanes(&from.load_lanes(ends[0].lanes()));
    });
}

/// The dimensions, with neighbours joined where they are contiguous in both memrefs.
fn levels<'e>([source, target]: &[MemRef<'e>; 2]) -> Vec<Level<'e>> {
    let are_row_major = source.strides.is_none() && target.strides.is_none();
    let mut levels: Vec<Level<'e>> = Vec::new();
    let sizes = source.sizes().iter().zip(target.sizes());
    for ((&own, &other), (from, to)) in sizes.zip(source.strides().into_iter().zip(target.strides())) {
        let level = Level { size: if own.as_bits().is_some() { own } else { other }, strides: [from, to] };
        let continues = |outer: &Level<'e>| {
            let fits = |end: usize| {
                let known = level.size.as_bits().zip(level.strides[end].as_bits());
                known.is_some() && outer.strides[end].is_same(level.size * level.strides[end])
            };
            are_row_major || (fits(0) && fits(1))
        };
        match levels.last_mut() {
            _ if level.size.as_bits() == Some(1) => {}
            Some(outer) if continues(outer) => *outer = Level { size: outer.size * level.size, ..level },
            _ => levels.push(level),
        }
    }
    levels
}

/// Makes each trip of the innermost loop copy a word's worth of narrow elements, if it can. Returns how many.
fn take_run(level: &mut Level<'_>, source: &MemRef<'_>) -> usize {
    let run = (32 / (stored_bits(source.element()) as usize * source.lanes())).max(1);
    let is_contiguous = level.strides.iter().all(|stride| stride.as_bits() == Some(1));
    if !is_contiguous || !level.size.as_bits().is_some_and(|size| size.is_multiple_of(run as u64)) {
        return 1;
    }
    *level = Level { size: level.size.udiv(run), strides: [level.size.like(run); 2] };
    run
}

fn each_index<'e>(e: Emitter<'e>, levels: &[Level<'e>], indices: &mut Nums<'e>, body: &dyn Fn(&[Num<'e>])) {
    let Some(&Level { size, .. }) = levels.get(indices.len()) else { return body(indices) };
    let mut trip = |index| {
        indices.push(index);
        each_index(e, levels, indices, body);
        indices.pop();
    };
    match size.as_bits().filter(|&trips| trips <= if levels.len() == 1 { UNROLL_LIMIT } else { 1 }) {
        Some(trips) => (0..trips).for_each(|index| trip(size.like(index))),
        None => e.for_range(size.like(0), size, (), |index, ()| trip(index)),
    }
}
