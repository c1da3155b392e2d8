//! Positions in an array, kept in a form that shows how they are aligned.

use spvlower_dialects::scf;
use spvlower_ir::{Value, sign_extend};
use spvlower_spirv::{Opcode, opcode_of};

use crate::{Num, Rewriter};

/// How many ops deep an index is searched for its factors of two.
const SEARCH_DEPTH: u32 = 8;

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
            None => Self { index: self.index * self.scale + count, scale: 1, ..self },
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
        Self { index: self.index * self.scale, scale: 1, ..self }
    }

    #[inline]
    pub fn value(self) -> Num<'e> {
        self.index * self.scale + self.extra
    }

    /// The group of `size` that it is in and its place there, if that place is the same on every run. `size` is a
    /// power of two.
    #[inline]
    pub fn split_known(self, size: u32) -> Option<(Self, u32)> {
        let (extra, within) = (self.extra.div_euclid(size.into()), self.extra.rem_euclid(size.into()) as u32);
        if self.scale.is_multiple_of(size) || self.index.as_bits() == Some(0) {
            return Some((Self { scale: (self.scale / size).max(1), extra, ..self }, within));
        }
        let (own, index) = (self.scale.trailing_zeros(), self.index.value());
        let missing = size.ilog2() - own;
        let is_aligned = self.index.emitter().rewrite(|rw| low_zeros(rw, index, SEARCH_DEPTH)) >= missing;
        // The index may be negative, where `extra` makes up for that.
        is_aligned.then(|| (Self { index: self.index.sar(missing), scale: self.scale >> own, extra }, within))
    }

    /// The group of `size` that it is in, and its place there as an `i32`.
    #[inline]
    pub fn split(self, size: u32) -> (Self, Num<'e>) {
        if let Some((group, within)) = self.split_known(size) {
            return (group, self.index.emitter().constant(crate::Element::I32, within));
        }
        let whole = self.value();
        (Self::new(whole >> size.ilog2()), whole.truncate(32) & (size - 1))
    }
}

/// How many of the lowest bits of the SPIR-V integer `value` are known to be zero.
fn low_zeros(rw: &Rewriter<'_>, value: Value, depth: u32) -> u32 {
    let Some(depth) = depth.checked_sub(1) else { return 0 };
    let Some(op) = rw.producer(value) else { return counter_zeros(rw, value, depth) };
    if let Some(constant) = rw.constant_int(value) {
        return constant.trailing_zeros();
    }
    let zeros = |operand| low_zeros(rw, operand, depth);
    // The second operand matters only if the first has some.
    let least = |a, b| Some(zeros(a)).filter(|&own| own > 0).map_or(0, |own| own.min(zeros(b)));
    match (opcode_of(rw.def(op)), rw.operands(op)) {
        (Some(Opcode::IMul), &[a, b]) => zeros(a) + zeros(b),
        (Some(Opcode::IAdd | Opcode::ISub | Opcode::BitwiseOr), &[a, b]) => least(a, b),
        (Some(Opcode::Select), &[_, a, b]) => least(a, b),
        (Some(Opcode::BitwiseAnd), &[a, b]) => zeros(a).max(zeros(b)),
        (Some(Opcode::ShiftLeftLogical), &[a, b]) => {
            zeros(a) + rw.constant_int(b).map_or(0, |amount| amount.clamp(0, 64) as u32)
        }
        (Some(Opcode::UConvert | Opcode::SConvert), &[a]) => zeros(a),
        _ => 0,
    }
}

/// [`low_zeros`], if `value` stands for the counter of a source loop around the matched op.
fn counter_zeros(rw: &Rewriter<'_>, value: Value, depth: u32) -> u32 {
    let counts = |each: &scf::For| {
        let counter = rw.body(each.op()).and_then(|body| rw.args(body).first());
        counter.is_some_and(|&counter| rw.mapped(counter) == Some(&[value]))
    };
    let zeros = |old| match rw.mapped(old) {
        Some(&[new]) => low_zeros(rw, new, depth),
        _ => 0,
    };
    let found = rw.ancestors(rw.op()).filter_map(|op| rw.cast::<scf::For>(op)).find(counts);
    found.map_or(0, |found| zeros(found.lower_bound(rw)).min(zeros(found.step(rw))))
}
