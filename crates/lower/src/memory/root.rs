//! Chooses the unit of a root, and with it the type of the pointer to the root.

use spvlower_ir::{DYNAMIC, FloatKind, Module, Type, Types, Value};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::{Capability, StorageClass, Target, types};

use super::atomic::float_instruction;
use super::layout::stored_bits;
use super::space::is_shared;
use super::{Layout, Usage};
use crate::settings::Settings;
use crate::{Element, Lowering, NumType};

/// The types of the values that stand for the memref type `ty`, where nothing is known of its uses.
pub(crate) fn convert_type(m: &mut Module, lowering: &Lowering, ty: Type) -> Result<Types, NoMatch> {
    let layout = Layout::of(m, lowering, ty)?;
    let unit = plain_unit(&lowering.settings, layout.class, layout.element, layout.lanes);
    Ok(value_types(m, &lowering.settings, &layout, unit, layout.span()))
}

/// The types of the values that stand for the memref `argument` of a kernel: a pointer whose unit suits its uses,
/// then its [dynamic sizes](dynamic_size_count), then any dynamic offset and strides. Map it to values of these.
pub(crate) fn argument_types(m: &mut Module, lowering: &Lowering, argument: Value) -> Result<Types, NoMatch> {
    let (layout, usage) = (Layout::of(m, lowering, m.type_of(argument))?, Usage::of(m, &[argument]));
    let span = layout.span().filter(|_| !usage.is_reinterpreted || layout.class == StorageClass::Uniform);
    if !layout.is_ranked {
        return Err("a kernel's argument needs a rank; use a memref such as memref<?x?xf32>".into());
    } else if span.is_none() && layout.class == StorageClass::Uniform {
        return Err("a uniform buffer needs a static size and layout; use a storage buffer".into());
    }
    let unit = unit_for(m, &lowering.settings, &layout, layout.class, &usage);
    Ok(value_types(m, &lowering.settings, &layout, unit, span))
}

/// How many of the values after a memref's pointer are sizes.
pub(crate) fn dynamic_size_count(m: &Module, ty: Type) -> usize {
    m.shape(ty).unwrap_or_default().iter().filter(|&&size| size == DYNAMIC).count()
}

/// The type of the pointer to a buffer that holds one value of the scalar, complex or vector type `ty`.
/// [`Place::start`](super::Place::start) reads it.
pub(crate) fn buffer_type(
    m: &mut Module,
    lowering: &Lowering,
    ty: Type,
    class: StorageClass,
) -> Result<Type, NoMatch> {
    let memref = m.memref_type(&[], ty);
    let layout = Layout::of(m, lowering, memref)?;
    let unit = plain_unit(&lowering.settings, class, layout.element, layout.lanes);
    Ok(pointer_type(m, &lowering.settings.target, class, unit, Some(length(&layout, 1, unit))))
}

fn value_types(
    m: &mut Module,
    settings: &Settings,
    layout: &Layout,
    unit: NumType,
    span: Option<u64>,
) -> Types {
    let length = span.map(|span| length(layout, span, unit));
    let pointer = pointer_type(m, &settings.target, layout.class, unit, length);
    let index = settings.value_type(Element::Int(settings.index_width).into());
    let words = 1 + usize::from(settings.is_two_words(Element::Int(settings.index_width)));
    let count = words * layout.numbers().filter(|&number| number == DYNAMIC).count();
    std::iter::once(pointer).chain(std::iter::repeat_n(index, count)).collect()
}

/// The units that hold `span` elements. An array cannot be empty.
pub(super) fn length(layout: &Layout, span: u64, unit: NumType) -> u64 {
    let bits = u128::from(span) * u128::from(layout.element_bits());
    bits.div_ceil(u128::from(unit_bytes(unit)) * 8).clamp(1, u64::MAX.into()) as u64
}

pub(super) fn unit_bytes(unit: NumType) -> u32 {
    unit.element().width() / 8 * unit.lanes() as u32
}

/// The SPIR-V type of a unit, which the target may have for storage alone.
pub(super) fn unit_type(m: &mut Module, unit: NumType) -> Type {
    let scalar = match unit.element() {
        Element::Int(width) => m.int_type(width),
        Element::Float(kind) => m.float_type(kind),
    };
    if unit.lanes() == 1 { scalar } else { m.vector_type(&[unit.lanes() as i64], scalar) }
}

