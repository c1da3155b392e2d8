//! The custom syntax of the ops that name their regions' arguments.

use spvlower_ir::def::Unit;
use spvlower_ir::text::{Argument, Parser, Printer};
use spvlower_ir::*;

use super::*;

const UNSIGNED: &str = "unsignedCmp";
const NO_INLINE: &str = "no_inline";
const NO_SHARED_OUTPUTS: &str = "shared outputs are not supported: bufferize this 'scf.forall' first";
const ONLY_SIGNED: &str = "an 'scf.parallel' is supported only with signed bounds";

/// The operand field and the attribute of the lower bounds, upper bounds and steps of a nest.
const RANGES: [(&str, &str); 3] =
    [("lower_bounds", "staticLowerBound"), ("upper_bounds", "staticUpperBound"), ("steps", "staticStep")];
/// What stands before each of those lists.
const RANGE_WORDS: [&str; 3] = ["=", "to", "step"];

fn region<'s>(p: &mut Parser<'s>, state: &mut OpState, arguments: &[Argument<'s>]) -> Result<()> {
    p.region(arguments).map(|region| state.add_region(region))
}

fn operand_of(p: &mut Parser<'_>, ty: Type) -> Result<Value> {
    let value = p.operand()?;
    p.expect_types(&[value], &[ty])?;
    Ok(value)
}

#[inline(never)] // Keeps the frames of the recursion through regions small, as do the others.
fn results(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    p.optional_result_types().map(|types| state.add_results("results", &types))
}

fn print_results(op: Op, p: &mut Printer<'_>) {
    if !p.m.results(op).is_empty() {
        p.list(" -> (", p.m.types_of(p.m.results(op)), ")", Printer::ty);
    }
}

fn entry_arguments(m: &Module, op: Op) -> &[Value] {
    m.body(op).map_or(&[], |block| m.args(block))
}

/// Records the initial values, and gives their types to the arguments that they start.
fn set_inits(
    p: &mut Parser<'_>,
    state: &mut OpState,
    arguments: &mut [Argument<'_>],
    inits: &[Value],
    types: &[Type],
) -> Result<()> {
    p.expect_types(inits, types)?;
    arguments.iter_mut().zip(types).for_each(|(argument, &ty)| argument.ty = ty);
    state.add_operands("inits", inits);
    Ok(())
}

pub(super) fn parse_for(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let arguments = for_header(p, state)?;
    region(p, state, &arguments)?;
    p.attr_dict(state)
}

#[inline(never)]
fn for_header<'s>(p: &mut Parser<'s>, state: &mut OpState) -> Result<Vec<Argument<'s>>> {
    if p.eat("unsigned") {
        state.set_attr(&mut p.m, UNSIGNED, Unit);
    }
    let mut arguments = vec![p.argument(Type::INDEX)?];
    let mut bounds = Values::new();
    for (word, field) in RANGE_WORDS.into_iter().zip(["lower_bound", "upper_bound", "step"]) {
        p.expect(word)?;
        let bound = p.operand()?;
        state.add_operands(field, &[bound]);
        bounds.push(bound);
    }
    if p.eat("iter_args") {
        let (mut carried, inits) = p.assignments()?;
        p.expect("->")?;
        let types = p.result_types()?;
        set_inits(p, state, &mut carried, &inits, &types)?;
        arguments.append(&mut carried);
    }
    if p.eat(":") {
        arguments[0].ty = p.ty()?;
    }
    p.expect_types(&bounds, &[arguments[0].ty; 3])?;
    Ok(arguments)
}

pub(super) fn print_for(op: For, p: &mut Printer<'_>) {
    let m = p.m;
    let Some((&counter, carried)) = entry_arguments(m, op.op()).split_first() else { return };
    p.text(if op.unsigned(m).is_some() { " unsigned " } else { " " });
    p.value(counter);
    for (word, &bound) in RANGE_WORDS.into_iter().zip(m.operands(op.op())) {
        p.display(format_args!(" {word} "));
        p.value(bound);
    }
    if !carried.is_empty() {
        p.text(" iter_args");
        p.assignments(carried, op.inits(m));
        print_results(op.op(), p);
    }
    if m.type_of(counter) != Type::INDEX {
        p.text(" : ");
        p.ty(m.type_of(counter));
    }
    p.text(" ");
    p.region_after_arguments(op.body(m));
    p.attr_dict(op.op(), &[UNSIGNED]);
}

