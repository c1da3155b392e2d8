//! The `ub` dialect: values and places that a correct program does not depend on.

use spvlower_ir::def::{AttrDef, Directive};
use spvlower_ir::{Attr, Dialect, op};

use crate::rules::ANY;

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("ub", &[Poison::DEF, Unreachable::DEF]).with_attrs(&[&POISON]);

static POISON: AttrDef =
    AttrDef { name: "ub.poison", parse: |p| Ok(p.m.dialect_attr(&POISON, &[])), print: |_, _| {} };

/// `<#ub.poison>`, which may be left out. There is no other kind, so it is not written.
const KIND: Directive = Directive {
    name: "Kind",
    parse: |p, _, _| {
        if p.peek("<") {
            p.angled(|p| p.attribute())?;
        }
        Ok(())
    },
    print: |_, _, _| {},
};

op! {
    /// A value that may be anything.
    pub Poison = "ub.poison" {
        results: [result: One(ANY)],
        options: [value: Attr],
        traits: [PURE, UNIFORM],
        format: "attr-dict custom<Kind>($value) `:` type($result)",
        directives: [KIND],
    }

    /// A place that is never reached.
    pub Unreachable = "ub.unreachable" {
        traits: [TERMINATOR],
        format: "attr-dict",
    }
}
