//! What a target means for lowering, worked out once: who reads the binary, the types that it computes in and stores,
//! its memory spaces, and the width of `index`.

mod consumer;
mod numbers;
mod spaces;

use std::str::FromStr;

use rustc_hash::FxHashMap;
use spvlower_ir::{DiagnosticKind, FloatKind, Module, Type, TypeKind};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::{Capability, Target};

pub(crate) use consumer::{Consumer, Passing};
pub(crate) use numbers::stored_bits;
pub use numbers::{Chunks, Element, NumType};
pub(crate) use spaces::{is_read_only, is_shared, local_class, storage_class, unknown_space};

/// How accurate `math` ops are, unless their `fastmath` flags ask for less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MathTier {
    /// The bare instruction or the shortest sequence.
    Fast,
    /// A relative error of about 2^-11 over the whole range, and C99's results at its edges.
    #[default]
    Default,
    /// OpenCL's bounds, on Vulkan too. The driver may not contract or reorder arithmetic.
    Precise,
}

impl FromStr for MathTier {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "fast" => Ok(Self::Fast),
            "default" => Ok(Self::Default),
            "precise" => Ok(Self::Precise),
            _ => Err("the tiers are `fast`, `default` and `precise`"),
        }
    }
}

/// What stays the same through one conversion.
#[derive(Debug)]
pub(crate) struct Profile {
    pub target: Target,
    pub consumer: &'static Consumer,
    pub math: MathTier,
    pub index_width: u32,
    /// Whether a type of under 32 bits that the target lacks is emulated, and not refused.
    pub emulates_narrow: bool,
    /// Whether a conversion between native floats rounds to nearest even.
    pub converts_to_nearest: bool,
    /// Whether NaN, infinity and the sign of zero are kept.
    pub keeps_non_finite: bool,
    /// What the user's rules make of the types of other dialects, wherever those occur.
    pub stand_ins: FxHashMap<Type, Type>,
    /// What the predefined types that one SPIR-V value holds are, by their index. Nearly every value has one of them.
    scalars: [Option<NumType>; 16],
    /// The SPIR-V type of each of [`COMPUTED_TYPES`], by its number of lanes.
    value_types: [[Type; NumType::MAX_LANES]; COMPUTED_TYPES.len()],
}

const COMPUTED_TYPES: [(Type, Option<Capability>); 8] = [
    (Type::I1, None),
    (Type::I8, Some(Capability::Int8)),
    (Type::I16, Some(Capability::Int16)),
    (Type::I32, None),
    (Type::I64, Some(Capability::Int64)),
    (Type::F16, Some(Capability::Float16)),
    (Type::F32, None),
    (Type::F64, None),
];

impl Profile {
    pub fn new(
        m: &mut Module,
        target: Target,
        math: MathTier,
        index_width: u32,
        emulates_narrow: bool,
    ) -> Self {
        let value_types = COMPUTED_TYPES.map(|(scalar, capability)| {
            std::array::from_fn(|extra| match extra {
                // Nothing is computed in a type that the target lacks.
                _ if capability.is_some_and(|capability| !target.has(capability)) => scalar,
                0 => scalar,
                _ => m.vector_type(&[extra as i64 + 1], scalar),
            })
        });
        let consumer = Consumer::of(&target);
        let has_control = |control| {
            consumer.has_ieee_floats
                || (target.has(control) && target.has_extension("SPV_KHR_float_controls"))
        };
        let mut profile = Self {
            consumer,
            math,
            index_width,
            emulates_narrow,
            converts_to_nearest: has_control(Capability::RoundingModeRTE),
            keeps_non_finite: has_control(Capability::SignedZeroInfNanPreserve),
            stand_ins: FxHashMap::default(),
            scalars: [None; _],
            value_types,
            target,
        };
        for ty in
            COMPUTED_TYPES.map(|(ty, _)| ty).into_iter().filter(|&ty| ty != Type::F64).chain([Type::INDEX])
        {
            let element = profile.element(m, ty).ok().filter(|&element| !profile.is_two_words(element));
            profile.scalars[ty.index()] = element.map(NumType::from);
        }
        profile
    }