pub(super) fn parse_if(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    state.add_operands("condition", &[operand_of(p, Type::I1)?]);
    results(p, state)?;
    region(p, state, &[])?;
    if p.eat("else") {
        region(p, state, &[])?;
    }
    p.attr_dict(state)
}

pub(super) fn print_if(op: If, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.value(op.condition(m));
    print_results(op.op(), p);
    p.text(" ");
    p.region(op.then_region(m));
    if m.entry(op.else_region(m)).is_some() {
        p.text(" else ");
        p.region(op.else_region(m));
    }
    p.attr_dict(op.op(), &[]);
}

pub(super) fn parse_while(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let arguments = while_header(p, state)?;
    region(p, state, &arguments)?;
    p.expect("do")?;
    region(p, state, &[])?;
    p.attr_dict_with_keyword(state)
}

#[inline(never)]
fn while_header<'s>(p: &mut Parser<'s>, state: &mut OpState) -> Result<Vec<Argument<'s>>> {
    let (mut arguments, inits) = if p.peek("(") { p.assignments()? } else { Default::default() };
    p.expect(":")?;
    let (types, results) = p.functional_type()?;
    set_inits(p, state, &mut arguments, &inits, &types)?;
    state.add_results("results", &results);
    Ok(arguments)
}

pub(super) fn print_while(op: While, p: &mut Printer<'_>) {
    let m = p.m;
    if !op.inits(m).is_empty() {
        p.text(" ");
        p.assignments(entry_arguments(m, op.op()), op.inits(m));
    }
    p.text(" : ");
    p.functional_type(&m.types_of(op.inits(m)), &m.types_of(op.results(m)));
    p.text(" ");
    p.region_after_arguments(op.before(m));
    p.text(" do ");
    p.region(op.after(m));
    p.attr_dict_with_keyword(op.op(), &[]);
}

pub(super) fn parse_index_switch(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    state.add_operands("selector", &[operand_of(p, Type::INDEX)?]);
    p.attr_dict(state)?;
    if p.eat("->") {
        state.add_results("results", &p.types()?);
    }
    // The default is the first region and the last in text. Walks are quickest when regions are made in order.
    let default = p.m.create_region();
    state.add_region(default);
    let mut cases = Ints::new();
    while p.eat("case") {
        cases.push(p.integer()?);
        region(p, state, &[])?;
    }
    p.expect("default")?;
    let parsed = p.region(&[])?;
    p.m.move_blocks(parsed, default);
    state.set_attr(&mut p.m, "cases", cases);
    Ok(())
}

pub(super) fn print_index_switch(op: IndexSwitch, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.value(op.selector(m));
    p.attr_dict(op.op(), &["cases"]);
    if !op.results(m).is_empty() {
        p.text(" -> ");
        p.types(&m.types_of(op.results(m)));
    }
    for (case, &region) in op.cases(m).into_iter().zip(op.case_regions(m)) {
        p.newline();
        p.display(format_args!("case {case} "));
        // MLIR leaves the terminator implicit in the default alone.
        p.region_with_terminator(region);
    }
    p.newline();
    p.text("default ");
    p.region_with_terminator(op.default_region(m));
}

pub(super) fn parse_execute_region(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    results(p, state)?;
    if p.eat(NO_INLINE) {
        state.set_attr(&mut p.m, NO_INLINE, Unit);
    }
    region(p, state, &[])?;
    p.attr_dict(state)
}

pub(super) fn print_execute_region(op: ExecuteRegion, p: &mut Printer<'_>) {
    print_results(op.op(), p);
    p.text(if op.no_inline(p.m).is_some() { " no_inline " } else { " " });
    p.region(op.body(p.m));
    p.attr_dict(op.op(), &[NO_INLINE]);
}

fn counters<'s>(p: &mut Parser<'s>) -> Result<Vec<Argument<'s>>> {
    p.list("(", ")", |p| p.argument(Type::INDEX))
}

fn print_counters(op: Op, p: &mut Printer<'_>) {
    p.list(" (", entry_arguments(p.m, op).iter().copied(), ")", Printer::value);
}

pub(super) fn parse_parallel(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let counters = parallel_header(p, state)?;
    region(p, state, &counters)?;
    p.attr_dict(state)
}

