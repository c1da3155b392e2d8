//! Constants and specialization constants.

use spvlower_ir::def::{Rule, Symbol, SymbolRef};
use spvlower_ir::{
    Attr, AttrKind, Builder, Module, Op, Params, Type, TypeKind, Value, Verdict, Verifier, op,
};

use super::symbols::symbol;
use crate::instruction::{generic_instruction, raw_name};
use crate::syntax::{DIRECTIVES, has_only_declared_attributes, ops as syntax};
use crate::types::{self, Array};

op! {
    /// A constant. The writer emits it once for the module, and only if it is used.
    ///
    /// Its value is a number, a `dense` list of all its scalars, or an array with a value for each part.
    /// A part may also be `unit`, which is null, `"undef"` or a symbol.
    pub Constant = "spirv.Constant" {
        results: [result: One(Rule::Any)],
        attrs: [value: Attr],
        traits: [PURE, CONSTANT, BY_TYPES],
        syntax: (syntax::parse_constant, syntax::print_constant),
        prints_custom: |op: Op, m: &Module| has_only_declared_attributes(op, m) && constant_suits_mlir(op, m),
        generic_name: |op, m: &Module| (!constant_suits_mlir(op, m)).then(|| raw_name(Constant::DEF)),
        verify: verify_constant,
    }

    /// A composite constant whose parts, or their parts in turn, are all `value`.
    pub ConstantReplicate = "spirv.EXT.ConstantCompositeReplicate" {
        results: [result: One(Rule::Any)],
        attrs: [value: Attr],
        traits: [PURE],
        format: "` ` `[` $value `]` `:` type($result) attr-dict",
    }

    /// A value that may be anything.
    pub Undef = "spirv.Undef" {
        results: [result: One(Rule::Any)],
        traits: [PURE],
        format: "attr-dict `:` type($result)",
    }

    /// A scalar that the host may set before it runs the module.
    pub SpecConstant = "spirv.SpecConstant" {
        attrs: [sym_name: Symbol, default_value: Attr],
        traits: [SYMBOL],
        format: "$sym_name custom<SpecId>() `=` $default_value",
        directives: *DIRECTIVES,
        prints_custom: |op: Op, m: &Module| m.entries(m.attrs_of(op)).len() == 2 + usize::from(m.attr(op, "spec_id").is_some()),
        verify: verify_spec_constant,
    }

    /// A composite of specialization constants.
    pub SpecConstantComposite = "spirv.SpecConstantComposite" {
        attrs: [sym_name: Symbol, ty as "type": Type, constituents: Params],
        traits: [SYMBOL],
        format: "$sym_name custom<Parenthesized>($constituents) `:` $type",
        directives: *DIRECTIVES,
        prints_custom: has_only_declared_attributes,
    }

    /// A composite whose parts are all one specialization constant.
    pub SpecConstantReplicate = "spirv.EXT.SpecConstantCompositeReplicate" {
        attrs: [sym_name: Symbol, ty as "type": Type, constituent: SymbolRef],
        traits: [SYMBOL],
        format: "$sym_name ` ` `(` $constituent `)` `:` $type",
        prints_custom: has_only_declared_attributes,
    }

    /// The value of a specialization constant.
    pub ReferenceOf = "spirv.mlir.referenceof" {
        results: [result: One(Rule::Any)],
        attrs: [spec_const: SymbolRef],
        traits: [PURE],
        format: "$spec_const attr-dict `:` type($result)",
        verify: verify_reference,
    }

    /// An instruction on constants that is worked out when the module is specialized. Its block holds that one op
    /// and a [`Yield`].
    pub SpecConstantOperation = "spirv.SpecConstantOperation" {
        results: [result: One(Rule::Any)],
        regions: [body: One],
        traits: [RECURSIVE, SINGLE_BLOCK],
        syntax: (syntax::parse_wrapper, syntax::print_wrapper),
        prints_custom: |op: SpecConstantOperation, m: &Module| op.wrapped(m).is_some() && has_only_declared_attributes(op.op(), m),
        verify: |op: SpecConstantOperation, v: &Verifier| op.wrapped(v).map(drop).ok_or("needs one instruction and a yield".into()),
    }

    /// Ends a [`SpecConstantOperation`].
    pub Yield = "spirv.mlir.yield" {
        operands: [operand: One(Rule::Any)],
        traits: [PURE, TERMINATOR],
        parents: ["spirv.SpecConstantOperation"],
        format: "attr-dict $operand `:` type($operand)",
    }
}

