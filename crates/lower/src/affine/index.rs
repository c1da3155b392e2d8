//! Affine arithmetic as `arith` ops: quotients round down or up, and remainders are never negative.
//!
//! Constants are folded on the way, and a dividend that is known not to be negative gets the unsigned ops, which
//! need no correction.

use rustc_hash::FxHashSet;
use spvlower_dialects::arith::*;
use spvlower_dialects::memref::{self, Mixed, Mixed::*};
use spvlower_dialects::scf;
use spvlower_ir::{AffineMap, AffineOp, Builder, Module, Op, Value, Values};

/// Divisors from here up are no shifts, since an `index` may have only 32 bits.
const SHIFT_LIMIT: i64 = 1 << 31;

/// The values that the pass has made and knows not to be negative. Affine arithmetic does not overflow.
#[derive(Default)]
pub(super) struct NonNegative(FxHashSet<Value>);

impl NonNegative {
    fn contains(&self, m: &Module, value: Value) -> bool {
        let value = lower_bound(m, value).unwrap_or(value);
        let is_id = |op| m.operands(op).is_empty() && m.def(op).name().starts_with("gpu.");
        self.0.contains(&value)
            || m.constant_int(value).is_some_and(|number| (0..SHIFT_LIMIT).contains(&number))
            || m.producer(value).is_some_and(|op| is_id(op) || m.is::<memref::Dim>(op))
    }
}

/// The least that `value` can be, if it is the counter of a loop.
fn lower_bound(m: &Module, value: Value) -> Option<Value> {
    let block = m.defining_block(value).filter(|_| m.producer(value).is_none())?;
    let (owner, arguments) = (m.block_owner(block)?, m.args(block));
    match m.cast::<scf::For>(owner) {
        Some(counted) => {
            (arguments[0] == value && counted.unsigned(m).is_none()).then(|| counted.lower_bound(m))
        }
        None => {
            let bounds = m.cast::<scf::Parallel>(owner)?.lower_bounds(m);
            arguments.iter().zip(bounds).find_map(|(&counter, &bound)| (counter == value).then_some(bound))
        }
    }
}

/// Which of several terms to take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extreme {
    Least,
    Greatest,
}

/// A builder of index arithmetic.
pub(super) struct Indices<'a> {
    pub(super) b: Builder<'a>,
    non_negative: &'a mut NonNegative,
}

impl<'a> Indices<'a> {
    pub(super) fn new(b: Builder<'a>, non_negative: &'a mut NonNegative) -> Self {
        Self { b, non_negative }
    }

    pub(super) fn value(&mut self, term: Mixed) -> Value {
        match term {
            Static(number) => Constant::index(&mut self.b, number),
            Dynamic(value) => value,
        }
    }

    fn term(&self, value: Value) -> Mixed {
        self.b.constant_int(value).map_or(Dynamic(value), Static)
    }

    fn is_non_negative(&self, term: Mixed) -> bool {
        match term {
            Static(number) => number >= 0,
            Dynamic(value) => self.non_negative.contains(&self.b, value),
        }
    }

    /// The results of `map`.
    pub(super) fn apply(&mut self, map: &AffineMap, inputs: &[Value]) -> Option<Vec<Mixed>> {
        let inputs: memref::MixedList = inputs.iter().map(|&input| self.term(input)).collect();
        map.evaluate(&inputs, Static, |op, lhs, rhs| self.binary(op, lhs, rhs))
    }

    /// The results of the map in the attribute `map` of `op`, for the operands in its field `inputs`.
    pub(super) fn apply_field(&mut self, op: Op, map: &str, inputs: &str) -> Option<Vec<Mixed>> {
        let inputs = Values::from_slice(self.b.operands_named(op, inputs));
        self.apply(&self.b.attr_as(op, map)?, &inputs)
    }

    /// The least or the greatest of `terms`, unless there are none.
    pub(super) fn extreme(&mut self, which: Extreme, terms: &[Mixed]) -> Option<Value> {
        let found = terms.iter().copied().reduce(|a, b| {
            let signs = [a, b].map(|term| self.is_non_negative(term));
            match (which, a, b) {
                (Extreme::Least, Static(a), Static(b)) => Static(a.min(b)),
                (Extreme::Greatest, Static(a), Static(b)) => Static(a.max(b)),
                (Extreme::Least, ..) => self.emit(MinSI::emit, a, b, signs[0] && signs[1]),
                (Extreme::Greatest, ..) => self.emit(MaxSI::emit, a, b, signs[0] || signs[1]),
            }
        })?;
        Some(self.value(found))
    }

