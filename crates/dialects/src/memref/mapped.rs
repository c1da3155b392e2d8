//! Layouts that are affine maps with no strides, such as a transposition or a tiling.

use spvlower_ir::def::IntRange;
use spvlower_ir::{AffineNode, DYNAMIC, Ints, Module, Type, TypeKind};

use crate::eval;

/// The shape of the buffer behind a memref of type `ty` and with these `sizes`, whose layout is an affine map. That
/// buffer is row-major over the map's results, each of which counts from 0 to its greatest.
///
/// A size may be [`DYNAMIC`] if the map only permutes dimensions. `None` if a result has no such bounds.
pub fn mapped_shape(m: &Module, ty: Type, sizes: &[i64]) -> Option<Ints> {
    let TypeKind::MemRef { layout: Some(layout), .. } = *m.type_kind(ty) else { return None };
    let map = m.as_affine_map(layout).filter(|map| map.inputs() == sizes.len())?;
    let permuted = |result| if let AffineNode::Dim(dim) = result { Some(sizes[dim]) } else { None };
    if let Some(shape) = map.results().map(permuted).collect() {
        return Some(shape);
    } else if sizes.contains(&DYNAMIC) {
        return None;
    }
    let indices: Vec<_> = sizes.iter().map(|&size| IntRange::new(0, size.max(1) - 1)).collect();
    let extent = |result: IntRange| result.max.checked_add(1).filter(|_| result.min >= 0);
    eval::of_affine(map, &indices)?.into_iter().map(extent).collect()
}
