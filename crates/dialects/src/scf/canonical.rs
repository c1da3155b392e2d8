//! Canonical forms: an op whose course is known gives way to the ops that it would run.

use spvlower_ir::{Cursor, Region, Value, Values};
use spvlower_rewrite::greedy::{Matcher, Patterns};
use spvlower_rewrite::{Done, Outcome};

use super::{ExecuteRegion, For, If, IndexSwitch, Yield};

/// Adds the dialect's patterns for the greedy driver.
pub fn canonicalize(patterns: &mut Patterns) {
    patterns.add(constant_if).add(constant_switch).add(short_loop).add(plain_region);
}

/// Replaces the matched op by the block of `region`, if it has one, whose arguments are `arguments`.
fn inline(m: Matcher<'_>, region: Region, arguments: &[Value]) -> Done {
    let mut rw = m.commit();
    let Some((block, end)) = rw.entry(region).and_then(|block| Some((block, rw.last_op(block)?))) else {
        return rw.erase();
    };
    for (old, &new) in Values::from_slice(rw.args(block)).into_iter().zip(arguments) {
        rw.replace_uses(old, new);
    }
    let (results, cursor): (_, Cursor) = (Values::from_slice(rw.operands(end)), rw.cursor);
    while let Some(op) = rw.first_op(block).filter(|&op| op != end) {
        rw.place(op, cursor);
    }
    rw.replace(results)
}

fn constant_if(op: If, m: Matcher<'_>) -> Outcome {
    let condition = m.constant_int(op.condition(&m)).ok_or("its condition is not constant")?;
    let region = if condition != 0 { op.then_region(&m) } else { op.else_region(&m) };
    Ok(inline(m, region, &[]))
}

fn constant_switch(op: IndexSwitch, m: Matcher<'_>) -> Outcome {
    let selector = m.constant_int(op.selector(&m)).ok_or("its selector is not constant")?;
    let cases = op.cases(&m);
    if cases.iter().any(|&case| case != selector && case as i32 == selector as i32) {
        return Err("its case depends on the width of an index".into());
    }
    let case = cases.iter().position(|&case| case == selector);
    let region = case.map_or(op.default_region(&m), |case| op.case_regions(&m)[case]);
    Ok(inline(m, region, &[]))
}

/// A loop of no trips, or of one.
fn short_loop(op: For, m: Matcher<'_>) -> Outcome {
    // These numbers mean the same whether they are signed or not, and whatever the width of an index.
    let number = |value| m.constant_int(value).filter(|&number| (0..=i32::MAX.into()).contains(&number));
    let bounds = [op.lower_bound(&m), op.upper_bound(&m), op.step(&m)];
    let arguments: Values = bounds[..1].iter().chain(op.inits(&m)).copied().collect();
    match bounds.map(number) {
        [Some(start), Some(end), _] if end <= start => Ok(m.commit().replace(arguments[1..].iter().copied())),
        [Some(start), Some(end), Some(step)] if end - start <= step => {
            let body = op.body(&m);
            Ok(inline(m, body, &arguments))
        }
        _ => Err("it may repeat".into()),
    }
}

fn plain_region(op: ExecuteRegion, m: Matcher<'_>) -> Outcome {
    let region = op.body(&m);
    let yields = m.entry(region).and_then(|entry| m.last_op(entry)).is_some_and(|end| m.is::<Yield>(end));
    if m.has_many_blocks(region) || !yields || op.no_inline(&m).is_some() {
        return Err("it must stay a region".into());
    }
    Ok(inline(m, region, &[]))
}
