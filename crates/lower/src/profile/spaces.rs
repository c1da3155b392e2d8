//! Which storage class each memory space stands for, and who can write there.

use spvlower_dialects::gpu::AddressSpace;
use spvlower_dialects::memref;
use spvlower_ir::{Attr, Module, Type};
use spvlower_spirv::{Case, ClientApi, StorageClass};

use super::Consumer;

/// The storage class that a memref's memory space names.
/// Numbers are read as MLIR reads them.
pub(crate) fn storage_class(m: &Module, space: Option<Attr>, consumer: &Consumer) -> Option<StorageClass> {
    use StorageClass::*;
    let number = match space {
        None => 0,
        Some(space) => match (m.read_attr(space), m.read_attr(space)) {
            (Some(Case(class)), _) => return Some(class),
            (_, Some(AddressSpace::Global)) => 0,
            (_, Some(AddressSpace::Workgroup)) => 3,
            (_, Some(AddressSpace::Private)) => 6,
            _ => m.as_int(space)?,
        },
    };
    Some(match (number, consumer.has_physical_addressing) {
        (0, false) => StorageBuffer,
        (0, true) => CrossWorkgroup,
        (1, _) => Generic,
        (3, _) => Workgroup,
        (4, false) => Uniform,
        (5, _) => Private,
        (6, _) => Function,
        (7, false) => PushConstant,
        (4, true) | (8, false) => UniformConstant,
        (9, false) => Input,
        (10, false) => Output,
        (11, false) => PhysicalStorageBuffer,
        (7, true) | (12, false) => Image,
        _ => return None,
    })
}

/// The class of a memref in workgroup or in an invocation's own memory, whose spaces are the same for every consumer.
pub(crate) fn local_class(m: &Module, ty: Type) -> Option<StorageClass> {
    let class = storage_class(m, memref::memory_space(m, ty), Consumer::of_api(ClientApi::Vulkan));
    class.filter(|class| matches!(class, StorageClass::Workgroup | StorageClass::Function))
}

/// Why `space` has no [`storage_class`].
pub(crate) fn unknown_space(m: &Module, space: Option<Attr>) -> String {
    let space = space.map(|space| m.show_attr(space)).unwrap_or_default();
    format!("memory space {space} stands for no storage class; name one with #spirv.storage_class<...>")
}

/// Whether other invocations can write to memory of this class.
#[inline]
pub(crate) fn is_shared(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, StorageBuffer | Workgroup | CrossWorkgroup | PhysicalStorageBuffer | Generic)
}

/// Whether a kernel can only read memory of this class.
#[inline]
pub(crate) fn is_read_only(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, Uniform | UniformConstant | PushConstant | Input)
}
