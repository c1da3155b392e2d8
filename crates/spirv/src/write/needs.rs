//! What each thing that is written needs of the target: what the grammar says, and the rules that only the
//! specification's text has. Without a target, all of this does nothing.

use std::fmt::Display;

use spvlower_ir::{FloatKind, Op, Type, TypeKind};

use super::types::foreign;
use super::{Output, Writer, Written};
use crate::Capability::{self, *};
use crate::grammar::{Class, Instruction, Kind, Set};
use crate::items::Item;
use crate::types::{self, Pointer, Struct};
use crate::{GroupOperation, Opcode, Scope, StorageClass, Version};

/// A set of the scalars that a target may allow in buffers without allowing arithmetic on them.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Widths(u8);

impl Widths {
    pub const NONE: Self = Widths(0);
    const I8: Self = Widths(1);
    const I16: Self = Widths(2);
    const F16: Self = Widths(4);
    const ALL: [(Widths, &str, Capability); 3] =
        [(Self::I8, "i8", Int8), (Self::I16, "i16", Int16), (Self::F16, "f16", Float16)];

    fn each(self) -> impl Iterator<Item = (Widths, &'static str, Capability)> {
        Self::ALL.into_iter().filter(move |(one, ..)| self.0 & one.0 != 0)
    }
}

/// The state of the narrow scalars.
#[derive(Default)]
pub(super) struct Narrow {
    /// Those that are declared, and not yet known to need their arithmetic capability.
    undecided: Widths,
    /// Those that a storage capability has been declared for.
    stored: Widths,
}

impl Narrow {
    #[inline]
    pub fn is_undecided(&self) -> bool {
        self.undecided != Widths::NONE
    }
}

impl Output {
    fn need(&mut self, capability: Capability, what: &dyn Display) -> Written {
        self.requirements.as_mut().map_or(Ok(()), |all| all.capability(capability, what))
    }

    fn decide(&mut self, widths: Widths) -> Written {
        self.narrow.undecided.0 &= !widths.0;
        widths.each().try_for_each(|(_, name, capability)| self.need(capability, &name))
    }

    /// What can be told only once all is written.
    pub(super) fn need_the_rest(&mut self) -> Written {
        self.decide(Widths(self.narrow.undecided.0 & !self.narrow.stored.0))?;
        if self.entry_point_count == 0
            && self.requirements.as_ref().is_some_and(|all| all.target.has(Linkage))
        {
            self.need(Linkage, &"a module with no entry point")?;
        }
        Ok(())
    }
}

