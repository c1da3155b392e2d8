//! Repeats each use of a memref that has several bases, once for each.

use rustc_hash::FxHashMap;
use spvlower_dialects::{arith, memref, scf};
use spvlower_ir::{Builder, Mapping, Module, Op, Result, Traits, Value, Values};

use crate::analysis::is_memref;

/// A memref that is one of several views.
#[derive(Clone)]
pub(super) struct Choice {
    /// The number of the base that it views.
    pub number: Value,
    /// The number of each base, and the view of it.
    pub views: Vec<(i64, Value)>,
}

pub(super) type Choices = FxHashMap<Value, Choice>;

/// Leaves `function` with no use of any of `choices`.
pub(super) fn repeat_uses(m: &mut Module, function: Op, mut choices: Choices) -> Result<()> {
    let mut previous = function;
    // The copies of an op are visited in turn, for the other choices among their operands.
    while let Some(op) = m.walk_step(previous, function) {
        // The ops in a sealed one cannot be repeated without it.
        let users = m.walk(op).take(if m.has(op, Traits::SEALED) { usize::MAX } else { 1 });
        let Some(&chosen) =
            users.flat_map(|user| m.operands(user)).find(|operand| choices.contains_key(operand))
        else {
            previous = op;
            continue;
        };
        let choice = choices[&chosen].clone();
        if choice.views.len() * m.walk(op).count() > m.budget_left() {
            return Err(m.over_budget(
                op,
                "too many accesses may each go to several buffers; make those views of one",
            ));
        }
        if m.is::<memref::DistinctObjects>(op) {
            m.replace_op(op, &Values::from_slice(m.operands(op)));
        } else if m.results(op).iter().any(|result| is_memref(m, m.type_of(result))) {
            repeat_view(m, op, chosen, &choice, &mut choices)?;
        } else {
            repeat_access(m, op, chosen, &choice);
        }
    }
    Ok(())
}

/// The results of a copy of `op` that uses `view` in place of `chosen`.
fn copy(b: &mut Builder<'_>, op: Op, chosen: Value, view: Value) -> Values {
    let (mut mapping, cursor) = (Mapping::default(), b.cursor);
    mapping.insert(chosen, view);
    let copy = b.clone_op(op, cursor, &mut mapping);
    b.results(copy).iter().collect()
}

/// A view costs nothing, so it is taken of every base, and is a choice in turn. So is any number that comes with it.
fn repeat_view(m: &mut Module, op: Op, chosen: Value, choice: &Choice, choices: &mut Choices) -> Result<()> {
    if !m.is_removable(op) {
        return Err(
            m.error(op, "makes a memref from one that may be any of several buffers, which only a view can")
        );
    }
    let b = &mut Builder::before(m, op);
    let copies: Vec<_> = choice.views.iter().map(|&(base, view)| (base, copy(b, op, chosen, view))).collect();
    for (position, result) in m.results(op).iter().enumerate() {
        if is_memref(m, m.type_of(result)) {
            let views = copies.iter().map(|(base, results)| (*base, results[position])).collect();
            choices.insert(result, Choice { number: choice.number, views });
        } else {
            let b = &mut Builder::before(m, op);
            let pick = |others, (base, results): &(i64, Values)| {
                let base = arith::Constant::index(b, *base);
                let is_chosen = arith::CmpI::emit(b, choice.number, base, arith::IntPredicate::Eq);
                arith::Select::emit(b, is_chosen, results[position], others)
            };
            let number = copies[1..].iter().fold(copies[0].1[position], pick);
            m.replace_uses(result, number);
        }
    }
    m.erase(op);
    Ok(())
}

fn repeat_access(m: &mut Module, op: Op, chosen: Value, &Choice { number, ref views }: &Choice) {
    let types = m.types_of(m.results(op));
    let b = &mut Builder::before(m, op);
    let new = if let [(base, first), (_, second)] = views[..] {
        let base = arith::Constant::index(b, base);
        let is_first = arith::CmpI::emit(b, number, base, arith::IntPredicate::Eq);
        scf::If::build_with(
            b,
            is_first,
            &types,
            |b| copy(b, op, chosen, first),
            |b| copy(b, op, chosen, second),
        )
        .op()
    } else {
        let cases: Vec<i64> = views[1..].iter().map(|view| view.0).collect();
        let arm = |b: &mut Builder<'_>, case: Option<usize>| {
            copy(b, op, chosen, views[case.map_or(0, |n| n + 1)].1)
        };
        scf::IndexSwitch::build_with(b, number, &types, &cases, arm).op()
    };
    m.replace_op(op, &m.results(new).iter().collect::<Values>());
}
