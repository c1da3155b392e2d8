//! What ops mean on ranges of integers: a range that holds every result which is neither poison nor undefined.

use spvlower_ir::def::{IntRange, RangeQuery};
use spvlower_ir::{AffineMap, AffineOp, Op, Value};

use super::IntOp;
use crate::arith::{IntPredicate, Overflow};

/// The least and the greatest of some exact results.
fn hull(results: impl IntoIterator<Item = i128>) -> (i128, i128) {
    results.into_iter().fold((i128::MAX, i128::MIN), |(min, max), each| (min.min(each), max.max(each)))
}

impl IntOp {
    /// The range of the result at `width` bits. With `no_wrap`, a result that does not fit with its sign is poison.
    pub fn range(self, lhs: IntRange, rhs: IntRange, width: u32, no_wrap: bool) -> IntRange {
        let all = IntRange::any(width);
        if let (Some(a), Some(b)) = (lhs.as_constant(), rhs.as_constant()) {
            return self.evaluate(a as u64, b as u64, width).map_or(all, IntRange::constant);
        }
        let held = |bound: i128| bound.clamp(all.min.into(), all.max.into());
        let bounds = self.exact_bounds(lhs, rhs, width);
        let bounds = bounds.filter(|&(min, max)| no_wrap || (held(min), held(max)) == (min, max));
        let range = bounds.map_or(all, |(min, max)| IntRange::new(held(min) as i64, held(max) as i64));
        // Wrapping drops only high bits, so the low ones hold whether it happens or not.
        range.with_low_zeros(self.low_zeros(lhs, rhs))
    }

    /// The bounds of the result if integers had no width.
    fn exact_bounds(self, lhs: IntRange, rhs: IntRange, width: u32) -> Option<(i128, i128)> {
        use IntOp::*;
        let ([a, a_max], [b, b_max]) =
            ([lhs.min, lhs.max].map(i128::from), [rhs.min, rhs.max].map(i128::from));
        // For a function that is monotonic in each operand while the other stays.
        let corners = |(b, b_max), op: fn(i128, i128) -> i128| {
            hull([op(a, b), op(a, b_max), op(a_max, b), op(a_max, b_max)])
        };
        let are_unsigned = a >= 0 && b >= 0;
        let (divisors, amounts) = ((b.max(1), b_max.max(1)), (b, b_max.min(i128::from(width) - 1).max(b)));
        let is_shift = (0..width.into()).contains(&b);
        Some(match self {
            Add => (a + b, a_max + b_max),
            Sub => (a - b_max, a_max - b),
            Mul => corners((b, b_max), |x, y| x * y),
            DivS if b >= 0 => corners(divisors, |x, y| x / y),
            FloorDivS if b >= 0 => corners(divisors, i128::div_euclid),
            CeilDivS if b >= 0 => corners(divisors, |x, y| -(-x).div_euclid(y)),
            DivU if are_unsigned => corners(divisors, |x, y| x / y),
            CeilDivU if are_unsigned => corners(divisors, |x, y| -(-x).div_euclid(y)),
            RemU if a >= 0 => (0, if b >= 0 { a_max.min(divisors.1 - 1) } else { a_max }),
            RemU if b >= 0 => (0, divisors.1 - 1),
            RemS => {
                let most = (b.abs().max(b_max.abs()) - 1).max(0);
                (a.clamp(-most, 0), a_max.clamp(0, most))
            }
            MinS => (a.min(b), a_max.min(b_max)),
            MaxS => (a.max(b), a_max.max(b_max)),
            MinU if are_unsigned => (a.min(b), a_max.min(b_max)),
            MaxU if are_unsigned => (a.max(b), a_max.max(b_max)),
            // Either is at most an operand that is not negative, read as unsigned.
            MinU | And if are_unsigned => (0, a_max.min(b_max)),
            MinU | And if a >= 0 => (0, a_max),
            MinU | And if b >= 0 => (0, b_max),
            Or | XOr if are_unsigned => (0, ((a_max.max(b_max) + 1) as u128).next_power_of_two() as i128 - 1),
            Shl if is_shift => corners(amounts, |x, y| x << y),
            ShrS if is_shift => corners(amounts, |x, y| x >> y),
            ShrU if is_shift && a >= 0 => corners(amounts, |x, y| x >> y),
            ShrU if is_shift && b > 0 => (0, ((1 << width) - 1) >> b),
            _ => return None,
        })
    }

