//! What reductions over subgroups and over workgroups share: restating one as a plain one, and the instructions
//! for those.
//!
//! A plain reduction adds or multiplies `f32` or `f64`, or does anything to `i32` or `i64`.

use spvlower_dialects::gpu::Reduction::{self, *};
use spvlower_ir::FloatKind;
use spvlower_spirv::{GroupOperation, Opcode, Operand, Scope};

use super::words;
use crate::emit::{Emitter, Num};
use crate::profile::Element;

/// Reduces `x` by `kind`, given a way to do a plain reduction.
pub(super) fn as_plain<'e>(
    kind: Reduction,
    x: Num<'e>,
    reduce: impl FnOnce(Reduction, Num<'e>) -> Num<'e>,
) -> Num<'e> {
    let Some(float) = x.element().float_kind() else {
        let width = x.width().next_multiple_of(32);
        let wide = match kind {
            MinSi | MaxSi => x.sext(width),
            MinUi | MaxUi => x.zext(width),
            _ => x.truncate(width),
        };
        return reduce(kind, wide).truncate(x.width());
    };
    let promoted = if float == FloatKind::F64 { float } else { FloatKind::F32 };
    let wide = x.convert(promoted);
    if matches!(kind, Add | Mul) {
        return reduce(kind, wide).convert(float);
    }
    // The float instructions leave NaN or the order of zeros open. As integers, floats sort once the negative ones
    // are flipped, and both extreme integers stand for a NaN.
    let top = wide.width() - 1;
    let flip = |bits: Num<'e>| bits ^ (bits.sar(top) >> 1);
    let (least, greatest) = (1u64 << top, (1u64 << top) - 1);
    let nan = if matches!(kind, MinimumF | MaxNumF) { least } else { greatest };
    let key = wide.is_nan().select(nan, flip(wide.to_bits()));
    let by_key = if matches!(kind, MinimumF | MinNumF) { MinSi } else { MaxSi };
    flip(reduce(by_key, key)).from_bits(promoted).convert(float)
}

/// One step of a plain reduction.
pub(super) fn combine<'e>(kind: Reduction, a: Num<'e>, b: Num<'e>) -> Num<'e> {
    match kind {
        Add => a + b,
        Mul => a * b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        MinUi => a.umin(b),
        MaxUi => a.umax(b),
        MinSi | MinNumF | MinimumF => a.smin(b),
        MaxSi | MaxNumF | MaximumF => a.smax(b),
    }
}

/// The invocations that one instruction can reduce over.
#[derive(Clone, Copy)]
pub(super) enum Group {
    /// The active lanes of the subgroup.
    Active,
    /// The active lanes of each run of this many.
    Cluster(u32),
    /// All the invocations of a scope, which must all take part.
    Whole(Scope),
}

impl Group {
    /// Does a plain reduction by the target's own instructions, if it has them.
    pub fn reduce<'e>(self, kind: Reduction, x: Num<'e>) -> Option<Num<'e>> {
        let (e, is_float) = (x.emitter(), x.element().float_kind().is_some());
        if x.element() == Element::I64 && !(e.consumer().has_full_integers && e.is_native(Element::I64)) {
            return self.reduce_words(kind, x);
        }
        let opcode = self.opcode(e, kind, is_float)?;
        let (scope, operation, size) = match self {
            Self::Active => (Scope::Subgroup, GroupOperation::Reduce, None),
            Self::Cluster(size) => (Scope::Subgroup, GroupOperation::ClusteredReduce, Some(size)),
            Self::Whole(scope) => (scope, GroupOperation::Reduce, None),
        };
        Some(words::by_lanes(x, |x| {
            let mut operands = vec![Operand::from(scope), operation.into(), x.value().into()];
            operands.extend(size.map(|size| Operand::from(e.constant(Element::I32, size).value())));
            e.adopt(x.ty(), &[e.instruction_value(opcode, e.value_type(x.ty()), &operands)])
        }))
    }

    fn reduce_words<'e>(self, kind: Reduction, x: Num<'e>) -> Option<Num<'e>> {
        self.opcode(x.emitter(), kind, false).filter(|_| kind != Mul)?;
        let [low, high] = x.halves();
        let top = self.reduce(kind, high)?;
        Some(match kind {
            // Sums of 16 bits each keep their carries, in any group of up to 65,536.
            Add => {
                let (bottom, middle) = (self.reduce(Add, low & 0xFFFF)?, self.reduce(Add, low >> 16)?);
                bottom.join(top) + (middle.zext(64) << 16)
            }
            MinUi | MinSi => self.reduce(MinUi, high.eq(top).select(low, u32::MAX))?.join(top),
            MaxUi | MaxSi => self.reduce(MaxUi, high.eq(top).select(low, 0))?.join(top),
            _ => self.reduce(kind, low)?.join(top),
        })
    }

    fn opcode(self, e: Emitter<'_>, kind: Reduction, is_float: bool) -> Option<Opcode> {
        use Opcode::*;
        use spvlower_spirv::Capability::{
            GroupNonUniformArithmetic, GroupNonUniformClustered, GroupUniformArithmeticKHR as Extended,
            Groups,
        };
        let (active, whole, needed) = match kind {
            Add if is_float => (GroupNonUniformFAdd, GroupFAdd, Groups),
            Mul if is_float => (GroupNonUniformFMul, GroupFMulKHR, Extended),
            Add => (GroupNonUniformIAdd, GroupIAdd, Groups),
            Mul => (GroupNonUniformIMul, GroupIMulKHR, Extended),
            MinUi => (GroupNonUniformUMin, GroupUMin, Groups),
            MaxUi => (GroupNonUniformUMax, GroupUMax, Groups),
            MinSi => (GroupNonUniformSMin, GroupSMin, Groups),
            MaxSi => (GroupNonUniformSMax, GroupSMax, Groups),
            And => (GroupNonUniformBitwiseAnd, GroupBitwiseAndKHR, Extended),
            Or => (GroupNonUniformBitwiseOr, GroupBitwiseOrKHR, Extended),
            Xor => (GroupNonUniformBitwiseXor, GroupBitwiseXorKHR, Extended),
            MinNumF | MaxNumF | MinimumF | MaximumF => return None,
        };
        let target = e.target();
        match self {
            Self::Active => target.has(GroupNonUniformArithmetic).then_some(active),
            Self::Cluster(_) => target.has(GroupNonUniformClustered).then_some(active),
            // OpenCL has the further instructions only for whole workgroups.
            Self::Whole(Scope::Subgroup) if needed == Extended => None,
            Self::Whole(_) => (e.consumer().has_opencl_std() && target.has(needed)).then_some(whole),
        }
    }
}
