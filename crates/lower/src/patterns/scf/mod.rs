//! Lowers the `scf` dialect. Values pass between regions as block arguments, which become `OpPhi`s.

mod counted;

use rustc_hash::FxHashSet;
use spvlower_dialects::scf;
use spvlower_ir::{Module, Op, Region, Value, Values, zero_extend};
use spvlower_rewrite::{NoMatch, Outcome};

use crate::analysis::{is_in_spirv_module, is_memref};
use crate::emit::{Emitter, Matcher, Num, Patterns};
use crate::patterns::func::{map_all, values_of};
use crate::profile::Element;

/// The most cases that SPIR-V allows in one `OpSwitch`.
pub(crate) const CASE_LIMIT: usize = 16383;

pub(crate) fn populate(patterns: &mut Patterns) {
    patterns.add(if_else).add(while_loop).add(index_switch).add(execute_region);
    patterns.add(counted::for_loop).add(counted::parallel).add(counted::forall);
}

/// Refuses an op that would choose between pointers in a finished module.
fn check_carried(m: &Module, op: Op) -> Result<(), NoMatch> {
    let mut carried = m.results(op).iter().chain(m.operands(op).iter().copied());
    match carried.any(|value| is_memref(m, m.type_of(value))) && is_in_spirv_module(m, op) {
        true => Err("it carries a memref, which the pass `resolve-memrefs` must first remove".into()),
        false => Ok(()),
    }
}

/// Converts the block of `region`, if it has one, at the cursor. `values` stand for its arguments after the first
/// `skipped`. Returns what stands for the operands of its terminator.
fn run_region(e: Emitter<'_>, region: Region, skipped: usize, values: &[Value]) -> Values {
    let Some(block) = e.read(|m| m.entry(region)) else { return Values::new() };
    map_all(e, &e.read(|m| Values::from_slice(&m.args(block)[skipped..])), values);
    e.inline(block).map(|end| operand_values(e, end)).unwrap_or_default()
}

fn operand_values(e: Emitter<'_>, op: Op) -> Values {
    values_of(e, &e.read(|m| Values::from_slice(m.operands(op))))
}

fn map_results(e: Emitter<'_>, op: Op, values: &[Value]) {
    map_all(e, &e.read(|m| m.results(op).iter().collect::<Values>()), values);
}

fn if_else(op: scf::If, m: Matcher<'_>) -> Outcome {
    check_carried(&m, op.op())?;
    let (condition, regions) = (op.condition(&m), [op.then_region(&m), op.else_region(&m)]);
    let only_yields = |region| m.entry(region).is_none_or(|block| m.first_op(block) == m.last_op(block));
    if regions.into_iter().all(only_yields)
        && op.results(&m).iter().all(|value| m.chunks(m.type_of(value)).is_ok())
    {
        return select(op, m);
    }
    m.emit(|e| {
        let [then, otherwise] = regions.map(|region| move || run_region(e, region, 0, &[]));
        map_results(e, op.op(), &e.if_else(e.num(condition), then, otherwise));
    })
}

/// A choice between numbers that are already there needs no branch.
#[inline(never)]
fn select(op: scf::If, m: Matcher<'_>) -> Outcome {
    let (condition, results) = (op.condition(&m), op.results(&m));
    let [then, otherwise] =
        [op.then_region(&m), op.else_region(&m)].map(|region| scf::yielded(&m, region).to_vec());
    m.emit(|e| {
        let condition = e.num(condition);
        for ((result, then), otherwise) in results.iter().zip(then).zip(otherwise) {
            let pairs = e.chunks(then).into_iter().zip(e.chunks(otherwise));
            e.set(result, pairs.map(|(then, otherwise)| condition.select(then, otherwise)));
        }
    })
}

fn while_loop(op: scf::While, m: Matcher<'_>) -> Outcome {
    check_carried(&m, op.op())?;
    let (before, after) = (op.before(&m), op.after(&m));
    m.emit(|e| {
        let test = |state: Values| {
            let mut passed = run_region(e, before, 0, &state);
            let condition = passed.remove(0);
            (e.adopt(Element::BOOL, &[condition]), passed)
        };
        let results =
            e.while_loop(operand_values(e, op.op()), test, |passed| run_region(e, after, 0, &passed));
        map_results(e, op.op(), &results);
    })
}

fn index_switch(op: scf::IndexSwitch, m: Matcher<'_>) -> Outcome {
    check_carried(&m, op.op())?;
    let (selector, default) = (op.selector(&m), op.default_region(&m));
    let width = m.element(m.type_of(selector))?.width();
    // No index equals a case that fits its width neither as a signed number nor as an unsigned one.
    let fits = |&(case, _): &(i64, Region)| matches!(case >> (width - 1), -1..=1);
    let all = op.cases(&m).into_iter().zip(op.case_regions(&m).iter().copied());
    let (cases, regions): (Vec<i64>, Vec<Region>) = all.filter(fits).unzip();
    let mut seen = FxHashSet::default();
    if let Some(case) = cases.iter().find(|&&case| !seen.insert(zero_extend(case, width))) {
        return Err(format!("its case {case} equals another, since an index has {width} bits").into());
    }
    m.emit(|e| map_results(e, op.op(), &switch(e.num(selector), &cases, &regions, default)))
}

/// Cases that one `OpSwitch` has no room for go in another, under its default.
fn switch(selector: Num<'_>, cases: &[i64], regions: &[Region], default: Region) -> Values {
    let (e, count) = (selector.emitter(), cases.len().min(CASE_LIMIT));
    e.switch(selector, &cases[..count], |case| match case {
        Some(case) => run_region(e, regions[case], 0, &[]),
        None if count == cases.len() => run_region(e, default, 0, &[]),
        None => switch(selector, &cases[count..], &regions[count..], default),
    })
}

fn execute_region(op: scf::ExecuteRegion, m: Matcher<'_>) -> Outcome {
    check_carried(&m, op.op())?;
    let region = op.body(&m);
    let end = m.entry(region).and_then(|entry| m.last_op(entry));
    if m.has_many_blocks(region) || end.is_none_or(|end| !m.is::<scf::Yield>(end)) {
        return Err("it holds branches, which the pass `lift-cf-to-scf` must first structure".into());
    }
    m.emit(|e| map_results(e, op.op(), &run_region(e, region, 0, &[])))
}