    /// The coordinates of `index`, given the sizes of all dimensions but the first.
    pub(super) fn delinearize(&mut self, index: Value, sizes: &[Mixed]) -> Values {
        let (mut rest, mut coordinates) = (self.term(index), Values::new());
        for &size in sizes.iter().rev() {
            let coordinate = self.binary(AffineOp::Mod, rest, size);
            coordinates.push(self.value(coordinate));
            rest = self.binary(AffineOp::FloorDiv, rest, size);
        }
        coordinates.push(self.value(rest));
        coordinates.reverse();
        coordinates
    }

    /// The inverse of [`delinearize`](Self::delinearize).
    pub(super) fn linearize(&mut self, coordinates: &[Value], sizes: &[Mixed]) -> Option<Value> {
        let (&first, rest) = coordinates.split_first()?;
        let index = rest.iter().zip(sizes).fold(self.term(first), |outer, (&coordinate, &size)| {
            let start = self.binary(AffineOp::Mul, outer, size);
            self.binary(AffineOp::Add, start, self.term(coordinate))
        });
        Some(self.value(index))
    }

    fn binary(&mut self, op: AffineOp, lhs: Mixed, rhs: Mixed) -> Mixed {
        use AffineOp::*;
        if let (Static(a), Static(b)) = (lhs, rhs)
            && let Some(folded) = op.apply(a, b)
        {
            return Static(folded);
        }
        let both = self.is_non_negative(lhs) && self.is_non_negative(rhs);
        match (op, lhs, rhs) {
            (Add, Static(0), other) | (Mul, Static(1), other) => other,
            (Add, other, Static(0)) | (Mul | FloorDiv | CeilDiv, other, Static(1)) => other,
            (Mul, Static(0), _) | (Mul, _, Static(0)) | (Mod, _, Static(1)) => Static(0),
            (Add, ..) => match self.negated(rhs) {
                Some(subtrahend) => self.emit(SubI::emit, lhs, subtrahend, false),
                None => self.emit(AddI::emit, lhs, rhs, both),
            },
            (Mul, ..) => self.emit(MulI::emit, lhs, rhs, both),
            _ => self.divide(op, lhs, rhs),
        }
    }

    /// `x`, if `term` is `x * -1`, which is how a map subtracts.
    fn negated(&self, term: Mixed) -> Option<Mixed> {
        let Dynamic(value) = term else { return None };
        let product = self.b.produced_by::<MulI>(value)?;
        (self.b.constant_int(product.rhs(&self.b)) == Some(-1)).then(|| Dynamic(product.lhs(&self.b)))
    }

    /// A quotient or a remainder. The divisor is positive.
    fn divide(&mut self, op: AffineOp, lhs: Mixed, rhs: Mixed) -> Mixed {
        use AffineOp::*;
        let unsigned = self.is_non_negative(lhs);
        let shift = match rhs {
            Static(divisor @ 1..SHIFT_LIMIT) if divisor.count_ones() == 1 => Some(i64::from(divisor.ilog2())),
            _ => None,
        };
        match (op, shift) {
            (Mod, Some(shift)) => self.emit(AndI::emit, lhs, Static((1 << shift) - 1), true),
            (Mod, None) if unsigned => self.emit(RemUI::emit, lhs, rhs, true),
            (Mod, None) => {
                // The product may wrap, but then the difference wraps back.
                let quotient = self.emit(FloorDivSI::emit, lhs, rhs, false);
                let whole = self.emit(MulI::emit, quotient, rhs, false);
                self.emit(SubI::emit, lhs, whole, true)
            }
            (FloorDiv, Some(shift)) => self.emit(ShRSI::emit, lhs, Static(shift), unsigned),
            (FloorDiv, None) if unsigned => self.emit(DivUI::emit, lhs, rhs, true),
            (FloorDiv, None) => self.emit(FloorDivSI::emit, lhs, rhs, false),
            _ if unsigned => {
                // Two numbers that fit the signed range have a sum that fits the unsigned one.
                let slack = self.binary(Add, rhs, Static(-1));
                let raised = self.emit(AddI::emit, lhs, slack, false);
                self.emit(DivUI::emit, raised, rhs, true)
            }
            _ => self.emit(CeilDivSI::emit, lhs, rhs, false),
        }
    }

    fn emit(&mut self, emit: Binary, lhs: Mixed, rhs: Mixed, is_non_negative: bool) -> Mixed {
        let (lhs, rhs) = (self.value(lhs), self.value(rhs));
        let result = emit(&mut self.b, lhs, rhs);
        if is_non_negative {
            self.non_negative.0.insert(result);
        }
        Dynamic(result)
    }
}

/// The `emit` function of a binary op.
pub(super) type Binary = fn(&mut Builder<'_>, Value, Value) -> Value;
