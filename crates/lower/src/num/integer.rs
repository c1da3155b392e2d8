//! Integer arithmetic and comparisons: folded, native, or passed on to a wider type.

use spvlower_ir::sign_extend;
use spvlower_spirv::{Cl, Gl, Opcode};

use super::{Element, Extension, IntoNum, Num};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IntOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    UMin,
    UMax,
    SMin,
    SMax,
}

impl IntOp {
    /// What the op needs of the upper bits of each operand. Those of its result are as those of the first.
    fn extensions(self) -> [Extension; 2] {
        use Extension::*;
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::And | Self::Or | Self::Xor => [Any, Any],
            Self::UDiv | Self::URem | Self::Shr | Self::UMin | Self::UMax => [Zero, Zero],
            Self::SDiv | Self::SRem | Self::SMin | Self::SMax => [Sign, Sign],
            Self::Shl => [Any, Zero],
            Self::Sar => [Sign, Zero],
        }
    }

    /// Its result on constants. Where that is undefined any number will do, and 0 leaves no such instruction behind.
    fn fold(self, a: u64, b: u64, width: u32) -> u64 {
        let (signed_a, signed_b) = (sign_extend(a as i64, width), sign_extend(b as i64, width));
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::UDiv => a.checked_div(b).unwrap_or(0),
            Self::SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
            Self::URem => a.checked_rem(b).unwrap_or(0),
            Self::SRem => signed_a.checked_rem(signed_b).unwrap_or(0) as u64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl | Self::Shr | Self::Sar if b >= width.into() => 0,
            Self::Shl => a << b,
            Self::Shr => a >> b,
            Self::Sar => (signed_a >> b) as u64,
            Self::UMin => a.min(b),
            Self::UMax => a.max(b),
            Self::SMin => signed_a.min(signed_b) as u64,
            Self::SMax => signed_a.max(signed_b) as u64,
        }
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
    udiv = |a, b| a.int_op(IntOp::UDiv, b);
    /// The signed quotient, rounded toward zero.
    sdiv = |a, b| a.int_op(IntOp::SDiv, b);
    /// The unsigned remainder.
    urem = |a, b| a.int_op(IntOp::URem, b);
    /// The signed remainder, which has the sign of `self`.
    // The divisor's sign plays no part, and the most negative number overflows when it is divided by -1.
    srem = |a, b| a.int_op(IntOp::SRem, if a.e.is_native(a.element()) { b.abs() } else { b });
    /// Shifts right, and copies of the sign bit in.
    sar = |a, b| a.int_op(IntOp::Sar, b);
    /// The unsigned minimum.
    umin = |a, b| a.int_op(IntOp::UMin, b);
    /// The unsigned maximum.
    umax = |a, b| a.int_op(IntOp::UMax, b);
    /// The signed minimum.
    smin = |a, b| a.int_op(IntOp::SMin, b);
    /// The signed maximum.
    smax = |a, b| a.int_op(IntOp::SMax, b);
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
            return self.e.misused(self.ty, "took a float for an integer");
        };
        if let Some(simpler) = self.simplified(op, rhs) {
            return simpler;
        }
        match op {
            IntOp::Add | IntOp::Sub | IntOp::Xor if width == 1 => self.logical(Opcode::LogicalNotEqual, rhs),
            IntOp::Mul | IntOp::And | IntOp::UMin | IntOp::SMax if width == 1 => {
                self.logical(Opcode::LogicalAnd, rhs)
            }
            IntOp::Or | IntOp::UMax | IntOp::SMin if width == 1 => self.logical(Opcode::LogicalOr, rhs),
            // The only defined divisor of an i1 is 1, and the only defined shift 0.
            IntOp::URem | IntOp::SRem if width == 1 => self.like(0),
            _ if width == 1 => self,
            _ if self.holder() != self.element() => {
                let [first, second] = op.extensions();
                let result = self.widened(first).int_op(op, rhs.widened(second)).retyped(self.element());
                match op {
                    IntOp::And if self.is_extended(Extension::Zero) || rhs.is_extended(Extension::Zero) => {
                        result.noted(Extension::Zero)
                    }
                    IntOp::And | IntOp::Or | IntOp::Xor => result.noted_as_both(self, rhs),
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
            (_, Some(a), Some(b)) => self.e.constant_bits(self.ty, op.fold(a, b, self.width())),
            (Add | Mul | And | Or | Xor, Some(_), None) => rhs.int_op(op, self),
            (Add | Sub | Or | Xor | Shl | Shr | Sar, _, Some(0)) | (Mul | UDiv | SDiv, _, Some(1)) => self,
            (Shl | Shr | Sar, Some(0), _) => self,
            (Mul | And, _, Some(0)) => rhs,
            (And, _, Some(b)) if b == ones => self,
            (Or, _, Some(b)) if b == ones => rhs,
            (Xor, _, Some(1)) if ones == 1 => self.instruction(Opcode::LogicalNot, self.ty, &[self.value()]),
            (UDiv, _, Some(b)) if b.is_power_of_two() => self >> b.ilog2(),
            (URem, _, Some(b)) if b.is_power_of_two() => self & (b - 1),
            (Mul, _, Some(b)) if b.is_power_of_two() && self.is_two_words() => self << b.ilog2(),
            _ => return None,
        })
    }

    fn logical(self, opcode: Opcode, rhs: Self) -> Self {
        self.instruction(opcode, self.ty, &[self.value(), rhs.value()])
    }

    #[inline]
    fn native_op(self, op: IntOp, rhs: Self) -> Self {
        let opcode = match op {
            IntOp::Add => Opcode::IAdd,
            IntOp::Sub => Opcode::ISub,
            IntOp::Mul => Opcode::IMul,
            IntOp::UDiv => Opcode::UDiv,
            IntOp::SDiv => Opcode::SDiv,
            IntOp::URem => Opcode::UMod,
            IntOp::SRem if self.e.target().is_kernel() => Opcode::SRem,
            // Vulkan leaves `OpSRem` undefined for a negative operand.
            IntOp::SRem => return self - self.sdiv(rhs) * rhs,
            IntOp::And => Opcode::BitwiseAnd,
            IntOp::Or => Opcode::BitwiseOr,
            IntOp::Xor => Opcode::BitwiseXor,
            IntOp::Shl => Opcode::ShiftLeftLogical,
            IntOp::Shr => Opcode::ShiftRightLogical,
            IntOp::Sar => Opcode::ShiftRightArithmetic,
            IntOp::UMin => return self.extended(Gl::UMin, Cl::u_min, &[rhs]),
            IntOp::UMax => return self.extended(Gl::UMax, Cl::u_max, &[rhs]),
            IntOp::SMin => return self.extended(Gl::SMin, Cl::s_min, &[rhs]),
            IntOp::SMax => return self.extended(Gl::SMax, Cl::s_max, &[rhs]),
        };
        self.instruction(opcode, self.ty, &[self.value(), rhs.value()])
    }

    pub(super) fn int_test(self, test: IntTest, rhs: Self) -> Self {
        use IntTest::*;
        let truth = self.ty.with(Element::BOOL);
        let Element::Int(width) = self.element() else {
            return self.e.misused(truth, "compared floats as integers");
        };
        if let Some((a, b)) = self.as_bits().zip(rhs.as_bits()) {
            let order = match test {
                Slt | Sle => sign_extend(a as i64, width).cmp(&sign_extend(b as i64, width)),
                _ => a.cmp(&b),
            };
            let holds = match test {
                Eq => order.is_eq(),
                Ne => order.is_ne(),
                Ult | Slt => order.is_lt(),
                Ule | Sle => order.is_le(),
            };
            return self.e.constant(truth, holds);
        }
        let opcode = match test {
            Eq if width == 1 => Opcode::LogicalEqual,
            Ne if width == 1 => return self ^ rhs,
            Ult if width == 1 => return !self & rhs,
            Ule if width == 1 => return !self | rhs,
            Slt if width == 1 => return self & !rhs,
            Sle if width == 1 => return self | !rhs,
            _ if self.holder() != self.element() => {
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
