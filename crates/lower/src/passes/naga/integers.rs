//! Signed instructions, which get signed types.

use spvlower_ir::{Op, Signedness, Type, TypeKind, Value, Values};
use spvlower_spirv::{Gl, Opcode, gl_of, opcode_of};

use super::Respelling;

impl Respelling<'_> {
    /// What takes the place of `old`, if that is an integer instruction that naga would misread.
    pub(super) fn integer(&mut self, old: Op) -> Option<Value> {
        use Opcode::*;
        let (def, mut operands) = (self.b.def(old), Values::from_slice(self.b.operands(old)));
        let ty = self.b.type_of(self.b.results(old).get(0)?);
        // How many of the operands are signed. The result is, if it is an integer.
        let signed = match (opcode_of(def), gl_of(def)) {
            (_, Some(Gl::SAbs | Gl::SSign | Gl::SMin | Gl::SMax | Gl::SClamp | Gl::FindSMsb)) => {
                operands.len()
            }
            (Some(SDiv | SRem | SNegate | SConvert | ConvertSToF), _) => operands.len(),
            (Some(BitFieldSExtract | GroupNonUniformSMin | GroupNonUniformSMax), _) => 1,
            (Some(ConvertFToS), _) => 0,
            (Some(shift @ (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic)), _) => {
                // An amount has 32 bits there, whatever is shifted.
                let words = self.shaped_like(operands[1], Type::I32);
                if self.b.type_of(operands[1]) != words {
                    operands[1] = self.converted(operands[1], words);
                    self.b.set_operand(old, 1, operands[1]);
                }
                (shift == ShiftRightArithmetic).then_some(1)?
            }
            (Some(UConvert), _) if self.b.constant(operands[0]).is_some() => {
                return Some(self.converted(operands[0], ty));
            }
            (Some(GroupNonUniformBallotBitExtract), _) => {
                return Some(self.ballot_bit(operands[0], operands[1]));
            }
            // WGSL has `&&` and `||` only for scalars.
            (Some(LogicalAnd), _) if ty != Type::I1 => {
                return Some(self.emit(Select, ty, &[operands[0], operands[1], operands[0]]));
            }
            (Some(LogicalOr), _) if ty != Type::I1 => {
                return Some(self.emit(Select, ty, &[operands[0], operands[0], operands[1]]));
            }
            _ => return None,
        };
        for operand in &mut operands[..signed] {
            let wanted = self.signed_type(self.b.type_of(*operand));
            *operand = self.emit(Bitcast, wanted, &[*operand]);
        }
        let signed_result = self.signed_type(ty);
        let result = self.remake(old, signed_result, &operands);
        Some(if signed_result == ty { result } else { self.emit(Bitcast, ty, &[result]) })
    }

    /// `x` as the unsigned integers `ty`. A constant is converted here, since WGSL cannot narrow one of 64 bits.
    fn converted(&mut self, x: Value, ty: Type) -> Value {
        let known = self.b.constant(x).and_then(|value| self.b.as_elements(value));
        let Some((lanes, width)) = known.zip(self.b.int_width(self.b.scalar_type(ty))) else {
            return self.emit(Opcode::UConvert, ty, &[x]);
        };
        let low_bits: Vec<u64> = lanes.iter().map(|lane| lane & (u64::MAX >> (64 - width))).collect();
        self.constant(ty, &low_bits)
    }

    /// `ty`, with any integers in it signed.
    fn signed_type(&mut self, ty: Type) -> Type {
        let Some(width) = self.b.int_width(self.b.scalar_type(ty)) else { return ty };
        let scalar = self.b.intern_type(TypeKind::Int { width, signedness: Signedness::Signed });
        self.b.with_scalar(ty, scalar)
    }

    fn ballot_bit(&mut self, ballot: Value, lane: Value) -> Value {
        let mut with = |opcode, value, number| {
            let number = self.constant(Type::I32, &[number]);
            self.emit(opcode, Type::I32, &[value, number])
        };
        let (index, bit) = (with(Opcode::ShiftRightLogical, lane, 5), with(Opcode::BitwiseAnd, lane, 31));
        let word = self.emit(Opcode::VectorExtractDynamic, Type::I32, &[ballot, index]);
        let one = self.constant(Type::I32, &[1]);
        let field = self.emit(Opcode::BitFieldUExtract, Type::I32, &[word, bit, one]);
        self.emit(Opcode::IEqual, Type::I1, &[field, one])
    }
}
