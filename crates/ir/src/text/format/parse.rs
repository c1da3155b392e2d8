//! Reading an op by its format.

use super::{Element, Format, Spelling, TypesOf};
use crate::def::{Arity, AttrClass, AttrField, EnumForm, Slot, Symbol, SymbolRef, Unit};
use crate::text::Parser;
use crate::*;

impl Format {
    #[inline]
    pub fn parse(&self, p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
        parse_all(&self.elements, p, state)
    }
}

fn parse_all(elements: &[Element], p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    for element in elements {
        match element {
            Element::Literal("" | " ") => {}
            Element::Literal(text) => p.expect(text)?,
            &Element::Operands(field) => operands(field, p, state)?,
            &Element::Attr(field, spelling) => attribute(field, spelling, p, state)?,
            &Element::Regions(field) => regions(state.def().regions[field].arity, p, state)?,
            &Element::Successors(field) => successors(state.def().successors[field].arity, p, state)?,
            &Element::Types(of) => types(of, p, state)?,
            &Element::FunctionalType(inputs, results) => functional_type(inputs, results, p, state)?,
            Element::AttrDict { keyword: false } => p.attr_dict(state)?,
            Element::AttrDict { keyword: true } => p.attr_dict_with_keyword(state)?,
            Element::Custom(directive, fields) => (directive.parse)(p, state, fields)?,
            Element::Optional { elements, .. } if is_next(elements, p) => parse_all(elements, p, state)?,
            Element::Optional { .. } => {}
        }
    }
    Ok(())
}

/// Whether the text goes on with the first of `elements`.
#[inline]
fn is_next(elements: &[Element], p: &Parser<'_>) -> bool {
    match elements.iter().find(|element| !matches!(element, Element::Literal("" | " "))) {
        Some(Element::Literal(text)) => p.peek(text),
        Some(Element::Operands(_)) => p.peek("%"),
        Some(Element::Regions(_)) => p.peek("{"),
        Some(Element::Successors(_)) => p.peek("^"),
        Some(&Element::Attr(field, spelling)) => match field.class {
            AttrClass::Enum(def) if spelling == Spelling::ByForm && def.form == EnumForm::Dotted => {
                p.peek("<")
            }
            AttrClass::Enum(def) => {
                p.peek("\"") || p.peek_keyword().is_some_and(|word| def.value(word).is_some())
            }
            AttrClass::Int(_) => p.peek_number() || p.peek("true") || p.peek("false"),
            AttrClass::String => p.peek("\""),
            AttrClass::Symbol | AttrClass::SymbolRef => p.peek("@"),
            AttrClass::Array | AttrClass::Ints(_) => p.peek("["),
            AttrClass::Dialect(_) => p.peek("<"),
            _ => false,
        },
        _ => false,
    }
}

#[inline]
fn operands(field: usize, p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    match state.def().operands[field].arity {
        Arity::Opt if !p.peek("%") => {}
        Arity::One | Arity::Opt => state.push_operand(field, p.operand()?),
        Arity::Many => p.operands()?.into_iter().for_each(|value| state.push_operand(field, value)),
    }
    Ok(())
}

#[inline(never)] // Keeps the frames of the recursion through regions small, as do the others.
fn attribute(field: &AttrField, spelling: Spelling, p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let attr = match field.class {
        AttrClass::Unit => p.m.to_attr(Unit),
        _ if p.peek("#") => p.attribute()?,
        AttrClass::Int(ty) => p.scalar_of(ty)?,
        AttrClass::Symbol => p.symbol().map(|name| p.m.to_attr(Symbol(name)))?,
        AttrClass::SymbolRef => p.symbol().map(|name| p.m.to_attr(SymbolRef(name)))?,
        AttrClass::Type => p.ty().map(|ty| p.m.to_attr(ty))?,
        AttrClass::Dialect(def) => (def.parse)(p)?,
        AttrClass::Ints(ty) => {
            let values = p.list("[", "]", Parser::integer::<i64>)?;
            p.m.intern_attr(AttrKind::DenseArray(ty, values))
        }
        AttrClass::Enum(def) => {
            let in_brackets = spelling == Spelling::ByForm && def.form == EnumForm::Dotted;
            let value = if in_brackets { p.angled(|p| p.enum_case(def))? } else { p.enum_case(def)? };
            def.attr(&mut p.m, value)
        }
        _ => p.attribute()?,
    };
    state.set_attr(&mut p.m, field.name, attr);
    Ok(())
}

fn regions(arity: Arity, p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let mut more = arity == Arity::One || p.peek("{");
    while more {
        state.add_region(p.region(&[])?);
        more = arity == Arity::Many && p.eat_comma_before("{");
    }
    Ok(())
}

#[inline(never)]
fn successors(arity: Arity, p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let mut more = arity == Arity::One || p.peek("^");
    while more {
        state.add_successors(&[p.successor()?]);
        more = arity == Arity::Many && p.eat_comma_before("^");
    }
    Ok(())
}

#[inline(never)]
fn types(of: TypesOf, p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let count = match of {
        TypesOf::Field(Slot::Result(field)) if state.def().results[field].arity != Arity::Many => {
            state.push_result(field, p.ty()?);
            return Ok(());
        }
        TypesOf::Field(Slot::Result(_)) | TypesOf::AllResults => {
            let types = p.types()?;
            return assign(of, &types, p, state);
        }
        TypesOf::Field(Slot::Operand(field)) => state.operands_at(field).len(),
        TypesOf::AllOperands => state.all_operands().len(),
    };
    let mut types = Types::new();
    while types.len() < count && (types.is_empty() || p.eat(",")) {
        types.push(p.ty()?);
    }
    assign(of, &types, p, state)
}

#[inline(never)]
fn functional_type(inputs: TypesOf, results: TypesOf, p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let (input_types, result_types) = p.functional_type()?;
    assign(inputs, &input_types, p, state)?;
    assign(results, &result_types, p, state)
}

#[inline]
fn assign(of: TypesOf, types: &[Type], p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let last_field = state.def().results.len().saturating_sub(1);
    match of {
        TypesOf::Field(Slot::Operand(field)) => return p.expect_types(state.operands_at(field), types),
        TypesOf::AllOperands => return p.expect_types(state.all_operands(), types),
        TypesOf::Field(Slot::Result(field)) => types.iter().for_each(|&ty| state.push_result(field, ty)),
        TypesOf::AllResults => {
            (0..).zip(types).for_each(|(index, &ty)| state.push_result(last_field.min(index), ty))
        }
    }
    Ok(())
}