impl Writer<'_> {
    pub(super) fn need_version(&mut self, version: Version, what: &str) -> Written {
        self.out.requirements.as_mut().map_or(Ok(()), |all| all.version(version, &what))
    }

    /// Adds what importing the instruction set that `items` name needs.
    pub(super) fn need_to_import(&mut self, items: &[Item]) -> Written {
        let set = if let [Item::String(set)] = *items { self.m.as_str(set) } else { None };
        match (&mut self.out.requirements, set.filter(|set| set.starts_with("NonSemantic."))) {
            (Some(all), Some(set)) => all.any_extension(["SPV_KHR_non_semantic_info"].into_iter(), &set),
            _ => Ok(()),
        }
    }

    pub(super) fn need_instruction(&mut self, instruction: &Instruction) -> Written {
        let Some(all) = &mut self.out.requirements else { return Ok(()) };
        let name = instruction.short_name();
        match instruction.set {
            Set::Gl => all.capability(Shader, &name)?,
            Set::Cl => all.capability(Kernel, &name)?,
            _ => {}
        }
        all.add(instruction.needs(), &name)
    }

    pub(super) fn need_enumerant(&mut self, kind: Kind, word: u32) -> Written {
        let Some(all) = self.out.requirements.as_mut().filter(|_| kind.is_enumeration()) else {
            return Ok(());
        };
        for part in kind.parts(word).flatten() {
            all.add(part.needs(), &format_args!("the {} {}", kind.name(), part.name()))?;
        }
        if kind == Kind::Scope && word == Scope::Device as u32 && all.has(VulkanMemoryModel) {
            all.capability(VulkanMemoryModelDeviceScope, &"Device scope in the Vulkan memory model")?;
        }
        Ok(())
    }

    /// Follows the declaration of `ty`, and of its parts.
    pub(super) fn need_type(&mut self, ty: Type) -> Written {
        let m = self.m;
        if self.out.requirements.is_none() {
            return Ok(());
        }
        let what = std::fmt::from_fn(|f| f.write_str(&m.show_type(ty)));
        let widths_of = |part: Type| self.types.widths.at(part.index()).0;
        let held = match Struct::member_count(m, ty) {
            Some(count) => (0..count as u32)
                .filter_map(|at| types::element(m, ty, at))
                .fold(0, |all, part| all | widths_of(part)),
            None => types::element(m, ty, 0).map_or(0, widths_of),
        };
        let own = match *m.type_kind(ty) {
            TypeKind::Int { width: 8, .. } => Widths::I8,
            TypeKind::Int { width: 16, .. } => Widths::I16,
            TypeKind::Float(FloatKind::F16) => Widths::F16,
            _ => Widths::NONE,
        };
        *self.types.widths.entry(ty.index()) = Widths(held | own.0);
        self.out.narrow.undecided.0 |= own.0;
        match *m.type_kind(ty) {
            TypeKind::Int { width: 1 | 8 | 16 | 32, .. } => Ok(()),
            TypeKind::Int { width: 64, .. } => self.out.need(Int64, &what),
            TypeKind::Int { width: 4, .. } => self.out.need(Int4TypeINTEL, &what),
            TypeKind::Int { .. } => self.out.need(ArbitraryPrecisionIntegersALTERA, &what),
            TypeKind::Float(FloatKind::F64) => self.out.need(Float64, &what),
            TypeKind::Vector { ref shape, .. } => match shape[0] {
                2..=4 => Ok(()),
                8 | 16 => self.out.need(Vector16, &what),
                _ => Err(foreign(m, ty)),
            },
            _ => Pointer::of(m, ty).map_or(Ok(()), |pointer| self.need_storage(pointer)),
        }
    }

    fn need_storage(&mut self, Pointer { pointee, class }: Pointer) -> Written {
        use StorageClass::*;
        for (one, name, arithmetic) in self.types.widths.at(pointee.index()).each() {
            let by_width = |eight, sixteen| if one == Widths::I8 { eight } else { sixteen };
            let capability = match class {
                StorageBuffer | PhysicalStorageBuffer => {
                    by_width(StorageBuffer8BitAccess, StorageBuffer16BitAccess)
                }
                Uniform => by_width(UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess),
                PushConstant => by_width(StoragePushConstant8, StoragePushConstant16),
                Input | Output if self.is_logical => by_width(Int8, StorageInputOutput16),
                _ if one == Widths::F16
                    && self.options.target.is_some_and(|target| target.has(Float16Buffer)) =>
                {
                    Float16Buffer
                }
                _ => arithmetic,
            };
            self.out.need(capability, &format_args!("{name} in {class:?} storage"))?;
            self.out.narrow.stored.0 |= one.0;
        }
        Ok(())
    }

    /// A value of type `ty`, which is declared, is more than loaded, stored or converted.
    #[inline]
    pub(super) fn need_arithmetic(&mut self, ty: Type) -> Written {
        match self.out.narrow.is_undecided() {
            true => self.out.decide(Widths(self.types.widths.at(ty.index()).0 & self.out.narrow.undecided.0)),
            false => Ok(()),
        }
    }

    /// A value of type `ty` is passed to a function or, if `is_chosen`, picked from several at run time.
    pub(super) fn need_to_pass(&mut self, ty: Type, is_chosen: bool) -> Written {
        self.need_arithmetic(ty)?;
        let Some(Pointer { class, .. }) = Pointer::of(self.m, ty).filter(|_| self.is_logical) else {
            return Ok(());
        };
        let how = if is_chosen { "choosing" } else { "passing" };
        let what = format_args!("{how} a pointer to {class:?} storage");
        match class {
            StorageClass::StorageBuffer => self.out.need(VariablePointersStorageBuffer, &what),
            StorageClass::Workgroup if is_chosen => self.out.need(VariablePointers, &what),
            StorageClass::PhysicalStorageBuffer => Ok(()),
            _ if is_chosen && self.out.requirements.is_some() => {
                Err(format!("{what} needs physical addressing"))
            }
            _ => Ok(()),
        }
    }

    /// Adds what `instruction` needs with these operands. Returns whether [`Self::need_for_types`] has more to say.
    pub(super) fn need_for_operands(&mut self, instruction: &Instruction, items: &[Item]) -> Written<bool> {
        let is_unclustered = |item: &Item| matches!(*item, Item::Word(Kind::GroupOperation, word) if word <= GroupOperation::ExclusiveScan as u32);
        if instruction.needs().capabilities().any(|each| each == GroupNonUniformArithmetic)
            && items.iter().any(is_unclustered)
        {
            self.out.need(GroupNonUniformArithmetic, &instruction.short_name())?;
        }
        if items.iter().filter(|item| matches!(item, Item::Word(Kind::MemoryAccess, _))).count() > 1 {
            self.need_version(Version::V1_4, "a second memory operand")?;
        }
        // The grammar offers a choice for these, but their types decide.
        if !is_float_atomic(instruction) {
            self.need_instruction(instruction)?;
        }
        let is_special =
            [Opcode::Select, Opcode::GroupNonUniformBroadcast, Opcode::GroupNonUniformQuadBroadcast]
                .iter()
                .any(|&opcode| instruction.is(opcode));
        let depends = is_special || instruction.class == Class::Atomic || is_dot_product(instruction);
        Ok(depends && self.out.requirements.is_some())
    }

    pub(super) fn need_for_types(&mut self, op: Op, instruction: &Instruction) -> Written {
        use Opcode::*;
        let (m, opcode, name) = (self.m, instruction.core_opcode(), instruction.short_name());
        let (operands, result) = (m.operands(op), m.results(op).get(0));
        let only_moves = matches!(opcode, Some(Load | Store | CopyObject | FConvert | SConvert | UConvert));
        if !only_moves || !self.is_logical {
            operands.iter().chain(&result).try_for_each(|&value| self.need_arithmetic(m.type_of(value)))?;
        }
        if opcode == Some(Bitcast) {
            // The validator looks through a pointer that is cast.
            let mut pointers =
                operands.iter().chain(&result).filter_map(|&value| Pointer::of(m, m.type_of(value)));
            pointers.try_for_each(|pointer| self.need_arithmetic(pointer.pointee))?;
        }
        let Some(ty) = result.or(operands.last().copied()).map(|value| m.type_of(value)) else {
            return Ok(());
        };
        let by_width = |[half, single, double]: [crate::Capability; 3]| match m.bit_width(ty) {
            Some(16) => half,
            Some(64) => double,
            _ => single,
        };
        let what = std::fmt::from_fn(|f| write!(f, "{name} on {}", m.show_type(ty)));
        match opcode {
            Some(AtomicFAddEXT) => self
                .out
                .need(by_width([AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT]), &what),
            Some(AtomicFMinEXT | AtomicFMaxEXT) => self.out.need(
                by_width([AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]),
                &what,
            ),
            _ if instruction.class == Class::Atomic && m.int_width(ty) == Some(64) => {
                self.out.need(Int64Atomics, &what)
            }
            Some(Select) if m.bit_width(ty).is_some() => Ok(()),
            Some(Select) if Pointer::of(m, ty).is_some() => self.need_to_pass(ty, true),
            Some(Select) if m.type_of(operands[0]) == Type::I1 => {
                self.need_version(Version::V1_4, "selecting a composite by one condition")
            }
            Some(GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast)
                if operands
                    .last()
                    .is_some_and(|&lane| m.produced_by::<crate::ops::Constant>(lane).is_none()) =>
            {
                self.need_version(Version::V1_5, "a broadcast from a lane that is no constant")
            }
            _ if is_dot_product(instruction) => {
                let input = m.type_of(operands[0]);
                let capability = match (m.element_count(input), m.bit_width(m.scalar_type(input))) {
                    (None, _) => DotProductInput4x8BitPacked,
                    (Some(4), Some(8))
                        if self.options.target.is_some_and(|own| own.has(DotProductInput4x8Bit)) =>
                    {
                        DotProductInput4x8Bit
                    }
                    _ => DotProductInputAll,
                };
                self.out.need(capability, &name)
            }
            _ => Ok(()),
        }
    }
}

fn is_float_atomic(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.core_opcode(), Some(AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT))
}

fn is_dot_product(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.core_opcode(), Some(SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat))
}
