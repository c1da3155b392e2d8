//! The integer operations that SPIR-V has only for some widths: whole products, and counting leading zeros.

use spvlower_spirv::{Cl, Gl, Opcode, types};

use super::{Extension, IntoNum, Num};
use crate::profile::Element;

impl<'e> Num<'e> {
    /// The low and the high half of the whole product, with both factors extended as `extension` says.
    pub fn widening_mul(self, rhs: impl IntoNum<'e>, extension: Extension) -> [Self; 2] {
        let (a, b) = self.paired(rhs);
        let (e, width, is_signed) = (a.e, a.width(), extension == Extension::Sign);
        let extension = if is_signed { Extension::Sign } else { Extension::Zero };
        let is_constant = a.as_bits().is_some() && b.as_bits().is_some();
        match width {
            0..=32 if width < 32 || is_constant => {
                let wide = if width <= 16 { 32 } else { 64 };
                let product = a.resize(wide, extension) * b.resize(wide, extension);
                [product.truncate(width), (product >> width).truncate(width)]
            }
            33..64 => {
                let [low, high] = a.resize(64, extension).widening_mul(b.resize(64, extension), extension);
                [low.truncate(width), (low >> width | high << (64 - width)).truncate(width)]
            }
            _ if e.consumer().has_opencl_std() && e.is_native(a.element()) => [
                a * b,
                a.apply(spvlower_spirv::cl(if is_signed { Cl::s_mul_hi } else { Cl::u_mul_hi }), &[b]),
            ],
            32 if e.consumer().has_wide_products => {
                let half = e.value_type(a.ty());
                let both = e.build(|builder| types::structure(builder, &[(half, None); 2]));
                let opcode = if is_signed { Opcode::SMulExtended } else { Opcode::UMulExtended };
                let product = e.value(opcode, both, &[a.value(), b.value()]);
                [0, 1].map(|index| e.adopt(a.ty(), &[e.extract(product, index, half)]))
            }
            _ => {
                let [low, high] = if width == 32 { word_product(a, b) } else { long_product(a, b) };
                // Read as unsigned, a negative factor is too great by two to the width.
                [low, if is_signed { high - (a.sar(width - 1) & b) - (b.sar(width - 1) & a) } else { high }]
            }
        }
    }

    /// The number of zeros above the highest one, which is the width if there is none.
    pub fn leading_zeros(self) -> Self {
        let width = self.width();
        if let Some(bits) = self.as_bits() {
            return self.like(bits.leading_zeros() - (64 - width));
        }
        match width {
            1 => !self,
            _ if self.e.consumer().has_opencl_std() && self.e.is_native(self.element()) => {
                self.apply(spvlower_spirv::cl(Cl::clz), &[])
            }
            // `FindUMsb` takes only 32 bits, and gives -1 for 0.
            32 => 31 - self.apply(spvlower_spirv::gl(Gl::FindUMsb), &[]),
            0..32 => (self.zext(32).leading_zeros() - (32 - width)).truncate(width),
            _ => {
                let [low, high] = self.zext(64).halves();
                let count = high.eq(0).select(low.leading_zeros() + 32, high.leading_zeros());
                (count - (64 - width)).zext(width)
            }
        }
    }

    /// The magnitude of a signed integer; the most negative one stays as it is.
    pub(super) fn int_abs(self) -> Self {
        match self.element() {
            Element::BOOL => self,
            // PoCL takes the result of `s_abs` for one that is never negative.
            element if self.e.is_native(element) && self.e.consumer().has_opencl_std() => self.smax(-self),
            element if self.e.is_native(element) && self.as_bits().is_none() => {
                self.apply(spvlower_spirv::gl(Gl::SAbs), &[])
            }
            _ if self.width() < 32 && self.as_bits().is_none() => {
                self.sext(32).int_abs().truncate(self.width())
            }
            _ => self.negated_if(self.slt(0)),
        }
    }
}

/// The unsigned product of two `i32`s, from those of their halves.
fn word_product<'e>(a: Num<'e>, b: Num<'e>) -> [Num<'e>; 2] {
    let [[a_low, a_high], [b_low, b_high]] = [a, b].map(|word| [word & 0xFFFF, word >> 16]);
    let first = a_high * b_low + ((a_low * b_low) >> 16);
    let second = a_low * b_high + (first & 0xFFFF);
    [a * b, a_high * b_high + (first >> 16) + (second >> 16)]
}

/// The unsigned product of two `i64`s, from those of their words.
fn long_product<'e>(a: Num<'e>, b: Num<'e>) -> [Num<'e>; 2] {
    let ([a_low, a_high], [b_low, b_high]) = (a.halves(), b.halves());
    let product = |x: Num<'e>, y: Num<'e>| x.zext(64) * y.zext(64);
    let lowest = product(a_low, b_low);
    let first = product(a_high, b_low) + (lowest >> 32);
    let second = product(a_low, b_high) + (first & u32::MAX);
    [lowest.truncate(32).join(second.truncate(32)), product(a_high, b_high) + (first >> 32) + (second >> 32)]
}
