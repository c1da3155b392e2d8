//! Checks one op against the fields that its definition declares.

use crate::def::{Arity, Field, Link, Rule, SEGMENT_SIZES, Slot};
use crate::*;

#[inline]
pub(crate) fn check_fields(m: &Module, op: Op) -> Verdict {
    let def = m.def(op);
    if !def.has(Traits::UNCHECKED_COUNTS) {
        check_counts(m, op, def)?;
    }
    check_attrs(m, op, def)?;
    if def.operands.is_empty() && def.results.is_empty() {
        return Ok(());
    }
    let plan = def.plan();
    for (index, (field, &link)) in def.operands.iter().zip(&plan.operand_links).enumerate() {
        if !matches!(field.rule, Rule::Any) {
            check_types(m, op, field, link, m.operand_field(op, index).iter().copied())?;
        }
    }
    for (index, (field, &link)) in def.results.iter().zip(&plan.result_links).enumerate() {
        if !matches!(field.rule, Rule::Any) {
            check_types(m, op, field, link, m.result_field(op, index).iter())?;
        }
    }
    Ok(())
}

#[inline]
fn check_counts(m: &Module, op: Op, def: &OpDef) -> Verdict {
    if def.has_segments() {
        check_segments(m, op, def)?;
    } else {
        check_count("operands", def.operands, m.operands(op).len())?;
    }
    check_count("results", def.results, m.results(op).len())?;
    check_count("regions", def.regions, m.regions(op).len())?;
    check_count("successors", def.successors, m.successors(op).len())
}

#[inline]
fn check_count(what: &str, fields: &[Field], count: usize) -> Verdict {
    let with = |arity| fields.iter().filter(|field| field.arity == arity).count();
    if count == fields.len() {
        return Ok(());
    }
    let (least, optional, many) = (with(Arity::One), with(Arity::Opt), with(Arity::Many));
    match count.checked_sub(least) {
        Some(0) => Ok(()),
        Some(extra) if many > 0 && optional == 0 && extra % many == 0 => Ok(()),
        None if optional + many > 0 => Err(format!("needs at least {least} {what}, but has {count}")),
        _ => Err(format!("needs {} {what}, but has {count}", fields.len())),
    }
}

fn check_segments(m: &Module, op: Op, def: &OpDef) -> Verdict {
    let fits = |(field, &size): (&Field, &i64)| match field.arity {
        Arity::One => size == 1,
        Arity::Opt => size == 0 || size == 1,
        Arity::Many => size >= 0,
    };
    let sizes = m.segment_sizes(op).unwrap_or_default();
    let sound = sizes.len() == def.operands.len()
        && def.operands.iter().zip(sizes).all(fits)
        && sizes.iter().sum::<i64>() == m.operands(op).len() as i64;
    if sound { Ok(()) } else { Err(format!("needs an `{SEGMENT_SIZES}` that fits its operands")) }
}

#[inline]
fn check_attrs(m: &Module, op: Op, def: &OpDef) -> Verdict {
    let attrs = m.attrs_of(op);
    let mut unmatched = m.entries(attrs).len();
    for field in def.attrs {
        let found = if unmatched > 0 { m.lookup(attrs, field.name) } else { None };
        unmatched -= usize::from(found.is_some());
        match found {
            None if field.required => return Err(format!("needs the attribute `{}`", field.name)),
            Some(attr) if !field.class.admits(m, attr) => {
                let wanted = field.class.describe(m);
                return Err(format!(
                    "needs `{}` to be {wanted}, but it is {}",
                    field.name,
                    m.show_attr(attr)
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

#[inline]
fn check_types(
    m: &Module,
    op: Op,
    field: &Field,
    link: Option<(Link, Slot)>,
    values: impl ExactSizeIterator<Item = Value>,
) -> Verdict {
    let source = |slot, index| match slot {
        Slot::Operand(field) => m.operand_field(op, field).get(index).copied(),
        Slot::Result(field) => m.result_field(op, field).get(index),
    };
    let itemwise = link
        .filter(|&(_, slot)| field.arity == Arity::Many && source_field(m, op, slot).arity == Arity::Many);
    if let Some((_, slot)) = itemwise
        && m.slot_types(op, slot).len() != values.len()
    {
        return Err(format!("needs as many `{}` as `{}`", field.name, source_field(m, op, slot).name));
    }
    for (index, value) in values.enumerate() {
        let ty = m.type_of(value);
        let from = link.and_then(|(_, slot)| source(slot, if itemwise.is_some() { index } else { 0 }));
        let from = from.map(|value| m.type_of(value));
        let holds = match (field.rule, from) {
            (Rule::Is(wanted), _) => ty == wanted,
            (Rule::In(class), _) => (class.contains)(m, ty),
            (Rule::TypeOfAttr(name), _) => m.attr(op, name).and_then(|attr| m.attr_type(attr)) == Some(ty),
            (Rule::Same(_), Some(from)) => ty == from,
            (Rule::Element(_), Some(from)) => m.element_type(from) == Some(ty),
            (Rule::Mask(_), Some(from)) => m.scalar_type(ty) == Type::I1 && m.shape(ty) == m.shape(from),
            _ => true,
        };
        if !holds && !may_hold(m, field.rule, ty, from) {
            return Err(explain(m, field, ty, from));
        }
    }
    Ok(())
}

/// Whether a rule that seems broken may hold all the same, for all that is known of the types.
#[cold]
fn may_hold(m: &Module, rule: Rule, ty: Type, from: Option<Type>) -> bool {
    match (rule, from) {
        (_, Some(Type::UNKNOWN)) => true,
        (Rule::Same(_), Some(from)) => m.may_be_same(ty, from),
        (Rule::Element(_), Some(from)) => {
            m.element_type(from).is_some_and(|element| m.may_be_same(ty, element))
        }
        _ => ty == Type::UNKNOWN,
    }
}

fn source_field(m: &Module, op: Op, slot: Slot) -> &'static Field {
    match slot {
        Slot::Operand(index) => &m.def(op).operands[index],
        Slot::Result(index) => &m.def(op).results[index],
    }
}

#[cold]
fn explain(m: &Module, field: &Field, found: Type, from: Option<Type>) -> String {
    let from = m.show_type(from.unwrap_or(Type::NONE));
    let wanted = match field.rule {
        Rule::Is(ty) => m.show_type(ty),
        Rule::In(class) => class.description.to_owned(),
        Rule::TypeOfAttr(name) => format!("of the type of its attribute `{name}`"),
        Rule::Same(name) => format!("{from}, as `{name}` is"),
        Rule::Element(name) => format!("the element type of `{name}`, {from}"),
        Rule::Mask(name) => format!("i1 in the shape of `{name}`, {from}"),
        Rule::Any | Rule::Computed(_) => String::new(),
    };
    format!("needs `{}` to be {wanted}, but it is {}", field.name, m.show_type(found))
}
