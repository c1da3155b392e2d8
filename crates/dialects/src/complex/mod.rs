//! The `complex` dialect: pairs of floats, and the functions of them.

use spvlower_ir::def::{Directive, Folded, Rule, TypeClass};
use spvlower_ir::text::Parser;
use spvlower_ir::{
    Dialect, Module, Op, OpDef, OpState, Params, Result, Type, TypeKind, Types, Verdict, Verifier, op,
};

use crate::arith::{self, FastMath};
use crate::rules::{ANY, BOOL, FLOAT};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new("complex", OPS);

#[rustfmt::skip]
const OPS: &[&OpDef] = &[
    Constant::DEF, Create::DEF, Bitcast::DEF, Re::DEF, Im::DEF, Abs::DEF, Angle::DEF, Equal::DEF, NotEqual::DEF,
    Add::DEF, Sub::DEF, Mul::DEF, Div::DEF, Neg::DEF, Conj::DEF, Sign::DEF,
    Exp::DEF, Expm1::DEF, Log::DEF, Log1p::DEF, Pow::DEF, Powi::DEF, Sqrt::DEF, Rsqrt::DEF,
    Sin::DEF, Cos::DEF, Tan::DEF, Tanh::DEF, Atan2::DEF,
];

const COMPLEX: Rule = Rule::In(&TypeClass { description: "a complex of floats", contains: is_complex });

const EXPONENT: Rule =
    Rule::In(&TypeClass { description: "an integer", contains: |m, ty| m.int_width(ty).is_some() });

fn is_complex(m: &Module, ty: Type) -> bool {
    matches!(*m.type_kind(ty), TypeKind::Complex(part) if m.float_kind(part).is_some())
}

macro_rules! unary {
    ($rule:expr; $($(#[$doc:meta])* $view:ident $name:literal $($fold:expr)?;)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [complex: One(COMPLEX)],
                results: [result: One = $rule],
                options: [fastmath: FastMath],
                traits: [PURE, UNIFORM],
                format: "$complex (`fastmath` `` $fastmath^)? attr-dict `:` type($complex)",
                $(fold: $fold,)?
            }
        )*}
    };
}

unary! {
    Rule::Element("complex");
    /// The real part.
    Re "complex.re" |op, m| fold_part(op, m, 0);
    /// The imaginary part.
    Im "complex.im" |op, m| fold_part(op, m, 1);
    /// The distance from zero.
    Abs "complex.abs";
    /// The angle from the positive real axis, from -pi to pi.
    Angle "complex.angle";
}

unary! {
    Rule::Same("complex");
    /// Negates both parts.
    Neg "complex.neg" fold_involution;
    /// Negates the imaginary part.
    Conj "complex.conj" fold_involution;
    /// The number divided by its distance from zero, or zero.
    Sign "complex.sign";
    /// The exponential.
    Exp "complex.exp";
    /// The exponential, less one.
    Expm1 "complex.expm1";
    /// The principal logarithm.
    Log "complex.log";
    /// The principal logarithm of one more than the number.
    Log1p "complex.log1p";
    /// The square root whose real part is not negative.
    Sqrt "complex.sqrt";
    /// The reciprocal of the square root.
    Rsqrt "complex.rsqrt";
    /// The sine.
    Sin "complex.sin";
    /// The cosine.
    Cos "complex.cos";
    /// The tangent.
    Tan "complex.tan";
    /// The hyperbolic tangent.
    Tanh "complex.tanh";
}

