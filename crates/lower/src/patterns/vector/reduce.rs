//! Reductions, scans and contractions. Each chunk of a result takes its terms in order, four lanes at a time.

use std::ops::Range;

use spvlower_dialects::arith::{AtomicKind, FastMath};
use spvlower_dialects::vector::*;
use spvlower_ir::{AffineMap, AffineNode, Attrs, NonFinite, Value};
use spvlower_rewrite::Outcome;
use spvlower_spirv::Opcode;

use super::dot::{self, Bytes};
use super::lanes::*;
use super::mask::{Masking, blend};
use super::space::Space;
use crate::emit::{Matcher, Num, Nums};
use crate::profile::NumType;

/// The most products in a contraction, every one of which is written out: those of two 64 by 64 matrices.
const MAX_PRODUCTS: usize = 1 << 18;

fn combine<'e>(kind: CombiningKind, flags: FastMath, a: Num<'e>, b: Num<'e>) -> Num<'e> {
    use CombiningKind::*;
    let is_float = a.element().float_kind().is_some();
    let kind = match kind {
        Add if is_float => AtomicKind::AddF,
        Mul if is_float => AtomicKind::MulF,
        Add => AtomicKind::AddI,
        Mul => AtomicKind::MulI,
        And => AtomicKind::AndI,
        Or => AtomicKind::OrI,
        Xor => AtomicKind::XOrI,
        MinUi => AtomicKind::MinU,
        MinSi => AtomicKind::MinS,
        MaxUi => AtomicKind::MaxU,
        MaxSi => AtomicKind::MaxS,
        MinNumF => AtomicKind::MinNumF,
        MaxNumF => AtomicKind::MaxNumF,
        MinimumF => AtomicKind::MinimumF,
        MaximumF => AtomicKind::MaximumF,
    };
    a.combine_with(kind, b, flags)
}

/// The number that changes nothing that it is combined with.
fn identity<'e>(kind: CombiningKind, like: Num<'e>) -> Num<'e> {
    use CombiningKind::*;
    let (e, sign) = (like.emitter(), 1 << (like.width() - 1));
    let keeps_nan = e.profile().keeps_non_finite;
    let farthest = |kind: spvlower_ir::FloatKind| match kind.format() {
        format if format.non_finite == NonFinite::Ieee => f64::INFINITY,
        format => kind.decode(format.max_finite_bits()),
    };
    match (kind, like.element().float_kind()) {
        (Mul, _) => like.like(1),
        (Add, Some(_)) => like.like(-0.0),
        (MinNumF | MaxNumF, Some(float)) if keeps_nan && float.format().non_finite != NonFinite::None => {
            like.like(f64::NAN)
        }
        (MinNumF | MinimumF, Some(float)) => like.like(farthest(float)),
        (_, Some(float)) => like.like(-farthest(float)),
        (And | MinUi, _) => like.like(-1),
        (MinSi, _) => e.constant_bits(like.ty(), sign - 1),
        (MaxSi, _) => e.constant_bits(like.ty(), sign),
        _ => like.like(0),
    }
}

/// `acc` combined with the product of `a` and `b`.
fn combine_product<'e>(kind: CombiningKind, acc: Num<'e>, a: Num<'e>, b: Num<'e>) -> Num<'e> {
    match kind {
        CombiningKind::Add if acc.may_contract() => a.fused(b, acc),
        _ => combine(kind, FastMath::NONE, acc, a * b),
    }
}

