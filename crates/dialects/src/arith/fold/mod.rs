//! The folders of `arith`, which `index` shares.
//!
//! A fold is exact, and leaves alone what is undefined or poison. The target picks the width of `index`, so such
//! a value folds only if the answer holds at 32 bits and at 64. Folders run on every op: a miss allocates nothing.

mod cast;
mod float;
mod integer;

pub(super) use float::{compare_floats, negate};
pub(crate) use integer::compare_ints;
use smallvec::SmallVec;
use spvlower_ir::def::Folded;
use spvlower_ir::{AttrKind, Module, Op, Type, Value};

use super::{Constant, Select};
use crate::ub::Poison;

/// Longer constants are not folded, since a chain of ops would leave a copy for each.
const MAX_LANES: usize = 1024;

/// The bits of the elements of a constant; one for a scalar or a splat. Integers are sign-extended.
enum Lanes<'m> {
    Splat(u64),
    Each(&'m [u64]),
}

impl<'m> Lanes<'m> {
    #[inline]
    fn of(m: &'m Module, value: Value) -> Option<Self> {
        match m.attr_kind(m.constant(value)?) {
            &AttrKind::Int(_, value) => Some(Self::Splat(value as u64)),
            &AttrKind::Float(_, bits) => Some(Self::Splat(bits)),
            AttrKind::Dense(_, data) => match data[..] {
                [bits] => Some(Self::Splat(bits)),
                _ => (2..=MAX_LANES).contains(&data.len()).then_some(Self::Each(data)),
            },
            _ => None,
        }
    }

    fn splat(&self) -> Option<u64> {
        match *self {
            Self::Splat(bits) => Some(bits),
            Self::Each(_) => None,
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Splat(_) => 1,
            Self::Each(data) => data.len(),
        }
    }

    fn get(&self, lane: usize) -> Option<u64> {
        match *self {
            Self::Splat(bits) => Some(bits),
            Self::Each(data) => data.get(lane).copied(),
        }
    }

    fn map(&self, each: impl Fn(u64) -> Option<u64>) -> Option<Bits> {
        (0..self.len()).map(|lane| each(self.get(lane)?)).collect()
    }

    fn zip(&self, other: &Self, each: impl Fn(u64, u64) -> Option<u64>) -> Option<Bits> {
        (0..self.len().max(other.len())).map(|lane| each(self.get(lane)?, other.get(lane)?)).collect()
    }
}

type Bits = SmallVec<[u64; 4]>;

/// The number in every lane of `value`, if it is such an integer constant.
pub(crate) fn splat_int(m: &Module, value: Value) -> Option<i64> {
    Lanes::of(m, value)?.splat().map(|bits| bits as i64)
}

/// The result of `op` as the constant with these elements.
fn constant(op: Op, m: &mut Module, bits: &[u64]) -> Option<Folded> {
    let ty = m.type_of(m.result(op));
    // A dense attribute needs a known size, and `arith.constant` a signless type.
    let sized = m.scalar_type(ty) == ty || m.element_count(ty).is_some();
    let signless = m.int_width(ty).is_none_or(|width| m.int_type(width) == ty);
    (sized && signless).then(|| Folded::Constant(Constant::DEF, m.elements_attr(ty, bits)))
}

/// The two operands of `op`.
#[inline]
fn pair(m: &Module, op: Op) -> Option<(Value, Value)> {
    match *m.operands(op) {
        [lhs, rhs] => Some((lhs, rhs)),
        _ => None,
    }
}

#[inline]
fn scalar_type_of(m: &Module, value: Value) -> Type {
    m.scalar_type(m.type_of(value))
}

pub(super) fn select(op: Select, m: &mut Module) -> Option<Folded> {
    let (condition, yes, no) = (op.condition(m), op.true_value(m), op.false_value(m));
    if yes == no || m.produced_by::<Poison>(no).is_some() {
        return Some(Folded::Value(yes));
    } else if m.produced_by::<Poison>(yes).is_some() {
        return Some(Folded::Value(no));
    }
    let Some(picks) = Lanes::of(m, condition) else {
        let restates = m.type_of(condition) == m.type_of(yes)
            && splat_int(m, yes) == Some(-1)
            && splat_int(m, no) == Some(0);
        return restates.then_some(Folded::Value(condition));
    };
    if let Some(pick) = picks.splat() {
        return Some(Folded::Value(if pick != 0 { yes } else { no }));
    }
    m.element_type(scalar_type_of(m, yes)).is_none().then_some(())?;
    let sides = [Lanes::of(m, no)?, Lanes::of(m, yes)?];
    let lanes = (0..picks.len()).map(|lane| sides[usize::from(picks.get(lane)? != 0)].get(lane));
    let bits: Bits = lanes.collect::<Option<_>>()?;
    constant(op.op(), m, &bits)
}
