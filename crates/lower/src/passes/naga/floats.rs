//! What naga loses of floats: NaN and infinity, and the promise that arithmetic happens as it is written.

use spvlower_ir::{Attrs, FloatKind, Module, Op, Result, Type, Value, Values};

use spvlower_spirv::{Gl, Opcode, gl, gl_of, opcode_of, ops};

use super::Respelling;

const F32: FloatKind = FloatKind::F32;

/// Whether the result of `op` must be hidden from the driver's optimizer, since `op` may not be contracted or reordered
/// and has a user that it could be merged with.
pub(super) fn needs_fence(m: &Module, op: Op) -> bool {
    use Opcode::*;
    let is_fused = |op| gl_of(m.def(op)) == Some(Gl::Fma);
    let is_arithmetic = |op| {
        matches!(opcode_of(m.def(op)), Some(FAdd | FSub | FMul | FDiv | FConvert | ConvertSToF | ConvertUToF))
    };
    if !(is_arithmetic(op) || is_fused(op)) || m.attr(op, "no_contraction").is_none() {
        return false;
    }
    let could_merge = |user: Op| match opcode_of(m.def(user)) {
        _ if is_arithmetic(user) => true,
        // A chain of fused products, which is what a matrix product is made of, stays as it is.
        _ if is_fused(op) => false,
        _ if gl_of(m.def(user)).is_some() => is_fused(user),
        Some(Store | Bitcast) => false,
        _ => true,
    };
    m.uses(m.result(op)).any(|each| could_merge(each.user))
}

