//! Builders that take each region as a closure, which returns the values to yield.

use spvlower_ir::*;

use super::*;

/// Gives `region` a block that `body` fills.
fn fill(b: &mut Builder<'_>, region: Region, types: &[Type], body: impl FnOnce(&mut Builder<'_>, &[Value])) {
    let block = b.add_block(region, types);
    let arguments = Values::from_slice(b.args(block));
    body(&mut b.at_end(block), &arguments);
}

/// As [`fill`], and yields what `body` returns.
fn fill_and_yield<R: AsRef<[Value]>>(
    b: &mut Builder<'_>,
    region: Region,
    types: &[Type],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> R,
) {
    fill(b, region, types, |b, arguments| {
        let values = body(b, arguments);
        Yield::build(b, values.as_ref());
    });
}

impl For {
    /// Makes a loop. `body` gets the counter and the carried values, and returns the next ones.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        lower_bound: Value,
        upper_bound: Value,
        step: Value,
        inits: &[Value],
        body: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> R,
    ) -> Self {
        let op = Self::build(b, lower_bound, upper_bound, step, inits);
        let (region, types) = (op.body(b), b.types_of([lower_bound].iter().chain(inits)));
        fill_and_yield(b, region, &types, |b, arguments| body(b, arguments[0], &arguments[1..]));
        op
    }
}

impl If {
    /// Makes a choice between two bodies, each of which returns values of the types `results`.
    pub fn build_with<T: AsRef<[Value]>, E: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        condition: Value,
        results: &[Type],
        then: impl FnOnce(&mut Builder<'_>) -> T,
        otherwise: impl FnOnce(&mut Builder<'_>) -> E,
    ) -> Self {
        let op = Self::build(b, condition, results);
        let (then_region, else_region) = (op.then_region(b), op.else_region(b));
        fill_and_yield(b, then_region, &[], |b, _| then(b));
        fill_and_yield(b, else_region, &[], |b, _| otherwise(b));
        op
    }

    /// Makes a body that runs only if `condition` holds.
    pub fn build_then(b: &mut Builder<'_>, condition: Value, then: impl FnOnce(&mut Builder<'_>)) -> Self {
        let op = Self::build(b, condition, &[]);
        let region = op.then_region(b);
        fill(b, region, &[], |b, _| {
            then(b);
            Yield::build(b, &[]);
        });
        op
    }
}

impl While {
    /// Makes a loop. `before` returns whether to go on, and values of the types `results`.
    /// `after` gets those and returns the next arguments of `before`.
    pub fn build_with<B: AsRef<[Value]>, A: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        inits: &[Value],
        results: &[Type],
        before: impl FnOnce(&mut Builder<'_>, &[Value]) -> (Value, B),
        after: impl FnOnce(&mut Builder<'_>, &[Value]) -> A,
    ) -> Self {
        let op = Self::build(b, inits, results);
        let (before_region, after_region, types) = (op.before(b), op.after(b), b.types_of(inits));
        fill(b, before_region, &types, |b, arguments| {
            let (condition, values) = before(b, arguments);
            Condition::build(b, condition, values.as_ref());
        });
        fill_and_yield(b, after_region, results, after);
        op
    }
}

impl IndexSwitch {
    /// Makes a switch. `body` is called with the position of each case, and then with `None` for the default.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        selector: Value,
        results: &[Type],
        cases: &[i64],
        mut body: impl FnMut(&mut Builder<'_>, Option<usize>) -> R,
    ) -> Self {
        let op = Self::build(b, selector, results, cases.into());
        for case in (0..cases.len()).map(Some).chain([None]) {
            let region = if case.is_some() { b.add_region(op.op()) } else { op.default_region(b) };
            fill_and_yield(b, region, &[], |b, _| body(b, case));
        }
        op
    }
}

impl ExecuteRegion {
    /// Makes a region of one block, which returns values of the types `results`.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        results: &[Type],
        body: impl FnOnce(&mut Builder<'_>) -> R,
    ) -> Self {
        let op = Self::build(b, results);
        let region = op.body(b);
        fill_and_yield(b, region, &[], |b, _| body(b));
        op
    }
}

impl Parallel {
    /// Makes a nest from the lower bound, upper bound and step of each loop. `body` gets the counters and
    /// returns a value for each of `inits`. `combine` gets a position in `inits` and two values to make one of.
    pub fn build_with<R: AsRef<[Value]>>(
        b: &mut Builder<'_>,
        ranges: &[[Value; 3]],
        inits: &[Value],
        body: impl FnOnce(&mut Builder<'_>, &[Value]) -> R,
        mut combine: impl FnMut(&mut Builder<'_>, usize, Value, Value) -> Value,
    ) -> Self {
        let column = |at: usize| ranges.iter().map(|range| range[at]).collect::<Values>();
        let op = Self::build(b, &column(0), &column(1), &column(2), inits);
        let region = op.body(b);
        fill(b, region, &Types::from_elem(Type::INDEX, ranges.len()), |b, counters| {
            let values = body(b, counters);
            let reduce = Reduce::build(b, values.as_ref());
            for (position, ty) in b.types_of(inits).into_iter().enumerate() {
                let region = b.add_region(reduce.op());
                fill(b, region, &[ty, ty], |b, pair| {
                    let combined = combine(b, position, pair[0], pair[1]);
                    ReduceReturn::build(b, combined);
                });
            }
        });
        op
    }
}

impl Forall {
    /// Makes a nest whose loops count from 0 up to `sizes`. `body` gets the counters.
    pub fn build_with(
        b: &mut Builder<'_>,
        sizes: &[Value],
        body: impl FnOnce(&mut Builder<'_>, &[Value]),
    ) -> Self {
        let all = |number| Ints::from_elem(number, sizes.len());
        let op = Self::build(b, &[], sizes, &[], &[], all(0), all(DYNAMIC), all(1));
        let region = op.body(b);
        fill(b, region, &Types::from_elem(Type::INDEX, sizes.len()), |b, counters| {
            body(b, counters);
            end_forall(b);
        });
        op
    }
}

pub(super) fn end_forall(b: &mut Builder<'_>) {
    let region = InParallel::build(b).body(b);
    b.add_block(region, &[]);
}