    /// The integer that `index` is.
    #[inline]
    pub fn index(&self) -> Element {
        Element::Int(self.index_width)
    }

    /// The integer that a dynamic value is as a parameter, which cannot be two words.
    pub fn index_parameter(&self) -> Element {
        if self.is_two_words(self.index()) { Element::I32 } else { self.index() }
    }

    /// Whether the target computes in `element` itself.
    #[inline]
    pub fn is_native(&self, element: Element) -> bool {
        self.promoted(element) == element && !self.is_two_words(element)
    }

    /// How many SPIR-V values hold one `element`.
    #[inline]
    pub fn words(&self, element: Element) -> usize {
        1 + usize::from(self.is_two_words(element))
    }

    /// Whether an emulated f16 is encoded and decoded by `PackHalf2x16` and its inverse. They need not keep NaN and
    /// infinity, which the precise tier must.
    #[inline]
    pub fn packs_halves(&self) -> bool {
        !self.consumer.has_opencl_std() && self.math != MathTier::Precise
    }

    /// Whether an invocation can learn its place in a subgroup, in a workgroup of this size.
    pub fn has_subgroup_ids(&self, [_, y, z]: [u32; 3]) -> bool {
        !self.consumer.is_naga || (y, z) == (1, 1)
    }

    /// Whether `gpu.all_reduce` counts on subgroups of at least two lanes, which the reflection then says.
    pub fn pairs_lanes(&self, workgroup_size: Option<[u32; 3]>) -> bool {
        let lanes = self.target.limits().subgroup_size.filter(|&lanes| lanes > 1);
        self.target.has(Capability::GroupNonUniformArithmetic)
            && lanes.zip(workgroup_size).is_some_and(|(lanes, [x, ..])| x.is_multiple_of(lanes))
    }

    /// Refuses `what` if the target lacks `capability`.
    pub fn require(&self, what: &str, capability: Capability) -> Result<(), NoMatch> {
        if self.target.has(capability) { Ok(()) } else { Err(lacks(what, capability)) }
    }

    /// What `element` is computed in: itself if the target has it, else the next wider type. That is a 64-bit
    /// integer even where this is [two words](Self::is_two_words).
    #[inline]
    pub fn promoted(&self, element: Element) -> Element {
        let has = |capability| self.target.has(capability);
        match element {
            Element::Int(1 | 32) | Element::Float(FloatKind::F32 | FloatKind::F64) => element,
            Element::Int(8) if has(Capability::Int8) => element,
            Element::Int(16) if has(Capability::Int16) => element,
            Element::Int(..32) => Element::I32,
            Element::Int(_) => Element::I64,
            Element::Float(FloatKind::F16) if has(Capability::Float16) => element,
            Element::Float(_) => Element::F32,
        }
    }

    #[inline]
    pub fn is_two_words(&self, element: Element) -> bool {
        matches!(element, Element::Int(33..)) && !self.target.has(Capability::Int64)
    }

    /// The SPIR-V type of the value, or of each of the two, that holds a `ty`.
    #[inline(always)]
    pub fn value_type(&self, ty: NumType) -> Type {
        match ty {
            _ if ty == Element::I32.into() => Type::I32,
            _ if ty == Element::F32.into() => Type::F32,
            _ => self.other_value_type(ty),
        }
    }

    fn other_value_type(&self, ty: NumType) -> Type {
        let promoted = match self.promoted(ty.element()) {
            Element::Int(1) => 0,
            Element::Int(8) => 1,
            Element::Int(16) => 2,
            Element::Int(64) if self.target.has(Capability::Int64) => 4,
            Element::Int(_) => 3,
            Element::Float(FloatKind::F16) => 5,
            Element::Float(FloatKind::F64) => 7,
            Element::Float(_) => 6,
        };
        self.value_types[promoted][ty.lanes() - 1]
    }

