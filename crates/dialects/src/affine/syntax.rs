//! The custom syntax of maps with their inputs, and of the ops that have regions.

use spvlower_ir::def::{ArrayOf, Directive};
use spvlower_ir::text::{Argument, Parser, Printer};
use spvlower_ir::*;

use super::{For, If, Parallel};
use crate::arith::AtomicKind;

/// `custom<Applied>($map, $inputs)`: `#map(%i)[%n]`
pub(super) const APPLIED: Directive = Directive {
    name: "Applied",
    parse: |p, state, fields| parse_applied(p, state, fields[0], fields[1]).map(drop),
    print: |op, p, fields| print_applied(op, p, fields[0], fields[1]),
};

/// `custom<Indices>($map, $inputs)`: `[%i + symbol(%n), 0]`
pub(super) const INDICES: Directive = Directive {
    name: "Indices",
    parse: |p, state, fields| {
        let (map, inputs) = p.affine_indices()?;
        state.set_attr(&mut p.m, fields[0], map);
        state.add_operands(fields[1], &inputs);
        Ok(())
    },
    print: |op, p, fields| {
        let map: AffineMap = p.m.attr_as(op, fields[0]).unwrap_or_default();
        p.affine_indices(&map, p.m.operands_named(op, fields[1]));
    },
};

/// The attribute and the operand field of each bound of a [`For`], and the word before a map with several results.
const BOUNDS: [[&str; 3]; 2] =
    [["lowerBoundMap", "lower_inputs", "max"], ["upperBoundMap", "upper_inputs", "min"]];

/// For each bound of a [`Parallel`]: the word before it, its two attributes, and the word before a group.
const GROUPS: [[&str; 4]; 2] = [
    ["=", "lowerBoundsMap", "lowerBoundsGroups", "max"],
    ["to", "upperBoundsMap", "upperBoundsGroups", "min"],
];

fn map_in(m: &Module, attr: Attr) -> Option<&AffineMap> {
    match m.attr_kind(attr) {
        AttrKind::AffineMap(map) | AttrKind::AffineSet(map, _) => Some(map),
        _ => None,
    }
}

/// Reads a map or a set and its inputs, and returns how many results it has.
fn parse_applied(p: &mut Parser<'_>, state: &mut OpState, name: &str, field: &str) -> Result<usize> {
    let (start, attr) = (p.position(), p.attribute()?);
    let dims: Values = p.list("(", ")", Parser::operand)?;
    let symbols: Values = if p.peek("[") { p.list("[", "]", Parser::operand)? } else { Values::new() };
    let map = map_in(&p.m, attr).ok_or_else(|| p.error_at(start, "expected an affine map or set"))?;
    let (takes, results) = ((map.dims(), map.inputs() - map.dims()), map.results().len());
    if takes != (dims.len(), symbols.len()) {
        return Err(p.error_at(start, format!("this takes {} dimensions and {} symbols", takes.0, takes.1)));
    }
    state.set_attr(&mut p.m, name, attr);
    state.add_operands(field, &dims);
    state.add_operands(field, &symbols);
    Ok(results)
}

fn print_applied(op: Op, p: &mut Printer<'_>, name: &str, field: &str) {
    let (m, inputs) = (p.m, p.m.operands_named(op, field));
    let Some(attr) = m.attr(op, name) else { return };
    let (dims, symbols) = inputs.split_at(map_in(m, attr).map_or(0, AffineMap::dims).min(inputs.len()));
    p.text(" ");
    p.attribute(attr);
    p.list("(", dims.iter().copied(), ")", Printer::value);
    if !symbols.is_empty() {
        p.list("[", symbols.iter().copied(), "]", Printer::value);
    }
}

fn parse_body<'s>(p: &mut Parser<'s>, state: &mut OpState, arguments: &[Argument<'s>]) -> Result<()> {
    p.region(arguments).map(|region| state.add_region(region))
}

#[inline(never)] // Keeps the frames of the recursion through regions small, as do the headers.
fn parse_results(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    p.optional_result_types().map(|types| state.add_results("results", &types))
}

fn print_results(op: Op, p: &mut Printer<'_>) {
    if !p.m.results(op).is_empty() {
        p.list(" -> (", p.m.types_of(p.m.results(op)), ")", Printer::ty);
    }
    p.text(" ");
}

pub(super) fn parse_for(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let arguments = for_header(p, state)?;
    parse_body(p, state, &arguments)?;
    p.attr_dict(state)
}

#[inline(never)]
fn for_header<'s>(p: &mut Parser<'s>, state: &mut OpState) -> Result<Vec<Argument<'s>>> {
    let mut arguments = vec![p.argument(Type::INDEX)?];
    for (word, bound) in ["=", "to"].into_iter().zip(BOUNDS) {
        p.expect(word)?;
        parse_bound(p, state, bound)?;
    }
    let step = if p.eat("step") { p.integer()? } else { 1 };
    let step = p.m.int_attr(Type::INDEX, step);
    state.set_attr(&mut p.m, "step", step);
    if p.eat("iter_args") {
        let (carried, inits) = p.assignments()?;
        p.expect("->")?;
        let types = p.result_types()?;
        p.expect_types(&inits, &types)?;
        state.add_operands("inits", &inits);
        arguments.extend(carried);
        arguments[1..].iter_mut().zip(types).for_each(|(argument, ty)| argument.ty = ty);
    }
    Ok(arguments)
}

