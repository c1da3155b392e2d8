//! Chooses the unit of a base, and with it the type of the pointer to the base.

use spvlower_ir::{Attrs, DYNAMIC, FloatKind, Module, Type, Types};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::types::{Member, Struct};
use spvlower_spirv::{Capability, Decoration, StorageClass, Target, decorated, types};

use super::atomic::float_instruction;
use crate::analysis::{Layout, Usage};
use crate::emit::Lowering;
use crate::interface::Argument;
use crate::profile::{Element, NumType, Profile, is_shared, stored_bits};

/// The types of the values that stand for the memref type `ty`, where nothing is known of its uses.
pub(crate) fn convert_type(m: &mut Module, lowering: &Lowering, ty: Type) -> Result<Types, NoMatch> {
    let layout = lowering.layout(m, ty)?;
    let unit = plain_unit(&lowering.profile, layout.class, layout.element, layout.lanes);
    Ok(value_types(m, &lowering.profile, &layout, unit, layout.span()))
}

/// The type of the pointer to the memref `argument` of a kernel, whose unit suits its uses. `class` is where the host
/// puts it.
pub(crate) fn argument_pointer(
    m: &mut Module,
    lowering: &mut Lowering,
    argument: &Argument,
    class: StorageClass,
) -> Result<Type, NoMatch> {
    let (layout, usage) = (lowering.layout(m, argument.ty)?, lowering.analyses.usage(m, argument.value));
    let span = layout.span().filter(|_| !usage.is_reinterpreted || class == StorageClass::Uniform);
    let unit = unit_for(m, &lowering.profile, &layout, class, &usage);
    if class != StorageClass::PhysicalStorageBuffer {
        let length = span.map(|span| length(&layout, span, unit));
        let known = lowering.memory.pointers.entry((class, unit, length));
        return Ok(*known.or_insert_with(|| pointer_type(m, &lowering.profile, class, unit, length)));
    }
    // With no variable to decorate, the type has to say how the buffer is used.
    let element = unit_type(m, unit);
    let ty = types::runtime_array(m, element, Some(unit_bytes(unit)));
    let mut member = Member { ty, offset: Some(0), decorations: Attrs::EMPTY };
    if argument.is_coherent {
        member.decorations = decorated(m, member.decorations, Decoration::Coherent, &[]);
    }
    let decorations = decorated(m, Attrs::EMPTY, Decoration::Block, &[]);
    let block = Struct { name: None, members: vec![member], decorations }.intern(m);
    Ok(types::pointer(m, block, class))
}

/// The type of the pointer to `bytes` of dense words in `class`. [`Place::start`](super::Place::start) reads them.
pub(crate) fn words_pointer(m: &mut Module, profile: &Profile, class: StorageClass, bytes: u32) -> Type {
    if class == StorageClass::PushConstant {
        // naga reads binaries for Vulkan too, and takes no array of words here.
        let members: Vec<_> = (0..bytes).step_by(4).map(|offset| (Type::I32, Some(offset))).collect();
        let block = types::structure(m, &members);
        return types::pointer(m, block, class);
    }
    let unit = plain_unit(profile, class, Element::I32, 1);
    pointer_type(m, profile, class, unit, Some(bytes.div_ceil(unit_bytes(unit)).into()))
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
    let layout = lowering.layout(m, memref)?;
    let unit = plain_unit(&lowering.profile, class, layout.element, layout.lanes);
    Ok(pointer_type(m, &lowering.profile, class, unit, Some(length(&layout, 1, unit))))
}

/// The type of the pointer to the copy of `bytes` bytes of `element`s, which OpenCL makes of a struct that is passed by value.
/// [`Place::start`](super::Place::start) reads it.
pub(crate) fn by_value_type(m: &mut Module, profile: &Profile, element: Element, bytes: u32) -> Option<Type> {
    let unit = plain_unit(profile, StorageClass::Function, element, 1);
    let length = Some(bytes / unit_bytes(unit)).filter(|_| bytes.is_multiple_of(unit_bytes(unit)))?;
    let unit = unit_type(m, unit);
    let array = types::array(m, unit, length, None);
    let copy = types::structure(m, &[(array, None)]);
    Some(types::pointer(m, copy, StorageClass::Function))
}

