//! `vector.bitcast`: one instruction for each chunk where the target has both types, and else shifts.

use spvlower_dialects::vector::BitCast;
use spvlower_ir::Value;
use spvlower_rewrite::Outcome;
use spvlower_spirv::Opcode;

use super::lanes::*;
use crate::emit::{Emitter, Matcher, Num};
use crate::profile::{Element, NumType};

pub(super) fn bitcast(op: BitCast, m: Matcher<'_>) -> Outcome {
    let (source, result) = (op.source(&m), op.result(&m));
    let (from, to) = (m.element(m.type_of(source))?, m.element(m.type_of(result))?);
    let bits =
        |value, element: Element| shape_of(&m, value).iter().product::<usize>() * element.width() as usize;
    if bits(source, from) != bits(result, to) {
        return Err("it takes an index for 64 bits, but here one has 32; use `arith.index_cast`".into());
    } else if from.width() == to.width() {
        return m.elementwise(|[x]| x.reinterpret(to));
    }
    m.emit(|e| {
        let mut source = Vector::of(e, source);
        let ratio = from.width().max(to.width()) / from.width().min(to.width());
        let is_native = e.is_native(from) && e.is_native(to) && e.consumer().has_reshaping_bitcasts;
        if is_native && ratio as usize <= NumType::MAX_LANES {
            return cast_natively(e, &source, result, ratio as usize);
        }
        source.chunks.iter_mut().for_each(|chunk| *chunk = chunk.to_bits());
        let width = to.width();
        let chunk = |span| match source_word(&source, &span, width) {
            // Every lane is a field of one word, so one shift serves them all.
            Some((word, shifts)) => (word >> shifts).truncate(width),
            None => gather(e, span.map(|position| join_fields(&source, position, width).into())),
        };
        e.set(result, spans(layout_of(e, result)).map(|span| chunk(span).reinterpret(to)));
    })
}

/// A wide lane is `ratio` narrow ones, so a chunk of the narrow side is a whole number of wide lanes.
fn cast_natively<'e>(e: Emitter<'e>, source: &Vector<'e>, result: Value, ratio: usize) {
    let cast = |chunk: Num<'e>, ty: NumType| {
        e.adopt(ty, &[e.value(Opcode::Bitcast, e.value_type(ty), &[chunk.value()])])
    };
    let layout = layout_of(e, result);
    if layout.element().width() < source.layout.element().width() {
        let wide = spans(layout).map(|span| source.take(span.start / ratio..span.end / ratio));
        return e.set(result, wide.zip(layout.iter()).map(|(wide, ty)| cast(wide, ty)));
    }
    let wide =
        source.chunks.iter().map(|&chunk| cast(chunk, NumType::new(layout.element(), chunk.lanes() / ratio)));
    let lanes: Vec<_> = wide.flat_map(|chunk| (0..chunk.lanes()).map(move |at| Lane(chunk, at))).collect();
    set_each(e, result, |position| lanes[position]);
}

/// The lane of `source` that holds all the fields of `width` bits in `span`, and where in it each starts.
fn source_word<'e>(
    source: &Vector<'e>,
    span: &std::ops::Range<usize>,
    width: u32,
) -> Option<(Num<'e>, Num<'e>)> {
    let (own, width) = (source.layout.element().width() as usize, width as usize);
    let lane = span.start * width / own;
    // A shift of two words by amounts that differ is long.
    if span.end * width > (lane + 1) * own || own > 32 {
        return None;
    }
    let word = source.lane(lane).get().splat(span.len());
    let shifts: Vec<u64> = span.clone().map(|position| (position * width % own) as u64).collect();
    Some((word, word.emitter().constant_lanes(word.ty(), &shifts)))
}

/// The field of `width` bits at `position` among the bits of `source`.
fn join_fields<'e>(source: &Vector<'e>, position: usize, width: u32) -> Num<'e> {
    let own = source.layout.element().width() as usize;
    let (start, end) = (position * width as usize, (position + 1) * width as usize);
    let piece = |lane: usize| {
        let (skipped, place) = (start.saturating_sub(lane * own), (lane * own).saturating_sub(start));
        let bits = source.lane(lane).get() >> skipped as u32;
        // What is above the last piece is cut off anyway.
        let is_last = (lane + 1) * own >= end;
        (if is_last { bits.truncate(width) } else { bits.zext(width) }) << place as u32
    };
    (start / own + 1..end.div_ceil(own)).fold(piece(start / own), |low, lane| low | piece(lane))
}
