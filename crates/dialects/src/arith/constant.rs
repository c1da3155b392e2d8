//! `arith.constant`, and short ways to make one.

use spvlower_ir::def::Rule;
use spvlower_ir::{Attr, AttrKind, Builder, Signedness, Type, TypeKind, Value, Verdict, Verifier, op};

op! {
    /// An integer, a float, or a vector or tensor of them, which may still have to be
    /// [decoded](spvlower_ir::Module::decode).
    pub Constant = "arith.constant" {
        results: [result: One = Rule::TypeOfAttr("value")],
        attrs: [value: Attr],
        traits: [PURE, UNIFORM, CONSTANT, DEFERS_CONSTANTS, BY_TYPES],
        format: "attr-dict $value",
        verify: verify,
    }
}

impl Constant {
    /// An integer or `index` of type `ty`, wrapped to its width. A vector type gives a splat.
    pub fn int(b: &mut Builder<'_>, ty: Type, value: i64) -> Value {
        if b.float_kind(b.scalar_type(ty)).is_some() {
            return Self::misfit(b, AttrKind::Int(ty, value));
        }
        Self::elements(b, ty, &[value as u64])
    }

    /// A constant whose value is of the wrong kind for its type, for the verifier to report.
    fn misfit(b: &mut Builder<'_>, value: AttrKind) -> Value {
        let value = b.intern_attr(value);
        Self::emit(b, value)
    }

    /// An `index`.
    pub fn index(b: &mut Builder<'_>, value: i64) -> Value {
        Self::int(b, Type::INDEX, value)
    }

    /// An `i1`.
    pub fn bool(b: &mut Builder<'_>, value: bool) -> Value {
        Self::int(b, Type::I1, value.into())
    }

    /// A float, rounded to `ty`. A vector type gives a splat.
    pub fn float(b: &mut Builder<'_>, ty: Type, value: f64) -> Value {
        match b.float_kind(b.scalar_type(ty)) {
            Some(kind) => Self::elements(b, ty, &[kind.encode(value)]),
            None => Self::misfit(b, AttrKind::Float(ty, value.to_bits())),
        }
    }

    /// Zero of any integer, float or vector type.
    pub fn zero(b: &mut Builder<'_>, ty: Type) -> Value {
        Self::elements(b, ty, &[0])
    }

    /// A constant of type `ty` from the bits of its elements: all of them, or one for a splat.
    pub fn elements(b: &mut Builder<'_>, ty: Type, bits: &[u64]) -> Value {
        let value = b.elements_attr(ty, bits);
        Self::emit(b, value)
    }
}

fn verify(op: Constant, m: &Verifier<'_>) -> Verdict {
    let ty = m.type_of(op.result(m));
    match m.type_kind(ty) {
        TypeKind::Int { signedness: Signedness::Signed | Signedness::Unsigned, .. } => {
            Err(format!("needs a signless integer type, but has {}", m.show_type(ty)))
        }
        _ => Ok(()),
    }
}
