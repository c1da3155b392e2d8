//! The syntax and the type rule of each instruction that MLIR 22 has an op for.

use spvlower_ir::{Module, OpState, Type, Types};

use super::rules::{self as rule, Signature};
use crate::grammar::{Instruction, Set};
use crate::types::{self, Pointer, SampledImage};
use crate::{Cl, Gl, Opcode};

/// How a result's type follows from the operands.
#[derive(Clone, Copy)]
pub(super) struct Infer {
    pub types: fn(&mut Module, &OpState) -> Option<Types>,
    /// Whether an op has that type. If not, its format would lose the one that it has.
    pub holds: fn(&Signature<'_>) -> bool,
}

/// How an op is written, and which types it takes.
#[derive(Clone, Copy)]
pub(super) struct Form {
    /// How many of the fields `a` to `d` the format has. Further operands are in `rest`.
    pub operands: usize,
    pub format: &'static str,
    /// Gives the result's type, where the format does not.
    pub infer: Option<Infer>,
    pub check: fn(&Signature<'_>) -> bool,
    /// What `check` asks for, if SPIR-V itself asks for that. Else only MLIR does, and the verifier does not.
    pub wants: Option<&'static str>,
    /// Whether MLIR's parser takes the `attr-dict` of the format.
    pub takes_attributes: bool,
}

const fn form(operands: usize, format: &'static str) -> Form {
    Form { operands, format, infer: None, check: |_| true, wants: None, takes_attributes: true }
}

impl Form {
    const fn infers(self, infer: Infer) -> Self {
        Form { infer: Some(infer), ..self }
    }