fn parse_bound(p: &mut Parser<'_>, state: &mut OpState, [name, field, word]: [&str; 3]) -> Result<()> {
    let (start, has_word) = (p.position(), p.eat(word));
    let map = if p.peek("%") {
        state.add_operands(field, &[p.operand()?]);
        AffineMap::of_leaves(0, 1, [AffineNode::Symbol(0)])
    } else if p.peek_number() {
        AffineMap::of_leaves(0, 0, [AffineNode::Constant(p.integer()?)])
    } else if parse_applied(p, state, name, field)? > 1 && !has_word {
        return Err(p.error_at(start, format!("a bound with several results needs `{word}` before it")));
    } else {
        return Ok(());
    };
    state.set_attr(&mut p.m, name, map);
    Ok(())
}

pub(super) fn print_for(op: For, p: &mut Printer<'_>) {
    let m = p.m;
    let Some((&counter, carried)) = m.body(op.op()).and_then(|block| m.args(block).split_first()) else {
        return;
    };
    p.text(" ");
    p.value(counter);
    for (word, bound) in [" =", " to"].into_iter().zip(BOUNDS) {
        p.text(word);
        print_bound(op.op(), p, bound);
    }
    if let Some(step) = m.as_int(op.step(m)).filter(|&step| step != 1) {
        p.display(format_args!(" step {step}"));
    }
    if !carried.is_empty() {
        p.text(" iter_args");
        p.assignments(carried, op.inits(m));
    }
    print_results(op.op(), p);
    p.region_after_arguments(op.body(m));
    p.attr_dict(op.op(), &[BOUNDS[0][0], BOUNDS[1][0], "step", def::SEGMENT_SIZES]);
}

fn print_bound(op: Op, p: &mut Printer<'_>, [name, field, word]: [&str; 3]) {
    let map: AffineMap = p.m.attr_as(op, name).unwrap_or_default();
    match (p.m.operands_named(op, field), map.as_constant()) {
        ([], Some(number)) => p.display(format_args!(" {number}")),
        (&[input], _) if map.results().eq([AffineNode::Symbol(0)]) => {
            p.list(" ", [input], "", Printer::value)
        }
        _ => {
            if map.results().len() > 1 {
                p.display(format_args!(" {word}"));
            }
            print_applied(op, p, name, field);
        }
    }
}

pub(super) fn parse_if(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    parse_applied(p, state, "condition", "inputs")?;
    parse_results(p, state)?;
    parse_body(p, state, &[])?;
    if p.eat("else") {
        parse_body(p, state, &[])?;
    }
    p.attr_dict(state)
}

pub(super) fn print_if(op: If, p: &mut Printer<'_>) {
    let m = p.m;
    print_applied(op.op(), p, "condition", "inputs");
    print_results(op.op(), p);
    p.region(op.then_region(m));
    if m.entry(op.else_region(m)).is_some() {
        p.text(" else ");
        p.region(op.else_region(m));
    }
    p.attr_dict(op.op(), &["condition"]);
}

pub(super) fn parse_parallel(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let counters = parallel_header(p, state)?;
    parse_body(p, state, &counters)?;
    p.attr_dict(state)
}

#[inline(never)]
fn parallel_header<'s>(p: &mut Parser<'s>, state: &mut OpState) -> Result<Vec<Argument<'s>>> {
    let counters: Vec<_> = p.list("(", ")", |p| p.argument(Type::INDEX))?;
    for [before, map_name, groups_name, word] in GROUPS {
        p.expect(before)?;
        let (map, inputs, sizes) = p.affine_groups(word)?;
        let shape = Some(Ints::from_slice(&[sizes.len() as i64]));
        let ty = p.m.intern_type(TypeKind::Tensor { shape, element: Type::I32, encoding: None });
        let groups = p.m.elements_attr(ty, &sizes.iter().map(|&size| size as u64).collect::<Vec<_>>());
        state.set_attr(&mut p.m, map_name, map);
        state.set_attr(&mut p.m, groups_name, groups);
        state.add_operands("inputs", &inputs);
    }
    let steps: Ints =
        if p.eat("step") { p.list("(", ")", Parser::integer)? } else { Ints::from_elem(1, counters.len()) };
    state.set_attr(&mut p.m, "steps", steps.into_iter().collect::<ArrayOf<i64>>());
    let kind =
        |p: &mut Parser<'_>| p.enum_case(AtomicKind::DEF).map(|case| AtomicKind::DEF.attr(&mut p.m, case));
    let reductions: Params = if p.eat("reduce") { p.list("(", ")", kind)? } else { Params::new() };
    state.set_attr(&mut p.m, "reductions", reductions);
    parse_results(p, state)?;
    Ok(counters)
}

pub(super) fn print_parallel(op: Parallel, p: &mut Printer<'_>) {
    let (m, steps, reductions) = (p.m, op.steps(p.m), op.reductions(p.m));
    p.list(" (", m.body(op.op()).map_or(&[][..], |block| m.args(block)).iter().copied(), ")", Printer::value);
    for ([before, .., word], (map, inputs, sizes)) in GROUPS.into_iter().zip(op.bounds(m)) {
        let mut results = map.results();
        p.display(format_args!(" {before} "));
        p.list("(", sizes, ")", |p, size| {
            let (word, open, close) = if size == 1 { ("", "", "") } else { (word, "(", ")") };
            p.text(word);
            p.list(open, results.by_ref().take(size as usize), close, |p, node| {
                p.affine_result(&map, node, inputs)
            });
        });
    }
    if steps.iter().any(|&step| step != 1) {
        p.list(" step (", steps.iter().copied(), ")", Printer::integer);
    }
    if !reductions.is_empty() {
        p.list(" reduce (", reductions.iter(), ")", |p, &kind| {
            p.string(AtomicKind::DEF.case(kind as u32).unwrap_or_default());
        });
    }
    print_results(op.op(), p);
    p.region_after_arguments(op.body(m));
    p.attr_dict(op.op(), &[GROUPS[0][1], GROUPS[0][2], GROUPS[1][1], GROUPS[1][2], "steps", "reductions"]);
}
