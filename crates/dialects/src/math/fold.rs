//! Applies a function of numbers to every element of an op's constant operands.

use smallvec::SmallVec;
use spvlower_ir::def::Folded;
use spvlower_ir::{FloatKind, Module, Op, Type, sign_extend};

use crate::arith;
use crate::eval::FloatClass;

type Elements = SmallVec<[u64; 4]>;

/// Folds `op` if its operands are constants and `apply` answers for the bits of each element.
fn elementwise<const N: usize>(
    op: Op,
    m: &mut Module,
    apply: impl Fn(&Module, [u64; N]) -> Option<u64>,
) -> Option<Folded> {
    let constant = |&value| m.as_elements(m.constant(value)?).filter(|elements| !elements.is_empty());
    let operands: SmallVec<[Elements; 3]> = m.operands(op).iter().map(constant).collect::<Option<_>>()?;
    let count = operands.iter().map(|elements| elements.len()).max()?;
    // A splat holds one element.
    let at = |index: usize| std::array::from_fn(|k| operands[k][index % operands[k].len()]);
    let bits: Elements = (0..count).map(|index| apply(m, at(index))).collect::<Option<_>>()?;
    let value = m.elements_attr(m.type_of(m.result(op)), &bits);
    Some(Folded::Constant(arith::Constant::DEF, value))
}

fn element_type(op: Op, m: &Module, operand: usize) -> Type {
    m.scalar_type(m.type_of(m.operands(op)[operand]))
}

/// The kind of the first operand, unless its constants are held to less than its own precision.
fn float_kind(op: Op, m: &Module) -> Option<FloatKind> {
    m.float_kind(element_type(op, m, 0)).filter(|kind| kind.width() <= 64)
}

/// Folds an op with a float result, where `exact` knows it and the result's type holds it. NaN never folds, as an
/// operand or as a result, because an `f64` does not carry its payload. An integer operand is read as a float.
pub(super) fn floats<const N: usize>(
    op: Op,
    m: &mut Module,
    exact: impl Fn([f64; N]) -> Option<f64>,
) -> Option<Folded> {
    let kind = float_kind(op, m)?;
    elementwise(op, m, |m, bits: [u64; N]| {
        let operands = std::array::from_fn(|k| match m.float_kind(element_type(op, m, k)) {
            Some(kind) => kind.decode(bits[k]),
            None => i32::try_from(bits[k] as i64).map_or(f64::NAN, f64::from),
        });
        if operands.iter().any(|x: &f64| x.is_nan()) {
            return None;
        }
        let result = exact(operands).filter(|result| !result.is_nan())?;
        Some(kind.encode(result)).filter(|&bits| kind.decode(bits).to_bits() == result.to_bits())
    })
}

/// Folds a test of a float's class.
pub(super) fn class(op: Op, m: &mut Module, class: FloatClass) -> Option<Folded> {
    let kind = float_kind(op, m)?;
    elementwise(op, m, |_, [bits]| Some(class.holds(kind.decode(bits), kind).into()))
}

/// Folds an op on signed integers. `index` stays, since its width is not known yet.
pub(super) fn ints<const N: usize>(
    op: Op,
    m: &mut Module,
    exact: impl Fn([i64; N], u32) -> Option<i64>,
) -> Option<Folded> {
    let width = m.int_width(element_type(op, m, 0)).filter(|width| (1..=64).contains(width))?;
    elementwise(op, m, |_, bits: [u64; N]| {
        exact(bits.map(|each| sign_extend(each as i64, width)), width).map(|result| result as u64)
    })
}
