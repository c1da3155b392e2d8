//! Positions in an array, kept in a form that shows how they are aligned.

use spvlower_ir::sign_extend;

use crate::emit::Num;

/// `index * scale + extra`
#[derive(Clone, Copy, Debug)]
pub(super) struct Position<'e> {
    index: Num<'e>,
    scale: u32,
    extra: i64,
}

impl<'e> Position<'e> {
    #[inline]
    pub fn new(index: Num<'e>) -> Self {
        Self { index: index.like(0), scale: 1, extra: 0 }.plus(index)
    }

    #[inline]
    pub fn plus(self, count: Num<'e>) -> Self {
        match count.as_bits() {
            Some(bits) => self.step(sign_extend(bits as i64, count.width())),
            None if self.index.as_bits() == Some(0) && count.ty() == self.index.ty() => {
                Self { index: count, scale: 1, ..self }
            }
            None => Self { index: self.multiplied().index + count, scale: 1, ..self },
        }
    }

    #[inline]
    pub fn step(self, count: i64) -> Self {
        Self { extra: self.extra.wrapping_add(count), ..self }
    }

    #[inline]
    pub fn times(self, factor: u32) -> Self {
        Self { scale: self.scale * factor, extra: self.extra.wrapping_mul(factor.into()), ..self }
    }

    /// The same position, with the product emitted, so that steps from it share that.
    #[inline]
    pub fn multiplied(self) -> Self {
        if self.scale == 1 { self } else { Self { index: self.index * self.scale, scale: 1, ..self } }
    }

    #[inline]
    pub fn value(self) -> Num<'e> {
        let product = self.multiplied().index;
        if self.extra == 0 { product } else { product + self.extra }
    }

    /// The group of `size` that it is in and its place there, if that place is the same on every run. `size` is a
    /// power of two.
    #[inline]
    pub fn split_known(self, size: u32) -> Option<(Self, u32)> {
        let (extra, within) = (self.extra.div_euclid(size.into()), self.extra.rem_euclid(size.into()) as u32);
        if self.scale.is_multiple_of(size) || self.index.as_bits() == Some(0) {
            return Some((Self { scale: (self.scale / size).max(1), extra, ..self }, within));
        }
        let own = self.scale.trailing_zeros();
        let missing = size.ilog2() - own;
        let is_aligned = self.index.range().low_zeros >= missing;
        // The index may be negative, where `extra` makes up for that.
        is_aligned.then(|| {
            (Self { index: self.index.exact_quotient(missing), scale: self.scale >> own, extra }, within)
        })
    }

    /// The group of `size` that it is in, and its place there as an `i32`.
    #[inline]
    pub fn split(self, size: u32) -> (Self, Num<'e>) {
        if let Some((group, within)) = self.split_known(size) {
            return (group, self.index.emitter().constant(crate::profile::Element::I32, within));
        }
        self.divided(size)
    }

    /// [`split`](Self::split), without a search for the alignment of the index. For one scalar that would save only what
    /// a driver folds anyway.
    #[inline]
    pub fn split_quickly(self, size: u32) -> (Self, Num<'e>) {
        let is_evident = self.scale.is_multiple_of(size) || self.index.as_bits().is_some();
        if is_evident { self.split(size) } else { self.divided(size) }
    }

    #[inline]
    fn divided(self, size: u32) -> (Self, Num<'e>) {
        let whole = self.value();
        (Self::new(whole >> size.ilog2()), whole.truncate(32) & (size - 1))
    }
}
