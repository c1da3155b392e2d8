//! The checks of what regions take and yield.

use rustc_hash::FxHashSet;
use spvlower_ir::*;

use super::*;

/// Checks that `region` has an entry block that takes `arguments` and ends with a `T`.
fn ending<T: OpView>(v: &Verifier<'_>, region: Region, arguments: &[Type]) -> Result<T, String> {
    let block = v.entry(region).ok_or("has a region with no block")?;
    v.expect_types("block arguments", &v.types_of(v.args(block)), arguments)?;
    let end = v.last_op(block).and_then(|end| v.cast(end));
    end.ok_or_else(|| format!("needs a region to end with '{}'", T::DEF.name()))
}

fn yields(v: &Verifier<'_>, region: Region, arguments: &[Type], results: &[Type]) -> Verdict {
    let end: Yield = ending(v, region, arguments)?;
    v.expect_types("yielded values", &v.types_of(end.values(v)), results)
}

pub(super) fn for_loop(op: For, v: &Verifier<'_>) -> Verdict {
    let arguments = v.types_of([op.lower_bound(v)].iter().chain(op.inits(v)));
    yields(v, op.body(v), &arguments, &arguments[1..])
}

pub(super) fn if_else(op: If, v: &Verifier<'_>) -> Verdict {
    let results = v.types_of(op.results(v));
    yields(v, op.then_region(v), &[], &results)?;
    match v.entry(op.else_region(v)) {
        Some(_) => yields(v, op.else_region(v), &[], &results),
        None if results.is_empty() => Ok(()),
        None => Err("has results, so it needs an `else` region".into()),
    }
}

pub(super) fn while_loop(op: While, v: &Verifier<'_>) -> Verdict {
    let (inits, results) = (v.types_of(op.inits(v)), v.types_of(op.results(v)));
    let condition: Condition = ending(v, op.before(v), &inits)?;
    v.expect_types("values after its condition", &v.types_of(condition.values(v)), &results)?;
    yields(v, op.after(v), &results, &inits)
}

pub(super) fn index_switch(op: IndexSwitch, v: &Verifier<'_>) -> Verdict {
    let (cases, regions) = (op.cases(v), op.case_regions(v).len());
    if cases.len() != regions {
        return Err(format!("has {} case values for {regions} case regions", cases.len()));
    }
    let mut seen = FxHashSet::default();
    if let Some(repeated) = cases.iter().find(|&&case| !seen.insert(case)) {
        return Err(format!("has the case {repeated} twice"));
    }
    let results = v.types_of(op.results(v));
    v.regions(op.op()).iter().try_for_each(|&region| yields(v, region, &[], &results))
}

pub(super) fn execute_region(op: ExecuteRegion, v: &Verifier<'_>) -> Verdict {
    if v.body(op.op()).is_none_or(|entry| !v.args(entry).is_empty()) {
        return Err("needs an entry block with no arguments".into());
    }
    let results = v.types_of(op.results(v));
    let mut ends = v.blocks(op.body(v)).filter_map(|block| v.cast::<Yield>(v.last_op(block)?));
    ends.try_for_each(|end| v.expect_types("yielded values", &v.types_of(end.values(v)), &results))
}

pub(super) fn parallel(op: Parallel, v: &Verifier<'_>) -> Verdict {
    let rank = op.steps(v).len();
    if rank == 0 || op.lower_bounds(v).len() != rank || op.upper_bounds(v).len() != rank {
        return Err("needs at least one loop, each with a lower bound, an upper bound and a step".into());
    } else if op.steps(v).iter().any(|&step| v.constant_int(step).is_some_and(|step| step <= 0)) {
        return Err("needs positive steps".into());
    }
    let reduce: Reduce = ending(v, op.body(v), &Types::from_elem(Type::INDEX, rank))?;
    v.expect_types("reduced values", &v.types_of(reduce.values(v)), &v.types_of(op.inits(v)))
}

pub(super) fn reduce(op: Reduce, v: &Verifier<'_>) -> Verdict {
    if op.values(v).len() != op.reductions(v).len() {
        return Err("needs one region for each value".into());
    }
    v.types_of(op.values(v)).into_iter().zip(op.reductions(v)).try_for_each(|(ty, &region)| {
        let end: ReduceReturn = ending(v, region, &[ty, ty])?;
        v.expect_types("combined values", &[v.type_of(end.value(v))], &[ty])
    })
}

pub(super) fn forall(op: Forall, v: &Verifier<'_>) -> Verdict {
    let steps = op.static_steps(v);
    let fits = |(numbers, values): &(Ints, &[Value])| {
        numbers.len() == steps.len() && numbers.iter().filter(|&&n| n == DYNAMIC).count() == values.len()
    };
    if !op.ranges(v).iter().all(fits) {
        return Err("needs a lower bound, an upper bound and a step for each loop".into());
    } else if steps.iter().any(|&step| step <= 0 && step != DYNAMIC) {
        return Err("needs positive steps".into());
    }
    let end: InParallel = ending(v, op.body(v), &Types::from_elem(Type::INDEX, steps.len()))?;
    if !op.outputs(v).is_empty() || v.walk(end.op()).nth(1).is_some() {
        return Err("has shared outputs, which are not supported: bufferize it first".into());
    }
    Ok(())
}