fn pointer_type(
    m: &mut Module,
    target: &Target,
    class: StorageClass,
    unit: NumType,
    length: Option<u64>,
) -> Type {
    use StorageClass::*;
    let element = unit_type(m, unit);
    let is_block = matches!(class, StorageBuffer | Uniform | PushConstant | PhysicalStorageBuffer);
    if target.is_kernel() && !is_block {
        return types::pointer(m, element, class);
    }
    let stride = is_block.then_some(unit_bytes(unit));
    let array = match length.and_then(|length| length.try_into().ok()) {
        Some(length) => types::array(m, element, length, stride),
        None => types::runtime_array(m, element, stride),
    };
    let pointee = if is_block { types::structure(m, &[(array, Some(0))]) } else { array };
    types::pointer(m, pointee, class)
}

/// The unit for a root in `class` that is used as `usage` says.
pub(super) fn unit_for(
    m: &Module,
    settings: &Settings,
    layout: &Layout,
    class: StorageClass,
    usage: &Usage,
) -> NumType {
    let accessed = match usage.elements[..] {
        _ if usage.escapes => return plain_unit(settings, class, layout.element, layout.lanes),
        [] => Some(layout.element),
        [only] => settings.chunks(m, only).ok().map(|chunks| chunks.element()),
        _ => None,
    };
    let words = plain_unit(settings, class, Element::I32, 1);
    let Some(element) = accessed else { return words };
    let bits = stored_bits(element);
    if !usage.atomics.is_empty() && is_shared(class) {
        // A logical pointer cannot be cast, and only integers have a compare-exchange.
        let is_direct = |kind: &Option<_>| float_instruction(&settings.target, element, *kind).is_some();
        let element = if usage.atomics.iter().all(is_direct) { element } else { Element::Int(bits.max(32)) };
        return plain_unit(settings, class, element, 1);
    }
    match usage.is_shifted {
        true if bits > 32 => words,
        true => plain_unit(settings, class, element, 1),
        false => plain_unit(settings, class, element, layout.lanes),
    }
}

/// The unit for plain loads and stores of `lanes` of `element` at a time.
pub(super) fn plain_unit(settings: &Settings, class: StorageClass, element: Element, lanes: u32) -> NumType {
    let bits = stored_bits(element);
    let can_store = can_store(&settings.target, class, bits);
    let (scalar, count) = match element {
        // The arrays of a uniform buffer have a stride of 16 bytes.
        Element::F32 if class == StorageClass::Uniform => (element, 4),
        _ if class == StorageClass::Uniform => (Element::I32, 4),
        Element::Float(FloatKind::F32 | FloatKind::F64) => (element, lanes),
        Element::Float(FloatKind::F16)
            if settings.holder(element) == element && can_store.unwrap_or(true) =>
        {
            (element, lanes)
        }
        _ if settings.is_two_words(Element::Int(bits)) => (Element::I32, 2 * lanes),
        _ if bits >= 32 || can_store.unwrap_or(settings.holder(Element::Int(bits)) == Element::Int(bits)) => {
            (Element::Int(bits), lanes)
        }
        _ => (Element::I32, bits * lanes / if (bits * lanes).is_multiple_of(32) { 32 } else { bits * lanes }),
    };
    // A vector of three is padded to four, so it would not be dense.
    NumType::new(scalar, 1 << count.trailing_zeros().min(2))
}

/// Whether memory of this class can hold scalars of 8 or 16 bits, where that does not follow from the arithmetic.
fn can_store(target: &Target, class: StorageClass, bits: u32) -> Option<bool> {
    use StorageClass::*;
    Some(target.has(match (class, bits) {
        (StorageBuffer | PhysicalStorageBuffer, 8) => Capability::StorageBuffer8BitAccess,
        (StorageBuffer | PhysicalStorageBuffer, 16) => Capability::StorageBuffer16BitAccess,
        (PushConstant, 8) => Capability::StoragePushConstant8,
        (PushConstant, 16) => Capability::StoragePushConstant16,
        (Input | Output, 16) => Capability::StorageInputOutput16,
        (Input | Output, 8) => return Some(false),
        _ => return None,
    }))
}
