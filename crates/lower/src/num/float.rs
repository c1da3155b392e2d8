//! Float arithmetic and comparisons, and the methods that integers share with them.

use spvlower_ir::{Attrs, FloatKind, NonFinite};
use spvlower_spirv::{Cl, Gl, Opcode};

use super::integer::{IntTest, methods};
use super::{Element, IntoNum, Num};
use crate::MathTier;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

methods! {
    /// `==`, of integers or of floats. It is false for a NaN.
    eq = |a, b| a.equality(IntTest::Eq, Opcode::FOrdEqual, b);
    /// `!=`, of integers or of floats. It is true for a NaN.
    ne = |a, b| a.equality(IntTest::Ne, Opcode::FUnordNotEqual, b);
    /// `<` of floats. It is false for a NaN, as are the next three.
    lt = |a, b| a.float_test(Opcode::FOrdLessThan, b);
    /// `<=` of floats.
    le = |a, b| a.float_test(Opcode::FOrdLessThanEqual, b);
    /// `>` of floats.
    gt = |a, b| a.float_test(Opcode::FOrdGreaterThan, b);
    /// `>=` of floats.
    ge = |a, b| a.float_test(Opcode::FOrdGreaterThanEqual, b);
}

impl<'e> Num<'e> {
    /// Compares floats by one of the instructions `FOrd...` and `FUnord...`.
    pub fn float_test(self, opcode: Opcode, rhs: impl IntoNum<'e>) -> Self {
        let (a, b) = self.paired(rhs);
        a.classify(opcode, &[a.value(), b.value()])
    }

    /// Whether a float is a NaN.
    pub fn is_nan(self) -> Self {
        match self.as_float() {
            Some(known) => self.e.constant(self.ty.with(Element::BOOL), known.is_nan()),
            None => self.classify(Opcode::IsNan, &[self.value()]),
        }
    }

    /// Whether a float is an infinity.
    pub fn is_infinite(self) -> Self {
        self.classify(Opcode::IsInf, &[self.value()])
    }

    /// The magnitude of a float or of a signed integer.
    pub fn abs(self) -> Self {
        match (self.element(), self.as_float()) {
            (Element::Int(_), _) => self.int_abs(),
            (_, Some(known)) if !known.is_nan() => self.like(known.abs()),
            _ => self.held_float().extended(Gl::FAbs, Cl::fabs, &[]).retyped(self.element()),
        }
    }

    /// The value of every lane, if it is one float constant.
    #[inline]
    pub fn as_float(self) -> Option<f64> {
        Some(self.element().float_kind()?.decode(self.as_bits()?))
    }

    fn equality(self, int: IntTest, float: Opcode, rhs: Self) -> Self {
        match self.element() {
            Element::Int(_) => self.int_test(int, rhs),
            Element::Float(_) => self.float_test(float, rhs),
        }
    }

    fn classify(self, opcode: Opcode, operands: &[spvlower_ir::Value]) -> Self {
        let truth = self.ty.with(Element::BOOL);
        match self.element() {
            Element::Int(_) => self.e.misused(truth, "took an integer for a float"),
            Element::Float(_) => self.instruction(opcode, truth, operands),
        }
    }

    /// A float as the type that holds it.
    #[inline]
    pub(super) fn held_float(self) -> Self {
        self.retyped(self.holder())
    }

    pub(super) fn negate_float(self, kind: FloatKind) -> Self {
        let format = kind.format();
        match self.as_bits() {
            _ if kind == FloatKind::F8E8M0FNU => self,
            _ if format.non_finite == NonFinite::NanIsNegativeZero => 0.0 - self,
            Some(bits) => self.e.constant_bits(self.ty, bits ^ format.sign_mask()),
            None => self.instruction(Opcode::FNegate, self.ty, &[self.value()]),
        }
    }

    /// An emulated result is rounded twice, to f32 and to its own format. That equals rounding once, since f32 has
    /// over twice the precision.
    pub(super) fn float_op(self, op: FloatOp, rhs: Self) -> Self {
        let Element::Float(kind) = self.element() else {
            return self.e.misused(self.ty, "divided integers without saying whether they are signed");
        };
        let (opcode, fold): (_, fn(f64, f64) -> f64) = match op {
            FloatOp::Add => (Opcode::FAdd, |a, b| a + b),
            FloatOp::Sub => (Opcode::FSub, |a, b| a - b),
            FloatOp::Mul => (Opcode::FMul, |a, b| a * b),
            FloatOp::Div => (Opcode::FDiv, |a, b| a / b),
        };
        if let Some((a, b)) = self.as_float().zip(rhs.as_float()) {
            // The sign of a NaN depends on the host.
            return self.like(Some(fold(a, b)).filter(|result| !result.is_nan()).unwrap_or(f64::NAN));
        }
        if op == FloatOp::Div && self.holder() != self.element() {
            return self.small_quotient(rhs, kind);
        }
        self.made(spvlower_spirv::op(opcode), self.ty, &[self.value(), rhs.value()], self.exactness())
            .rounded()
    }

    /// The decoration that float arithmetic on this type gets.
    #[inline]
    fn exactness(self) -> Attrs {
        let by_default = self.e.math_tier() == MathTier::Precise || self.element() == Element::F64;
        self.e.shared(|_, lowering| {
            let is_exact = lowering.exactness.unwrap_or(by_default);
            lowering.has_exact_arithmetic |= is_exact;
            if is_exact && !self.e.target().is_kernel() {
                lowering.constants.no_contraction
            } else {
                Attrs::EMPTY
            }
        })
    }
}
