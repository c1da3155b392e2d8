//! The syntax of MLIR after 22. Each directive here only reads: what it finds is written back as MLIR 22 has it.

use spvlower_ir::def::{AttrClass, Directive, Unit};
use spvlower_ir::text::Parser;
use spvlower_ir::*;

use crate::arith::Rounding;

/// Declared attributes as keywords, where MLIR 22 has them in the dictionary: `alignment = 4`, `alignment(4)`,
/// `leadDimension 4` or `transpose`, with or without commas between them.
pub(crate) const CLAUSES: Directive = Directive::read_only("Clauses", parse_clauses);

/// `nneg`, which makes a negative operand poison. To drop such a promise is always right.
pub(crate) const NON_NEGATIVE: Directive = Directive::read_only("NonNegative", |p, _, _| {
    p.eat("nneg");
    Ok(())
});

/// `invariant(true)`, a promise that nothing writes the element. It is dropped too.
pub(crate) const INVARIANT: Directive = Directive::read_only("Invariant", |p, _, _| {
    if p.eat("invariant") {
        p.expect("(")?;
        p.scalar_of(Type::I1)?;
        p.expect(")")?;
    }
    Ok(())
});

/// A rounding mode on arithmetic, which in MLIR 22 always rounds to nearest even.
pub(crate) const ROUNDING: Directive = Directive::read_only("Rounding", |p, _, _| {
    if p.peek_keyword().is_none_or(|word| Rounding::DEF.value(word).is_none()) {
        return Ok(());
    }
    let (start, mode) = (p.position(), p.enum_case(Rounding::DEF)?);
    if mode == Rounding::NearestEven as u32 { Ok(()) } else { Err(p.unsupported(start, ONLY_NEAREST)) }
});

const ONLY_NEAREST: &str = "arithmetic is supported only with the rounding mode `to_nearest_even`";

/// As [`ROUNDING`], for the generic form.
pub(crate) fn upgrade_rounding(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    match state.take_attr(&p.m, "roundingmode") {
        Some(mode) if p.m.read_attr(mode) != Some(Rounding::NearestEven) => {
            Err(p.unsupported(p.op_position(), ONLY_NEAREST))
        }
        _ => Ok(()),
    }
}

fn parse_clauses(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    let fields = state.def().attrs();
    while let Some(field) = p.peek_keyword().and_then(|word| fields.iter().find(|field| field.name == word)) {
        p.expect(field.name)?;
        let is_enclosed = !p.eat("=") && p.eat("(");
        let value = match field.class {
            AttrClass::Unit => p.m.to_attr(Unit),
            AttrClass::Int(ty) => p.scalar_of(ty)?,
            _ => p.attribute()?,
        };
        state.set_attr(&mut p.m, field.name, value);
        if is_enclosed {
            p.expect(")")?;
        }
        p.eat(",");
    }
    Ok(())
}
