//! Allocations and globals, which become variables.

use spvlower_dialects::memref::{Alloc, Alloca, AllocaScope, Dealloc, GetGlobal, Global};
use spvlower_ir::{DYNAMIC, Op, Value, Values};
use spvlower_rewrite::Outcome;
use spvlower_spirv::ops::ModuleOp;

use crate::analysis::Layout;
use crate::emit::memory::{self, Allocation};
use crate::emit::{Matcher, Patterns};

pub(super) fn populate(patterns: &mut Patterns) {
    patterns.add_for(Alloc::DEF, allocate).add_for(Alloca::DEF, allocate);
    patterns.add(|_: Dealloc, m| m.emit(|_| ())).add(scope).add(global).add(get_global);
}

fn allocate(op: Op, m: Matcher<'_>) -> Outcome {
    let (base, sizes) = (m.result(op), Values::from_slice(m.operands(op)));
    let allocation = match sizes[..] {
        [] => Allocation::of(&m, m.lowering(), base)?,
        _ => {
            let layout = m.lowering().layout(&m, m.type_of(base))?;
            let span = greatest_span(&m, &layout, &sizes).ok_or(
                "SPIR-V has no memory of a dynamic size; make each size a constant, or bound it by one, as `affine.min` does; \
                 a launch's operand counts as a constant only if it is folded into the kernel",
            )?;
            Allocation::spanning(&m, m.lowering(), base, span)?
        }
    };
    m.emit(|e| {
        let numbers = sizes.iter().flat_map(|&size| e.values(size));
        e.map(base, &std::iter::once(allocation.emit(e)).chain(numbers).collect::<Values>());
    })
}

/// The most elements that a row-major memref with these dynamic sizes can have.
fn greatest_span(m: &Matcher<'_>, layout: &Layout, dynamic: &[Value]) -> Option<u64> {
    let mut dynamic = dynamic.iter();
    // A bound that is only that of `index`, or of the type that the size was cast from, is no bound.
    let greatest = |size| Some(m.lowering().analyses.ranges.of(m, size).max).filter(|&max| max < 1 << 30);
    let mut bound = |size| if size == DYNAMIC { greatest(*dynamic.next()?) } else { Some(size) };
    let start = layout.strides.is_none().then_some(1u64)?;
    layout.sizes.iter().try_fold(start, |span, &size| Some(span.saturating_mul(bound(size)?.max(0) as u64)))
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
    let base = op.result(&m);
    m.emit(|e| match memory::global(e, op) {
        Ok(pointer) => e.map(base, &[pointer]),
        Err(reason) => e.refuse(reason),
    })
}
