//! Making masks, and lowering an op under one.

use spvlower_dialects::vector::*;
use spvlower_ir::{Op, OpDef, OpView, Value, Values};
use spvlower_rewrite::Outcome;

use super::lanes::*;
use super::{memory, reduce};
use crate::emit::{Emitter, Matcher, Num, Nums};
use crate::profile::Element;

/// What the `vector.mask` around an op adds to it.
#[derive(Clone, Copy)]
pub(super) struct Masking {
    pub mask: Option<Value>,
    pub passthru: Option<Value>,
    /// The op whose result is to be given: the `vector.mask`, if there is one.
    pub outer: Op,
}

impl Masking {
    pub(super) fn none(op: Op) -> Self {
        Self { mask: None, passthru: None, outer: op }
    }
}

type Maskable = fn(Op, Matcher<'_>, Masking) -> Outcome;

/// The ops that may stand under a mask, and their patterns.
pub(super) const MASKABLE: &[(&OpDef, Maskable)] = &[
    (Contract::DEF, |op, m, masking| reduce::contract(Contract::wrap(op), m, masking)),
    (MultiReduction::DEF, |op, m, masking| reduce::multi_reduction(MultiReduction::wrap(op), m, masking)),
    (OuterProduct::DEF, |op, m, masking| reduce::outer_product(OuterProduct::wrap(op), m, masking)),
    (Reduction::DEF, |op, m, masking| reduce::reduction(Reduction::wrap(op), m, masking)),
    (Gather::DEF, memory::indexed),
    (Scatter::DEF, memory::indexed),
    (TransferRead::DEF, memory::transfer),
    (TransferWrite::DEF, memory::transfer),
];

pub(super) fn mask(op: Mask, mut m: Matcher<'_>) -> Outcome {
    let (mask, passthru, results) = (op.mask(&m), op.passthru(&m), op.results(&m));
    let inner = m.body(op.op()).and_then(|body| m.first_op(body)).ok_or("its body is empty")?;
    let operands = Values::from_slice(m.operands(inner));
    for ty in m.types_of(&operands) {
        m.convert_type(ty)?;
    }
    if let Some(&(_, lower)) = MASKABLE.iter().find(|&&(def, _)| def == m.def(inner)) {
        return lower(inner, m, Masking { mask: Some(mask), passthru, outer: op.op() });
    }
    m.cast::<Yield>(inner).ok_or("no pattern converts the op that it masks")?;
    m.emit(|e| {
        for (result, value) in results.iter().zip(operands) {
            match passthru {
                Some(passthru) => e.set(result, blend(e, mask, e.chunks(value), passthru)),
                None => e.map(result, &e.values(value)),
            }
        }
    })
}

/// `chunks` where `mask` is set, and else `passthru`.
pub(super) fn blend<'e>(e: Emitter<'e>, mask: Value, chunks: Nums<'e>, passthru: Value) -> Nums<'e> {
    let sides = chunks.into_iter().zip(e.chunks(passthru));
    e.chunks(mask).into_iter().zip(sides).map(|(mask, (set, clear))| mask.select(set, clear)).collect()
}

pub(super) fn create_mask(op: CreateMask, m: Matcher<'_>) -> Outcome {
    let (bounds, result) = (Values::from_slice(op.bounds(&m)), op.result(&m));
    m.emit(|e| set_below(e, result, bounds.iter().map(|&bound| e.num(bound))))
}

pub(super) fn constant_mask(op: ConstantMask, m: Matcher<'_>) -> Outcome {
    let (bounds, result) = (op.bounds(&m), op.result(&m));
    m.emit(|e| set_below(e, result, bounds.iter().map(|&bound| e.constant(e.index(), bound))))
}

/// Each lane is a test of its own, since most masks are taken apart again to guard memory.
fn set_below<'e>(e: Emitter<'e>, result: Value, bounds: impl Iterator<Item = Num<'e>>) {
    let sizes = e.read(|m| shape_of(m, result)).into_iter().chain([1]);
    let (mut all, mut lanes) = (e.constant(Element::BOOL, true), vec![e.constant(Element::BOOL, true)]);
    for (bound, size) in bounds.zip(sizes) {
        let tests: Nums<'e> = (0..size as i64).map(|coordinate| bound.sgt(coordinate)).collect();
        match tests[..] {
            [only] => all = all & only,
            _ => {
                lanes = lanes.iter().flat_map(|&outer| tests.iter().map(move |&test| outer & test)).collect()
            }
        }
    }
    set_each(e, result, |position| (all & lanes[position]).into());
}
