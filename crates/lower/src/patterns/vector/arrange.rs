//! The ops whose every lane is a lane of an operand, at a position that is known.

use spvlower_dialects::vector::*;
use spvlower_ir::{Value, Values};
use spvlower_rewrite::Outcome;

use super::lanes::*;
use crate::emit::Matcher;

/// Lowers an op whose result is its operand, read along `grid`.
fn read_along(m: Matcher<'_>, source: Value, result: Value, grid: &Grid) -> Outcome {
    m.emit(|e| {
        let source = Vector::of(e, source);
        set_each(e, result, |position| source.lane(grid.at(position)));
    })
}

/// The position of the lane at `offsets`.
fn start_of(offsets: &[i64], strides: &[usize]) -> usize {
    offsets.iter().zip(strides).map(|(&offset, stride)| offset as usize * stride).sum()
}

pub(super) fn broadcast(op: Broadcast, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    let (from, to) = (shape_of(&m, source), shape_of(&m, result));
    let own = from.iter().zip(strides_of(&from)).map(|(&size, stride)| if size == 1 { 0 } else { stride });
    let strides: Dims = std::iter::repeat_n(0, to.len() - from.len()).chain(own).collect();
    read_along(m, source, result, &Grid::strided(&to, &strides))
}

pub(super) fn transpose(op: Transpose, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    let shape = shape_of(&m, source);
    let strides = strides_of(&shape);
    let grid = Grid::new(to_dims(&op.permutation(&m)).into_iter().map(|dim| (shape[dim], strides[dim])));
    read_along(m, source, result, &grid)
}

pub(super) fn shape_cast(op: ShapeCast, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    let grid = Grid::new([(shape_of(&m, source).iter().product(), 1)]);
    read_along(m, source, result, &grid)
}

pub(super) fn extract_slice(op: ExtractStridedSlice, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    let strides = strides_of(&shape_of(&m, source));
    let (start, grid) = (start_of(&op.offsets(&m), &strides), Grid::strided(&shape_of(&m, result), &strides));
    // Unrolled code takes many small slices of one vector, so each reads only the chunks that it needs.
    m.emit(|e| {
        let layout = layout_of(e, source);
        set_each(e, result, |position| {
            let (chunk, lane) = layout.locate(start + grid.at(position));
            Lane(e.chunk(source, layout, chunk), lane)
        });
    })
}

pub(super) fn insert_slice(op: InsertStridedSlice, m: Matcher<'_>) -> Outcome {
    let (value, dest, result) = (op.value(&m), op.dest(&m), op.result(&m));
    let (shape, strides) = (shape_of(&m, value), strides_of(&shape_of(&m, dest)));
    let start = start_of(&op.offsets(&m), &strides);
    let grid = Grid::strided(&shape, &strides[strides.len() - shape.len()..]);
    m.emit(|e| {
        let (value, mut dest) = (Vector::of(e, value), Patched::of(e, dest));
        let moves: Vec<_> =
            (0..value.len()).map(|from| (dest.layout.locate(start + grid.at(from)), from)).collect();
        for moves in moves.chunk_by(|a, b| a.0.0 == b.0.0) {
            dest.update(moves[0].0.0, |old| {
                let moved = |lane| moves.iter().find(|each| each.0.1 == lane).map(|each| value.lane(each.1));
                gather(e, (0..old.lanes()).map(|lane| moved(lane).unwrap_or(Lane(old, lane))))
            });
        }
        dest.finish(result);
    })
}

pub(super) fn shuffle(op: Shuffle, m: Matcher<'_>) -> Outcome {
    let (lhs, rhs, result, picks) = (op.lhs(&m), op.rhs(&m), op.result(&m), op.mask(&m));
    m.emit(|e| {
        let (lhs, rhs) = (Vector::of(e, lhs), Vector::of(e, rhs));
        let (left, row) = (lhs.len(), lhs.shape.iter().skip(1).product::<usize>());
        set_each(e, result, |position| {
            // Any lane will do for poison, and the one that is in place costs least.
            let picked = usize::try_from(picks[position / row]);
            let from = picked.map_or(position % left, |pick| pick * row + position % row);
            from.checked_sub(left).map_or_else(|| lhs.lane(from), |from| rhs.lane(from))
        });
    })
}

pub(super) fn interleave(op: Interleave, m: Matcher<'_>) -> Outcome {
    let (halves, result) = ([op.lhs(&m), op.rhs(&m)], op.result(&m));
    m.emit(|e| {
        let halves = halves.map(|half| Vector::of(e, half));
        set_each(e, result, |position| halves[position % 2].lane(position / 2));
    })
}

pub(super) fn deinterleave(op: Deinterleave, m: Matcher<'_>) -> Outcome {
    let (source, even, odd) = (op.source(&m), op.even(&m), op.odd(&m));
    m.emit(|e| {
        let source = Vector::of(e, source);
        set_each(e, even, |position| source.lane(position * 2));
        set_each(e, odd, |position| source.lane(position * 2 + 1));
    })
}

pub(super) fn from_elements(op: FromElements, m: Matcher<'_>) -> Outcome {
    let (elements, result) = (Values::from_slice(op.elements(&m)), op.result(&m));
    m.emit(|e| set_each(e, result, |position| e.num(elements[position]).into()))
}

pub(super) fn to_elements(op: ToElements, m: Matcher<'_>) -> Outcome {
    let (source, elements) = (op.source(&m), op.elements(&m));
    m.emit(|e| {
        let source = Vector::of(e, source);
        for (position, element) in elements.iter().enumerate() {
            if e.read(|m| m.is_used(element)) {
                e.set(element, [source.lane(position).get()]);
            }
        }
    })
}

pub(super) fn step(op: Step, m: Matcher<'_>) -> Outcome {
    let result = op.result(&m);
    m.emit(|e| set_each(e, result, |position| e.constant_bits(e.index(), position as u64).into()))
}