pub(super) fn reduction(op: Reduction, m: Matcher<'_>, masking: Masking) -> Outcome {
    let (source, acc, kind, result) = (op.source(&m), op.acc(&m), op.kind(&m), m.result(masking.outer));
    let flags = op.fastmath(&m).unwrap_or_default();
    if let Some(factors) = Bytes::of_product(&m, source)
        && let Some(&lanes) = shape_of(&m, source).first()
        && suits_dots(kind, masking, lanes)
    {
        let space = Space::reducing(shape_of(&m, source), &[0]);
        return m.emit(|e| {
            let start = acc.map_or_else(|| e.constant(layout_of(e, result).element(), 0), |acc| e.num(acc));
            e.set(
                result,
                dot::accumulate(
                    e,
                    &space,
                    factors.map(|bytes| (bytes, &[0][..])),
                    Nums::from_slice(&[start]),
                ),
            );
        });
    }
    m.emit(|e| {
        let mut chunks = e.chunks(source);
        for (chunk, mask) in
            chunks.iter_mut().zip(masking.mask.map(|mask| e.chunks(mask)).unwrap_or_default())
        {
            *chunk = mask.select(*chunk, identity(kind, *chunk));
        }
        let rounds = chunks[0].element().float_kind().is_some()
            && matches!(kind, CombiningKind::Add | CombiningKind::Mul);
        let combine = |a, b| combine(kind, flags, a, b);
        if !rounds || flags.contains(FastMath::REASSOC) {
            let whole = chunks.iter().take_while(|chunk| chunk.lanes() == NumType::MAX_LANES).count();
            let merged = chunks.drain(..whole).reduce(combine);
            chunks.insert_many(0, merged);
            if kind == CombiningKind::Add {
                chunks.iter_mut().for_each(|chunk| *chunk = sum_by_dot(*chunk, flags).unwrap_or(*chunk));
            }
        }
        let terms = acc.map(|acc| e.num(acc)).into_iter().chain(chunks.into_iter().flat_map(Num::each_lane));
        e.set(result, terms.reduce(combine));
    })
}

/// Whether a reduction with `steps` terms for each lane is worth doing by dot products.
fn suits_dots(kind: CombiningKind, masking: Masking, steps: usize) -> bool {
    kind == CombiningKind::Add && masking.mask.is_none() && steps >= 4
}

/// The sum of the lanes of a float in any order, as one dot product.
fn sum_by_dot(chunk: Num<'_>, flags: FastMath) -> Option<Num<'_>> {
    if chunk.lanes() == 1 || !chunk.may_contract() {
        return None;
    }
    let (e, value) = (chunk.emitter(), chunk.value());
    let factors = e.read(|m| {
        let product = m.producer(value).filter(|&op| m.def(op) == spvlower_spirv::op(Opcode::FMul))?;
        let is_free = flags.contains(FastMath::CONTRACT) && m.attrs_of(product) == Attrs::EMPTY;
        <[Value; 2]>::try_from(m.operands(product)).ok().filter(|_| is_free)
    });
    let factors = factors.unwrap_or_else(|| [value, chunk.like(1.0).value()]);
    Some(e.adopt(chunk.element(), &[e.value(Opcode::Dot, e.value_type(chunk.element()), &factors)]))
}

pub(super) fn multi_reduction(op: MultiReduction, m: Matcher<'_>, masking: Masking) -> Outcome {
    let (source, acc, kind, result) = (op.source(&m), op.acc(&m), op.kind(&m), m.result(masking.outer));
    let space = Space::reducing(shape_of(&m, source), &to_dims(&op.reduction_dims(&m)));
    if let Some(factors) = Bytes::of_product(&m, source).filter(|_| suits_dots(kind, masking, space.steps()))
    {
        let dims: Dims = (0..space.sizes.len()).collect();
        let factors = factors.map(|bytes| (bytes, &dims[..]));
        return m.emit(|e| e.set_lanes(result, &dot::accumulate(e, &space, factors, e.lanes(acc))));
    }
    m.emit(|e| {
        let source = space.whole(e, source);
        let add = |acc, span, step| combine(kind, FastMath::NONE, acc, source.take(span, step));
        e.set(result, space.accumulate(e, acc, masking.mask, add));
    })
}

pub(super) fn scan(op: Scan, m: Matcher<'_>) -> Outcome {
    let (source, initial, result, last) = (op.source(&m), op.initial_value(&m), op.result(&m), op.last(&m));
    let (kind, is_inclusive) = (op.kind(&m), op.inclusive(&m));
    let space = Space::reducing(shape_of(&m, source), &[op.reduction_dim(&m) as usize]);
    m.emit(|e| {
        let (source, mut ends) = (space.whole(e, source), e.chunks(initial));
        let mut lanes = vec![Lane(ends[0], 0); source.vector.len()];
        for (running, span) in ends.iter_mut().zip(spans(layout_of(e, initial))) {
            for step in 0..space.steps() {
                let term =
                    step.checked_sub(usize::from(!is_inclusive)).map(|step| source.take(span.clone(), step));
                *running = match term {
                    Some(term) if step > 0 => combine(kind, FastMath::NONE, *running, term),
                    first => first.unwrap_or(*running),
                };
                for (lane, position) in span.clone().enumerate() {
                    lanes[source.position(position, step)] = Lane(*running, lane);
                }
            }
        }
        set_each(e, result, |position| lanes[position]);
        e.set(last, ends);
    })
}

pub(super) fn outer_product(op: OuterProduct, m: Matcher<'_>, masking: Masking) -> Outcome {
    let (lhs, rhs, acc, result) = (op.lhs(&m), op.rhs(&m), op.acc(&m), m.result(masking.outer));
    let (kind, space) =
        (op.kind(&m).unwrap_or(CombiningKind::Add), Space::reducing(shape_of(&m, result), &[]));
    m.emit(|e| {
        let (lhs, rhs) = (space.operand(Vector::of(e, lhs), [0]), space.operand(Vector::of(e, rhs), [1]));
        let factors = |span: Range<usize>| (lhs.take(span.clone(), 0), rhs.take(span, 0));
        let chunks = match acc {
            Some(acc) => space.accumulate(
                e,
                acc,
                masking.mask.filter(|_| masking.passthru.is_none()),
                |acc, span, _| {
                    let (a, b) = factors(span);
                    combine_product(kind, acc, a, b)
                },
            ),
            None => spans(layout_of(e, result)).map(factors).map(|(a, b)| a * b).collect(),
        };
        match masking.mask.zip(masking.passthru) {
            Some((mask, passthru)) => e.set(result, blend(e, mask, chunks, passthru)),
            None => e.set(result, chunks),
        }
    })
}

/// The dimension that each result of a verified indexing map is.
fn dims_of(map: &AffineMap) -> impl Iterator<Item = usize> + '_ {
    map.results().filter_map(|result| if let AffineNode::Dim(dim) = result { Some(dim) } else { None })
}

