//! Ops and types of a user's dialect.

use spvlower::dialects::rules::{ANY, FLOAT_LIKE};
use spvlower::ir::Dialect;
use spvlower::ir::def::{Rule, TypeDef};
use spvlower::prelude::*;
use spvlower_run::{Meanings, Number, Runner};

use crate::{call, shown};

static LEVEL: TypeDef =
    TypeDef { name: "own.level", parse: |p| Ok(p.m.dialect_type(&LEVEL, &[])), print: |_, _| {} };

spvlower::op! {
    /// The operand times a whole number, as a level.
    Scale = "own.scale" {
        operands: [input: One(FLOAT_LIKE)],
        results: [output: One(ANY)],
        attrs: [factor: i64],
    }

    /// Stores a number, and gives the one that it replaced.
    Swap = "own.swap" {
        operands: [value: One(ANY), cell: One(ANY)],
        results: [old: One = Rule::Same("value")],
    }
}

static OWN: Dialect = Dialect::new("own", &[Scale::DEF, Swap::DEF]).with_types(&[&LEVEL]);

const SOURCE: &str = r#"func.func @main(%x: f32, %cell: memref<!own.level>) -> !own.level {
  %level = "own.scale"(%x) <{factor = 10 : i64}> : (f32) -> !own.level
  %old = "own.swap"(%level, %cell) : (!own.level, memref<!own.level>) -> !own.level
  return %old : !own.level
}"#;

fn run(meanings: Meanings) -> spvlower::Result<Vec<String>> {
    let module = Compiler::new().dialect(&OWN).parse("own.mlir", SOURCE)?;
    Ok(shown(&Runner::new().meanings(meanings).run(module, &call("2.5 iota"), &mut std::io::sink())?))
}

fn without_swap() -> Meanings {
    Meanings::new().type_rule(|m, ty| m.type_params(ty, &LEVEL).map(|_| Type::I8)).elementwise(
        |op: Scale, m| {
            let factor = op.factor(m) as f64;
            move |x: &[Number]| Number::Float(x[0].as_f64() * factor)
        },
    )
}

#[test]
fn an_op_means_a_function_or_other_ops() {
    let meanings = without_swap().expansion(|op: Swap, b| {
        let (value, cell) = (op.value(b), op.cell(b));
        let old = memref::Load::emit(b, cell, &[]);
        memref::Store::emit(b, value, cell, &[]);
        [old]
    });
    assert_eq!(run(meanings).unwrap(), ["25", "0"]);
}

#[test]
fn a_missing_or_wrong_meaning_is_an_error_at_the_op() {
    let endless = |op: Swap, b: &mut Builder<'_>| {
        let (value, cell) = (op.value(b), op.cell(b));
        [Swap::emit(b, value, cell)]
    };
    let cases = [
        (without_swap(), "cannot be run"),
        (
            without_swap().expansion(|op: Swap, b| [op.cell(b)]),
            "has a meaning whose values do not have the types",
        ),
        (without_swap().expansion(endless), "has a meaning that expands without end"),
    ];
    for (meanings, words) in cases {
        let error = run(meanings).unwrap_err().to_string();
        assert!(error.starts_with(&format!("own.mlir:3:10: error: 'own.swap' {words}")), "{error}");
    }
}
