//! Float arithmetic and comparisons, and the methods that integers share with them.

use spvlower_dialects::eval;
use spvlower_ir::{Attrs, FloatKind, NonFinite};
use spvlower_spirv::{Cl, Gl, Opcode};

use super::integer::{IntTest, methods};
use super::{IntoNum, Num};
use crate::profile::{Element, MathTier};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

/// What may become of float arithmetic between the source and the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// It may be contracted and reordered.
    Free,
    /// A product may be fused with the sum that uses it, and nothing else.
    Fusing,
    /// Each op is rounded as it is written.
    Exact,
}

impl Strictness {
    pub fn of(tier: MathTier) -> Self {
        match tier {
            MathTier::Fast => Self::Free,
            MathTier::Default => Self::Fusing,
            MathTier::Precise => Self::Exact,
        }
    }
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
            Some(known) => self.e.constant(self.ty().with(Element::BOOL), known.is_nan()),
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
        let truth = self.ty().with(Element::BOOL);
        match self.element() {
            Element::Int(_) => self.e.misused(truth, "took an integer for a float"),
            Element::Float(_) => self.instruction(opcode, truth, operands),
        }
    }

    /// A float as the type that holds it.
    #[inline]
    pub(super) fn held_float(self) -> Self {
        self.retyped(self.promoted())
    }

    pub(super) fn negate_float(self, kind: FloatKind) -> Self {
        let format = kind.format();
        match self.as_bits() {
            _ if kind == FloatKind::F8E8M0FNU => self,
            _ if format.non_finite == NonFinite::NanIsNegativeZero => 0.0 - self,
            Some(bits) => self.e.constant_bits(self.ty(), bits ^ format.sign_mask()),
            None => self.instruction(Opcode::FNegate, self.ty(), &[self.value()]),
        }
    }

    /// An emulated result is rounded twice, to f32 and to its own format. That equals rounding once, since f32 has
    /// over twice the precision.
    pub(super) fn float_op(self, op: FloatOp, rhs: Self) -> Self {
        let Element::Float(kind) = self.element() else {
            return self.e.misused(self.ty(), "divided integers without saying whether they are signed");
        };
        let (opcode, meaning) = match op {
            FloatOp::Add => (Opcode::FAdd, eval::FloatOp::Add),
            FloatOp::Sub => (Opcode::FSub, eval::FloatOp::Sub),
            FloatOp::Mul => (Opcode::FMul, eval::FloatOp::Mul),
            FloatOp::Div => (Opcode::FDiv, eval::FloatOp::Div),
        };
        if let Some((a, b)) = self.as_float().zip(rhs.as_float()) {
            // The sign of a NaN depends on the host.
            return self
                .like(Some(meaning.evaluate(a, b)).filter(|result| !result.is_nan()).unwrap_or(f64::NAN));
        }
        if op == FloatOp::Div && self.promoted() != self.element() {
            return self.small_quotient(rhs, kind);
        }
        if self.strictness() == Strictness::Exact {
            self.e.shared(|_, lowering| lowering.has_exact_arithmetic = true);
        }
        self.made(spvlower_spirv::op(opcode), self.ty(), &[self.value(), rhs.value()], self.as_written())
            .rounded()
    }

    /// `self * factor + addend`, fused where that is allowed.
    pub(crate) fn mul_add(self, factor: impl IntoNum<'e>, addend: impl IntoNum<'e>) -> Self {
        let (factor, addend) = (factor.into_num(self), addend.into_num(self));
        let is_known = self.as_bits().is_some() && factor.as_bits().is_some();
        if self.may_fuse() && !is_known { self.fused(factor, addend) } else { self * factor + addend }
    }

    /// `self * factor + addend` in one instruction, which may round once or twice.
    pub(crate) fn fused(self, factor: Self, addend: Self) -> Self {
        self.extended(Gl::Fma, Cl::fma, &[factor, addend])
    }

    /// Whether we should fuse a product of this type into its sum: where that is allowed, and the driver is not left to.
    pub(crate) fn may_fuse(self) -> bool {
        self.is_native_float()
            && !self.e.consumer().has_ieee_floats
            && self.strictness() == Strictness::Fusing
    }

    /// Whether it is a float on which one instruction may do the work of a product and a sum.
    pub(crate) fn may_contract(self) -> bool {
        self.is_native_float() && self.strictness() != Strictness::Exact
    }

    fn is_native_float(self) -> bool {
        self.element().float_kind().is_some() && self.e.is_native(self.element())
    }

    #[inline]
    fn strictness(self) -> Strictness {
        let tier = if self.element() == Element::F64 { MathTier::Precise } else { self.e.math_tier() };
        self.e.shared(|_, lowering| lowering.strictness).unwrap_or(Strictness::of(tier))
    }

    /// The decoration that keeps a driver from reordering or cancelling an instruction on this float.
    #[inline]
    pub(super) fn as_written(self) -> Attrs {
        match self.strictness() {
            _ if self.element().float_kind().is_none() => Attrs::EMPTY,
            Strictness::Free => Attrs::EMPTY,
            _ if self.e.consumer().has_ieee_floats => Attrs::EMPTY,
            _ => self.e.shared(|_, lowering| lowering.constants.no_contraction),
        }
    }
}
