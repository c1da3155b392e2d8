//! Sums of products of bytes, four at a time, where the target has `OpSDot` and its kin.

use rustc_hash::FxHashMap;
use spvlower_dialects::arith;
use spvlower_ir::{Module, Type, Value};
use spvlower_spirv::{Capability, Opcode, Operand as Word, PackedVectorFormat};

use super::lanes::Vector;
use super::space::{Operand, Space};
use crate::emit::{Emitter, Extension, Matcher, Num, Nums};
use crate::profile::{Element, NumType};

/// The products in one instruction.
const GROUP: usize = 4;

/// A source vector of integers that fit a byte, and how they are extended before they are multiplied.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    pub vector: Value,
    extension: Extension,
}

impl Bytes {
    /// What `factor` is an extension of.
    fn extended_by(m: &Module, factor: Value) -> Option<Self> {
        let extension = match m.def(m.producer(factor)?) {
            def if def == arith::ExtSI::DEF => Extension::Sign,
            def if def == arith::ExtUI::DEF => Extension::Zero,
            _ => return None,
        };
        Self::new(m, m.operands(m.producer(factor)?)[0], extension)
    }

    fn new(m: &Module, vector: Value, extension: Extension) -> Option<Self> {
        matches!(m.int_width(m.scalar_type(m.type_of(vector))), Some(2..=8))
            .then_some(Self { vector, extension })
    }

    /// The factors of the product `terms`, if those are extended bytes.
    pub fn of_product(m: &Matcher<'_>, terms: Value) -> Option<[Self; 2]> {
        let product = m.produced_by::<arith::MulI>(terms).filter(|_| has_dot_products(m))?;
        Some([Self::extended_by(m, product.lhs(m))?, Self::extended_by(m, product.rhs(m))?])
    }

    /// The factors of a contraction, which extends them with their sign.
    pub fn of_contraction(m: &Matcher<'_>, factors: [Value; 2]) -> Option<[Self; 2]> {
        // Bytes that were extended to more than a byte are the same numbers when that is extended again.
        let is_wider = |factor| m.int_width(m.scalar_type(m.type_of(factor))) > Some(8);
        let of = |factor| match is_wider(factor) {
            true => Self::extended_by(m, factor),
            false => Self::new(m, factor, Extension::Sign),
        };
        Some([of(factors[0]).filter(|_| has_dot_products(m))?, of(factors[1])?])
    }
}

fn has_dot_products(m: &Matcher<'_>) -> bool {
    let has = |capability| m.target().has(capability);
    let has_vectors = has(Capability::Int8)
        && (has(Capability::DotProductInput4x8Bit) || has(Capability::DotProductInputAll));
    has(Capability::DotProduct) && (has(Capability::DotProductInput4x8BitPacked) || has_vectors)
}

/// One factor of the products, as a [`Space`] goes through it.
struct Factor<'e> {
    operand: Operand<'e>,
    extension: Extension,
    /// Each group that has been gathered, by the positions of its lanes. A matrix product needs each many times.
    groups: FxHashMap<[Option<usize>; GROUP], Value>,
}

impl<'e> Factor<'e> {
    /// The bytes for the lane `position` of the result, from `step` on. Zeros fill the last group.
    fn group(&mut self, e: Emitter<'e>, position: usize, step: usize, steps: usize) -> Value {
        let Self { operand, extension, groups } = self;
        let lanes = std::array::from_fn(|k| (step + k < steps).then(|| operand.position(position, step + k)));
        let byte = |lane: Option<usize>| match lane {
            Some(lane) => operand.vector.lane(lane).get().resize(8, *extension),
            None => e.constant(Element::Int(8), 0),
        };
        *groups.entry(lanes).or_insert_with(|| {
            let bytes: Nums = lanes.into_iter().map(byte).collect();
            if is_packed(e) { Num::word_of(&bytes) } else { e.vector(&bytes) }.value()
        })
    }
}

fn is_packed(e: Emitter<'_>) -> bool {
    e.target().has(Capability::DotProductInput4x8BitPacked)
}

/// Each of `totals`, the lanes of a result, plus its products. Each factor comes with the dimensions of `space` that it has.
pub(super) fn accumulate<'e>(
    e: Emitter<'e>,
    space: &Space,
    factors: [(Bytes, &[usize]); 2],
    totals: Nums<'e>,
) -> Nums<'e> {
    let [mut lhs, mut rhs] = factors.map(|(bytes, dims)| Factor {
        operand: space.operand(Vector::of(e, bytes.vector), dims.iter().copied()),
        extension: bytes.extension,
        groups: FxHashMap::default(),
    });
    // The instruction for mixed signs takes the signed factor first.
    if lhs.extension == Extension::Zero {
        std::mem::swap(&mut lhs, &mut rhs);
    }
    let opcode = match (lhs.extension, rhs.extension) {
        (Extension::Zero, _) => Opcode::UDot,
        (_, Extension::Zero) => Opcode::SUDot,
        _ => Opcode::SDot,
    };
    let steps = space.steps();
    let add_all = |(position, total): (usize, Num<'e>)| {
        (0..steps).step_by(GROUP).fold(total, |total, step| {
            let groups = [lhs.group(e, position, step, steps), rhs.group(e, position, step, steps)];
            let format = Word::from(PackedVectorFormat::PackedVectorFormat4x8Bit as u32);
            let operands = [groups[0].into(), groups[1].into(), format];
            let dot = e.instruction_value(opcode, Type::I32, &operands[..2 + usize::from(is_packed(e))]);
            // Four products of bytes fit 32 bits, so the sum may be extended or cut as each of them would have been.
            total + e.adopt(NumType::from(Element::I32), &[dot]).sext(total.width())
        })
    };
    totals.into_iter().enumerate().map(add_all).collect()
}
