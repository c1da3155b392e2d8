//! The ops on floats.

use spvlower_dialects::arith::{self, AtomicKind, FastMath, FloatPredicate};
use spvlower_dialects::{memref, vector};
use spvlower_ir::{FloatKind, Op, Type, Value};
use spvlower_rewrite::Outcome;
use spvlower_spirv::Opcode;

use crate::emit::{Emitter, Matcher, Num, Patterns};
use crate::profile::{Element, MathTier};

pub(super) fn populate(patterns: &mut Patterns) {
    patterns
        .add_for(arith::AddF::DEF, |op, m| sum(op, m, false))
        .add_for(arith::SubF::DEF, |op, m| sum(op, m, true))
        .add_for(arith::MulF::DEF, |op, m| contractible(op, m, |a, b| a * b))
        .add_for(arith::DivF::DEF, |op, m| binary(op, m, |a, b, flags| a.quotient(b, flags)))
        .add_for(arith::RemF::DEF, |op, m| binary(op, m, |a, b, flags| a.remainder(b, flags)))
        .add(|_: arith::NegF, m| m.elementwise(|[a]| -a))
        .add(lower_comparison);
    for (def, kind) in [
        (arith::MaximumF::DEF, AtomicKind::MaximumF),
        (arith::MinimumF::DEF, AtomicKind::MinimumF),
        (arith::MaxNumF::DEF, AtomicKind::MaxNumF),
        (arith::MinNumF::DEF, AtomicKind::MinNumF),
    ] {
        patterns.add_for(def, move |op, m| binary(op, m, |a, b, flags| a.combine_with(kind, b, flags)));
    }
}

#[inline]
fn binary(
    op: Op,
    m: Matcher<'_>,
    compute: impl for<'e> Fn(Num<'e>, Num<'e>, FastMath) -> Num<'e>,
) -> Outcome {
    let flags = FastMath::of(&m, op);
    m.elementwise(|[a, b]| with_flags(a.emitter(), flags, || compute(a, b, flags)))
}

/// Lowers a sum, a difference or a product, whose result need not be rounded if it is contracted with all its users.
#[inline]
fn contractible(op: Op, m: Matcher<'_>, compute: impl for<'e> Fn(Num<'e>, Num<'e>) -> Num<'e>) -> Outcome {
    match m.element(m.type_of(m.result(op)))? {
        element if !m.profile().is_native(element) && may_stay_wide(&m, op, element) => {
            binary(op, m, |a, b, _| a.unrounded(b, &compute))
        }
        _ => binary(op, m, |a, b, _| compute(a, b)),
    }
}

/// Whether the result of `op`, an emulated `element`, may go to its users as the f32 that it was computed in.
fn may_stay_wide(m: &Matcher<'_>, op: Op, element: Element) -> bool {
    let contracts = |op| m.math_tier() == MathTier::Fast || FastMath::of(m, op).contains(FastMath::CONTRACT);
    let is_half = element == Element::Float(FloatKind::F16);
    // A store then rounds by `PackHalf2x16`: either way, and perhaps not to infinity.
    let may_be_packed =
        is_half && m.profile().packs_halves() && FastMath::of(m, op).contains(FastMath::AFN | FastMath::NINF);
    let takes_it = |user: Op| match m.def(user) {
        def if [arith::AddF::DEF, arith::SubF::DEF, arith::MulF::DEF].contains(&def) => contracts(user),
        def if def == arith::ExtF::DEF => {
            contracts(user) && m.scalar_type(m.type_of(m.result(user))) == Type::F32
        }
        def if [memref::Store::DEF, vector::Store::DEF, vector::TransferWrite::DEF].contains(&def) => {
            may_be_packed
        }
        _ => false,
    };
    // The smaller formats saturate or have no infinity, which is more than a rounding.
    let is_ieee = is_half || element == Element::Float(FloatKind::BF16);
    is_ieee && contracts(op) && m.uses(m.result(op)).all(|each| takes_it(each.user))
}

