//! `arith.select`.

use spvlower_ir::def::{IntRange, RangeQuery, Rule};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::{OpState, Result, Type, Verdict, Verifier, op};

use super::cast::same_shape;
use crate::rules::{ANY, BOOL_LIKE};

op! {
    /// One of two values of any type. A vector of conditions picks lane by lane.
    pub Select = "arith.select" {
        operands: [condition: One(BOOL_LIKE), true_value: One(ANY), false_value: One(Rule::Same("true_value"))],
        results: [result: One = Rule::Same("true_value")],
        traits: [PURE, UNIFORM],
        syntax: (parse, print),
        verify: verify,
        fold: super::fold::select,
        range: range,
    }
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let condition = p.operand()?;
    p.expect(",")?;
    let true_value = p.operand()?;
    p.expect(",")?;
    let false_value = p.operand()?;
    p.attr_dict(state)?;
    let first = p.colon_type()?;
    let (condition_type, ty) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
    state.add_operands("condition", &[condition]);
    state.add_operands("true_value", &[true_value]);
    state.add_operands("false_value", &[false_value]);
    state.add_results("result", &[ty]);
    p.expect_types(&[condition, true_value, false_value], &[condition_type, ty, ty])
}

fn print(op: Select, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.values(m.operands(op.op()));
    p.attr_dict(op.op(), &[]);
    p.text(" : ");
    let condition_type = m.type_of(op.condition(m));
    if condition_type != Type::I1 {
        p.ty(condition_type);
        p.text(", ");
    }
    p.ty(m.type_of(op.result(m)));
}

fn verify(op: Select, m: &Verifier<'_>) -> Verdict {
    let (condition, result) = (m.type_of(op.condition(m)), m.type_of(op.result(m)));
    if condition == Type::I1 || same_shape(m, condition, result) {
        return Ok(());
    }
    let (condition, result) = (m.show_type(condition), m.show_type(result));
    Err(format!("needs a condition that is i1 or has the shape of {result}, but has {condition}"))
}

fn range(op: Select, query: &RangeQuery<'_>) -> Option<IntRange> {
    Some(crate::eval::of_select(query, op.condition(query), [op.true_value(query), op.false_value(query)]))
}
