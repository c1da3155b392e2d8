//! The loops that count. A parallel nest runs in order, in each invocation.

use spvlower_dialects::{memref, scf, vector};
use spvlower_ir::{DYNAMIC, Module, Region, Type, Value, Values};
use spvlower_rewrite::{NoMatch, Outcome};

use super::{check_carried, map_results, run_region};
use crate::analysis::{base_of, is_memref};
use crate::emit::{Emitter, Matcher, Num};
use crate::patterns::func::{map_all, values_of};

/// The most loops in one `scf.parallel` or `scf.forall`.
const RANK_LIMIT: usize = 32;

/// A contraction is a register tile that its pipeline has already unrolled. A loop around one stays a loop if its trips
/// come to this many products: a driver that unrolls it too makes several times the code, and needs more registers.
const MOST_PRODUCTS: u64 = 512;

/// How a counter runs. The step is positive.
#[derive(Clone, Copy)]
struct Range<'e> {
    start: Num<'e>,
    end: Num<'e>,
    step: Num<'e>,
    is_signed: bool,
    /// Whether the step after the last may take the counter round to below `end`.
    may_wrap: bool,
}

impl<'e> Range<'e> {
    /// `starts_positive` says that `start` is known not to be negative.
    #[inline(never)]
    fn new([start, end, step]: [Num<'e>; 3], is_signed: bool, starts_positive: bool) -> Self {
        let width = start.width();
        let number = |bits: u64| match is_signed {
            true => i128::from(spvlower_ir::sign_extend(bits as i64, width)),
            false => i128::from(bits),
        };
        let greatest = (1i128 << (width - u32::from(is_signed))) - 1;
        let at_most = |num: Num<'e>| match num.as_bits() {
            Some(bits) => number(bits),
            None if is_signed && num.element() == num.emitter().index() => num.range().max.into(),
            None => greatest,
        };
        let may_wrap = at_most(end) - 1 + at_most(step) > greatest;
        if may_wrap && is_signed && (starts_positive || start.as_bits().is_some_and(|bits| number(bits) >= 0))
        {
            // The sum of two positive numbers always fits an unsigned one.
            return Self { start, end: end.smax(0), step, is_signed: false, may_wrap: false };
        }
        Self { start, end, step, is_signed, may_wrap }
    }

