//! Allocations and globals, which become variables.

use spvlower_dialects::arith;
use spvlower_dialects::memref::{Alloc, Alloca, AllocaScope, Dealloc, GetGlobal, Global};
use spvlower_ir::{DYNAMIC, Module, Op, Value, Values};
use spvlower_rewrite::Outcome;
use spvlower_spirv::ops::ModuleOp;

use crate::memory::{self, Allocation, Layout};
use crate::{Matcher, Patterns};

/// How many ops deep a dynamic size is searched for its bound.
const SEARCH_DEPTH: u32 = 6;

pub(super) fn populate(patterns: &mut Patterns) {
    patterns.add_for(Alloc::DEF, allocate).add_for(Alloca::DEF, allocate);
    patterns.add(|_: Dealloc, m| m.emit(|_| ())).add(scope).add(global).add(get_global);
}

fn allocate(op: Op, m: Matcher<'_>) -> Outcome {
    let (root, sizes) = (m.result(op), Values::from_slice(m.operands(op)));
    let allocation = match sizes[..] {
        [] => Allocation::of(&m, m.lowering(), root)?,
        _ => {
            let layout = Layout::of(&m, m.lowering(), m.type_of(root))?;
            let span = greatest_span(&m, &layout, &sizes).ok_or(
                "SPIR-V has no memory of a dynamic size; make each size a constant, or the minimum of one and another number",
            )?;
            Allocation::spanning(&m, m.lowering(), root, span)?
        }
    };
    m.emit(|e| {
        let numbers = sizes.iter().flat_map(|&size| e.values(size));
        e.map(root, &std::iter::once(allocation.emit(e)).chain(numbers).collect::<Values>());
    })
}

/// The most elements that a row-major memref with these dynamic sizes can have.
fn greatest_span(m: &Module, layout: &Layout, dynamic: &[Value]) -> Option<u64> {
    let mut dynamic = dynamic.iter();
    let mut bound =
        |size| if size == DYNAMIC { upper_bound(m, *dynamic.next()?, SEARCH_DEPTH) } else { Some(size) };
    let start = layout.strides.is_none().then_some(1u64)?;
    layout.sizes.iter().try_fold(start, |span, &size| Some(span.saturating_mul(bound(size)?.max(0) as u64)))
}

/// A number that the signed `value` is known not to exceed. Tiling bounds the size of a tile in these ways.
fn upper_bound(m: &Module, value: Value, depth: u32) -> Option<i64> {
    let (op, depth) = (m.producer(value)?, depth.checked_sub(1)?);
    let bound = |operand| upper_bound(m, operand, depth);
    match *m.operands(op) {
        [a, b] if m.is::<arith::MinSI>(op) => bound(a).into_iter().chain(bound(b)).min(),
        [a, b] if m.is::<arith::MinUI>(op) || m.is::<arith::AndI>(op) => {
            [a, b].into_iter().filter_map(|each| m.constant_int(each)).filter(|&limit| limit >= 0).min()
        }
        [a, b] if m.is::<arith::MaxSI>(op) => Some(bound(a)?.max(bound(b)?)),
        [_, a, b] if m.is::<arith::Select>(op) => Some(bound(a)?.max(bound(b)?)),
        _ => m.constant_int(value),
    }
}

fn scope(op: AllocaScope, m: Matcher<'_>) -> Outcome {
    let (body, results) = (m.body(op.op()).ok_or("it has no body")?, m.results(op.op()));
    m.emit(|e| {
        let returned = e.inline(body).map(|end| e.read(|m| Values::from_slice(m.operands(end))));
        results
            .iter()
            .zip(returned.unwrap_or_default())
            .for_each(|(result, value)| e.map(result, &e.values(value)));
    })
}

/// Its variable is made where it is first used.
fn global(op: Global, m: Matcher<'_>) -> Outcome {
    match m.parent(op.op()).is_some_and(|module| m.is::<ModuleOp>(module)) {
        true => m.emit(|_| ()),
        false => Err("code outside SPIR-V may refer to it".into()),
    }
}

fn get_global(op: GetGlobal, m: Matcher<'_>) -> Outcome {
    let root = op.result(&m);
    m.emit(|e| match memory::global(e, op) {
        Ok(pointer) => e.map(root, &[pointer]),
        Err(reason) => e.refuse(reason),
    })
}
