//! A base as an array of scalars: the pointer to each, and plain loads and stores of them.

use smallvec::SmallVec;
use spvlower_ir::{Module, Type, Value, Values};
use spvlower_spirv::types::{self, Pointer, Struct};
use spvlower_spirv::{MemoryAccess, Opcode, Operand, StorageClass};

use super::Hints;
use super::base::{unit_bytes, unit_type};
use super::position::Position;
use crate::emit::{Emitter, Num, Nums};
use crate::profile::{Element, NumType};

/// What lies between the pointer to a base and its units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Frame {
    /// Nothing: it points to the first.
    Bare,
    Array,
    /// A struct with a member for each unit, which only constants may index.
    Members,
    /// A struct around an array.
    Block,
    /// An array of rows of this length, for a constant too long for one instruction.
    Rows(u32),
}

/// What the type of the pointer to a base says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Array {
    pub class: StorageClass,
    pub unit: NumType,
    frame: Frame,
    /// For one scalar and for a whole unit: its type, and that of a pointer to it.
    types: [[Type; 2]; 2],
}

impl Array {
    #[cold]
    fn read(m: &mut Module, pointer: Type) -> Option<Self> {
        let Pointer { pointee, class } = Pointer::of(m, pointer)?;
        let inner = |ty| types::element(m, ty, 0).filter(|_| m.bit_width(m.scalar_type(ty)).is_none());
        let (frame, unit) = match (inner(pointee), inner(pointee).and_then(inner)) {
            (None, _) => (Frame::Bare, pointee),
            (Some(unit), None) if Struct::of(m, pointee).is_some() => (Frame::Members, unit),
            (Some(unit), None) => (Frame::Array, unit),
            (_, Some(unit)) if Struct::of(m, pointee).is_some() => (Frame::Block, unit),
            (Some(row), Some(unit)) => (Frame::Rows(types::element_count(m, row)?), unit),
        };
        let scalar = m.scalar_type(unit);
        let element = m.float_kind(scalar).map(Element::Float).or(m.int_width(scalar).map(Element::Int))?;
        let unit = NumType::new(element, m.element_count(unit).unwrap_or(1) as usize);
        let types = [element.into(), unit].map(|part| {
            let ty = unit_type(m, part);
            [ty, types::pointer(m, ty, class)]
        });
        Some(Self { class, unit, frame, types })
    }
}

/// The pointer to a base, and how to access it. Positions count the scalars of its units.
#[derive(Clone, Copy, Debug)]
pub(super) struct Storage<'e> {
    pub e: Emitter<'e>,
    pub pointer: Value,
    pub array: Array,
}

impl<'e> Storage<'e> {
    /// None if `pointer` points to no base.
    #[inline]
    fn new(e: Emitter<'e>, pointer: Value) -> Option<Self> {
        let array = e.shared(|b, lowering| {
            let (ty, known) = (b.type_of(pointer), &mut lowering.memory.arrays);
            known.get(&ty).copied().or_else(|| Some(*known.entry(ty).or_insert(Array::read(b, ty)?)))
        })?;
        Some(Self { e, pointer, array })
    }

    /// [`new`](Self::new), or else the conversion fails and goes on with a stand-in.
    #[inline]
    pub fn or_refuse(e: Emitter<'e>, pointer: Option<Value>) -> Self {
        pointer.and_then(|pointer| Self::new(e, pointer)).unwrap_or_else(|| {
            e.refuse("its memref is not held by a pointer");
            let (class, ty) =
                (StorageClass::Function, e.build(|b| types::pointer(b, Type::I32, StorageClass::Function)));
            let array =
                Array { class, unit: Element::I32.into(), frame: Frame::Bare, types: [[Type::I32, ty]; 2] };
            Self { e, pointer: e.undefined(ty), array }
        })
    }

    /// What each scalar is.
    #[inline]
    pub fn scalar(&self) -> Element {
        self.array.unit.element()
    }

    /// The pointer to one scalar.
    #[inline]
    pub fn address(&self, position: Position<'e>) -> Value {
        match self.array.unit.lanes() as u32 {
            1 => self.chain(position.value(), None),
            lanes => {
                let (unit, lane) = position.split(lanes);
                self.chain(unit.value(), Some(lane))
            }
        }
    }

    /// The pointer to the unit at `index`, or to one lane of it.
    #[inline]
    pub fn chain(&self, index: Num<'e>, lane: Option<Num<'e>>) -> Value {
        let mut operands = Values::from_slice(&[self.pointer]);
        match self.array.frame {
            Frame::Bare if index.as_bits() == Some(0) && lane.is_none() => return self.pointer,
            Frame::Bare | Frame::Array => operands.push(index.value()),
            Frame::Members => operands.push(index.truncate(32).value()),
            Frame::Block => operands.extend([self.e.splat_value(Type::I32, 0), index.value()]),
            Frame::Rows(length) => operands.extend([index.udiv(length).value(), index.urem(length).value()]),
        }
        operands.extend(lane.map(Num::value));
        let is_bare = self.array.frame == Frame::Bare;
        let opcode = if is_bare { Opcode::InBoundsPtrAccessChain } else { Opcode::AccessChain };
        self.e.value(opcode, self.array.types[usize::from(lane.is_none())][1], &operands)
    }

