//! A kernel's arguments and dynamic values, from the interface that it was lowered with.

use spvlower_ir::{DYNAMIC, Module, Type, TypeKind};
use spvlower_lower::interface::{self, KernelInterface, LayoutPart};
use spvlower_spirv::StorageClass;

use super::{Access, Argument, DynamicValue, Layout, Meaning, Slot};

fn slot_of(kernel: &KernelInterface, slot: interface::Slot) -> Slot {
    use interface::Slot::*;
    match slot {
        Binding { set, binding, class: StorageClass::Uniform } => Slot::UniformBuffer { set, binding },
        Binding { set, binding, class: StorageClass::UniformConstant } => Slot::Descriptor { set, binding },
        Binding { set, binding, .. } => Slot::StorageBuffer { set, binding },
        Block { offset, .. } => match kernel.block.and_then(|block| block.binding) {
            Some(_) => Slot::UniformMember { offset },
            None => Slot::PushConstant { offset },
        },
        Specialization { id, .. } => Slot::SpecConstant { id },
        Parameter { index, class: Some(StorageClass::Workgroup), .. } => Slot::LocalParameter { index },
        Parameter { index, class: Some(_), .. } => Slot::BufferParameter { index },
        Parameter { index, class: None, .. } => Slot::ValueParameter { index },
    }
}

/// The bytes of a slot that holds a value, and not a buffer.
fn value_bytes(slot: interface::Slot) -> Option<u32> {
    use interface::Slot::*;
    match slot {
        Block { bytes, .. } | Specialization { bytes, .. } | Parameter { bytes, class: None, .. } => {
            Some(bytes)
        }
        Binding { .. } | Parameter { .. } => None,
    }
}

pub(super) fn dynamic_value(kernel: &KernelInterface, value: &interface::DynamicValue) -> DynamicValue {
    DynamicValue {
        slot: slot_of(kernel, value.slot),
        bytes: value_bytes(value.slot).unwrap_or_default(),
        argument: value.argument,
        meaning: match value.part {
            LayoutPart::Size(dimension) => Meaning::Size { dimension },
            LayoutPart::Offset => Meaning::Offset,
            LayoutPart::Stride(dimension) => Meaning::Stride { dimension },
        },
    }
}

pub(super) fn argument(m: &Module, kernel: &KernelInterface, source: &interface::Argument) -> Argument {
    let layout = layout_of(m, source.ty);
    let element = m.element_type(source.ty).filter(|_| layout.is_some()).unwrap_or(source.ty);
    let mut argument = Argument {
        ty: m.show_type(source.ty),
        slot: slot_of(kernel, source.slot),
        by_address: layout.is_some() && matches!(source.slot, interface::Slot::Block { .. }),
        access: match (source.reads, source.writes) {
            (_, false) => Access::Read,
            (false, true) => Access::Write,
            (true, true) => Access::ReadWrite,
        },
        element_type: m.show_type(element),
        element_bits: source.element_bits,
        layout,
        bytes: None,
    };
    let in_buffer = |elements: u64| Some(argument.buffer_bytes(elements.checked_mul(source.element_bits?)?));
    argument.bytes = match argument.layout {
        Some(_) => source.span.and_then(in_buffer),
        None => value_bytes(source.slot).map(u64::from).or_else(|| in_buffer(1)),
    };
    argument
}

fn layout_of(m: &Module, ty: Type) -> Option<Layout> {
    let TypeKind::MemRef { shape, layout, .. } = m.type_kind(ty) else { return None };
    let known = |number: i64| Some(number).filter(|&number| number != DYNAMIC);
    let layout = layout.filter(|&layout| !m.as_affine_map(layout).is_some_and(|map| map.is_identity()));
    let (strides, offset) = layout.and_then(|_| m.strides_and_offset(ty)).unzip();
    Some(Layout {
        shape: shape.iter().map(|&size| known(size).map(i64::unsigned_abs)).collect(),
        offset: known(offset.unwrap_or(0)).map(i64::unsigned_abs),
        map: layout.filter(|_| strides.is_none()).map(|map| m.show_attr(map)),
        strides: strides.map(|strides| strides.into_iter().map(known).collect()),
    })
}
