//! The type rules of instructions. Each is written once and read in two ways.
//!
//! The verifier reads it as SPIR-V means it, where the sign of an integer type rarely matters. The printer reads it
//! as MLIR does, which is stricter, to learn whether MLIR would take the op under its own name.

use std::ops::Range;

use spvlower_ir::{Attr, Module, Op, Signedness, Type, TypeKind, Value};

use crate::ops::{Constant, IdOf};
use crate::types::{self, CooperativeMatrix, Image, Opaque, Pointer, SampledImage, Struct};
use crate::{Case, Dim, ImageOperands, Opcode, Scope, opcode_of};

/// The types of one op.
pub(super) struct Signature<'m> {
    m: &'m Module,
    op: Op,
    operands: &'m [Value],
    /// `none` if there is no result.
    pub result: Type,
    for_mlir: bool,
}

impl<'m> Signature<'m> {
    #[inline]
    pub fn new(m: &'m Module, op: Op, for_mlir: bool) -> Self {
        let result = m.results(op).get(0).map_or(Type::NONE, |value| m.type_of(value));
        Signature { m, op, operands: m.operands(op), result, for_mlir }
    }

    pub fn complain(&self, wants: &str) -> String {
        let (operands, result) =
            (self.m.show_types(&self.m.types_of(self.operands)), self.m.show_type(self.result));
        format!(
            "needs {wants}, but has ({operands}) -> {}",
            if self.result == Type::NONE { "()" } else { &result }
        )
    }

    fn operand_types(&self) -> impl Iterator<Item = Type> {
        self.operands.iter().map(|&value| self.m.type_of(value))
    }

    fn all_types(&self) -> impl Iterator<Item = Type> {
        self.operand_types().chain(self.m.results(self.op).iter().map(|value| self.m.type_of(value)))
    }

    /// Whether the rules apply. They say nothing of the inside of a stand-in, which to MLIR is just a struct.
    #[inline]
    pub fn is_plain(&self) -> bool {
        let is_stand_in = |ty| self.m.type_params(ty, &types::OPAQUE).is_some();
        let is_common = |ty| ty == Type::I32 || ty == Type::F32;
        self.all_types()
            .all(|ty| is_common(ty) || types::is_plain(self.m, ty) || (self.for_mlir && is_stand_in(ty)))
    }

    /// Whether MLIR sees what each pointer points to.
    pub fn shows_pointees(&self) -> bool {
        self.all_types()
            .filter_map(|ty| self.pointer(ty))
            .all(|pointer| types::nests(self.m, pointer.pointee))
    }

    pub fn has_no_stand_in(&self) -> bool {
        self.all_types().all(|ty| ty == Type::I32 || types::is_plain(self.m, ty))
    }

    /// A condition that only MLIR has.
    fn mlir_wants(&self, condition: bool) -> bool {
        condition || !self.for_mlir
    }

    pub fn ty(&self, operand: usize) -> Type {
        self.operands.get(operand).map_or(Type::NONE, |&value| self.m.type_of(value))
    }

    pub fn attr(&self, name: &str) -> Option<Attr> {
        self.m.attr(self.op, name)
    }

    pub fn constant(&self, operand: usize) -> Option<i64> {
        self.m.as_int(self.m.produced_by::<Constant>(*self.operands.get(operand)?)?.value(self.m))
    }

    /// The element of a vector or a cooperative matrix, and any other type itself.
    pub fn scalar(&self, ty: Type) -> Type {
        match self.m.type_kind(ty) {
            TypeKind::Vector { element, .. } => *element,
            TypeKind::Dialect(..) => CooperativeMatrix::of(self.m, ty).map_or(ty, |matrix| matrix.element),
            _ => ty,
        }
    }

    /// 1 for a scalar, the length of a vector, and 0 for any other type.
    pub fn lanes(&self, ty: Type) -> i64 {
        self.m.element_count(ty).unwrap_or_else(|| self.m.bit_width(ty).is_some().into())
    }

    pub fn width(&self, ty: Type) -> u32 {
        self.m.bit_width(self.scalar(ty)).unwrap_or(0)
    }

    fn integers(&self, ty: Type) -> bool {
        self.m.int_width(self.scalar(ty)).is_some_and(|width| width > 1)
    }

    fn any_floats(&self, ty: Type) -> bool {
        self.m.float_kind(self.scalar(ty)).is_some()
    }

    pub fn floats(&self, ty: Type) -> bool {
        self.any_floats(ty) && self.mlir_wants(self.scalar(ty) != Type::BF16)
    }