    /// The element that the scalar source type `ty` is.
    #[inline]
    pub fn element(&self, m: &Module, ty: Type) -> Result<Element, NoMatch> {
        match *m.type_kind(ty) {
            TypeKind::Index => Ok(Element::Int(self.index_width)),
            TypeKind::Int { width: width @ 1..=64, .. } => Ok(Element::Int(width)),
            TypeKind::Float(kind) if self.can_hold(kind) => Ok(Element::Float(kind)),
            _ => self.element(m, self.stand_in(m, ty)?),
        }
    }

    #[inline]
    fn can_hold(&self, kind: FloatKind) -> bool {
        match kind {
            FloatKind::F16 | FloatKind::BF16 | FloatKind::TF32 | FloatKind::F32 => true,
            FloatKind::F64 => self.target.has(Capability::Float64),
            _ => kind.width() <= 8,
        }
    }

    /// How a value of the scalar, complex or vector type `ty` is split.
    #[inline]
    pub fn chunks(&self, m: &Module, ty: Type) -> Result<Chunks, NoMatch> {
        self.common_scalar(ty)
            .map_or_else(|| self.split(m, ty), |scalar| Ok(Chunks::new(scalar.element(), 1, 1)))
    }

    /// What `ty` is, if it is one of the most common scalars, and one SPIR-V value holds it.
    #[inline]
    pub fn common_scalar(&self, ty: Type) -> Option<NumType> {
        *self.scalars.get(ty.index())?
    }

    #[inline(never)]
    fn split(&self, m: &Module, ty: Type) -> Result<Chunks, NoMatch> {
        match *m.type_kind(ty) {
            TypeKind::Vector { scalable: 1.., .. } => Err("SPIR-V has no scalable vectors".into()),
            TypeKind::Vector { ref shape, element, .. } => {
                let lanes = m.element_count(ty).and_then(|count| usize::try_from(count).ok());
                let Some(lanes @ 1..=Chunks::MAX_LANES) = lanes else {
                    let (ty, limit) = (m.show_type(ty), Chunks::MAX_LANES);
                    return Err(format!("{ty} is past the limit of {limit} elements in a vector").into());
                };
                let row = shape.last().map_or(1, |&row| row as usize);
                Ok(Chunks::new(self.element(m, element)?, lanes / row, row))
            }
            TypeKind::Complex(part) => Ok(Chunks::new(self.element(m, part)?, 1, 2)),
            TypeKind::Dialect(..) => self.chunks(m, self.stand_in(m, ty)?),
            _ => Ok(Chunks::new(self.element(m, ty)?, 1, 1)),
        }
    }

    /// The built-in type that stands for `ty`, which is no number itself.
    #[cold]
    fn stand_in(&self, m: &Module, ty: Type) -> Result<Type, NoMatch> {
        // One that holds another dialect's type could lead back to `ty`.
        let is_number =
            |&ty: &Type| m.bit_width(m.element_type(ty).unwrap_or(ty)).is_some() || ty == Type::INDEX;
        self.stand_ins.get(&ty).copied().filter(is_number).ok_or_else(|| why_no_element(m, ty))
    }
}

#[cold]
fn why_no_element(m: &Module, ty: Type) -> NoMatch {
    let name = m.show_type(ty);
    NoMatch::new(match m.type_kind(ty) {
        TypeKind::Float(FloatKind::F64) => return lacks("f64", Capability::Float64),
        TypeKind::Int { .. } => format!("{name} is outside the limits of 1 to 64 bits in an integer"),
        TypeKind::Float(_) => format!("SPIR-V has no {name}, and it is not emulated"),
        TypeKind::Tensor { .. } => format!("{name} is a tensor; bufferize it first"),
        _ => format!("{name} is not a number, and has no counterpart in SPIR-V"),
    })
}

/// The refusal of `what`, which needs a capability that the target lacks.
#[cold]
pub(crate) fn lacks(what: &str, capability: Capability) -> NoMatch {
    NoMatch::new(format!("{what} needs the {capability:?} capability, which the target lacks"))
        .with_kind(DiagnosticKind::MissingCapability(format!("{capability:?}")))
}