pub(super) fn contract(op: Contract, m: Matcher<'_>, masking: Masking) -> Outcome {
    let (lhs, rhs, acc, result) = (op.lhs(&m), op.rhs(&m), op.acc(&m), m.result(masking.outer));
    let (kind, maps) = (op.kind(&m).unwrap_or(CombiningKind::Add), op.indexing_maps(&m));
    let space = Space::keeping(to_dims(&op.iteration_shape(&m)), dims_of(&maps[2]).collect());
    let products = space.sizes.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    if products > MAX_PRODUCTS {
        return Err(
            format!("it has {products} products, past the limit of {MAX_PRODUCTS}; tile it first").into()
        );
    }
    if let Some([left, right]) =
        Bytes::of_contraction(&m, [lhs, rhs]).filter(|_| suits_dots(kind, masking, space.steps()))
    {
        let dims = [0, 1].map(|side| dims_of(&maps[side]).collect::<Dims>());
        let factors = [(left, &dims[0][..]), (right, &dims[1][..])];
        return m.emit(|e| e.set_lanes(result, &dot::accumulate(e, &space, factors, e.lanes(acc))));
    }
    let element = m.element(m.type_of(acc))?;
    m.emit(|e| {
        let [lhs, rhs] = [(lhs, &maps[0]), (rhs, &maps[1])].map(|(factor, map)| {
            let mut factor = Vector::of(e, factor);
            for chunk in &mut factor.chunks {
                *chunk = element
                    .float_kind()
                    .map_or_else(|| chunk.sext(element.width()), |kind| chunk.convert(kind));
            }
            space.operand(factor, dims_of(map))
        });
        let add = |acc, span: Range<usize>, step| {
            combine_product(kind, acc, lhs.take(span.clone(), step), rhs.take(span, step))
        };
        e.set(result, space.accumulate(e, acc, masking.mask, add));
    })
}