    pub fn is_unsigned_scalar(&self, ty: Type) -> bool {
        matches!(self.m.type_kind(ty), TypeKind::Int { signedness: Signedness::Signless, .. })
    }

    pub fn are_unsigned(&self, operands: Range<usize>) -> bool {
        let is_signed =
            |ty| matches!(self.m.type_kind(ty), TypeKind::Int { signedness: Signedness::Signed, .. });
        !operands.map(|operand| self.ty(operand)).any(is_signed)
    }

    /// Equal, or in SPIR-V's reading equal but for the sign.
    #[inline]
    fn alike(&self, a: Type, b: Type) -> bool {
        let differ_in_sign = || self.integers(a) && self.integers(b) && self.width(a) == self.width(b);
        a == b || (!self.for_mlir && differ_in_sign() && self.lanes(a) == self.lanes(b))
    }

    pub fn agree(&self, a: usize, b: usize) -> bool {
        self.alike(self.ty(a), self.ty(b))
    }

    pub fn keeps_type(&self, operand: usize) -> bool {
        self.alike(self.ty(operand), self.result)
    }

    fn is_uniform(&self) -> bool {
        self.operand_types().all(|ty| self.alike(ty, self.result))
    }

    pub fn is_test(&self) -> bool {
        let first = self.ty(0);
        let is_mask = self.scalar(self.result) == Type::I1 && self.lanes(self.result) == self.lanes(first);
        is_mask && self.operand_types().all(|ty| self.alike(ty, first))
    }

    fn is_cast(&self) -> bool {
        let usage = |ty| CooperativeMatrix::of(self.m, ty).map(|matrix| matrix.usage);
        self.lanes(self.ty(0)) == self.lanes(self.result)
            && self.mlir_wants(usage(self.ty(0)) == usage(self.result))
    }

    fn resizes(&self) -> bool {
        self.is_cast() && self.mlir_wants(self.width(self.ty(0)) != self.width(self.result))
    }

    pub fn pointer(&self, ty: Type) -> Option<Pointer> {
        Pointer::of(self.m, ty)
    }

    pub fn pointee(&self, operand: usize) -> Option<Type> {
        self.pointer(self.ty(operand)).map(|pointer| pointer.pointee)
    }

    /// Whether `count` indices lead from `whole` to `part`, as far as can be told. Only a struct asks for one.
    fn leads(&self, whole: Type, count: usize, index: impl Fn(usize) -> Option<u32>, part: Type) -> bool {
        let mut ty = whole;
        for step in 0..count {
            let is_struct = self.m.type_params(ty, &types::STRUCT).is_some();
            let index = if is_struct { index(step).unwrap_or(u32::MAX) } else { 0 };
            match types::element(self.m, ty, index) {
                Some(inner) if !self.for_mlir || types::nests(self.m, inner) => ty = inner,
                _ => return !self.for_mlir && (Opaque::of(self.m, ty).is_some() || self.has_opaque_index()),
            }
        }
        self.alike(ty, part)
    }

    /// Whether an operand is a constant that is not spelled out, and so may index a struct.
    fn has_opaque_index(&self) -> bool {
        if self.pointer(self.result).is_none() || self.attr("indices").is_some() {
            return false;
        }
        self.operands.iter().any(|&value| is_opaque_constant(self.m, value))
    }

    fn chains(&self, first_index: usize) -> bool {
        let (Some(base), Some(result)) = (self.pointer(self.ty(0)), self.pointer(self.result)) else {
            return false;
        };
        let index = |step| self.constant(first_index + step)?.try_into().ok();
        let count = self.operands.len().saturating_sub(first_index);
        let are_integers =
            self.operand_types().skip(1).all(|ty| self.m.int_width(ty).is_some_and(|width| width > 1));
        base.class == result.class && are_integers && self.leads(base.pointee, count, index, result.pointee)
    }

    fn indexes(&self, whole: Type, part: Type) -> bool {
        let indices = self.attr("indices").and_then(|list| self.m.as_array(list)).unwrap_or_default();
        self.mlir_wants(!indices.is_empty())
            && self.leads(whole, indices.len(), |step| self.m.read_attr(indices[step]), part)
    }

    fn scope(&self) -> Option<Scope> {
        self.m.attr_as(self.op, "execution_scope").map(|Case(scope)| scope)
    }

    pub fn is_in_subgroup(&self) -> bool {
        self.scope() == Some(Scope::Subgroup)
    }

    pub fn is_in_group(&self) -> bool {
        matches!(self.scope(), Some(Scope::Subgroup | Scope::Workgroup))
    }

