//! What a memref's type says: its element, its storage class, and which of its numbers are known.

use spvlower_dialects::memref;
use spvlower_ir::{AffineMap, DYNAMIC, Ints, Module, Type, TypeKind};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::StorageClass;

use crate::profile::{Element, Profile, storage_class, stored_bits, unknown_space};

/// The most dimensions that a memref may have.
const RANK_LIMIT: usize = 64;

/// A memref type whose every element an `index` can reach.
#[derive(Debug)]
pub(crate) struct Layout {
    pub class: StorageClass,
    pub element: Element,
    /// The scalars in an element, which may be a vector or a complex number.
    pub lanes: u32,
    pub is_ranked: bool,
    pub sizes: Ints,
    pub offset: i64,
    /// None if it is row-major, so that they follow from the sizes.
    pub strides: Option<Ints>,
    /// A layout that has no strides. The buffer is then row-major over the results of this map.
    pub map: Option<AffineMap>,
    /// With a `map`, the size of each of its results.
    pub mapped_shape: Ints,
}

impl Layout {
    #[cold]
    pub(super) fn read(m: &Module, profile: &Profile, ty: Type) -> Result<Self, NoMatch> {
        let (shape, element, layout, space) = match *m.type_kind(ty) {
            TypeKind::MemRef { ref shape, element, layout, space } => (Some(shape), element, layout, space),
            TypeKind::UnrankedMemRef { element, space } => (None, element, None, space),
            _ => return Err(format!("{} is not a memref", m.show_type(ty)).into()),
        };
        let class = storage_class(m, space, profile.consumer);
        let class = class.ok_or_else(|| unknown_space(m, space))?;
        let chunks = profile.chunks(m, element)?;
        let mut found = Self {
            class,
            element: chunks.element(),
            lanes: chunks.lanes() as u32,
            is_ranked: shape.is_some(),
            sizes: shape.cloned().unwrap_or_default(),
            offset: 0,
            strides: None,
            map: None,
            mapped_shape: Ints::new(),
        };
        if layout.is_some_and(|layout| !m.as_affine_map(layout).is_some_and(|map| map.is_identity())) {
            match m.strides_and_offset(ty) {
                Some((strides, offset)) => (found.strides, found.offset) = (Some(strides), offset),
                None => {
                    found.mapped_shape = memref::mapped_shape(m, ty, &found.sizes).ok_or_else(|| {
                        let ty = m.show_type(ty);
                        format!("the layout of {ty} has neither strides nor known bounds; normalize the memref first")
                    })?;
                    found.map = layout.and_then(|layout| m.as_affine_map(layout)).cloned();
                }
            }
        }
        found.check_limits(profile).map_err(|problem| format!("{} {problem}", m.show_type(ty)))?;
        Ok(found)
    }

    fn check_limits(&self, profile: &Profile) -> Result<(), String> {
        let width = profile.index_width;
        let most = i128::from(i64::MAX >> (64 - width));
        let most_bytes = if width == 32 { u32::MAX.into() } else { most };
        let scalars = self.least_span().saturating_mul(self.lanes.into());
        if self.sizes.len() > RANK_LIMIT {
            Err(format!("is past the limit of {RANK_LIMIT} dimensions"))
        } else if self.class == StorageClass::Image {
            Err("is an image, which has no elements in memory".into())
        } else if scalars > most || self.numbers().any(|n| n != DYNAMIC && i128::from(n).abs() > most) {
            Err(format!("is past the limit of {most} elements that a {width}-bit index can reach"))
        } else if scalars * i128::from(stored_bits(self.element)) > most_bytes * 8 {
            Err(format!("is past the limit of {most_bytes} bytes that {width}-bit addresses can reach"))
        } else {
            Ok(())
        }
    }

    /// Its sizes, its offset and any strides, in the order in which values stand for those that are dynamic.
    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        self.sizes.iter().chain([&self.offset]).chain(self.strides.iter().flatten()).copied()
    }

    /// How many elements of its root it reaches into, if that is known.
    pub fn span(&self) -> Option<u64> {
        let is_known = self.is_ranked && self.numbers().all(|number| number != DYNAMIC);
        is_known.then(|| self.least_span() as u64)
    }

    /// The span if every dynamic number is as small as it can be, short of making the memref empty.
    fn least_span(&self) -> i128 {
        let known = |number: i64, least: i128| if number == DYNAMIC { least } else { number.into() };
        let sizes = self.sizes.iter().map(|&size| known(size, 1));
        match &self.strides {
            None if self.map.is_some() => {
                self.mapped_shape.iter().map(|&size| known(size, 1)).fold(1, i128::saturating_mul)
            }
            None => sizes.fold(1, i128::saturating_mul),
            Some(_) if self.sizes.contains(&0) => 0,
            Some(strides) => (sizes.zip(strides))
                .map(|(size, &stride)| (size - 1) * known(stride, 0).max(0))
                .fold(known(self.offset, 0).max(0) + 1, i128::saturating_add),
        }
    }

    /// The bits of one element.
    pub fn element_bits(&self) -> u64 {
        u64::from(stored_bits(self.element) * self.lanes)
    }
}
