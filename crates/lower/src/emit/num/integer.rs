//! Integer arithmetic and comparisons: folded, native, or passed on to a wider type.

use spvlower_dialects::arith::IntPredicate;
use spvlower_dialects::eval::IntOp;
use spvlower_ir::sign_extend;
use spvlower_spirv::{Cl, Gl, Opcode};

use super::{Extension, IntoNum, Num};
use crate::profile::Element;

/// What an op needs of the upper bits of each operand. Those of its result are as those of the first.
fn extensions(op: IntOp) -> [Extension; 2] {
    use Extension::*;
    match op {
        IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::XOr => [Any, Any],
        IntOp::DivS | IntOp::RemS | IntOp::MinS | IntOp::MaxS => [Sign, Sign],
        // An amount with stray upper bits would shift by the width or more.
        IntOp::Shl => [Any, Zero],
        IntOp::ShrS => [Sign, Zero],
        _ => [Zero, Zero],
    }
}

/// The comparisons that the others are mirror images of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IntTest {
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
}

impl IntTest {
    fn predicate(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Slt, Sle][self as usize]
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident = |$lhs:ident, $rhs:ident| $body:expr;)*) => {
        impl<'e> Num<'e> {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(self, rhs: impl IntoNum<'e>) -> Self {
                let ($lhs, $rhs) = self.paired(rhs);
                $body
            }
        )*}
    };
}
pub(super) use methods;

methods! {
    /// The unsigned quotient.
    udiv = |a, b| a.int_op(IntOp::DivU, b);
    /// The signed quotient, rounded toward zero.
    sdiv = |a, b| a.int_op(IntOp::DivS, b);
    /// The unsigned remainder.
    urem = |a, b| a.int_op(IntOp::RemU, b);
    /// The signed remainder, which has the sign of `self`.
    // The divisor's sign plays no part, and the most negative number overflows when it is divided by -1.
    srem = |a, b| a.int_op(IntOp::RemS, if a.e.is_native(a.element()) { b.abs() } else { b });
    /// Shifts right, and copies of the sign bit in.
    sar = |a, b| a.int_op(IntOp::ShrS, b);
    /// The unsigned minimum.
    umin = |a, b| a.int_op(IntOp::MinU, b);
    /// The unsigned maximum.
    umax = |a, b| a.int_op(IntOp::MaxU, b);
    /// The signed minimum.
    smin = |a, b| a.int_op(IntOp::MinS, b);
    /// The signed maximum.
    smax = |a, b| a.int_op(IntOp::MaxS, b);
    /// Unsigned `<`.
    ult = |a, b| a.int_test(IntTest::Ult, b);
    /// Unsigned `<=`.
    ule = |a, b| a.int_test(IntTest::Ule, b);
    /// Unsigned `>`.
    ugt = |a, b| b.int_test(IntTest::Ult, a);
    /// Unsigned `>=`.
    uge = |a, b| b.int_test(IntTest::Ule, a);
    /// Signed `<`.
    slt = |a, b| a.int_test(IntTest::Slt, b);
    /// Signed `<=`.
    sle = |a, b| a.int_test(IntTest::Sle, b);
    /// Signed `>`.
    sgt = |a, b| b.int_test(IntTest::Slt, a);
    /// Signed `>=`.
    sge = |a, b| b.int_test(IntTest::Sle, a);
}

