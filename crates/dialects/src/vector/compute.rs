//! The ops that do arithmetic across lanes, apart from contractions.

use spvlower_ir::def::Rule;
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

use super::CombiningKind;
use super::check::*;
use crate::arith::FastMath;
use crate::later::CLAUSES;
use crate::rules::{ANY, FLOAT_LIKE, VECTOR};

op! {
    /// `lhs * rhs + acc`, lane by lane, as `math.fma` computes it.
    pub Fma = "vector.fma" {
        operands: [lhs: One(FLOAT_LIKE), rhs: One(Rule::Same("lhs")), acc: One(Rule::Same("lhs"))],
        results: [result: One = Rule::Same("lhs")],
        traits: [PURE, UNIFORM],
        format: "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)",
        verify: |op: Fma, m: &Verifier| ensure(is_vector(m, op.lhs(m)), "needs vectors"),
    }

    /// Combines `acc`, if there is one, and then the lanes of a 0-d or 1-d vector, in order.
    pub Reduction = "vector.reduction" {
        operands: [source: One(VECTOR), acc: Opt(Rule::Element("source"))],
        results: [result: One = Rule::Element("source")],
        attrs: [kind: CombiningKind],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$kind `,` $source (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict \
                 `:` type($source) `into` type($result)",
        verify: |op: Reduction, m: &Verifier| {
            ensure(dims(m, op.source(m)).len() <= 1, "needs a 0-d or 1-d vector; use 'vector.multi_reduction'")?;
            expect_kind(m, op.kind(m), lane_type(m, op.source(m)))
        },
    }

    /// Combines `acc` and the lanes along some dimensions.
    pub MultiReduction = "vector.multi_reduction" {
        operands: [source: One(VECTOR), acc: One(ANY)],
        results: [result: One = Rule::Same("acc")],
        attrs: [kind: CombiningKind, reduction_dims: Ints],
        traits: [PURE, UNIFORM],
        format: "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($result)",
        verify: |op: MultiReduction, m: &Verifier| {
            let (source, element) = (op.source(m), lane_type(m, op.source(m)));
            expect_kind(m, op.kind(m), element)?;
            expect_shaped(m, "its accumulator", op.acc(m), &without(dims(m, source), &op.reduction_dims(m))?, element)
        },
    }

    /// The running combinations along one dimension, and the last of them. An inclusive scan starts at the first
    /// lane. An exclusive one starts at `initial_value`, and leaves out the last lane.
    pub Scan = "vector.scan" {
        operands: [source: One(VECTOR), initial_value: One(VECTOR)],
        results: [result: One = Rule::Same("source"), last: One = Rule::Same("initial_value")],
        attrs: [kind: CombiningKind, reduction_dim: i64, inclusive: bool],
        traits: [PURE, UNIFORM],
        format: "$kind `,` $source `,` $initial_value custom<Clauses>() attr-dict \
                 `:` type($source) `,` type($initial_value)",
        directives: [CLAUSES],
        verify: |op: Scan, m: &Verifier| {
            let (source, element) = (op.source(m), lane_type(m, op.source(m)));
            expect_kind(m, op.kind(m), element)?;
            let shape = without(dims(m, source), &[op.reduction_dim(m)])?;
            expect_vector(m, "its initial value", op.initial_value(m), &shape, element)
        },
    }

    /// The product of each lane of `lhs` with each of `rhs`, which may be a scalar, combined with `acc` by `kind`.
    /// Without a `kind`, they are added.
    pub OuterProduct = "vector.outerproduct" {
        operands: [lhs: One(VECTOR), rhs: One(ANY), acc: Opt(Rule::Same("result"))],
        results: [result: One = Rule::Computed(outer_product_type)],
        options: [kind: CombiningKind],
        traits: [PURE, UNIFORM],
        syntax: (parse_outer_product, print_outer_product),
        verify: verify_outer_product,
    }
}

/// `shape` without the dimensions `dropped`.
fn without(shape: &[i64], dropped: &[i64]) -> Result<Ints, String> {
    let are_dimensions = are_distinct_below(dropped.iter().copied(), shape.len());
    ensure(are_dimensions, "needs different dimensions of its source to reduce")?;
    let mut sizes = Ints::from_slice(shape);
    dropped.iter().for_each(|&dim| sizes[dim as usize] = DYNAMIC);
    sizes.retain(|size| *size != DYNAMIC);
    Ok(sizes)
}

fn outer_shape(m: &Module, lhs: Value, rhs: Value) -> Ints {
    dims(m, lhs).iter().chain(dims(m, rhs)).copied().collect()
}

fn outer_product_type(m: &mut Module, state: &OpState) -> Option<Types> {
    let (&lhs, &rhs) = (state.operands("lhs").first()?, state.operands("rhs").first()?);
    let are_operands = is_vector(m, lhs) && (is_vector(m, rhs) || dims(m, rhs).is_empty());
    are_operands.then(|| Types::from_slice(&[m.vector_type(&outer_shape(m, lhs, rhs), lane_type(m, lhs))]))
}

fn parse_outer_product(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let mut factors = Values::new();
    for field in ["lhs", "rhs"] {
        if !factors.is_empty() {
            p.expect(",")?;
        }
        factors.push(p.operand()?);
        state.add_operands(field, &factors[factors.len() - 1..]);
    }
    if p.eat(",") {
        state.add_operands("acc", &[p.operand()?]);
    }
    p.attr_dict(state)?;
    p.expect(":")?;
    let types = p.types()?;
    p.expect_types(&factors, &types)
}

fn print_outer_product(op: OuterProduct, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.values(m.operands(op.op()));
    p.attr_dict(op.op(), &[]);
    p.text(" : ");
    p.types(&m.types_of([op.lhs(m), op.rhs(m)]));
}

fn verify_outer_product(op: OuterProduct, m: &Verifier<'_>) -> Verdict {
    let (lhs, rhs, element) = (op.lhs(m), op.rhs(m), lane_type(m, op.lhs(m)));
    let are_lines = dims(m, lhs).len() == 1 && dims(m, rhs).len() == usize::from(is_vector(m, rhs));
    ensure(are_lines, "needs a 1-d vector, and another or a scalar")?;
    ensure(lane_type(m, rhs) == element, "needs operands of one element type")?;
    expect_kind(m, op.kind(m).unwrap_or(CombiningKind::Add), element)?;
    expect_vector(m, "its result", op.result(m), &outer_shape(m, lhs, rhs), element)
}
