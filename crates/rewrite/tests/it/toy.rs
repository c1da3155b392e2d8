//! A small dialect of integers, with one op for each thing that the drivers treat specially.

use spvlower_ir::def::{Folded, Rule, Symbol};
use spvlower_ir::*;

pub static DIALECT: Dialect = Dialect::new(
    "toy",
    &[
        Func::DEF,
        Return::DEF,
        Branch::DEF,
        Fork::DEF,
        Scope::DEF,
        Input::DEF,
        Output::DEF,
        Constant::DEF,
        Add::DEF,
        Xor::DEF,
        Sub::DEF,
        Neg::DEF,
        Double::DEF,
    ],
);

op! {
    pub Func = "toy.func" {
        attrs: [sym_name: Symbol],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL],
        format: "$sym_name $body attr-dict",
    }
    pub Return = "toy.return" {
        traits: [PURE, TERMINATOR],
        format: "attr-dict",
    }
    pub Branch = "toy.br" {
        operands: [values: Many(Rule::Any)],
        successors: [to: One],
        traits: [TERMINATOR],
        format: "$to (`(` $values^ `:` type($values) `)`)? attr-dict",
        passed_count: |op: Branch, m: &Module, _| op.values(m).len(),
    }
    pub Fork = "toy.fork" {
        successors: [to: Many],
        traits: [TERMINATOR],
        format: "`[` $to `]` attr-dict",
    }
    pub Scope = "toy.scope" {
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK, NO_TERMINATOR],
        format: "$body attr-dict",
    }
    pub Input = "toy.input" {
        results: [result: One(Rule::Any)],
        traits: [READS],
        format: "attr-dict `:` type($result)",
    }
    pub Output = "toy.output" {
        operands: [values: Many(Rule::Any)],
        format: "$values attr-dict `:` type($values)",
    }
    pub Constant = "toy.constant" {
        results: [result: One = Rule::TypeOfAttr("value")],
        attrs: [value: Attr],
        traits: [PURE, CONSTANT],
        format: "attr-dict $value",
    }
    pub Add = "toy.add" {
        operands: [lhs: One(Rule::Any), rhs: One(Rule::Same("lhs"))],
        results: [result: One = Rule::Same("lhs")],
        traits: [PURE, COMMUTATIVE],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs)",
        fold: fold_add,
    }
    pub Xor = "toy.xor" {
        operands: [lhs: One(Rule::Any), rhs: One(Rule::Same("lhs"))],
        results: [result: One = Rule::Same("lhs")],
        traits: [PURE, COMMUTATIVE],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs)",
    }
    pub Sub = "toy.sub" {
        operands: [lhs: One(Rule::Any), rhs: One(Rule::Same("lhs"))],
        results: [result: One = Rule::Same("lhs")],
        traits: [PURE],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs)",
    }
    pub Neg = "toy.neg" {
        operands: [input: One(Rule::Any)],
        results: [result: One = Rule::Same("input")],
        traits: [PURE],
        format: "$input attr-dict `:` type($input)",
    }
    pub Double = "toy.double" {
        operands: [input: One(Rule::Any)],
        results: [result: One = Rule::Same("input")],
        traits: [PURE],
        format: "$input attr-dict `:` type($input)",
    }
}

fn fold_add(op: Add, m: &mut Module) -> Option<Folded> {
    match (m.constant_int(op.lhs(m)), m.constant_int(op.rhs(m))?) {
        (Some(a), b) => {
            let ty = m.type_of(op.result(m));
            Some(Folded::Constant(Constant::DEF, m.int_attr(ty, a.wrapping_add(b))))
        }
        (None, 0) => Some(Folded::Value(op.lhs(m))),
        (None, _) => None,
    }
}