impl Num<'_> {
    pub(super) fn int_op(self, op: IntOp, rhs: Self) -> Self {
        let Element::Int(width) = self.element() else {
            return self.e.misused(self.ty(), "took a float for an integer");
        };
        if let Some(simpler) = self.simplified(op, rhs) {
            return simpler;
        }
        match op {
            IntOp::Add | IntOp::Sub | IntOp::XOr if width == 1 => self.logical(Opcode::LogicalNotEqual, rhs),
            IntOp::Mul | IntOp::And | IntOp::MinU | IntOp::MaxS if width == 1 => {
                self.logical(Opcode::LogicalAnd, rhs)
            }
            IntOp::Or | IntOp::MaxU | IntOp::MinS if width == 1 => self.logical(Opcode::LogicalOr, rhs),
            // The only defined divisor of an i1 is 1, and the only defined shift 0.
            IntOp::RemU | IntOp::RemS if width == 1 => self.like(0),
            _ if width == 1 => self,
            _ if self.promoted() != self.element() => {
                let [first, second] = extensions(op);
                let result = self.widened(first).int_op(op, rhs.widened(second)).retyped(self.element());
                match op {
                    IntOp::And if self.is_extended(Extension::Zero) || rhs.is_extended(Extension::Zero) => {
                        result.noted(Extension::Zero)
                    }
                    IntOp::And | IntOp::Or | IntOp::XOr => result.noted_as_both(self, rhs),
                    _ => result.noted(first),
                }
            }
            _ if self.is_two_words() => self.words_op(op, rhs),
            _ => self.native_op(op, rhs),
        }
    }

    /// The result, where constant operands make the op cheaper or needless.
    #[inline]
    fn simplified(self, op: IntOp, rhs: Self) -> Option<Self> {
        use IntOp::*;
        let ones = u64::MAX >> (64 - self.width());
        Some(match (op, self.as_bits(), rhs.as_bits()) {
            (_, None, None) => return None,
            // Where the result is undefined any number will do, and 0 leaves no such instruction behind.
            (_, Some(a), Some(b)) => {
                self.e.constant_bits(self.ty(), op.evaluate(a, b, self.width()).unwrap_or(0) as u64)
            }
            (Add | Mul | And | Or | XOr, Some(_), None) => rhs.int_op(op, self),
            (Add | Sub | Or | XOr | Shl | ShrU | ShrS, _, Some(0)) | (Mul | DivU | DivS, _, Some(1)) => self,
            (Shl | ShrU | ShrS, Some(0), _) => self,
            (Mul | And, _, Some(0)) => rhs,
            (And, _, Some(b)) if b == ones => self,
            (Or, _, Some(b)) if b == ones => rhs,
            (XOr, _, Some(1)) if ones == 1 => {
                self.instruction(Opcode::LogicalNot, self.ty(), &[self.value()])
            }
            (DivU, _, Some(b)) if b.is_power_of_two() => self >> b.ilog2(),
            (RemU, _, Some(b)) if b.is_power_of_two() => self & (b - 1),
            (Mul, _, Some(b)) if b.is_power_of_two() && self.is_two_words() => self << b.ilog2(),
            _ => return None,
        })
    }

    fn logical(self, opcode: Opcode, rhs: Self) -> Self {
        self.instruction(opcode, self.ty(), &[self.value(), rhs.value()])
    }

    #[inline]
    fn native_op(self, op: IntOp, rhs: Self) -> Self {
        let opcode = match op {
            IntOp::Add => Opcode::IAdd,
            IntOp::Sub => Opcode::ISub,
            IntOp::Mul => Opcode::IMul,
            IntOp::DivU => Opcode::UDiv,
            IntOp::DivS => Opcode::SDiv,
            IntOp::RemU => Opcode::UMod,
            IntOp::RemS if self.e.consumer().has_full_integers => Opcode::SRem,
            // Vulkan leaves `OpSRem` undefined for a negative operand.
            IntOp::RemS => return self - self.sdiv(rhs) * rhs,
            IntOp::And => Opcode::BitwiseAnd,
            IntOp::Or => Opcode::BitwiseOr,
            IntOp::XOr => Opcode::BitwiseXor,
            IntOp::Shl => Opcode::ShiftLeftLogical,
            IntOp::ShrU => Opcode::ShiftRightLogical,
            IntOp::ShrS => Opcode::ShiftRightArithmetic,
            IntOp::MinU => return self.extended(Gl::UMin, Cl::u_min, &[rhs]),
            IntOp::MaxU => return self.extended(Gl::UMax, Cl::u_max, &[rhs]),
            IntOp::MinS => return self.extended(Gl::SMin, Cl::s_min, &[rhs]),
            IntOp::MaxS => return self.extended(Gl::SMax, Cl::s_max, &[rhs]),
            _ => return self.e.misused(self.ty(), "asked for a rounded quotient as one instruction"),
        };
        self.instruction(opcode, self.ty(), &[self.value(), rhs.value()])
    }

    pub(super) fn int_test(self, test: IntTest, rhs: Self) -> Self {
        use IntTest::*;
        let truth = self.ty().with(Element::BOOL);
        let Element::Int(width) = self.element() else {
            return self.e.misused(truth, "compared floats as integers");
        };
        if let Some((a, b)) = self.as_bits().zip(rhs.as_bits()) {
            let [a, b] = [a, b].map(|bits| sign_extend(bits as i64, width));
            return self.e.constant(truth, test.predicate().holds(a, b));
        }
        let opcode = match test {
            Eq if width == 1 => Opcode::LogicalEqual,
            Ne if width == 1 => return self ^ rhs,
            Ult if width == 1 => return !self & rhs,
            Ule if width == 1 => return !self | rhs,
            Slt if width == 1 => return self & !rhs,
            Sle if width == 1 => return self | !rhs,
            _ if self.promoted() != self.element() => {
                // Sign extension keeps the unsigned order too, so it serves wherever it is there already.
                let is_ready = |num: Self| num.as_bits().is_some() || num.is_extended(Extension::Sign);
                let is_signed = matches!(test, Slt | Sle) || (is_ready(self) && is_ready(rhs));
                let extension = if is_signed { Extension::Sign } else { Extension::Zero };
                return self.widened(extension).int_test(test, rhs.widened(extension));
            }
            _ if self.is_two_words() => return self.words_test(test, rhs),
            Eq => Opcode::IEqual,
            Ne => Opcode::INotEqual,
            Ult => Opcode::ULessThan,
            Ule => Opcode::ULessThanEqual,
            Slt => Opcode::SLessThan,
            Sle => Opcode::SLessThanEqual,
        };
        self.instruction(opcode, truth, &[self.value(), rhs.value()])
    }
}