impl Constant {
    /// The string that stands for an undefined part.
    pub(crate) const UNDEFINED: &str = "undef";

    /// Builds an integer or a boolean, or a vector with it in every lane.
    pub fn int(b: &mut Builder<'_>, ty: Type, value: i64) -> Value {
        // A number of the wrong kind for its type is left for the verifier to report.
        let value = match b.float_kind(b.scalar_type(ty)) {
            None => b.elements_attr(ty, &[value as u64]),
            Some(_) => b.intern_attr(AttrKind::Int(ty, value)),
        };
        Self::emit(b, ty, value)
    }

    /// Builds a float, or a vector with it in every lane.
    pub fn float(b: &mut Builder<'_>, ty: Type, value: f64) -> Value {
        let value = match b.float_kind(b.scalar_type(ty)) {
            Some(kind) => b.elements_attr(ty, &[kind.encode(value)]),
            None => b.intern_attr(AttrKind::Float(ty, value.to_bits())),
        };
        Self::emit(b, ty, value)
    }
}

impl SpecConstantOperation {
    /// The op inside.
    pub fn wrapped(self, m: &Module) -> Option<Op> {
        let first = m.first_op(m.body(self.op())?)?;
        let last = m.next_op(first).filter(|&last| m.is::<Yield>(last) && m.next_op(last).is_none())?;
        let is_yielded = m.results(first).len() == 1 && m.operands(last) == [m.result(first)];
        (is_yielded && generic_instruction(m.def(first)).is_some()).then_some(first)
    }
}

fn verify_constant(op: Constant, v: &Verifier<'_>) -> Verdict {
    let ty = v.type_of(op.result(v));
    match v.attr_type(op.value(v)) {
        Some(own) if v.bit_width(v.scalar_type(ty)).is_some() => v.expect_types("a value", &[own], &[ty]),
        _ => Ok(()),
    }
}

/// Whether MLIR takes `value` as a constant of type `ty`.
pub(crate) fn value_suits_mlir(m: &Module, value: Attr, ty: Type) -> bool {
    match (m.attr_kind(value), m.attr_type(value)) {
        (AttrKind::Array(parts), _) => Array::of(m, ty)
            .filter(|array| types::nests(m, array.element))
            .is_some_and(|array| parts.iter().all(|&part| value_suits_mlir(m, part, array.element))),
        (_, Some(own)) if own == ty => types::is_plain(m, ty),
        (_, Some(own)) => matches!(m.type_kind(own), TypeKind::Tensor { .. }) && Array::of(m, ty).is_some(),
        _ => false,
    }
}

pub(crate) fn constant_suits_mlir(op: Op, m: &Module) -> bool {
    let parts = m.attr(op, "value").zip(m.results(op).get(0));
    parts.is_some_and(|(value, result)| value_suits_mlir(m, value, m.type_of(result)))
}

fn verify_spec_constant(op: SpecConstant, v: &Verifier<'_>) -> Verdict {
    let is_scalar = matches!(v.attr_kind(op.default_value(v)), AttrKind::Int(..) | AttrKind::Float(..));
    if is_scalar { Ok(()) } else { Err("needs a boolean, an integer or a float".into()) }
}

fn verify_reference(op: ReferenceOf, v: &Verifier<'_>) -> Verdict {
    let constant = symbol(v, op.op(), op.spec_const(v))?;
    let ty = match v.cast::<SpecConstant>(constant) {
        Some(scalar) => v.attr_type(scalar.default_value(v)),
        None => v.attr_as(constant, "type").filter(|_| !v.is::<super::GlobalVariable>(constant)),
    };
    v.expect_types("a result", &[v.type_of(op.result(v))], &[ty.ok_or("needs a specialization constant")?])
}
