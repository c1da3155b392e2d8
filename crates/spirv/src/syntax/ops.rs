//! The ops whose syntax is written by hand.

use spvlower_ir::def::{SEGMENT_SIZES, Symbol};
use spvlower_ir::text::{Parser, Printer, signature};
use spvlower_ir::*;

use super::{enum_attr, parse_enum_attr};
use crate::ops::{BranchConditional, Constant, Func, SpecConstantOperation, Switch, Yield};

/// `@name(%a: i32) -> f32 "None" attributes {...} { ... }`
pub(crate) fn parse_func(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let name = p.symbol()?;
    state.set_attr(&mut p.m, SYMBOL_NAME, Symbol(name));
    let arguments = p.signature(state)?;
    parse_enum_attr(p, state, "function_control", true)?;
    p.attr_dict_with_keyword(state)?;
    if p.peek("{") {
        state.add_region(p.region(&arguments)?);
    }
    Ok(())
}

pub(crate) fn print_func(op: Func, p: &mut Printer<'_>) {
    let m = p.m;
    p.list(" ", [op.sym_name(m).0], "", Printer::symbol);
    p.signature(op.op());
    p.list(" \"", enum_attr(m, op.op(), "function_control"), "\"", |p, (def, mask)| p.enum_case(def, mask));
    let named =
        [SYMBOL_NAME, "function_control", signature::TYPE, signature::ARG_ATTRS, signature::RESULT_ATTRS];
    p.attr_dict_with_keyword(op.op(), &named);
    if m.body(op.op()).is_some() {
        p.list(" ", [op.body(m)], "", Printer::region_after_arguments);
    }
}

/// The type that a constant's value gives it, so that the text need not.
fn evident_type(m: &Module, value: Attr) -> Option<Type> {
    m.attr_type(value).filter(|&ty| !matches!(m.type_kind(ty), TypeKind::Tensor { .. }))
}

/// `1 : i32`, or `[1 : i32] : !spirv.array<1 x i32>`
pub(crate) fn parse_constant(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let value = p.attribute()?;
    let ty = evident_type(&p.m, value).map_or_else(|| p.colon_type(), Ok)?;
    state.set_attr(&mut p.m, "value", value);
    state.add_results("result", &[ty]);
    Ok(())
}

pub(crate) fn print_constant(op: Constant, p: &mut Printer<'_>) {
    let (m, value) = (p.m, op.value(p.m));
    p.text(" ");
    p.attribute(value);
    if evident_type(m, value).is_none() {
        p.list(" : ", [m.type_of(op.result(m))], "", Printer::ty);
    }
}

/// `%condition [5, 10], ^a(%x : i32), ^b`
pub(crate) fn parse_conditional(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    state.add_operands("condition", &[p.operand()?]);
    if p.peek("[") {
        let weights: Params = p.list("[", "]", |p| p.scalar_of(Type::I32))?;
        state.set_attr(&mut p.m, "branch_weights", weights);
    }
    for field in ["true_arguments", "false_arguments"] {
        p.expect(",")?;
        let (block, values) = p.successor_with_operands()?;
        state.add_successors(&[block]);
        state.add_operands(field, &values);
    }
    Ok(())
}

pub(crate) fn print_conditional(op: BranchConditional, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.value(op.condition(m));
    if let Some(weights) = op.branch_weights(m) {
        p.list(" [", weights.iter().filter_map(|&weight| m.as_int(weight)), "]", Printer::integer);
    }
    for (block, values) in m.edges(op.op()) {
        p.text(", ");
        p.successor_with_operands(block, values);
    }
}

/// `%selector : i32, [default: ^a, 1: ^b(%x : i32)]`
pub(crate) fn parse_switch(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let (selector, ty) = (p.operand()?, p.colon_type()?);
    p.expect_types(&[selector], &[ty])?;
    [",", "[", "default", ":"].into_iter().try_for_each(|token| p.expect(token))?;
    let (default, mut cases) = (p.successor_with_operands()?, Vec::new());
    while p.eat(",") {
        let literal: i128 = p.integer()?;
        p.expect(":")?;
        cases.push((literal as i64, p.successor_with_operands()?));
    }
    p.expect("]")?;
    let cases: Vec<_> =
        cases.iter().map(|(literal, (block, values))| (*literal, (*block, &values[..]))).collect();
    Switch::fill(&mut p.m, state, (selector, ty), (default.0, &default.1), &cases);
    p.attr_dict(state)
}

pub(crate) fn print_switch(op: Switch, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.typed_values(&[op.selector(m)]);
    p.text(", [");
    p.newline();
    p.text("  default: ");
    p.successor_with_operands(op.default_target(m), op.default_arguments(m));
    for (literal, (block, values)) in op.cases(m).into_iter().zip(m.edges(op.op()).skip(1)) {
        p.text(",");
        p.newline();
        p.list("  ", [literal], ": ", Printer::integer);
        p.successor_with_operands(block, values);
    }
    p.newline();
    p.text("]");
    p.attr_dict(op.op(), &["literals", "case_operand_segments", SEGMENT_SIZES]);
}

/// `wraps "spirv.IAdd"(%a, %b) : (i32, i32) -> i32`
pub(crate) fn parse_wrapper(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    p.expect("wraps")?;
    let (start, name) = (p.position(), p.string()?);
    let def =
        crate::instruction::find(&name).ok_or_else(|| p.error_at(start, "expected a SPIR-V instruction"))?;
    let operands: Values = p.list("(", ")", Parser::operand)?;
    let attrs = match () {
        _ if p.peek("<") => p.angled(Parser::dictionary)?,
        _ if p.peek("{") => p.dictionary()?,
        _ => Attrs::EMPTY,
    };
    p.expect(":")?;
    let (inputs, results) = p.functional_type()?;
    p.expect_types(&operands, &inputs)?;
    let &[result] = &results[..] else { return Err(p.error_at(start, "this instruction needs one result")) };

    let region = p.m.create_region();
    let block = p.m.add_block(region, &[]);
    let b = &mut Builder::new(&mut p.m, Cursor::End(block), Loc::at(start));
    let wrapped = b.op(def, &operands, &results, attrs);
    Yield::build(b, b.result(wrapped));
    state.add_region(region);
    state.add_results("result", &[result]);
    Ok(())
}

pub(crate) fn print_wrapper(op: SpecConstantOperation, p: &mut Printer<'_>) {
    let m = p.m;
    let Some(wrapped) = op.wrapped(m) else { return };
    p.list(" wraps ", [m.op_name(wrapped)], "", Printer::string);
    p.list("(", m.operands(wrapped).iter().copied(), ")", Printer::value);
    p.attr_dict(wrapped, &[]);
    p.text(" : ");
    p.functional_type(&m.types_of(m.operands(wrapped)), &m.types_of(m.results(wrapped)));
}
