//! A small dialect with one op for each thing that the IR treats specially.

use spvlower_ir::def::{EnumForm, Rule, Symbol, SymbolRef};
use spvlower_ir::*;

pub static DIALECT: Dialect = Dialect::new(
    "toy",
    &[
        Func::DEF,
        Return::DEF,
        Call::DEF,
        Constant::DEF,
        Add::DEF,
        Branch::DEF,
        Fork::DEF,
        Scope::DEF,
        Yield::DEF,
        Sealed::DEF,
        Pack::DEF,
    ],
)
.with_enums(&[Side::DEF, Edges::DEF])
.with_kernels(&["kernel"], |m, op| m.attr(op, "kernel").is_some());

enum_attr! {
    pub enum Side = "toy.side", EnumForm::Bracketed { Left = 0 "left", Right = 1 "right" }
}
enum_attr! {
    pub flags Edges = "toy.edges", ", " { NONE = 0 "none", TOP = 1 "top", BOTTOM = 2 "bottom" }
}

op! {
    pub Func = "toy.func" {
        attrs: [sym_name: Symbol],
        regions: [body: One],
        traits: [ISOLATED, SYMBOL],
        format: "$sym_name attr-dict-with-keyword $body",
    }
    pub Return = "toy.return" {
        operands: [values: Many(Rule::Any)],
        traits: [TERMINATOR],
        format: "attr-dict ($values^ `:` type($values))?",
    }
    pub Call = "toy.call" {
        attrs: [callee: SymbolRef],
        format: "$callee attr-dict",
        verify: |op: Call, v: &Verifier<'_>| {
            v.symbol(op.op(), op.callee(v).0).map(drop).ok_or_else(|| "calls nothing".into())
        },
    }
    pub Constant = "toy.constant" {
        results: [result: One = Rule::TypeOfAttr("value")],
        attrs: [value: Attr],
        traits: [PURE, CONSTANT, DEFERS_CONSTANTS],
        format: "attr-dict $value",
    }
    pub Add = "toy.add" {
        operands: [lhs: One(Rule::Same("sum")), rhs: One(Rule::Same("sum"))],
        results: [sum: One(Rule::Any)],
        options: [edges: Edges],
        traits: [PURE],
        format: "$lhs `,` $rhs (`edges` `` $edges^)? attr-dict `:` type($sum)",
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
        traits: [RECURSIVE, SINGLE_BLOCK],
        terminator: Yield,
        format: "$body attr-dict",
    }
    pub Yield = "toy.yield" {
        traits: [PURE, TERMINATOR],
        parents: ["toy.scope"],
        format: "attr-dict",
    }
    pub Sealed = "toy.sealed" {
        operands: [input: One(Rule::Any)],
        regions: [body: One],
        traits: [ISOLATED, NO_TERMINATOR],
        format: "$input `:` type($input) $body attr-dict",
    }
    pub Pack = "toy.pack" {
        operands: [front: Many(Rule::Is(Type::I32)), back: Opt(Rule::Is(Type::I32))],
        attrs: [side: Side],
        format: "$side `[` $front `]` (`and` $back^)? attr-dict",
    }
}