    #[inline(never)]
    fn contains(&self, counter: Num<'e>) -> Num<'e> {
        if self.is_signed { counter.slt(self.end) } else { counter.ult(self.end) }
    }

    #[inline(never)]
    fn after(&self, counter: Num<'e>) -> Num<'e> {
        counter + if self.may_wrap { (self.end - counter).umin(self.step) } else { self.step }
    }

    /// The number of trips, where the bounds are constants that are not negative.
    fn trips(&self) -> Option<u64> {
        let known = |num: Num<'_>| num.as_bits().filter(|bits| bits >> (num.width() - 1) == 0);
        Some(known(self.end)?.saturating_sub(known(self.start)?).div_ceil(known(self.step)?.max(1)))
    }

    /// The number of trips, if it is known to be 0 or 1.
    #[inline(never)]
    fn few_trips(&self) -> Option<u32> {
        self.start.as_bits().and(self.end.as_bits())?;
        if self.contains(self.start).as_bits()? == 0 {
            return Some(0);
        }
        self.step.as_bits()?;
        (self.contains(self.after(self.start)).as_bits()? == 0).then_some(1)
    }

    /// Runs `body` on `state`, with the source value `counter` at each point of the range.
    fn repeat(&self, counter: Value, state: Values, body: impl FnOnce(&[Value]) -> Values) -> Values {
        let e = self.start.emitter();
        match self.few_trips() {
            Some(0) => return state,
            Some(_) => {
                e.set(counter, [self.start]);
                return body(&state);
            }
            None => {}
        }
        let test = |(at, state): (Num<'e>, Values)| (self.contains(at), (at, state));
        let step = |(at, state): (Num<'e>, Values)| {
            e.set(counter, [at]);
            let state = body(&state);
            (self.after(at), state)
        };
        e.while_loop((self.start, state), test, step).1
    }
}

fn range<'e>(e: Emitter<'e>, bounds: [Value; 3], is_signed: bool) -> Range<'e> {
    Range::new(bounds.map(|bound| e.num(bound)), is_signed, e.range_of(bounds[0]).min >= 0)
}

fn counters(m: &Module, body: Region) -> &[Value] {
    m.entry(body).map_or(&[], |block| m.args(block))
}

/// The products of the contractions that stand directly in a loop's `body`, or none if unrolling the loop may keep a
/// private array in registers.
fn tile_products(m: &Matcher<'_>, body: Region) -> u64 {
    let ops = || m.entry(body).into_iter().flat_map(|block| m.ops(block));
    let contractions = m.may_have(&[vector::Contract::DEF]).then(ops).into_iter().flatten();
    let shapes = contractions.filter_map(|op| Some(m.cast::<vector::Contract>(op)?.iteration_shape(m)));
    let products = shapes.map(|shape| shape.iter().map(|&size| size as u64).fold(1, u64::saturating_mul));
    let products = products.fold(0, u64::saturating_add);
    let is_private = |&value: &Value| {
        is_memref(m, m.type_of(value)) && m.produced_by::<memref::Alloca>(base_of(m, value)).is_some()
    };
    if products > 0 && ops().any(|op| m.operands(op).iter().any(is_private)) { 0 } else { products }
}

pub(super) fn for_loop(op: scf::For, m: Matcher<'_>) -> Outcome {
    check_carried(&m, op.op())?;
    let (bounds, is_signed) =
        ([op.lower_bound(&m), op.upper_bound(&m), op.step(&m)], op.unsigned(&m).is_none());
    let (body, inits) = (op.body(&m), Values::from_slice(op.inits(&m)));
    let (counter, products) = (counters(&m, body)[0], tile_products(&m, body));
    m.emit(|e| {
        let range = range(e, bounds, is_signed);
        let stays_rolled =
            range.trips().is_some_and(|trips| trips > 1 && trips.saturating_mul(products) >= MOST_PRODUCTS);
        let results = range.repeat(counter, values_of(e, &inits), |state| {
            if stays_rolled {
                e.keep_loop_rolled();
            }
            run_region(e, body, 1, state)
        });
        map_results(e, op.op(), &results);
    })
}

fn nest(loops: &[(Value, Range<'_>)], state: Values, body: &dyn Fn(&[Value]) -> Values) -> Values {
    match loops {
        [] => body(&state),
        [(counter, range), inner @ ..] => {
            range.repeat(*counter, state, |state| nest(inner, state.into(), body))
        }
    }
}

fn nest_counters(m: &Module, body: Region) -> Result<Values, NoMatch> {
    match counters(m, body) {
        all if all.len() <= RANK_LIMIT => Ok(all.into()),
        all => Err(format!("it has {} loops, which is past the limit of {RANK_LIMIT}", all.len()).into()),
    }
}

pub(super) fn parallel(op: scf::Parallel, m: Matcher<'_>) -> Outcome {
    check_carried(&m, op.op())?;
    let (body, inits) = (op.body(&m), Values::from_slice(op.inits(&m)));
    let counters = nest_counters(&m, body)?;
    let bounds = |dim: usize| [op.lower_bounds(&m), op.upper_bounds(&m), op.steps(&m)].map(|all| all[dim]);
    let bounds: Vec<_> = (0..counters.len()).map(bounds).collect();
    let reduce = m.entry(body).and_then(|block| m.cast::<scf::Reduce>(m.last_op(block)?));
    let reductions = reduce.map_or(Vec::new(), |reduce| reduce.reductions(&m).to_vec());
    let results: Values = op.results(&m).iter().collect();
    m.emit(|e| {
        let loops: Vec<_> =
            counters.into_iter().zip(bounds).map(|(at, each)| (at, range(e, each, true))).collect();
        let iteration = |state: &[Value]| {
            // Until the loops end, the results stand for the totals so far.
            map_all(e, &results, state);
            let reduced = run_region(e, body, loops.len(), &[]);
            let mut reduced = &reduced[..];
            let combine = |(&total, &region): (&Value, &Region)| {
                let mut pair = e.values(total);
                pair.extend_from_slice(reduced.split_off(..pair.len()).unwrap_or_default());
                run_region(e, region, 0, &pair)
            };
            results.iter().zip(&reductions).flat_map(combine).collect()
        };
        map_all(e, &results, &nest(&loops, values_of(e, &inits), &iteration));
    })
}

pub(super) fn forall(op: scf::Forall, m: Matcher<'_>) -> Outcome {
    if op.mapping(&m).is_some_and(|mapping| !mapping.is_empty()) {
        return Err("it is mapped to processors, so it must first be distributed over their ids".into());
    }
    let (body, index) = (op.body(&m), m.element(Type::INDEX)?);
    let counters = nest_counters(&m, body)?;
    let columns = op.ranges(&m).map(|(numbers, values)| (numbers, values.to_vec()));
    let mut numbers = columns.iter().flat_map(|column| &column.0).filter(|&&number| number != DYNAMIC);
    if let Some(bound) = numbers.find(|&&number| spvlower_ir::sign_extend(number, index.width()) != number) {
        return Err(format!("its bound {bound} does not fit an index of {} bits", index.width()).into());
    }
    m.emit(|e| {
        let columns = columns.map(|(numbers, values)| {
            let mut values = values.into_iter();
            let bound = |number| match (number == DYNAMIC).then(|| values.next()).flatten() {
                Some(value) => e.num(value),
                None => e.constant(index, number),
            };
            numbers.into_iter().map(bound).collect::<Vec<_>>()
        });
        let range = |dim: usize| Range::new(columns.each_ref().map(|column| column[dim]), true, false);
        let loops: Vec<_> =
            counters.iter().enumerate().map(|(dim, &counter)| (counter, range(dim))).collect();
        nest(&loops, Values::new(), &|_| run_region(e, body, loops.len(), &[]));
    })
}
