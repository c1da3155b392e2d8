//! What each view makes of a layout, as far as that is known at compile time. Lowering trusts the numbers in a
//! view's type, so these rules are what keeps a wrong type from becoming a wrong address.

use spvlower_ir::{AttrKind, DYNAMIC, Ints, Module, Type, TypeKind, Verdict};

/// The numbers of a strided memref, each of which may be [`DYNAMIC`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Layout {
    pub offset: i64,
    pub sizes: Ints,
    pub strides: Ints,
}

/// Whether two numbers may be equal at run time.
fn agree(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

pub(super) fn all_agree(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| agree(a, b))
}

fn times(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => a.checked_mul(b).unwrap_or(DYNAMIC),
    }
}

fn plus(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

pub(super) fn product(sizes: &[i64]) -> i64 {
    sizes.iter().copied().fold(1, times)
}

/// Whether `ty` is a memref with no layout of its own.
pub(super) fn is_row_major(m: &Module, ty: Type) -> bool {
    match m.type_kind(ty) {
        TypeKind::MemRef { layout: Some(layout), .. } => {
            m.as_affine_map(*layout).is_some_and(|map| map.is_identity())
        }
        _ => true,
    }
}

impl Layout {
    pub fn of(m: &Module, ty: Type) -> Result<Self, String> {
        match (m.shape(ty), m.strides_and_offset(ty)) {
            (Some(sizes), Some((strides, offset))) => Ok(Self { offset, sizes: sizes.into(), strides }),
            _ => Err(format!("needs a strided layout, which {} lacks", m.show_type(ty))),
        }
    }

    /// The memref type with this layout, and with the element and the memory space of `like`.
    pub fn to_type(&self, m: &mut Module, like: Type) -> Type {
        let layout = m.intern_attr(AttrKind::Strided { strides: self.strides.clone(), offset: self.offset });
        let (element, space) = (m.element_type(like).unwrap_or(like), super::memory_space(m, like));
        m.intern_type(TypeKind::MemRef { shape: self.sizes.clone(), element, layout: Some(layout), space })
    }

    /// Checks that nothing in the type `result` contradicts this layout. No index steps along a dimension of
    /// size 1, so its stride is free.
    pub fn expect_in(&self, m: &Module, result: Type) -> Verdict {
        let found = Self::of(m, result)?;
        let stride_fits = |dim: usize| {
            self.sizes[dim] == 1 || found.sizes[dim] == 1 || agree(self.strides[dim], found.strides[dim])
        };
        let fits = all_agree(&self.sizes, &found.sizes) && (0..self.sizes.len()).all(stride_fits);
        if fits && agree(self.offset, found.offset) { Ok(()) } else { Err(self.mismatch(m, result)) }
    }

    pub fn mismatch(&self, m: &Module, result: Type) -> String {
        let show = |numbers: &[i64]| {
            let each = numbers.iter().map(|&n| if n == DYNAMIC { "?".into() } else { n.to_string() });
            each.collect::<Vec<_>>().join(", ")
        };
        let (sizes, strides, offset) = (show(&self.sizes), show(&self.strides), show(&[self.offset]));
        format!(
            "gives sizes [{sizes}], strides [{strides}] and offset {offset}, but has {}",
            m.show_type(result)
        )
    }

    /// A window, with all its dimensions.
    pub fn window(&self, offsets: &[i64], sizes: &[i64], steps: &[i64]) -> Self {
        let skipped = offsets.iter().zip(&self.strides).map(|(&offset, &stride)| times(offset, stride));
        let strides = steps.iter().zip(&self.strides).map(|(&step, &stride)| times(step, stride)).collect();
        Self { offset: skipped.fold(self.offset, plus), sizes: sizes.into(), strides }
    }

    /// The dimensions `dims`, in that order.
    pub fn select(&self, dims: &[usize]) -> Self {
        let pick = |numbers: &Ints| dims.iter().map(|&dim| numbers[dim]).collect();
        Self { offset: self.offset, sizes: pick(&self.sizes), strides: pick(&self.strides) }
    }

    /// Which dimensions are left if some of size 1 are dropped to make `reduced`.
    pub fn kept_in(&self, reduced: &Self) -> Option<Vec<usize>> {
        // Strides tell dimensions of size 1 apart where they can; where not, any choice is the same view.
        let attempt = |with_strides: bool| {
            let mut kept = Vec::new();
            for (dim, (&size, &stride)) in self.sizes.iter().zip(&self.strides).enumerate() {
                let next = reduced.sizes.get(kept.len()).zip(reduced.strides.get(kept.len()));
                if next.is_some_and(|(&a, &b)| a == size && (!with_strides || b == stride)) {
                    kept.push(dim);
                } else if size != 1 {
                    return None;
                }
            }
            (kept.len() == reduced.sizes.len()).then_some(kept)
        };
        attempt(true).or_else(|| attempt(false))
    }

    /// Each dimension split into the next `groups[dim]` of `sizes`.
    pub fn expand(&self, groups: &[usize], sizes: &[i64]) -> Self {
        let mut strides = Ints::from_elem(1, sizes.len());
        let mut start = 0;
        for (&length, &innermost) in groups.iter().zip(&self.strides) {
            let mut stride = innermost;
            for dim in (start..start + length).rev() {
                strides[dim] = stride;
                stride = times(stride, sizes[dim]);
            }
            start += length;
        }
        Self { offset: self.offset, sizes: sizes.into(), strides }
    }

    /// Each run of `groups[dim]` dimensions made one, unless it is known not to be contiguous.
    pub fn collapse(&self, groups: &[usize]) -> Option<Self> {
        let mut collapsed = Self { offset: self.offset, ..Self::default() };
        let mut start = 0;
        for &length in groups {
            let dims = start..start + length;
            let stepped: Vec<usize> = dims.clone().filter(|&dim| self.sizes[dim] != 1).collect();
            let is_contiguous = |pair: &[usize]| {
                let [outer, inner] = [pair[0], pair[1]];
                self.sizes[outer] == DYNAMIC
                    || agree(self.strides[outer], times(self.strides[inner], self.sizes[inner]))
            };
            if !stepped.windows(2).all(is_contiguous) {
                return None;
            }
            collapsed.strides.push(match stepped[..] {
                // If this size turns out to be 1, the stride is that of a dimension further out.
                [_, .., inner] if self.sizes[inner] == DYNAMIC => DYNAMIC,
                [.., inner] => self.strides[inner],
                [] => self.strides[dims.end - 1],
            });
            collapsed.sizes.push(product(&self.sizes[dims]));
            start += length;
        }
        Some(collapsed)
    }
}
