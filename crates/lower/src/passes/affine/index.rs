//! Affine arithmetic as `arith` ops: quotients round down or up, and remainders are never negative.
//!
//! Constants are folded on the way, and a dividend that is known not to be negative gets the unsigned ops, which
//! need no correction.

use spvlower_dialects::arith::*;
use spvlower_dialects::memref::{self, Mixed, Mixed::*};

use spvlower_ir::{AffineMap, AffineOp, Builder, Op, Value, Values};

use crate::analysis::Ranges;

/// Divisors from here up are no shifts, since an `index` may have only 32 bits.
const SHIFT_LIMIT: i64 = 1 << 31;

/// The ranges of indices at either width that a target may give them.
pub(super) struct Signs([Ranges; 2]);

impl Signs {
    pub(super) fn new() -> Self {
        Self([32, 64].map(Ranges::new))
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
    signs: &'a Signs,
}

impl<'a> Indices<'a> {
    pub(super) fn new(b: Builder<'a>, signs: &'a Signs) -> Self {
        Self { b, signs }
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
            Dynamic(value) => self.signs.0.iter().all(|ranges| ranges.of(&self.b, value).min >= 0),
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
        let found = terms.iter().copied().reduce(|a, b| match (which, a, b) {
            (Extreme::Least, Static(a), Static(b)) => Static(a.min(b)),
            (Extreme::Greatest, Static(a), Static(b)) => Static(a.max(b)),
            (Extreme::Least, ..) => self.emit(MinSI::emit, a, b),
            (Extreme::Greatest, ..) => self.emit(MaxSI::emit, a, b),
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

        match (op, lhs, rhs) {
            (Add, Static(0), other) | (Mul, Static(1), other) => other,
            (Add, other, Static(0)) | (Mul | FloorDiv | CeilDiv, other, Static(1)) => other,
            (Mul, Static(0), _) | (Mul, _, Static(0)) | (Mod, _, Static(1)) => Static(0),
            (Add, ..) => match self.negated(rhs) {
                Some(subtrahend) => self.emit_exact(SubI::emit, lhs, subtrahend),
                None => self.emit_exact(AddI::emit, lhs, rhs),
            },
            (Mul, ..) => self.emit_exact(MulI::emit, lhs, rhs),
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
            (Mod, Some(shift)) => self.emit(AndI::emit, lhs, Static((1 << shift) - 1)),
            (Mod, None) if unsigned => self.emit(RemUI::emit, lhs, rhs),
            (Mod, None) => {
                // The product may wrap, but then the difference wraps back.
                let quotient = self.emit(FloorDivSI::emit, lhs, rhs);
                let whole = self.emit(MulI::emit, quotient, rhs);
                self.emit(SubI::emit, lhs, whole)
            }
            (FloorDiv, Some(shift)) => self.emit(ShRSI::emit, lhs, Static(shift)),
            (FloorDiv, None) if unsigned => self.emit(DivUI::emit, lhs, rhs),
            (FloorDiv, None) => self.emit(FloorDivSI::emit, lhs, rhs),
            _ if unsigned => {
                // Two numbers that fit the signed range have a sum that fits the unsigned one.
                let slack = self.binary(Add, rhs, Static(-1));
                let raised = self.emit(AddI::emit, lhs, slack);
                self.emit(DivUI::emit, raised, rhs)
            }
            _ => self.emit(CeilDivSI::emit, lhs, rhs),
        }
    }

    fn emit(&mut self, emit: Binary, lhs: Mixed, rhs: Mixed) -> Mixed {
        let (lhs, rhs) = (self.value(lhs), self.value(rhs));
        Dynamic(emit(&mut self.b, lhs, rhs))
    }

    /// A sum or a product of the map itself. Those do not overflow, and saying so keeps their ranges known.
    fn emit_exact(&mut self, emit: Binary, lhs: Mixed, rhs: Mixed) -> Mixed {
        let result = self.emit(emit, lhs, rhs);
        if let Some(op) = self.b.cursor.previous(&self.b) {
            self.b.set_attr(op, "overflowFlags", Overflow::NSW);
        }
        result
    }
}

/// The `emit` function of a binary op.
pub(super) type Binary = fn(&mut Builder<'_>, Value, Value) -> Value;