    /// Calls `visit` with a pointer, the type that it points to and its hints, for each part of `count` scalars.
    /// A part is a whole unit where that is known to be covered, and else one scalar.
    #[inline]
    fn each_part(
        &self,
        start: Position<'e>,
        count: usize,
        hints: Hints,
        mut visit: impl FnMut(Value, NumType, Hints),
    ) {
        let (unit, lanes) = (self.array.unit, self.array.unit.lanes());
        let promised =
            || (hints.alignment >= Some(unit_bytes(unit))).then(|| (start.split(lanes as u32).0, 0));
        let known = if count > 1 { start.split_known(lanes as u32).or_else(promised) } else { None };
        let known = known.map(|(first, within)| (first.multiplied(), within as usize));
        let (mut done, mut hints) = (0, hints);
        while done < count {
            let (pointer, part) = match known.map(|(first, within)| (first, within + done)) {
                None => (self.address(start.step(done as i64)), unit.element().into()),
                Some((first, scalars)) => {
                    let is_whole = scalars % lanes == 0 && count - done >= lanes;
                    let lane = (!is_whole).then(|| self.e.constant(Element::I32, scalars % lanes));
                    let part = if is_whole { unit } else { unit.element().into() };
                    (self.chain(first.step((scalars / lanes) as i64).value(), lane), part)
                }
            };
            visit(pointer, part, hints);
            hints.alignment = None;
            done += part.lanes();
        }
    }

    /// Loads one scalar.
    #[inline]
    pub fn load_one(&self, position: Position<'e>, hints: Hints) -> Num<'e> {
        self.load_part(self.address(position), self.scalar().into(), hints)
    }

    /// Loads `count` scalars.
    pub fn load(&self, start: Position<'e>, count: usize, hints: Hints) -> Nums<'e> {
        if self.has_runs(count, hints) {
            return self.load_runs(start, count);
        } else if let Some(wide) = self.wide(start, count, hints) {
            return self.load_wide(&wide, start, count, hints);
        }
        let mut scalars = Nums::new();
        self.each_part(start, count, hints, |pointer, part, hints| {
            scalars.extend(self.load_part(pointer, part, hints).each_lane());
        });
        scalars
    }

    #[inline]
    pub fn store(&self, start: Position<'e>, mut scalars: &[Num<'e>], hints: Hints) {
        if self.has_runs(scalars.len(), hints) {
            return self.store_runs(start, scalars);
        } else if let Some(wide) = self.wide(start, scalars.len(), hints) {
            return self.store_wide(&wide, start, scalars, hints);
        }
        self.each_part(start, scalars.len(), hints, |pointer, part, hints| {
            match scalars.split_off(..part.lanes()).unwrap_or_default() {
                &[only] => self.store_part(pointer, only, hints),
                lanes => self.store_part(pointer, self.e.vector(lanes), hints),
            }
        });
    }

    #[inline]
    pub fn load_part(&self, pointer: Value, part: NumType, hints: Hints) -> Num<'e> {
        let (stored, held) = (self.array.types[usize::from(part.lanes() > 1)][0], self.e.value_type(part));
        let value = self.access(Opcode::Load, Some(stored), &[pointer], part, hints);
        // A type that the target has for storage alone can only be converted.
        self.e.adopt(
            part,
            &[if stored == held { value } else { self.e.value(Opcode::UConvert, held, &[value]) }],
        )
    }

    #[inline]
    pub fn store_part(&self, pointer: Value, part: Num<'e>, hints: Hints) {
        let (stored, mut value) = (self.array.types[usize::from(part.lanes() > 1)][0], part.value());
        if stored != self.e.value_type(part.ty()) {
            value = self.e.value(Opcode::UConvert, stored, &[value]);
        }
        self.access(Opcode::Store, None, &[pointer, value], part.ty(), hints);
    }

    #[inline]
    fn access(
        &self,
        opcode: Opcode,
        result: Option<Type>,
        values: &[Value],
        part: NumType,
        hints: Hints,
    ) -> Value {
        let is_physical = self.array.class == StorageClass::PhysicalStorageBuffer;
        // A variable lies wherever the driver puts it, whatever its allocation asked for.
        let promised = hints.alignment.filter(|_| matches!(self.array.frame, Frame::Bare | Frame::Block));
        let alignment = promised.or(is_physical.then(|| unit_bytes(part.element().into())));
        let mut mask = MemoryAccess::NONE;
        mask.set(MemoryAccess::ALIGNED, alignment.is_some());
        mask.set(MemoryAccess::NONTEMPORAL, hints.nontemporal);
        let literals = [mask.bits(), alignment.unwrap_or(0)];
        let count = usize::from(!mask.is_empty()) + usize::from(alignment.is_some());
        self.instruction(opcode, result, values, &literals[..count], &[])
    }

    /// Emits an instruction whose operands are `before`, up to three `literals`, and `after`. Returns its result, or
    /// else the first operand.
    #[inline]
    pub fn instruction(
        &self,
        opcode: Opcode,
        result: Option<Type>,
        before: &[Value],
        literals: &[u32],
        after: &[Value],
    ) -> Value {
        let def = spvlower_spirv::op(opcode);
        self.e.shared(|b, lowering| {
            let key = || (opcode, std::array::from_fn(|index| literals.get(index).copied().unwrap_or(0)));
            let op = if literals.is_empty() {
                b.op(def, before, result.as_slice(), spvlower_ir::Attrs::EMPTY)
            } else if let Some(&attrs) = lowering.memory.attrs.get(&key()) {
                let values: Values = before.iter().chain(after).copied().collect();
                b.op(def, &values, result.as_slice(), attrs)
            } else {
                let mut operands: SmallVec<[Operand; 6]> = before.iter().map(|&id| id.into()).collect();
                operands.extend(literals.iter().map(|&word| Operand::from(word)));
                operands.extend(after.iter().map(|&id| Operand::from(id)));
                let op = spvlower_spirv::instruction(b, def, result, &operands);
                lowering.memory.attrs.insert(key(), b.attrs_of(op));
                op
            };
            b.results(op).get(0).unwrap_or(before[0])
        })
    }
}