    fn low_zeros(self, lhs: IntRange, rhs: IntRange) -> u32 {
        use IntOp::*;
        let (a, b) = (lhs.low_zeros, rhs.low_zeros);
        let amount = |bound: i64| bound.clamp(0, 64) as u32;
        match self {
            Add | Sub | Or | XOr | MinS | MinU | MaxS | MaxU | RemS | RemU => a.min(b),
            Mul => a + b,
            And => a.max(b),
            Shl => a + amount(rhs.min),
            ShrS | ShrU if rhs.min >= 0 => a.saturating_sub(amount(rhs.max)),
            _ => 0,
        }
    }

    /// The `range` function of an op that computes this.
    pub(crate) fn range_of_result(self, op: Op, query: &RangeQuery<'_>) -> Option<IntRange> {
        let &[lhs, rhs] = query.operands(op) else { return None };
        let no_wrap =
            query.attr_as(op, "overflowFlags").is_some_and(|flags: Overflow| flags.contains(Overflow::NSW));
        Some(self.range(query.range_of(lhs), query.range_of(rhs), query.width_of(lhs), no_wrap))
    }
}

/// For an op that gives an integer another width, extending it with its sign or with zeros.
pub(crate) fn of_resize(op: Op, query: &RangeQuery<'_>, is_signed: bool) -> Option<IntRange> {
    let &input = query.operands(op).first()?;
    let (from, to) = (query.width_of(input), query.width_of(query.value()));
    let range = Some(query.range_of(input)).filter(|_| from <= 64)?;
    let resized = match range {
        _ if !is_signed && range.min < 0 && from < to => IntRange::new(0, i64::MAX >> (63 - from)),
        _ if range.fits(to) => range,
        _ => IntRange::any(to),
    };
    Some(resized.with_low_zeros(range.low_zeros))
}

/// For a comparison: true, which is -1, or false, where the ranges decide it.
pub(crate) fn of_comparison(op: Op, query: &RangeQuery<'_>, predicate: IntPredicate) -> Option<IntRange> {
    use IntPredicate::*;
    let &[lhs, rhs] = query.operands(op) else { return None };
    let (a, b) = Some((query.range_of(lhs), query.range_of(rhs))).filter(|_| query.width_of(lhs) <= 64)?;
    let is_decided = match predicate {
        Eq | Ne => a.max < b.min || b.max < a.min || (a.min, b.min) == (a.max, b.max),
        Ult | Ule | Ugt | Uge if a.min < 0 || b.min < 0 => false,
        // An order that holds at both of the farthest pairs holds between them.
        _ => predicate.holds(a.min, b.max) == predicate.holds(a.max, b.min),
    };
    is_decided.then(|| IntRange::constant(-i64::from(predicate.holds(a.min, b.min))))
}

/// For a choice between two values.
pub(crate) fn of_select(query: &RangeQuery<'_>, condition: Value, [yes, no]: [Value; 2]) -> IntRange {
    match query.range_of(condition).as_constant() {
        Some(0) => query.range_of(no),
        Some(_) => query.range_of(yes),
        None => query.range_of(yes).union(query.range_of(no)),
    }
}

/// For the counter of a loop, whose step is positive.
pub(crate) fn of_counter(query: &RangeQuery<'_>, bounds: [Value; 3], is_signed: bool) -> Option<IntRange> {
    let [start, end, step] = bounds.map(|bound| query.range_of(bound));
    let low_zeros = start.low_zeros.min(step.low_zeros);
    if !is_signed && (start.min < 0 || end.min < 0) {
        return Some(IntRange::any(query.width_of(query.value())).with_low_zeros(low_zeros));
    }
    // A loop with no trip has no counter, so any range will do for it.
    let last = end.max.saturating_sub(1).max(start.min);
    let last = match start.as_constant().zip(step.as_constant()) {
        Some((start, step @ 1..)) => last - (last.abs_diff(start) % step as u64) as i64,
        _ => (last & (-1i64).checked_shl(low_zeros).unwrap_or(0)).max(start.min),
    };
    Some(IntRange::new(start.min, last).with_low_zeros(low_zeros))
}

/// For each result of an affine map, whose arithmetic does not overflow.
pub(crate) fn of_affine(map: &AffineMap, inputs: &[IntRange]) -> Option<Vec<IntRange>> {
    map.evaluate(inputs, IntRange::constant, |op, lhs, rhs| match op {
        AffineOp::Add => IntOp::Add.range(lhs, rhs, 64, true),
        AffineOp::Mul => IntOp::Mul.range(lhs, rhs, 64, true),
        AffineOp::FloorDiv => IntOp::FloorDivS.range(lhs, rhs, 64, true),
        AffineOp::CeilDiv => IntOp::CeilDivS.range(lhs, rhs, 64, true),
        AffineOp::Mod if lhs.min >= 0 => IntOp::RemU.range(lhs, rhs, 64, true),
        AffineOp::Mod => IntRange::new(0, rhs.max.max(1) - 1),
    })
}