fn value_types(
    m: &mut Module,
    profile: &Profile,
    layout: &Layout,
    unit: NumType,
    span: Option<u64>,
) -> Types {
    let length = span.map(|span| length(layout, span, unit));
    let pointer = pointer_type(m, profile, layout.class, unit, length);
    let index = profile.value_type(profile.index().into());
    let words = profile.words(profile.index());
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

pub(super) fn pointer_type(
    m: &mut Module,
    profile: &Profile,
    class: StorageClass,
    unit: NumType,
    length: Option<u64>,
) -> Type {
    use StorageClass::*;
    let element = unit_type(m, unit);
    let is_block = matches!(class, StorageBuffer | Uniform | PushConstant | PhysicalStorageBuffer);
    if profile.consumer.has_physical_addressing && !is_block {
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

/// The unit for a base in `class` that is used as `usage` says.
pub(super) fn unit_for(
    m: &Module,
    profile: &Profile,
    layout: &Layout,
    class: StorageClass,
    usage: &Usage,
) -> NumType {
    let accessed = match usage.elements[..] {
        _ if usage.escapes => return plain_unit(profile, class, layout.element, layout.lanes),
        [] => Some(layout.element),
        [only] => profile.chunks(m, only).ok().map(|chunks| chunks.element()),
        _ => None,
    };
    let words = plain_unit(profile, class, Element::I32, 1);
    let Some(element) = accessed else { return words };
    let bits = stored_bits(element);
    if !usage.atomics.is_empty() && is_shared(class) {
        // A logical pointer cannot be cast, and only integers have a compare-exchange.
        let is_direct = |kind: &Option<_>| float_instruction(&profile.target, element, *kind).is_some();
        let element = if usage.atomics.iter().all(is_direct) { element } else { Element::Int(bits.max(32)) };
        return plain_unit(profile, class, element, 1);
    }
    // A narrow store may be an atomic update of its word, and in WGSL a vector cannot be atomic.
    let needs_scalars = profile.consumer.is_naga && usage.writes && bits < 32;
    match usage.is_shifted || needs_scalars {
        true if bits > 32 => words,
        true => plain_unit(profile, class, element, 1),
        false => {
            let unit = plain_unit(profile, class, element, layout.lanes);
            widened(profile, layout, class, usage, unit).unwrap_or(unit)
        }
    }
}

/// A vector of the scalars of `unit`, where accesses are that long and no second variable can [serve them](super::wide).
fn widened(
    profile: &Profile,
    layout: &Layout,
    class: StorageClass,
    usage: &Usage,
    unit: NumType,
) -> Option<NumType> {
    let consumer = profile.consumer;
    let can_widen = match class {
        StorageClass::Workgroup => consumer.has_lane_stores,
        StorageClass::StorageBuffer => {
            !consumer.has_aliased_bindings && !usage.writes && !usage.is_reinterpreted
        }
        _ => false,
    };
    let scalar_bits = u64::from(unit.element().width());
    let run = u64::from(usage.longest_run) * u64::from(stored_bits(layout.element)) / scalar_bits;
    let lanes = 1 << run.min(128 / scalar_bits).clamp(1, 4).ilog2();
    // The memory must be a whole number of units already, so that it need not grow.
    let is_whole =
        (layout.span()? * layout.element_bits()).is_multiple_of(lanes * scalar_bits) && layout.span()? > 0;
    (can_widen && is_whole && !usage.has_matrices && lanes as usize > unit.lanes())
        .then(|| NumType::new(unit.element(), lanes as usize))
}

/// The unit for plain loads and stores of `lanes` of `element` at a time.
pub(super) fn plain_unit(profile: &Profile, class: StorageClass, element: Element, lanes: u32) -> NumType {
    let bits = stored_bits(element);
    let can_store = can_store(&profile.target, class, bits);
    let computes_in_int = profile.promoted(Element::Int(bits)) == Element::Int(bits);
    let stores_int = match can_store {
        // The validator takes no cast of an address to a pointer whose pointee can only be stored.
        Some(can_store) if class == StorageClass::PhysicalStorageBuffer => can_store && computes_in_int,
        // wgpu's 16-bit storage is for f16 alone.
        Some(can_store) if !profile.consumer.is_naga => can_store,
        _ => computes_in_int,
    };
    let (scalar, count) = match element {
        // The arrays of a uniform buffer have a stride of 16 bytes.
        Element::F32 if class == StorageClass::Uniform => (element, 4),
        _ if class == StorageClass::Uniform => (Element::I32, 4),
        Element::Float(FloatKind::F32 | FloatKind::F64) => (element, lanes),
        Element::Float(FloatKind::F16)
            if profile.promoted(element) == element && can_store.unwrap_or(true) =>
        {
            (element, lanes)
        }
        _ if profile.is_two_words(Element::Int(bits)) => (Element::I32, 2 * lanes),
        _ if bits >= 32 || stores_int => (Element::Int(bits), lanes),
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
