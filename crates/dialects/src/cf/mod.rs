//! The `cf` dialect: branches between the blocks of a region.

mod switch;

use spvlower_ir::def::I32s;
use spvlower_ir::text::{Parser, Printer};
use spvlower_ir::*;

pub use switch::Switch;

use crate::rules::{ANY, BOOL};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("cf", &[Br::DEF, CondBr::DEF, Switch::DEF, Assert::DEF]);

op! {
    /// Goes to a block.
    pub Br = "cf.br" {
        operands: [arguments: Many(ANY)],
        successors: [dest: One],
        traits: [PURE, TERMINATOR],
        format: "$dest (`(` $arguments^ `:` type($arguments) `)`)? attr-dict",
        passed_count: |op: Op, m: &Module, _| m.operands(op).len(),
    }

    /// Goes to one of two blocks.
    pub CondBr = "cf.cond_br" {
        operands: [condition: One(BOOL), true_arguments: Many(ANY), false_arguments: Many(ANY)],
        options: [branch_weights: I32s],
        successors: [true_dest: One, false_dest: One],
        traits: [PURE, TERMINATOR],
        syntax: (parse_cond_br, print_cond_br),
        passed_count: |op: Op, m: &Module, index: usize| m.operand_field(op, 1 + index).len(),
        verify: verify_cond_br,
    }

    /// Stops the program with a message unless a condition holds.
    pub Assert = "cf.assert" {
        operands: [condition: One(BOOL)],
        attrs: [message as "msg": Name],
        format: "$condition `,` $msg attr-dict",
    }
}

fn verify_cond_br(op: CondBr, v: &Verifier<'_>) -> Verdict {
    match op.branch_weights(v) {
        Some(I32s(weights)) if !matches!(weights.len(), 0 | 2) => Err("needs two branch weights".into()),
        _ => Ok(()),
    }
}

fn parse_cond_br(p: &mut Parser<'_>, state: &mut OpState) -> Result<()> {
    let condition = p.operand()?;
    p.expect_types(&[condition], &[Type::I1])?;
    state.add_operands("condition", &[condition]);
    if p.eat("weights") {
        p.expect("(")?;
        let weights = p.list("[", "]", |p| p.integer::<i32>().map(i64::from))?;
        p.expect(")")?;
        state.set_attr(&mut p.m, "branch_weights", I32s(weights));
    }
    for field in ["true_arguments", "false_arguments"] {
        p.expect(",")?;
        let (dest, arguments) = p.successor_with_operands()?;
        state.add_successors(&[dest]);
        state.add_operands(field, &arguments);
    }
    p.attr_dict(state)
}

fn print_cond_br(op: CondBr, p: &mut Printer<'_>) {
    let m = p.m;
    p.text(" ");
    p.value(op.condition(m));
    if let Some(I32s(weights)) = op.branch_weights(m) {
        p.list(" weights([", weights, "])", Printer::integer);
    }
    for (dest, arguments) in m.edges(op.op()) {
        p.text(", ");
        p.successor_with_operands(dest, arguments);
    }
    p.attr_dict(op.op(), &["branch_weights"]);
}