    /// Sets a rule that only MLIR is held to.
    const fn suits(self, check: fn(&Signature<'_>) -> bool) -> Self {
        Form { check, wants: None, ..self }
    }

    const fn needs(self, (check, wants): rule::Rule) -> Self {
        Form { check, wants: Some(wants), ..self }
    }

    const fn without_attributes(self) -> Self {
        Form { takes_attributes: false, ..self }
    }
}

fn type_in(m: &Module, state: &OpState, field: &str) -> Option<Type> {
    state.operands(field).first().map(|&value| m.type_of(value))
}

fn only(ty: Option<Type>) -> Option<Types> {
    ty.map(|ty| Types::from_slice(&[ty]))
}

const FIRST: Infer = Infer { types: |m, state| only(type_in(m, state, "a")), holds: |s| s.keeps_type(0) };
const SECOND: Infer = Infer { types: |m, state| only(type_in(m, state, "b")), holds: |s| s.keeps_type(1) };
const THIRD: Infer = Infer { types: |m, state| only(type_in(m, state, "c")), holds: |s| s.keeps_type(2) };
const MASK: Infer = Infer {
    types: |m, state| only(type_in(m, state, "a").map(|ty| m.with_scalar(ty, Type::I1))),
    holds: |s| s.is_test(),
};
const POINTEE: Infer = Infer {
    types: |m, state| only(Some(Pointer::of(m, type_in(m, state, "a")?)?.pointee)),
    holds: rule::LOAD.0,
};
const ELEMENT: Infer = Infer {
    types: |m, state| only(m.element_type(type_in(m, state, "a")?)),
    holds: |s| s.scalar(s.ty(0)) == s.result,
};
const IMAGE: Infer = Infer {
    types: |m, state| only(Some(SampledImage::of(m, type_in(m, state, "a")?)?.image)),
    holds: rule::image_of,
};
const PART: Infer = Infer {
    types: |m, state| {
        let indices = m.as_array(state.attr(m, "indices")?)?.iter().map(|&index| m.read_attr(index));
        only(types::descend(m, type_in(m, state, "a")?, indices).ok())
    },
    holds: rule::EXTRACT.0,
};
const WORD: Infer = Infer { types: |_, _| only(Some(Type::I32)), holds: |s| s.result == Type::I32 };

const NOTHING: Form = form(0, "attr-dict");
const UNARY: Form = form(1, "$a `:` type($a) attr-dict").infers(FIRST);
const NEGATION: Form = form(1, "$a attr-dict `:` type($result)");
const BINARY: Form = form(2, "$a `,` $b attr-dict `:` type($result)");
const TERNARY: Form = form(3, "$a `,` $b `,` $c attr-dict `:` type($result)");
const TEST: Form = UNARY.infers(MASK);
const COMPARISON: Form = form(2, "$a `,` $b `:` type($a) attr-dict").infers(MASK);
const TWO_TYPES: Form = form(2, "$a `,` $b attr-dict `:` type($a) `,` type($b)").infers(FIRST);
const CAST: Form = form(1, "$a attr-dict `:` type($a) `to` type($result)");
const MAP: Form = form(1, "$a attr-dict `:` type($a) `->` type($result)");
const GL_MAP: Form = form(1, "attr-dict $a `:` type($a) `->` type($result)");
const PRODUCT: Form = form(2, "$a `,` $b attr-dict `:` type($a) `,` type($b) `->` type($result)");

pub(super) fn of(instruction: &Instruction) -> Option<Form> {
    let opcode = u32::from(instruction.opcode);
    match instruction.set {
        Set::Core => {
            let opcode = Opcode::from_u32(opcode)?;
            [arithmetic, composite, memory, image, group].iter().find_map(|family| family(opcode))
        }
        Set::Gl => gl(Gl::from_u32(opcode)?),
        Set::Cl => cl(Cl::from_u32(opcode)?),
        Set::DebugInfo | Set::ClDebugInfo => None,
    }
}

fn arithmetic(opcode: Opcode) -> Option<Form> {
    use Opcode::*;
    Some(match opcode {
        IAdd | ISub | IMul | SDiv | UDiv | SRem | SMod | UMod => BINARY.needs(rule::INTEGERS),
        BitwiseAnd | BitwiseOr | BitwiseXor => BINARY.needs(rule::INTEGERS),
        FAdd | FSub | FMul | FDiv | FRem | FMod => BINARY.needs(rule::FLOATS),
        SNegate => NEGATION.needs(rule::INTEGERS),
        FNegate => NEGATION.needs(rule::FLOATS),
        Not | BitReverse => UNARY.needs(rule::INTEGERS),
        BitCount => UNARY.suits(rule::INTEGERS.0),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => TWO_TYPES.needs(rule::SHIFT),
        BitFieldInsert => form(4, "$a `,` $b `,` $c `,` $d attr-dict `:` type($a) `,` type($c) `,` type($d)")
            .infers(FIRST)
            .suits(|s| s.keeps_type(1)),
        BitFieldSExtract | BitFieldUExtract => {
            form(3, "$a `,` $b `,` $c attr-dict `:` type($a) `,` type($b) `,` type($c)").infers(FIRST)
        }
        IAddCarry | ISubBorrow | SMulExtended | UMulExtended => {
            form(2, "attr-dict $a `,` $b `:` type($result)").needs(rule::EXTENDED)
        }
        Dot => form(2, "$a `,` $b attr-dict `:` type($a) `->` type($result)").needs(rule::DOT),
        SDot | UDot | SUDot => form(2, "$a `,` $b (`,` $format^)? attr-dict `:` type($a) `->` type($result)")
            .suits(rule::integer_dot),
        SDotAccSat | UDotAccSat | SUDotAccSat => {
            form(3, "$a `,` $b `,` $c (`,` $format^)? attr-dict `:` type($a) `->` type($result)")
                .suits(|s| rule::integer_dot(s) && s.keeps_type(2))
        }
        VectorTimesScalar => form(2, "$a `,` $b attr-dict `:` `(` type(operands) `)` `->` type($result)")
            .suits(|s| s.floats(s.result) && s.lanes(s.result) <= 4),
        MatrixTimesScalar => TWO_TYPES.suits(|s| s.has_no_stand_in() && s.floats(s.ty(1))),
        MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix => PRODUCT.suits(|s| s.has_no_stand_in()),
        Transpose => MAP.suits(|s| s.has_no_stand_in()),

        IEqual | INotEqual | SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual | ULessThan
        | ULessThanEqual | UGreaterThan | UGreaterThanEqual => COMPARISON.needs(rule::INTEGER_TEST),
        FOrdEqual
        | FOrdNotEqual
        | FOrdLessThan
        | FOrdLessThanEqual
        | FOrdGreaterThan
        | FOrdGreaterThanEqual
        | FUnordEqual
        | FUnordNotEqual
        | FUnordLessThan
        | FUnordLessThanEqual
        | FUnordGreaterThan
        | FUnordGreaterThanEqual
        | Ordered
        | Unordered => COMPARISON.needs(rule::FLOAT_TEST),
        LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual => COMPARISON.needs(rule::BOOLEANS),
        LogicalNot => TEST.needs(rule::BOOLEANS),
        IsNan | IsInf | IsFinite => TEST.needs(rule::FLOAT_TEST),
        Select => form(3, "$a `,` $b `,` $c attr-dict `:` type($a) `,` type($result)").needs(rule::SELECT),

        ConvertFToS | ConvertFToU => CAST.needs(rule::FLOAT_TO_INTEGER),
        ConvertSToF | ConvertUToF => CAST.needs(rule::INTEGER_TO_FLOAT),
        SConvert | UConvert => CAST.needs(rule::INTEGER_RESIZE),
        FConvert => CAST.needs(rule::FLOAT_RESIZE),
        Bitcast => CAST.suits(rule::bitcast),
        ConvertPtrToU => CAST.suits(|s| s.pointer(s.ty(0)).is_some() && s.is_unsigned_scalar(s.result)),
        ConvertUToPtr => CAST.suits(|s| s.pointer(s.result).is_some() && s.is_unsigned_scalar(s.ty(0))),
        PtrCastToGeneric | GenericCastToPtr | GenericCastToPtrExplicit => CAST.suits(|s| s.has_no_stand_in()),
        ConvertFToBF16INTEL | ConvertBF16ToFINTEL | RoundFToTF32INTEL => {
            CAST.suits(|s| s.lanes(s.result) > 0)
        }
        _ => return None,
    })
}

fn composite(opcode: Opcode) -> Option<Form> {
    use Opcode::*;
    Some(match opcode {
        CompositeConstruct => {
            form(0, "$rest attr-dict `:` `(` type($rest) `)` `->` type($result)").suits(rule::construct)
        }
        CompositeExtract => form(1, "$a `` $indices `:` type($a) attr-dict")
            .infers(PART)
            .needs(rule::EXTRACT)
            .without_attributes(),
        CompositeInsert => form(2, "$a `,` $b `` $indices `:` type($a) `into` type($b) attr-dict")
            .infers(SECOND)
            .needs(rule::INSERT)
            .without_attributes(),
        VectorExtractDynamic => form(2, "$a `[` $b `]` attr-dict `:` type($a) `,` type($b)")
            .infers(ELEMENT)
            .suits(|s| s.lanes(s.ty(0)) > 1),
        VectorInsertDynamic => form(3, "$b `,` $a `[` $c `]` attr-dict `:` type($a) `,` type($c)")
            .infers(FIRST)
            .suits(|s| s.lanes(s.ty(0)) > 1),
        VectorShuffle => {
            form(2, "attr-dict $components $a `,` $b `:` type($a) `,` type($b) `->` type($result)")
                .suits(|s| s.has_no_stand_in() && s.attr("components").is_some())
        }
        CooperativeMatrixLengthKHR => {
            form(0, "attr-dict `:` $cooperative_matrix_type").infers(WORD).suits(rule::matrix_length)
        }
        CooperativeMatrixMulAddKHR => form(
            3,
            "$a `,` $b `,` $c (`,` $matrix_operands^)? attr-dict `:` type($a) `,` type($b) `->` type($c)",
        )
        .infers(THIRD)
        .suits(|s| s.has_no_stand_in()),
        _ => return None,
    })
}

fn memory(opcode: Opcode) -> Option<Form> {
    use Opcode::*;
    let atomic = |operands, format| form(operands, format).infers(POINTEE).needs(rule::ATOMIC);
    Some(match opcode {
        Load => form(1, "custom<Pointer>($a) custom<Access>($memory_access, $alignment) attr-dict `:` type($result)")
            .needs(rule::LOAD),
        Store => {
            form(2, "custom<Pointer>($a) `,` $b custom<Access>($memory_access, $alignment) `:` type($b) attr-dict")
                .needs(rule::STORE)
                .without_attributes()
        }
        CopyMemory => form(
            2,
            "custom<Pointer>($a) `,` custom<Pointer>($b) \
             custom<Access>($memory_access, $alignment, $source_memory_access, $source_alignment) \
             `:` custom<Pointee>($a) attr-dict",
        )
        .suits(|s| s.pointee(0).is_some() && s.pointee(0) == s.pointee(1))
        .without_attributes(),
        AccessChain => form(1, "$a `[` $rest `]` attr-dict `:` type($a) `,` type($rest) `->` type($result)")
            .needs(rule::ACCESS_CHAIN),
        PtrAccessChain | InBoundsPtrAccessChain => form(
            2,
            "$a `[` $b ($rest^)? `]` attr-dict `:` type($a) `,` type($b) (`,` type($rest)^)? `->` type($result)",
        )
        .needs(rule::POINTER_ACCESS_CHAIN),
        SubgroupBlockReadINTEL => MAP.suits(rule::LOAD.0),
        SubgroupBlockWriteINTEL => {
            form(2, "custom<Pointer>($a) `,` $b `:` type($b) attr-dict").suits(rule::STORE.0).without_attributes()
        }
        CooperativeMatrixLoadKHR => form(
            2,
            "$a `,` $b `,` $matrix_layout (`,` $memory_operand^)? (`,` $alignment^)? attr-dict \
             `:` type(operands) `->` type($result)",
        )
        .suits(rule::matrix_access),
        CooperativeMatrixStoreKHR => form(
            3,
            "$a `,` $b `,` $c `,` $matrix_layout (`,` $memory_operand^)? (`,` $alignment^)? attr-dict \
             `:` type(operands)",
        )
        .suits(rule::matrix_access),

        AtomicIIncrement | AtomicIDecrement => atomic(1, "$memory_scope $semantics $a attr-dict `:` type($a)"),
        AtomicAnd | AtomicOr | AtomicXor | AtomicIAdd | AtomicISub | AtomicSMin | AtomicSMax | AtomicUMin
        | AtomicUMax | AtomicExchange | AtomicFAddEXT => {
            atomic(2, "$memory_scope $semantics $a `,` $b attr-dict `:` type($a)")
        }
        AtomicCompareExchange | AtomicCompareExchangeWeak => {
            atomic(3, "$memory_scope $equal_semantics $unequal_semantics $a `,` $b `,` $c attr-dict `:` type($a)")
        }
        ControlBarrier => form(0, "$execution_scope `,` $memory_scope `,` $memory_semantics attr-dict"),
        MemoryBarrier => form(0, "$memory_scope `,` $memory_semantics attr-dict"),
        ControlBarrierArriveINTEL | ControlBarrierWaitINTEL => {
            form(0, "$execution_scope $memory_scope $memory_semantics attr-dict")
        }

        Kill | EmitVertex | EndPrimitive => NOTHING,
        AssumeTrueKHR => form(1, "$a attr-dict"),
        SetMeshOutputsEXT => form(2, "$a `,` $b attr-dict `:` type(operands)").suits(|s| s.are_unsigned(0..2)),
        EmitMeshTasksEXT => form(0, "$rest attr-dict `:` type($rest)").suits(|s| s.are_unsigned(0..3)),
        _ => return None,
    })
}

fn image(opcode: Opcode) -> Option<Form> {
    use Opcode::*;
    Some(match opcode {
        Image => form(1, "$a attr-dict `:` type($a)").infers(IMAGE),
        ImageQuerySize => MAP.suits(|s| s.has_no_stand_in()),
        ImageFetch | ImageRead | ImageSampleImplicitLod | ImageSampleExplicitLod => form(
            2,
            "$a `,` $b custom<ImageOperands>($image_operands) (`,` $rest^)? attr-dict \
             `:` type($a) `,` type($b) (`,` type($rest)^)? `->` type($result)",
        )
        .suits(rule::image_access),
        ImageDrefGather | ImageSampleProjDrefImplicitLod => form(
            3,
            "$a `,` $b `,` $c custom<ImageOperands>($image_operands) (`,` $rest^)? attr-dict \
             `:` type($a) `,` type($b) `,` type($c) (`,` type($rest)^)? `->` type($result)",
        )
        .suits(rule::image_access),
        ImageWrite => form(
            3,
            "$a `,` $b `,` $c custom<ImageOperands>($image_operands) (`,` $rest^)? attr-dict \
             `:` type($a) `,` type($b) `,` type($c) (`,` type($rest)^)?",
        )
        .suits(rule::image_access),
        _ => return None,
    })
}

fn group(opcode: Opcode) -> Option<Form> {
    use Opcode::*;
    let exchange = form(2, "$execution_scope $a `,` $b attr-dict `:` type($a) `,` type($b)").infers(FIRST);
    let vote = form(1, "$execution_scope $a attr-dict `:` type($result)");
    let query = form(1, "$execution_scope $a attr-dict `:` type($a) `,` type($result)");
    Some(match opcode {
        GroupIAdd | GroupFAdd | GroupSMin | GroupSMax | GroupUMin | GroupUMax | GroupFMin | GroupFMax
        | GroupIMulKHR | GroupFMulKHR => {
            form(1, "$execution_scope $group_operation $a attr-dict `:` type($a)")
                .infers(FIRST)
                .suits(rule::reduction)
        }
        GroupNonUniformIAdd
        | GroupNonUniformFAdd
        | GroupNonUniformIMul
        | GroupNonUniformFMul
        | GroupNonUniformSMin
        | GroupNonUniformSMax
        | GroupNonUniformUMin
        | GroupNonUniformUMax
        | GroupNonUniformFMin
        | GroupNonUniformFMax
        | GroupNonUniformBitwiseAnd
        | GroupNonUniformBitwiseOr
        | GroupNonUniformBitwiseXor
        | GroupNonUniformLogicalAnd
        | GroupNonUniformLogicalOr
        | GroupNonUniformLogicalXor => form(
            1,
            "$execution_scope $group_operation $a (`cluster_size` `` `(` $rest^ `)`)? attr-dict \
             `:` type($a) (`,` type($rest)^)? `->` type($result)",
        )
        .suits(|s| rule::reduction(s) && s.has_cluster_size(1)),
        GroupBroadcast => exchange.suits(rule::reduction),
        GroupNonUniformBroadcast => exchange.suits(|s| rule::reduction(s) && s.constant(1).is_some()),
        GroupNonUniformShuffle
        | GroupNonUniformShuffleXor
        | GroupNonUniformShuffleUp
        | GroupNonUniformShuffleDown => exchange.suits(|s| rule::reduction(s) && s.are_unsigned(1..2)),
        GroupNonUniformQuadSwap => form(2, "$execution_scope $a $b attr-dict `:` type($a) `,` type($b)")
            .infers(FIRST)
            .suits(|s| s.is_in_subgroup() && s.are_unsigned(1..2)),
        GroupNonUniformRotateKHR => form(
            2,
            "$execution_scope $a `,` $b (`,` `cluster_size` `(` $rest^ `)`)? attr-dict \
             `:` type($a) `,` type($b) (`,` type($rest)^)? `->` type($result)",
        )
        .suits(|s| rule::reduction(s) && s.are_unsigned(1..3) && s.has_cluster_size(2)),
        GroupNonUniformElect => {
            form(0, "$execution_scope attr-dict `:` type($result)").suits(|s| s.is_in_group())
        }
        GroupNonUniformBallot => vote.suits(|s| s.is_in_group()),
        GroupNonUniformAll | GroupNonUniformAny => vote.suits(|s| s.is_in_subgroup()),
        GroupNonUniformAllEqual => query.suits(|s| s.is_in_subgroup()),
        GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => query.suits(|s| s.is_in_group()),
        GroupNonUniformBallotBitCount => {
            form(1, "$execution_scope $group_operation $a attr-dict `:` type($a) `->` type($result)")
                .suits(|s| s.is_in_subgroup())
        }
        SubgroupBallotKHR => NEGATION,
        _ => return None,
    })
}

fn gl(opcode: Gl) -> Option<Form> {
    use Gl::*;
    Some(match opcode {
        Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp | Exp2
        | Log | Log2 => UNARY.needs(rule::NARROW_FLOATS),
        FAbs | FSign | Ceil | Floor | Fract | Round | RoundEven | Sqrt | InverseSqrt | Normalize => {
            UNARY.needs(rule::FLOATS)
        }
        SAbs | SSign => UNARY.needs(rule::INTEGERS),
        FindILsb => UNARY.suits(rule::INTEGERS.0),
        FindSMsb | FindUMsb => UNARY.suits(|s| rule::INTEGERS.0(s) && s.scalar(s.result) == Type::I32),
        Pow => BINARY.needs(rule::NARROW_FLOATS),
        FMin | FMax | Cross | Reflect => BINARY.needs(rule::FLOATS),
        SMin | SMax | UMin | UMax => BINARY.needs(rule::INTEGERS),
        FClamp | Fma => TERNARY.needs(rule::FLOATS),
        SClamp | UClamp => TERNARY.needs(rule::INTEGERS),
        FMix => {
            form(3, "attr-dict $a `:` type($a) `,` $b `:` type($b) `,` $c `:` type($c) `->` type($result)")
                .needs(rule::FLOATS)
        }
        Ldexp => form(2, "attr-dict $a `:` type($a) `,` $b `:` type($b) `->` type($result)")
            .suits(|s| s.floats(s.result)),
        Length => MAP.suits(|s| s.floats(s.ty(0))),
        Distance => PRODUCT.suits(|s| s.floats(s.ty(0))),
        FrexpStruct => GL_MAP.suits(rule::frexp),
        PackHalf2x16 | PackSnorm4x8 | UnpackHalf2x16 | UnpackSnorm4x8 => {
            GL_MAP.suits(|s| s.has_no_stand_in())
        }
        _ => return None,
    })
}

fn cl(opcode: Cl) -> Option<Form> {
    use Cl::*;
    Some(match opcode {
        sin | cos | tan | asin | acos | atan | sinh | cosh | tanh | asinh | acosh | atanh | exp | log
        | erf | fabs | ceil | floor | rint | round | sqrt | rsqrt => UNARY.needs(rule::FLOATS),
        s_abs => UNARY.needs(rule::INTEGERS),
        atan2 | fmin | fmax | pow => BINARY.needs(rule::FLOATS),
        s_min | s_max | u_min | u_max => BINARY.needs(rule::INTEGERS),
        fma | mix => TERNARY.needs(rule::FLOATS),
        printf => form(1, "$a ($rest^)? attr-dict `:` type($a) (`,` type($rest)^)? `->` type($result)")
            .suits(|s| s.pointee(0).is_some()),
        _ => return None,
    })
}