    /// Whether the operand is absent, or a constant power of two.
    pub fn has_cluster_size(&self, operand: usize) -> bool {
        let is_sound = || self.constant(operand).is_some_and(|size| size.count_ones() == 1);
        operand >= self.operands.len() || (self.ty(operand) == Type::I32 && is_sound())
    }
}

fn is_opaque_constant(m: &Module, value: Value) -> bool {
    m.producer(value).is_some_and(|op| m.is::<IdOf>(op) || m.def(op) == crate::op(Opcode::ConstantNull))
}

/// What the rules of an access chain see beyond types, if it is little: ten bits for each of three operands.
pub(super) fn constant_indices(op: Op, m: &Module) -> Option<u32> {
    let digit = |value| match m.produced_by::<Constant>(value) {
        Some(_) => {
            m.constant_int(value).filter(|index| (0..1023).contains(index)).map(|index| index as u32 + 1)
        }
        None => (!is_opaque_constant(m, value)).then_some(0),
    };
    m.operands(op).iter().try_fold(0, |digits, &value| Some(digits << 10 | digit(value)?))
}

/// A test, and what it asks for.
pub(super) type Rule = (fn(&Signature<'_>) -> bool, &'static str);

pub(super) const INTEGERS: Rule = (|s| s.integers(s.result) && s.is_uniform(), "integers of one type");
pub(super) const FLOATS: Rule = (|s| s.floats(s.result) && s.is_uniform(), "floats of one type");
pub(super) const NARROW_FLOATS: Rule =
    (|s| FLOATS.0(s) && s.mlir_wants(s.width(s.result) <= 32), "floats of one type");
pub(super) const BOOLEANS: Rule =
    (|s| s.scalar(s.result) == Type::I1 && s.is_uniform(), "booleans of one shape");
pub(super) const INTEGER_TEST: Rule =
    (|s| s.integers(s.ty(0)) && s.is_test(), "integers of one type, and a boolean for each");
pub(super) const FLOAT_TEST: Rule =
    (|s| s.floats(s.ty(0)) && s.is_test(), "floats of one type, and a boolean for each");
pub(super) const SHIFT: Rule = (
    |s| {
        s.integers(s.result)
            && s.keeps_type(0)
            && s.integers(s.ty(1))
            && s.lanes(s.ty(1)) == s.lanes(s.result)
    },
    "integers of the result's type, and an amount for each",
);
pub(super) const EXTENDED: Rule = (
    |s| {
        let holds =
            |index| types::element(s.m, s.result, index).is_some_and(|member| s.alike(member, s.ty(0)));
        s.integers(s.ty(0))
            && s.agree(0, 1)
            && Struct::member_count(s.m, s.result) == Some(2)
            && s.mlir_wants(types::nests(s.m, s.ty(0)))
            && holds(0)
            && holds(1)
    },
    "integers of one type, and a struct of two of them",
);
pub(super) const DOT: Rule = (
    |s| s.any_floats(s.result) && s.agree(0, 1) && s.m.element_type(s.ty(0)) == Some(s.result),
    "two vectors of the result's float type",
);
pub(super) const SELECT: Rule = (
    |s| {
        let is_condition =
            s.scalar(s.ty(0)) == Type::I1 && [1, s.lanes(s.result)].contains(&s.lanes(s.ty(0)));
        let is_simple = s.lanes(s.result) > 0 || s.pointer(s.result).is_some();
        is_condition && s.keeps_type(1) && s.keeps_type(2) && s.mlir_wants(is_simple)
    },
    "a condition and two values of the result's type",
);
pub(super) const FLOAT_TO_INTEGER: Rule =
    (|s| s.any_floats(s.ty(0)) && s.integers(s.result) && s.is_cast(), "floats, and an integer for each");
pub(super) const INTEGER_TO_FLOAT: Rule =
    (|s| s.integers(s.ty(0)) && s.any_floats(s.result) && s.is_cast(), "integers, and a float for each");
pub(super) const INTEGER_RESIZE: Rule =
    (|s| s.integers(s.ty(0)) && s.integers(s.result) && s.resizes(), "integers, and another for each");
pub(super) const FLOAT_RESIZE: Rule =
    (|s| s.any_floats(s.ty(0)) && s.any_floats(s.result) && s.resizes(), "floats, and another for each");
pub(super) const EXTRACT: Rule = (|s| s.indexes(s.ty(0), s.result), "indices that lead to the result's type");
pub(super) const INSERT: Rule =
    (|s| s.indexes(s.ty(1), s.ty(0)) && s.keeps_type(1), "indices that lead to the inserted type");
pub(super) const LOAD: Rule =
    (|s| s.pointee(0).is_some_and(|ty| s.alike(ty, s.result)), "a pointer to the result's type");
pub(super) const STORE: Rule =
    (|s| s.pointee(0).is_some_and(|ty| s.alike(ty, s.ty(1))), "a pointer to the stored type");
pub(super) const ATOMIC: Rule = (
    |s| {
        let is_simple = s.lanes(s.result) == 1 && s.result != Type::BF16;
        LOAD.0(s) && s.mlir_wants(is_simple && s.operand_types().skip(1).all(|ty| ty == s.result))
    },
    "a pointer to the result's type",
);
pub(super) const ACCESS_CHAIN: Rule = (
    |s| s.chains(1) && s.mlir_wants(s.operands.len() > 1),
    "a pointer, and indices that lead to what the result points to",
);
pub(super) const POINTER_ACCESS_CHAIN: Rule = (|s| s.chains(2), ACCESS_CHAIN.1);

pub(super) fn bitcast(s: &Signature<'_>) -> bool {
    let (from, to) = (s.ty(0), s.result);
    let are_pointers = s.pointer(from).is_some() && s.pointer(to).is_some();
    from != to && (are_pointers || (s.lanes(from) > 0 && s.lanes(to) > 0))
}

pub(super) fn integer_dot(s: &Signature<'_>) -> bool {
    s.agree(0, 1)
        && s.lanes(s.ty(0)) > 0
        && s.lanes(s.ty(0)) * i64::from(s.width(s.ty(0))) <= s.width(s.result).into()
}

pub(super) fn frexp(s: &Signature<'_>) -> bool {
    let exponent = types::element(s.m, s.result, 1);
    s.has_no_stand_in() && exponent.is_some_and(|ty| s.width(ty) == 32 && types::nests(s.m, ty))
}

pub(super) fn construct(s: &Signature<'_>) -> bool {
    let is_part = |(index, ty)| types::element(s.m, s.result, index) == Some(ty) && types::nests(s.m, ty);
    let is_splice = s.lanes(s.result) > 1 && s.operand_types().all(|ty| s.scalar(ty) == s.scalar(s.result));
    !s.operands.is_empty() && (is_splice || (0..).zip(s.operand_types()).all(is_part))
}

pub(super) fn reduction(s: &Signature<'_>) -> bool {
    s.is_in_group() && s.keeps_type(0) && s.lanes(s.result) > 0 && s.scalar(s.result) != Type::BF16
}

pub(super) fn matrix_length(s: &Signature<'_>) -> bool {
    let matrix = s.m.attr_as(s.op, "cooperative_matrix_type").and_then(|ty| CooperativeMatrix::of(s.m, ty));
    matrix.is_some()
}

pub(super) fn matrix_access(s: &Signature<'_>) -> bool {
    s.has_no_stand_in() && s.pointee(0).is_some_and(|ty| s.lanes(ty) > 0)
}

pub(super) fn image_of(s: &Signature<'_>) -> bool {
    SampledImage::of(s.m, s.ty(0)).is_some_and(|sampled| sampled.image == s.result)
}

/// MLIR knows few of the image operands, and has limits of its own on each instruction.
pub(super) fn image_access(s: &Signature<'_>) -> bool {
    let ty = SampledImage::of(s.m, s.ty(0)).map_or(s.ty(0), |sampled| sampled.image);
    let (Some(image), Some(opcode)) = (Image::of(s.m, ty), opcode_of(s.m.def(s.op))) else { return false };
    let texel = if opcode == Opcode::ImageWrite { s.ty(2) } else { s.result };
    let has_levels =
        matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimCube) && !image.multisampled;
    let last = s.ty(s.operands.len() - 1);
    let has_known_operands = match s.m.attr_as(s.op, "image_operands").map(|Case(mask)| mask) {
        None | Some(ImageOperands::NONE) => true,
        Some(ImageOperands::BIAS) => has_levels,
        Some(ImageOperands::LOD) => has_levels && opcode == Opcode::ImageSampleExplicitLod,
        Some(ImageOperands::GRAD) => has_levels && !image.arrayed && last == s.ty(1),
        Some(_) => false,
    };
    let suits_opcode = match opcode {
        Opcode::ImageFetch => image.sampled == 1,
        Opcode::ImageRead | Opcode::ImageWrite => true,
        _ => !image.multisampled && s.floats(s.ty(1)),
    };
    has_known_operands && suits_opcode && s.scalar(texel) == image.element
}