impl Respelling<'_> {
    /// What takes the place of `old`, if that is a float instruction or a constant that naga would misread.
    pub(super) fn float(&mut self, old: Op) -> Result<Option<Value>> {
        use Opcode::*;
        let (def, operands) = (self.b.def(old), Values::from_slice(self.b.operands(old)));
        Ok(Some(match (opcode_of(def), gl_of(def), &operands[..]) {
            _ if def == ops::Constant::DEF => return Ok(self.non_finite(self.b.result(old))),
            (Some(FUnordLessThan), _, &[a, b]) => self.fails(FOrdGreaterThanEqual, a, b),
            (Some(FUnordLessThanEqual), _, &[a, b]) => self.fails(FOrdGreaterThan, a, b),
            (Some(FUnordGreaterThan), _, &[a, b]) => self.fails(FOrdLessThanEqual, a, b),
            (Some(FUnordGreaterThanEqual), _, &[a, b]) => self.fails(FOrdLessThan, a, b),
            (Some(FUnordNotEqual), _, &[a, b]) => self.fails(FOrdEqual, a, b),
            (Some(FOrdNotEqual), _, &[a, b]) => self.differ(a, b),
            (Some(FUnordEqual), _, &[a, b]) => {
                let differ = self.differ(a, b);
                self.emit(LogicalNot, self.b.type_of(differ), &[differ])
            }
            // WGSL has neither test.
            (Some(IsNan), _, &[x]) => self.is_nan(x),
            (Some(IsInf), _, &[x]) => self.is_infinite(x),
            (_, Some(Gl::NMax), &[a, b]) => self.extreme(FOrdGreaterThan, a, b),
            (_, Some(Gl::NMin), &[a, b]) => self.extreme(FOrdLessThan, a, b),
            (_, Some(Gl::NClamp), &[x, least, most]) => {
                let raised = self.extreme(FOrdGreaterThan, x, least);
                self.extreme(FOrdLessThan, raised, most)
            }
            (Some(Bitcast), _, &[x]) => return self.regrouped(old, x),
            _ => return Ok(None),
        }))
    }

    fn compare(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let truth = self.shaped_like(a, Type::I1);
        self.emit(opcode, truth, &[a, b])
    }

    /// Whether the ordered comparison `opcode` does not hold.
    fn fails(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let holds = self.compare(opcode, a, b);
        self.emit(Opcode::LogicalNot, self.b.type_of(holds), &[holds])
    }

    fn either(&mut self, a: Value, b: Value) -> Value {
        self.emit(Opcode::Select, self.b.type_of(a), &[a, a, b])
    }

    /// Whether neither is a NaN, and they differ. What `!=` makes of a NaN depends on naga's back end.
    fn differ(&mut self, a: Value, b: Value) -> Value {
        let [less, greater] =
            [Opcode::FOrdLessThan, Opcode::FOrdGreaterThan].map(|test| self.compare(test, a, b));
        self.either(less, greater)
    }

    /// Compares the magnitude of the f32 `x` with infinity, as integers.
    fn compare_with_infinity(&mut self, opcode: Opcode, x: Value) -> Value {
        let (words, format) = (self.shaped_like(x, Type::I32), F32.format());
        let [mask, infinity] =
            [format.sign_mask() - 1, format.exponent_mask()].map(|bits| self.constant(words, &[bits]));
        let bits = self.emit(Opcode::Bitcast, words, &[x]);
        let magnitude = self.emit(Opcode::BitwiseAnd, words, &[bits, mask]);
        self.compare(opcode, magnitude, infinity)
    }

    fn kind_of(&self, x: Value) -> Option<FloatKind> {
        self.b.float_kind(self.b.scalar_type(self.b.type_of(x)))
    }

    fn is_nan(&mut self, x: Value) -> Value {
        match self.kind_of(x) {
            Some(F32) => self.compare_with_infinity(Opcode::UGreaterThan, x),
            _ => self.fails(Opcode::FOrdEqual, x, x),
        }
    }

    fn is_infinite(&mut self, x: Value) -> Value {
        let Some(kind) = self.kind_of(x).filter(|&kind| kind != F32) else {
            return self.compare_with_infinity(Opcode::IEqual, x);
        };
        let ty = self.b.type_of(x);
        let magnitude = self.make(gl(Gl::FAbs), ty, &[x], Attrs::EMPTY);
        let greatest = self.constant(ty, &[kind.format().max_finite_bits()]);
        self.compare(Opcode::FOrdGreaterThan, magnitude, greatest)
    }

    /// `a` if it wins the comparison `opcode` or `b` is a NaN, and else `b`.
    fn extreme(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        let mut takes_a = self.compare(opcode, a, b);
        // A constant that is still one is finite.
        if self.b.constant(b).is_none() {
            let is_nan = self.is_nan(b);
            takes_a = self.either(takes_a, is_nan);
        }
        self.emit(Opcode::Select, self.b.type_of(a), &[takes_a, a, b])
    }

    /// naga refuses a constant that is not finite, and WGSL any expression of constants that is not.
    fn non_finite(&mut self, constant: Value) -> Option<Value> {
        let (ty, kind) = (self.b.type_of(constant), self.kind_of(constant)?);
        let lanes = self.b.as_elements(self.b.constant(constant)?)?;
        let is_finite = |&bits: &u64| kind.decode(bits).is_finite();
        if lanes.iter().all(is_finite) {
            return None;
        }
        let as_f32 = |&bits: &u64| if kind == F32 { bits } else { F32.encode(kind.decode(bits)) };
        let (words, floats) = (self.shaped_like(constant, Type::I32), self.shaped_like(constant, Type::F32));
        let bits = self.constant(words, &lanes.iter().map(as_f32).collect::<Vec<_>>());
        let hidden = self.hide(bits);
        let value = self.emit(Opcode::Bitcast, floats, &[hidden]);
        if kind == F32 {
            return Some(value);
        }
        let converted = self.emit(Opcode::FConvert, ty, &[value]);
        if !lanes.iter().any(is_finite) {
            return Some(converted);
        }
        // The finite lanes of an f64 do not survive the way through f32.
        let finite = self.constant(
            ty,
            &lanes.iter().map(|bits| if is_finite(bits) { *bits } else { 0 }).collect::<Vec<_>>(),
        );
        let truth = self.shaped_like(constant, Type::I1);
        let mask = self.constant(truth, &lanes.iter().map(|bits| is_finite(bits).into()).collect::<Vec<_>>());
        Some(self.emit(Opcode::Select, ty, &[mask, finite, converted]))
    }

    /// The same `i32`s, of which a compiler knows nothing.
    fn hide(&mut self, words: Value) -> Value {
        let (ty, zero) = (self.b.type_of(words), self.opaque_zero());
        let zeros = self.splat(zero, ty);
        self.emit(Opcode::BitwiseXor, ty, &[words, zeros])
    }

    /// The same float, of which a compiler cannot tell how it was made. It stands in for `NoContraction`.
    pub(super) fn fence(&mut self, x: Value) -> Value {
        let ty = self.b.type_of(x);
        if self.kind_of(x) == Some(F32) {
            let words = self.shaped_like(x, Type::I32);
            let bits = self.emit(Opcode::Bitcast, words, &[x]);
            let hidden = self.hide(bits);
            return self.emit(Opcode::Bitcast, ty, &[hidden]);
        }
        // The target may have no integer of its width.
        let one = self.constant(Type::I32, &[1]);
        let one = self.hide(one);
        let factor = self.emit(Opcode::ConvertUToF, self.b.scalar_type(ty), &[one]);
        let factors = self.splat(factor, ty);
        self.emit(Opcode::FMul, ty, &[x, factors])
    }

    /// naga casts bits lane by lane, so the cast `old` of `x` cannot change their number.
    fn regrouped(&mut self, old: Op, x: Value) -> Result<Option<Value>> {
        let (from, to) = (self.b.type_of(x), self.b.type_of(self.b.result(old)));
        if self.b.element_count(from) == self.b.element_count(to) {
            return Ok(None);
        }
        let (halves, floats) = (self.b.vector_type(&[2], Type::F16), self.b.vector_type(&[2], Type::F32));
        if (from, to) == (halves, Type::I32) {
            let wide = self.emit(Opcode::FConvert, floats, &[x]);
            Ok(Some(self.make(gl(Gl::PackHalf2x16), to, &[wide], Attrs::EMPTY)))
        } else if (from, to) == (Type::I32, halves) {
            let wide = self.make(gl(Gl::UnpackHalf2x16), floats, &[x], Attrs::EMPTY);
            Ok(Some(self.emit(Opcode::FConvert, to, &[wide])))
        } else {
            let error = self
                .b
                .error(old, "cannot go through wgpu: the bits of an f64 need the Int64 capability there");
            Err(error.with_kind(spvlower_ir::DiagnosticKind::MissingCapability("Int64".into())))
        }
    }
}
