//! The pass `lower-affine`: affine ops become those of `arith`, `scf`, `memref` and `vector`.

mod control;
mod index;

use spvlower_dialects::affine::*;
use spvlower_dialects::{memref, scf, vector};
use spvlower_ir::{Builder, Module, Op, Result, Values};
use spvlower_rewrite::{Pass, PassInfo};

use index::{Extreme, Indices, Signs};

/// The pass `lower-affine`: replaces every op of the `affine` dialect.
#[derive(Clone, Copy, Debug, Default)]
pub struct LowerAffine;

impl LowerAffine {
    /// How pipelines name it.
    pub const INFO: PassInfo =
        PassInfo::new("lower-affine", "Replace affine ops by arith, scf, memref and vector ops", |_| {
            Ok(Box::new(Self))
        });
}

impl Pass for LowerAffine {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        if !m.may_have(DIALECT.ops()) {
            return Ok(());
        }
        // Outer ops come first, so a counter's sign is known before its uses, and a body moves only once.
        let ops: Vec<Op> = m.walk(root).skip(1).filter(|&op| m.def(op).is_in("affine")).collect();
        let signs = Signs::new();
        for op in ops {
            // The terminator of a parallel loop goes with the loop.
            if m.parent_block(op).is_none() {
                continue;
            }
            if let Some(results) = lower(&mut Indices::new(Builder::before(m, op), &signs), op) {
                m.replace_op(op, &results);
            }
        }
        Ok(())
    }
}

/// Builds what replaces `op`, and gives its results. `None` for an op that the dialect does not declare.
fn lower(x: &mut Indices<'_>, op: Op) -> Option<Values> {
    if x.b.is::<Apply>(op) || x.b.is::<Min>(op) || x.b.is::<Max>(op) {
        let which = if x.b.is::<Max>(op) { Extreme::Greatest } else { Extreme::Least };
        let terms = x.apply_field(op, "map", "inputs")?;
        Some(Values::from_slice(&[x.extreme(which, &terms)?]))
    } else if let Some(op) = x.b.cast::<DelinearizeIndex>(op) {
        let (index, basis, count) = (op.index(&x.b), op.basis(&x.b), op.coordinates(&x.b).len());
        Some(x.delinearize(index, &basis[basis.len() + 1 - count..]))
    } else if let Some(op) = x.b.cast::<LinearizeIndex>(op) {
        let (coordinates, basis) = (Values::from_slice(op.coordinates(&x.b)), op.basis(&x.b));
        let index = x.linearize(&coordinates, &basis[basis.len() + 1 - coordinates.len()..])?;
        Some(Values::from_slice(&[index]))
    } else {
        let new = lower_to_one(x, op)?;
        Some(x.b.results(new).iter().collect())
    }
}

/// For the ops that have a counterpart in another dialect.
fn lower_to_one(x: &mut Indices<'_>, op: Op) -> Option<Op> {
    if let Some(op) = x.b.cast::<For>(op) {
        control::for_loop(x, op)
    } else if let Some(op) = x.b.cast::<If>(op) {
        control::if_else(x, op)
    } else if let Some(op) = x.b.cast::<Parallel>(op) {
        control::parallel(x, op)
    } else if let Some(op) = x.b.cast::<Yield>(op) {
        let values = Values::from_slice(op.values(&x.b));
        Some(scf::Yield::build(&mut x.b, &values).op())
    } else {
        access(x, op)
    }
}

fn access(x: &mut Indices<'_>, op: Op) -> Option<Op> {
    let indices: Values = x.apply_field(op, "map", "inputs")?.into_iter().map(|term| x.value(term)).collect();
    let b = &mut x.b;
    let (memref, first) = (*b.operands_named(op, "memref").first()?, b.operands(op)[0]);
    Some(if b.is::<Load>(op) {
        memref::Load::build(b, memref, &indices).op()
    } else if b.is::<Store>(op) {
        memref::Store::build(b, first, memref, &indices).op()
    } else if b.is::<VectorLoad>(op) {
        let ty = b.type_of(b.result(op));
        vector::Load::build(b, memref, &indices, ty).op()
    } else if b.is::<VectorStore>(op) {
        vector::Store::build(b, first, memref, &indices).op()
    } else {
        let op = b.cast::<Prefetch>(op)?;
        let (is_write, locality, is_data) = (op.is_write(b), op.locality(b), op.is_data(b));
        memref::Prefetch::build(b, memref, &indices, is_write, locality, is_data).op()
    })
}