macro_rules! binary {
    ($($(#[$doc:meta])* $view:ident $name:literal;)*) => {
        op! {$(
            $(#[$doc])*
            pub $view = $name {
                operands: [lhs: One(COMPLEX), rhs: One(Rule::Same("lhs"))],
                results: [result: One = Rule::Same("lhs")],
                options: [fastmath: FastMath],
                traits: [PURE, UNIFORM],
                format: "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)",
            }
        )*}
    };
}

binary! {
    /// The sum.
    Add "complex.add";
    /// The difference.
    Sub "complex.sub";
    /// The product.
    Mul "complex.mul";
    /// The quotient.
    Div "complex.div";
    /// The principal power.
    Pow "complex.pow";
    /// `-i * log((rhs + i * lhs) / sqrt(rhs^2 + lhs^2))`.
    Atan2 "complex.atan2";
}

op! {
    /// A complex number, as an array of two floats.
    pub Constant = "complex.constant" {
        results: [result: One(COMPLEX)],
        attrs: [value: Params],
        traits: [PURE, UNIFORM, CONSTANT],
        format: "$value attr-dict `:` type($result)",
        verify: verify_constant,
    }

    /// A complex number from its parts.
    pub Create = "complex.create" {
        operands: [real: One(FLOAT), imaginary: One(Rule::Same("real"))],
        results: [result: One = Rule::Computed(infer_create)],
        traits: [PURE, UNIFORM],
        format: "$real `,` $imaginary attr-dict `:` type($result) custom<Parts>()",
        directives: [Directive::read_only("Parts", imply_parts)],
        verify: verify_create,
        fold: fold_create,
    }

    /// The same bits as, or from, an integer or a float. The real part is the low half.
    pub Bitcast = "complex.bitcast" {
        operands: [input: One(ANY)],
        results: [result: One(ANY)],
        traits: [PURE, UNIFORM],
        format: "$input attr-dict `:` type($input) `to` type($result)",
        verify: verify_bitcast,
        fold: fold_bitcast,
    }

    /// A whole power.
    pub Powi = "complex.powi" {
        operands: [lhs: One(COMPLEX), rhs: One(EXPONENT)],
        results: [result: One = Rule::Same("lhs")],
        options: [fastmath: FastMath],
        traits: [PURE, UNIFORM],
        format: "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)",
    }

    /// Whether both parts are equal.
    pub Equal = "complex.eq" {
        operands: [lhs: One(COMPLEX), rhs: One(Rule::Same("lhs"))],
        results: [result: One = BOOL],
        traits: [PURE, UNIFORM, COMMUTATIVE],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs)",
    }

    /// Whether either part differs or is NaN.
    pub NotEqual = "complex.neq" {
        operands: [lhs: One(COMPLEX), rhs: One(Rule::Same("lhs"))],
        results: [result: One = BOOL],
        traits: [PURE, UNIFORM, COMMUTATIVE],
        format: "$lhs `,` $rhs attr-dict `:` type($lhs)",
    }
}

/// The text does not state the type of the parts, which an unknown op may have made.
fn imply_parts(p: &mut Parser<'_>, state: &mut OpState, _: &[&'static str]) -> Result<()> {
    if let (&[real], &[ty]) = (state.operands("real"), state.results("result"))
        && let Some(part) = p.m.element_type(ty)
    {
        p.imply_type(real, part);
    }
    Ok(())
}

fn infer_create(m: &mut Module, state: &OpState) -> Option<Types> {
    let part = m.type_of(*state.operands("real").first()?);
    Some(Types::from_slice(&[m.intern_type(TypeKind::Complex(part))]))
}

fn verify_create(op: Create, m: &Verifier<'_>) -> Verdict {
    let (part, ty) = (m.type_of(op.real(m)), m.type_of(op.result(m)));
    if *m.type_kind(ty) == TypeKind::Complex(part) {
        return Ok(());
    }
    Err(format!("cannot make {} from parts of type {}", m.show_type(ty), m.show_type(part)))
}

fn verify_constant(op: Constant, m: &Verifier<'_>) -> Verdict {
    let (ty, parts) = (m.type_of(op.result(m)), op.value(m));
    if parts.len() == 2 && parts.iter().all(|&part| m.attr_type(part) == m.element_type(ty)) {
        return Ok(());
    }
    Err(format!("needs two floats of the element type of {}", m.show_type(ty)))
}

fn verify_bitcast(op: Bitcast, m: &Verifier<'_>) -> Verdict {
    let (from, to) = (m.type_of(op.input(m)), m.type_of(op.result(m)));
    let packs = |complex, packed| {
        let width = m.element_type(complex).and_then(|part| m.bit_width(part));
        is_complex(m, complex) && width.map(|width| 2 * width) == m.bit_width(packed)
    };
    if from == to || packs(from, to) || packs(to, from) {
        return Ok(());
    }
    let (from, to) = (m.show_type(from), m.show_type(to));
    Err(format!(
        "cannot convert {from} to {to}: one must be complex, and the other a number of the same width"
    ))
}

fn fold_part(op: Op, m: &mut Module, part: usize) -> Option<Folded> {
    let complex = m.operands(op)[0];
    if let Some(create) = m.produced_by::<Create>(complex) {
        return Some(Folded::Value(m.operands(create.op())[part]));
    }
    Some(Folded::Constant(arith::Constant::DEF, *m.as_array(m.constant(complex)?)?.get(part)?))
}

/// Folds an op that undoes another of its kind.
fn fold_involution(op: Op, m: &mut Module) -> Option<Folded> {
    let inner = m.producer(m.operands(op)[0]).filter(|&inner| m.def(inner) == m.def(op))?;
    let original = m.operands(inner)[0];
    (m.type_of(original) == m.type_of(m.result(op))).then_some(Folded::Value(original))
}

fn fold_create(op: Create, m: &mut Module) -> Option<Folded> {
    let whole = m.produced_by::<Re>(op.real(m))?.complex(m);
    (m.produced_by::<Im>(op.imaginary(m))?.complex(m) == whole).then_some(Folded::Value(whole))
}

fn fold_bitcast(op: Bitcast, m: &mut Module) -> Option<Folded> {
    let input = op.input(m);
    if m.type_of(input) == m.type_of(op.result(m)) {
        return Some(Folded::Value(input));
    }
    fold_involution(op.op(), m)
}