/// Lowers a sum or a difference. A driver that may not reorder it may not fuse it either, so that is done here.
fn sum(op: Op, m: Matcher<'_>, subtracts: bool) -> Outcome {
    let (terms, result) = ([m.operands(op)[0], m.operands(op)[1]], m.result(op));
    let Some((side, product)) = (0..2).find_map(|side| Some((side, fusable_product(&m, op, terms[side])?)))
    else {
        return contractible(op, m, |a, b| if subtracts { a - b } else { a + b });
    };
    let operands = [product.lhs(&m), product.rhs(&m), terms[1 - side]];
    // Negation is exact, so it may move from the product to a factor.
    m.emit(|e| {
        let fuse = |[a, b, c]: [_; 3]| match (subtracts, side) {
            (false, _) => Num::fused(a, b, c),
            (true, 0) => a.fused(b, -c),
            (true, _) => (-a).fused(b, c),
        };
        let chunks = e.chunks_of(e.read(|m| m.type_of(result)));
        match chunks.count() {
            1 => e.set_num(result, fuse(operands.map(|operand| e.num(operand)))),
            count => {
                let all = operands.map(|operand| e.chunks(operand));
                e.set(result, (0..count).map(|chunk| fuse(all.each_ref().map(|own| own[chunk]))));
            }
        }
    })
}

/// The product that `term` is, if it may be fused with `sum`. One with other uses stays, so that all see one number.
#[inline]
fn fusable_product(m: &Matcher<'_>, sum: Op, term: Value) -> Option<arith::MulF> {
    let product = m.produced_by::<arith::MulF>(term).filter(|_| m.uses(term).nth(1).is_none())?;
    let element = m.element(m.type_of(term)).ok()?;
    let flags = [sum, product.op()].map(|op| FastMath::of(m, op));
    let is_allowed = match m.math_tier() {
        MathTier::Default if element != Element::F64 => true,
        _ => flags.iter().all(|each| each.contains(FastMath::CONTRACT)),
    };
    let is_left_to_driver = m.consumer().has_ieee_floats || flags.iter().all(|&each| is_free(each));
    (is_allowed && !is_left_to_driver && m.profile().is_native(element)).then_some(product)
}

fn is_free(flags: FastMath) -> bool {
    flags.contains(FastMath::CONTRACT | FastMath::REASSOC)
}

/// Runs `body` with the driver free to contract and reorder its arithmetic, if `flags` allow both. SPIR-V has one
/// decoration against the two.
#[inline]
pub(crate) fn with_flags<R>(e: Emitter<'_>, flags: FastMath, body: impl FnOnce() -> R) -> R {
    if is_free(flags) { e.with_exactness(false, body) } else { body() }
}

fn lower_comparison(op: arith::CmpF, m: Matcher<'_>) -> Outcome {
    use FloatPredicate::*;
    let has_no_nan = FastMath::of(&m, op.op()).contains(FastMath::NNAN);
    let constant = |m: Matcher<'_>, holds: bool| {
        m.elementwise(|[a, _]| a.emitter().constant(a.ty().with(Element::BOOL), holds))
    };
    let opcode = match op.predicate(&m) {
        predicate @ (True | False) => return constant(m, predicate == True),
        predicate @ (Ord | Uno) if has_no_nan => return constant(m, predicate == Ord),
        Ord => return m.elementwise(|[a, b]| !unordered(a, b)),
        Uno => return m.elementwise(|[a, b]| unordered(a, b)),
        Oeq => Opcode::FOrdEqual,
        Ogt => Opcode::FOrdGreaterThan,
        Oge => Opcode::FOrdGreaterThanEqual,
        Olt => Opcode::FOrdLessThan,
        Ole => Opcode::FOrdLessThanEqual,
        One => Opcode::FOrdNotEqual,
        Ueq => Opcode::FUnordEqual,
        Ugt => Opcode::FUnordGreaterThan,
        Uge => Opcode::FUnordGreaterThanEqual,
        Ult => Opcode::FUnordLessThan,
        Ule => Opcode::FUnordLessThanEqual,
        Une => Opcode::FUnordNotEqual,
    };
    m.elementwise(|[a, b]| a.float_test(opcode, b))
}

fn unordered<'e>(a: Num<'e>, b: Num<'e>) -> Num<'e> {
    if a.is_same(b) { a.is_nan() } else { a.is_nan() | b.is_nan() }
}
