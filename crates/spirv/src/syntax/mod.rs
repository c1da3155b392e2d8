//! MLIR's text for the dialect, where a format string cannot express it. Here are the pieces that formats name.

pub(crate) mod attrs;
pub(crate) mod ops;
pub(crate) mod types;

use spvlower_ir::def::{AttrClass, Directive, EnumDef, SEGMENT_SIZES, SymbolRef};
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::{AttrKind, Module, Op, OpDef, OpState, Params, Result, Type};

use crate::grammar::Kind;
use crate::types::Pointer;
use crate::{Case, StorageClass};

type Fields<'a> = &'a [&'static str];

pub(crate) static DIRECTIVES: &[Directive; 11] = &[
    Directive { name: "Access", parse: parse_access, print: print_access },
    Directive { name: "Bind", parse: parse_bind, print: print_bind },
    Directive { name: "Control", parse: parse_control, print: print_control },
    Directive { name: "ImageOperands", parse: parse_access, print: print_access },
    Directive { name: "InFunction", parse: parse_in_function, print: |_, _, _| {} },
    Directive { name: "Parenthesized", parse: parse_parenthesized, print: print_parenthesized },
    Directive { name: "Pointee", parse: |p, _, _| p.ty().map(drop), print: print_pointee },
    Directive { name: "Pointer", parse: parse_pointer, print: print_pointer },
    Directive { name: "Requires", parse: parse_requires, print: print_requires },
    Directive { name: "SpecId", parse: parse_spec_id, print: print_spec_id },
    Directive { name: "Tail", parse: parse_tail, print: print_tail },
];

/// For an op whose syntax has no place for other attributes.
pub(crate) fn has_only_declared_attributes(op: Op, m: &Module) -> bool {
    let is_declared =
        |name| name == SEGMENT_SIZES || m.def(op).attrs().iter().any(|field| field.name == name);
    m.entries(m.attrs_of(op)).iter().all(|entry| is_declared(m.str(entry.name)))
}

/// A bare or quoted case of an enumeration, in any of its spellings.
fn parse_case<T>(p: &mut Parser<'_>, kind: Kind, convert: fn(u32) -> Option<T>) -> Result<T> {
    let (start, name) = (p.position(), p.keyword_or_string()?);
    let unknown = || p.error_at(start, format!("`{}` is no {}", name.escape_debug(), kind.name()));
    kind.parse(&name).and_then(convert).ok_or_else(unknown)
}

fn print_case(p: &mut Printer<'_>, kind: Kind, value: u32) {
    p.text(kind.enumerant(value).map_or("?", |case| case.name()));
}

fn enumeration(def: &OpDef, attribute: &str) -> Option<&'static EnumDef> {
    match def.attrs().iter().find(|field| field.name == attribute)?.class {
        AttrClass::Enum(def) => Some(def),
        _ => None,
    }
}

fn parse_enum_attr(p: &mut Parser<'_>, state: &mut OpState, name: &str, is_present: bool) -> Result<()> {
    if let Some(def) = enumeration(state.def(), name) {
        let value = if is_present { p.enum_case(def)? } else { 0 };
        let attr = def.attr(&mut p.m, value);
        state.set_attr(&mut p.m, name, attr);
    }
    Ok(())
}

fn enum_attr(m: &Module, op: Op, name: &str) -> Option<(&'static EnumDef, u32)> {
    match *m.attr_kind(m.attr(op, name)?) {
        AttrKind::Enum(def, value) => Some((def, value)),
        _ => None,
    }
}

/// `["Volatile|Aligned", 4], ["None"]`. The fields are masks, each followed by its alignment if it can have one.
fn parse_access(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    for (index, fields) in fields.chunks(2).enumerate() {
        if (index > 0 && !p.eat_comma_before("[")) || !p.eat("[") {
            break;
        }
        parse_enum_attr(p, state, fields[0], true)?;
        if let Some(alignment) = fields.get(1).filter(|_| p.eat(",")) {
            let value: u32 = p.integer()?;
            state.set_attr(&mut p.m, alignment, value);
        }
        p.expect("]")?;
    }
    Ok(())
}

fn print_access(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    for (index, fields) in fields.chunks(2).enumerate() {
        let Some((def, mask)) = enum_attr(p.m, op, fields[0]) else { return };
        p.list(if index > 0 { ", [\"" } else { " [\"" }, [mask], "\"", |p, mask| p.enum_case(def, mask));
        if let Some(alignment) = fields.get(1).and_then(|name| p.m.attr_as::<u32>(op, name)) {
            p.list(", ", [alignment], "", Printer::integer);
        }
        p.text("]");
    }
}

