//! The `memref` dialect: allocating memory, viewing it in other shapes, and reading and writing it.

mod access;
mod allocation;
mod layout;
mod mapped;
pub(crate) mod mixed;
mod query;
mod views;

use spvlower_ir::{Attr, Dialect, Module, Type, TypeKind, Value, Verdict, Verifier};

pub(crate) use access::{ACCESS, CACHE};
pub use access::{AtomicRmw, AtomicYield, Copy, DmaStart, DmaWait, GenericAtomicRmw, Load, Prefetch, Store};
pub use allocation::{Alloc, Alloca, AllocaScope, AllocaScopeReturn, Dealloc, GetGlobal, Global, Realloc};
pub use mapped::mapped_shape;
pub use mixed::{Mixed, MixedList};
pub use query::{Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, Rank};
pub use views::{
    AssumeAlignment, Cast, CollapseShape, DistinctObjects, ExpandShape, MemorySpaceCast, ReinterpretCast,
    Reshape, SubView, Transpose, View, viewed,
};

/// The dialect.
pub static DIALECT: Dialect = Dialect::new(
    "memref",
    &[
        Alloc::DEF,
        Alloca::DEF,
        AllocaScope::DEF,
        AllocaScopeReturn::DEF,
        AssumeAlignment::DEF,
        AtomicRmw::DEF,
        AtomicYield::DEF,
        Cast::DEF,
        CollapseShape::DEF,
        Copy::DEF,
        Dealloc::DEF,
        Dim::DEF,
        DistinctObjects::DEF,
        DmaStart::DEF,
        DmaWait::DEF,
        ExpandShape::DEF,
        ExtractAlignedPointerAsIndex::DEF,
        ExtractStridedMetadata::DEF,
        GenericAtomicRmw::DEF,
        GetGlobal::DEF,
        Global::DEF,
        Load::DEF,
        MemorySpaceCast::DEF,
        Prefetch::DEF,
        Rank::DEF,
        Realloc::DEF,
        ReinterpretCast::DEF,
        Reshape::DEF,
        Store::DEF,
        SubView::DEF,
        Transpose::DEF,
        View::DEF,
    ],
);

/// The memory space of a memref type, if it names one.
pub fn memory_space(m: &Module, ty: Type) -> Option<Attr> {
    match *m.type_kind(ty) {
        TypeKind::MemRef { space, .. } | TypeKind::UnrankedMemRef { space, .. } => space,
        _ => None,
    }
}

/// The shape of a ranked memref value.
fn shape_of(m: &Module, memref: Value) -> &[i64] {
    m.shape(m.type_of(memref)).unwrap_or_default()
}

fn expect_count(what: &str, found: usize, wanted: usize) -> Verdict {
    if found == wanted { Ok(()) } else { Err(format!("has {found} {what}, but needs {wanted}")) }
}

fn expect_alignment(alignment: Option<i64>) -> Verdict {
    match alignment {
        Some(bytes) if bytes <= 0 || bytes.count_ones() != 1 => {
            Err(format!("has an alignment of {bytes}, which is not a power of two"))
        }
        _ => Ok(()),
    }
}

fn expect_same_element(v: &Verifier<'_>, a: Type, b: Type) -> Verdict {
    if v.element_type(a) == v.element_type(b) {
        return Ok(());
    }
    Err(format!("needs one element type in {} and {}", v.show_type(a), v.show_type(b)))
}

fn expect_same_space(v: &Verifier<'_>, a: Type, b: Type) -> Verdict {
    if memory_space(v, a) == memory_space(v, b) {
        return Ok(());
    }
    Err(format!("needs one memory space in {} and {}", v.show_type(a), v.show_type(b)))
}