#[inline(never)]
fn parallel_header<'s>(p: &mut Parser<'s>, state: &mut OpState) -> Result<Vec<Argument<'s>>> {
    if p.peek("unsigned") {
        return Err(p.unsupported(p.position(), ONLY_SIGNED));
    }
    let counters = counters(p)?;
    for (word, (field, _)) in RANGE_WORDS.into_iter().zip(RANGES) {
        p.expect(word)?;
        state.add_operands(field, &p.list::<_, Values>("(", ")", |p| operand_of(p, Type::INDEX))?);
    }
    let inits = if p.eat("init") { p.list("(", ")", Parser::operand)? } else { Values::new() };
    let types = p.optional_result_types()?;
    set_inits(p, state, &mut [], &inits, &types)?;
    Ok(counters)
}

pub(super) fn upgrade_parallel(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    match state.attr(&p.m, UNSIGNED) {
        Some(_) => Err(p.unsupported(p.op_position(), ONLY_SIGNED)),
        None => Ok(()),
    }
}

pub(super) fn print_parallel(op: Parallel, p: &mut Printer<'_>) {
    let m = p.m;
    print_counters(op.op(), p);
    let lists = RANGE_WORDS.into_iter().chain((!op.inits(m).is_empty()).then_some("init"));
    for (field, word) in lists.enumerate() {
        p.display(format_args!(" {word} "));
        p.list("(", m.operand_field(op.op(), field).iter().copied(), ")", Printer::value);
    }
    print_results(op.op(), p);
    p.text(" ");
    p.region_after_arguments(op.body(m));
    p.attr_dict(op.op(), &[]);
}

pub(super) fn parse_forall(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let (start, counters) = (p.position(), forall_header(p, state)?);
    let body = p.region(&counters)?;
    let block = p.m.entry(body).unwrap_or_else(|| p.m.add_block(body, &[]));
    if p.m.terminator(block).is_none() {
        build::end_forall(&mut Builder::new(&mut p.m, Cursor::End(block), Loc::at(start)));
    }
    state.add_region(body);
    p.attr_dict(state)
}

#[inline(never)]
fn forall_header<'s>(p: &mut Parser<'s>, state: &mut OpState) -> Result<Vec<Argument<'s>>> {
    let counters = counters(p)?;
    let is_normalized = p.eat("in");
    let defaults = [Some(0), None, Some(1)];
    for ((word, (field, attr)), default) in RANGE_WORDS.into_iter().zip(RANGES).zip(defaults) {
        if !is_normalized {
            p.expect(word)?;
        }
        let numbers = match default.filter(|_| is_normalized) {
            Some(default) => Ints::from_elem(default, counters.len()),
            None => p.list("(", ")", |p| {
                if !p.peek("%") {
                    return p.integer();
                }
                state.add_operands(field, &[operand_of(p, Type::INDEX)?]);
                Ok(DYNAMIC)
            })?,
        };
        state.set_attr(&mut p.m, attr, numbers);
    }
    if p.peek("shared_outs") {
        return Err(p.unsupported(p.position(), NO_SHARED_OUTPUTS));
    }
    Ok(counters)
}

pub(super) fn upgrade_forall(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let sizes = state.attr(&p.m, def::SEGMENT_SIZES).and_then(|sizes| p.m.read_attr::<def::I32s>(sizes));
    match sizes.as_ref().map(|sizes| &sizes.0[..]) {
        Some(&[_, _, _, outputs]) if outputs > 0 => Err(p.unsupported(p.op_position(), NO_SHARED_OUTPUTS)),
        _ => Ok(()),
    }
}

pub(super) fn print_forall(op: Forall, p: &mut Printer<'_>) {
    let m = p.m;
    print_counters(op.op(), p);
    let ranges = op.ranges(m);
    let is_normalized = ranges[0].0.iter().all(|&n| n == 0) && ranges[2].0.iter().all(|&n| n == 1);
    let (words, ranges) =
        if is_normalized { (&["in"][..], &ranges[1..]) } else { (&RANGE_WORDS[..], &ranges[..]) };
    for (word, (numbers, values)) in words.iter().zip(ranges) {
        let mut values = values.iter();
        p.display(format_args!(" {word} "));
        p.list("(", numbers, ")", |p, &number| match (number == DYNAMIC).then(|| values.next()).flatten() {
            Some(&value) => p.value(value),
            None => p.integer(number),
        });
    }
    p.text(" ");
    p.region_after_arguments(op.body(m));
    p.attr_dict(op.op(), &RANGES.map(|(_, attr)| attr));
}
