//! Questions that span several kinds of type.

use spvlower_ir::{Module, Type, TypeKind};

use super::*;

/// The type of part `index` of a vector, array, matrix or struct. The index is checked only for a struct.
pub fn element(m: &Module, ty: Type, index: u32) -> Option<Type> {
    match m.type_kind(ty) {
        TypeKind::Vector { element, .. } => Some(*element),
        TypeKind::Dialect(def, _) if **def == STRUCT => Struct::member_type(m, ty, index),
        TypeKind::Dialect(def, parameters) => {
            let has_elements = [&ARRAY, &RUNTIME_ARRAY, &MATRIX, &COOPERATIVE_MATRIX, &TENSOR].contains(def);
            m.read_attr(*parameters.first().filter(|_| has_elements)?)
        }
        _ => None,
    }
}

/// The number of parts of a vector, array, matrix or struct, if it is fixed.
pub fn element_count(m: &Module, ty: Type) -> Option<u32> {
    match m.type_kind(ty) {
        TypeKind::Vector { .. } => m.element_count(ty)?.try_into().ok(),
        _ => (Array::of(m, ty).map(|array| array.length))
            .or_else(|| Matrix::of(m, ty).map(|matrix| matrix.columns))
            .or_else(|| Struct::member_count(m, ty)?.try_into().ok()),
    }
}

/// The bytes of a SPIR-V type. A bool counts as a word, and a vector of three as one of four.
pub fn byte_size(m: &Module, ty: Type) -> u64 {
    let part = |index| element(m, ty, index).map_or(0, |part| byte_size(m, part));
    if let Some(array) = Array::of(m, ty) {
        return array.stride.map_or_else(|| part(0), u64::from).saturating_mul(array.length.into());
    }
    match (element_count(m, ty), m.bit_width(ty)) {
        (Some(3), _) if m.shape(ty).is_some() => 4 * part(0),
        (Some(count), _) => (0..count).map(part).fold(0, u64::saturating_add),
        (None, Some(1)) => 4,
        (None, width) => width.map_or(0, |width| u64::from(width / 8)),
    }
}

/// Follows `indices` into `ty`, of which an unknown one is `None`. Stops early at an [`Opaque`] type.
pub(crate) fn descend(
    m: &Module,
    mut ty: Type,
    indices: impl IntoIterator<Item = Option<u32>>,
) -> Result<Type, Type> {
    for index in indices {
        ty = element(m, ty, index.unwrap_or(u32::MAX)).ok_or(ty)?;
    }
    Ok(ty)
}

/// Whether MLIR takes `ty` for what it is, as the type of a value or a part of another type.
pub(crate) fn is_plain(m: &Module, ty: Type) -> bool {
    match m.type_kind(ty) {
        TypeKind::Int { width, .. } => matches!(width, 1 | 8 | 16 | 32 | 64),
        TypeKind::Float(kind) => matches!(kind.width(), 16 | 32 | 64),
        TypeKind::Vector { shape, element, .. } => {
            matches!(shape[..], [2 | 3 | 4 | 8 | 16]) && is_plain(m, *element)
        }
        TypeKind::Dialect(def, _) => **def != OPAQUE && ALL.contains(def),
        _ => false,
    }
}

/// Whether MLIR's syntax takes `ty` inside a pointer, an array or a struct. If not, the text has a stand-in there.
pub(crate) fn nests(m: &Module, ty: Type) -> bool {
    (is_plain(m, ty) && m.element_count(ty).is_none_or(|lanes| lanes <= 4))
        || m.type_params(ty, &OPAQUE).is_some()
}

/// The struct that a variable of type `pointer` makes a `Block` without saying so.
pub(crate) fn needs_block(m: &Module, pointer: Type) -> Option<Type> {
    let Pointer { pointee, class } = Pointer::of(m, pointer)?;
    let is_buffer =
        matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PushConstant);
    let decorations = Struct::decorations_of(m, pointee).filter(|_| is_buffer)?;
    ["block", "buffer_block"].iter().all(|name| m.lookup(decorations, name).is_none()).then_some(pointee)
}

/// The storage class of any kind of pointer.
pub(crate) fn storage_class(m: &Module, ty: Type) -> Option<StorageClass> {
    Pointer::of(m, ty).map(|pointer| pointer.class).or_else(|| {
        let is_pointer =
            |opaque: &Opaque| matches!(opaque.opcode, Opcode::TypePointer | Opcode::TypeUntypedPointerKHR);
        let class = *Opaque::of(m, ty).filter(is_pointer)?.operands.first()?;
        StorageClass::from_u32(crate::enums::literal_word(m, crate::grammar::Kind::StorageClass, class)?)
    })
}

/// What any kind of typed pointer points to.
pub(crate) fn pointee(m: &Module, ty: Type) -> Option<Type> {
    Pointer::of(m, ty).map(|pointer| pointer.pointee).or_else(|| {
        let opaque = Opaque::of(m, ty).filter(|opaque| opaque.opcode == Opcode::TypePointer)?;
        m.read_attr(*opaque.operands.get(1)?)
    })
}