/// `bind(set, binding)`
fn parse_bind(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    if p.eat("bind") {
        for (before, field) in ["(", ","].into_iter().zip(fields) {
            p.expect(before)?;
            let number: u32 = p.integer()?;
            state.set_attr(&mut p.m, field, number);
        }
        p.expect(")")?;
    }
    Ok(())
}

fn print_bind(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    if let (Some(set), Some(binding)) = (p.m.attr_as::<u32>(op, fields[0]), p.m.attr_as(op, fields[1])) {
        p.list(" bind(", [set, binding], ")", Printer::integer);
    }
}

/// `control(Unroll)`, or nothing for `None`.
fn parse_control(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    if !p.eat("control") {
        return parse_enum_attr(p, state, fields[0], false);
    }
    p.expect("(")?;
    parse_enum_attr(p, state, fields[0], true)?;
    p.expect(")")
}

fn print_control(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    if let Some((def, mask @ 1..)) = enum_attr(p.m, op, fields[0]) {
        p.list(" control(", [mask], ")", |p, mask| p.enum_case(def, mask));
    }
}

fn parse_in_function(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    state.set_attr(&mut p.m, fields[0], Case(StorageClass::Function));
    Ok(())
}

/// `(@a, @b)`
fn parse_parenthesized(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    let list: Params = p.list("(", ")", Parser::attribute)?;
    state.set_attr(&mut p.m, fields[0], list);
    Ok(())
}

fn print_parenthesized(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    p.list(" (", p.m.attr_as::<Params>(op, fields[0]).unwrap_or_default(), ")", Printer::attribute);
}

fn pointer_in(m: &Module, op: Op, field: &str) -> Option<Pointer> {
    Pointer::of(m, m.type_of(*m.operands_named(op, field).first()?))
}

fn print_pointee(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    p.text(" ");
    p.ty(pointer_in(p.m, op, fields[0]).map_or(Type::NONE, |pointer| pointer.pointee));
}

/// `"StorageBuffer" %pointer`
fn parse_pointer(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    let start = p.position();
    let stated =
        p.peek("\"").then(|| parse_case(p, Kind::StorageClass, StorageClass::from_u32)).transpose()?;
    let value = p.operand()?;
    state.add_operands(fields[0], &[value]);
    match stated.zip(Pointer::of(&p.m, p.m.type_of(value))) {
        Some((stated, Pointer { class, .. })) if stated != class => {
            Err(p.error_at(start, format!("this pointer is to {class:?} storage")))
        }
        _ => Ok(()),
    }
}

fn print_pointer(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    let class = pointer_in(p.m, op, fields[0]).map(|pointer| pointer.class);
    p.list(" \"", class, "\" ", |p, class| print_case(p, Kind::StorageClass, class as u32));
    p.values(p.m.operands_named(op, fields[0]));
}

/// `requires #spirv.vce<...>`
fn parse_requires(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    if p.eat("requires") {
        let vce = p.attribute()?;
        state.set_attr(&mut p.m, fields[0], vce);
    }
    Ok(())
}

fn print_requires(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    if let Some(vce) = p.m.attr(op, fields[0]) {
        p.list(" requires ", [vce], "", Printer::attribute);
    }
}

/// `spec_id(7)`
fn parse_spec_id(p: &mut Parser<'_>, state: &mut OpState, _: Fields<'_>) -> Result<()> {
    if p.eat("spec_id") {
        p.expect("(")?;
        let id: u32 = p.integer()?;
        state.set_attr(&mut p.m, "spec_id", id);
        p.expect(")")?;
    }
    Ok(())
}

fn print_spec_id(op: Op, p: &mut Printer<'_>, _: Fields<'_>) {
    if let Some(id) = p.m.attr(op, "spec_id").and_then(|id| p.m.as_int(id)) {
        p.list(" spec_id(", [id as u32], ")", Printer::integer);
    }
}

/// Symbols or 32-bit numbers, each after a comma.
fn parse_tail(p: &mut Parser<'_>, state: &mut OpState, fields: Fields<'_>) -> Result<()> {
    let mut list = Params::new();
    while p.eat(",") {
        list.push(match p.peek("@") {
            true => p.symbol().map(|name| p.m.to_attr(SymbolRef(name)))?,
            false => p.scalar_of(Type::I32)?,
        });
    }
    state.set_attr(&mut p.m, fields[0], list);
    Ok(())
}

fn print_tail(op: Op, p: &mut Printer<'_>, fields: Fields<'_>) {
    for item in p.m.attr_as::<Params>(op, fields[0]).unwrap_or_default() {
        p.text(", ");
        match p.m.as_int(item) {
            Some(number) => p.integer(number),
            None => p.attribute(item),
        }
    }
}
