//! Making masks, and running an op under one.

use spvlower_ir::def::Rule;
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use super::check::*;
use super::*;
use crate::rules::{ANY, BOOL_LIKE, INDEX, VECTOR};

op! {
    /// A mask that is set where every coordinate is below its bound. A 0-d mask takes one bound.
    pub CreateMask = "vector.create_mask" {
        operands: [bounds: Many(INDEX)],
        results: [result: One(BOOL_LIKE)],
        traits: [PURE, UNIFORM],
        format: "$bounds attr-dict `:` type($result)",
        verify: |op: CreateMask, m: &Verifier| verify_bounds(m, op.result(m), op.bounds(m).len()),
    }

    /// As [`CreateMask`], with constant bounds.
    pub ConstantMask = "vector.constant_mask" {
        results: [result: One(BOOL_LIKE)],
        attrs: [bounds as "mask_dim_sizes": Ints],
        traits: [PURE, UNIFORM],
        format: "$mask_dim_sizes attr-dict `:` type($result)",
        verify: |op: ConstantMask, m: &Verifier| {
            let (bounds, sizes) = (op.bounds(m), dims(m, op.result(m)).iter().chain(&[1]));
            verify_bounds(m, op.result(m), bounds.len())?;
            let fit = bounds.iter().zip(sizes).all(|(bound, &size)| (0..=size).contains(bound));
            ensure(fit, "needs each bound to be between 0 and the size of its dimension")
        },
    }

    /// Runs the one op in its body on the lanes that `mask` sets: a transfer, a gather, a scatter, a reduction, an
    /// outer product or a contraction. The other lanes of the result are those of `passthru`, if there is one.
    pub Mask = "vector.mask" {
        operands: [mask: One(VECTOR), passthru: Opt(Rule::Same("results"))],
        results: [results: Many(ANY)],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK, SEALED],
        terminator: Yield,
        syntax: (parse, print),
        verify: verify,
    }

    /// Ends the body of a [`Mask`].
    pub Yield = "vector.yield" {
        operands: [values: Many(ANY)],
        traits: [PURE, TERMINATOR],
        parents: ["vector.mask"],
        format: "attr-dict ($values^ `:` type($values))?",
    }
}

impl Mask {
    /// Makes the op around the one that `masked` builds.
    pub fn build_with<T: Into<Op>>(
        b: &mut Builder<'_>,
        mask: Value,
        passthru: Option<Value>,
        masked: impl FnOnce(&mut Builder<'_>) -> T,
    ) -> Self {
        let block = b.create_block(&[]);
        let masked = masked(&mut b.at_end(block)).into();
        let results: Values = b.results(masked).iter().collect();
        Yield::build(&mut b.at_end(block), &results);
        let op = Self::build(b, mask, passthru, &b.types_of(&results));
        let body = op.body(b);
        b.place_block(block, body, None);
        op
    }

    /// The op that is masked, unless the body only yields.
    pub fn masked(self, m: &Module) -> Option<Op> {
        m.first_op(m.body(self.op())?).filter(|&first| !m.is::<Yield>(first))
    }
}

fn verify_bounds(m: &Module, mask: Value, bounds: usize) -> Verdict {
    ensure(is_vector(m, mask), "needs its result to be a vector")?;
    ensure(bounds == dims(m, mask).len().max(1), "needs one bound for each dimension")
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let mask = p.operand()?;
    state.add_operands("mask", &[mask]);
    if p.eat(",") {
        state.add_operands("passthru", &[p.operand()?]);
    }
    let body = p.region(&[])?;
    state.add_region(body);
    if let Some(block) = p.m.entry(body)
        && let Some(masked) = p.m.last_op(block).filter(|&last| !p.m.is::<Yield>(last))
    {
        let (results, location): (Values, _) = (p.m.results(masked).iter().collect(), p.m.loc(masked));
        Yield::build(&mut Builder::new(&mut p.m, Cursor::End(block), location), &results);
    }
    p.attr_dict(state)?;
    let ty = p.colon_type()?;
    p.expect_types(&[mask], &[ty])?;
    state.add_results("results", &p.optional_result_types()?);
    Ok(())
}

fn print(op: Mask, p: &mut Printer<'_>) {
    let m = p.m;
    p.list(" ", m.operands(op.op()).iter().copied(), " ", Printer::value);
    p.region(op.body(m));
    p.attr_dict(op.op(), &[]);
    p.text(" : ");
    p.ty(m.type_of(op.mask(m)));
    if !op.results(m).is_empty() {
        p.text(" -> ");
        p.result_types(&m.types_of(op.results(m)));
    }
}

fn verify(op: Mask, m: &Verifier<'_>) -> Verdict {
    let block =
        m.body(op.op()).filter(|&block| m.args(block).is_empty()).ok_or("needs a body with no arguments")?;
    let end = m.terminator(block).ok_or("needs a body that yields")?;
    m.expect_types("yielded values", &m.types_of(m.operands(end)), &m.types_of(op.results(m)))?;
    let mut shape = Ints::from_slice(dims(m, op.mask(m)));
    if let Some(masked) = op.masked(m) {
        ensure(m.next_op(masked) == Some(end), "can mask only one op")?;
        let yields_results = m.results(masked).iter().eq(m.operands(end).iter().copied());
        ensure(yields_results, "must yield the results of the op that it masks")?;
        if m.is_unknown(masked) {
            return Ok(());
        }
        shape = mask_shape(m, masked).ok_or_else(|| format!("cannot mask '{}'", m.op_name(masked)))?;
    }
    if let Some(passthru) = op.passthru(m) {
        let passes_lanes = op.masked(m).is_none_or(|masked| {
            m.is::<TransferRead>(masked) || m.is::<Gather>(masked) || m.is::<OuterProduct>(masked)
        });
        let fits = op.results(m).len() == 1 && (op.masked(m).is_some() || dims(m, passthru) == &shape[..]);
        ensure(passes_lanes && fits, "takes a passthru only where its mask picks the lanes of one result")?;
    }
    expect_vector(m, "its mask", op.mask(m), &shape, Type::I1)
}

/// The shape of the mask that `op` takes, if it can be masked.
fn mask_shape(m: &Module, op: Op) -> Option<Ints> {
    let shape_of = |field| m.operands_named(op, field).first().map(|&value| dims(m, value).into());
    if m.is::<TransferRead>(op) || m.is::<TransferWrite>(op) {
        transfer::Transfer::of(m, op).mask_shape(m)
    } else if m.is::<Gather>(op) || m.is::<Scatter>(op) {
        shape_of("mask")
    } else if m.is::<Reduction>(op) || m.is::<MultiReduction>(op) {
        shape_of("source")
    } else if m.is::<OuterProduct>(op) {
        Some(dims(m, m.result(op)).into())
    } else {
        m.cast::<Contract>(op).map(|contract| contract.iteration_shape(m))
    }
}
