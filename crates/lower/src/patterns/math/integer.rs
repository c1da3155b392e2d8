//! Bit counts and powers of integers, at any width.

use spvlower_spirv::{Gl, Opcode};

use super::float::gl;
use super::power::by_squaring;
use crate::emit::{Num, Nums};
use crate::profile::Element;

pub(super) fn count_ones(x: Num<'_>) -> Num<'_> {
    let (e, width) = (x.emitter(), x.width());
    if let Some(bits) = x.as_bits() {
        return x.like(bits.count_ones());
    }
    match width {
        1 => x,
        // Vulkan's `OpBitCount` takes only 32 bits.
        _ if width == 32 || (e.consumer().has_full_integers && e.is_native(x.element())) => {
            x.apply(spvlower_spirv::op(Opcode::BitCount), &[])
        }
        ..32 => count_ones(x.zext(32)).truncate(width),
        _ => {
            let [low, high] = x.zext(64).halves();
            (count_ones(low) + count_ones(high)).zext(width)
        }
    }
}

pub(super) fn trailing_zeros(x: Num<'_>) -> Num<'_> {
    match x.element() {
        Element::BOOL => !x,
        // It gives -1 for 0.
        Element::I32 if !x.emitter().consumer().has_opencl_std() => gl(Gl::FindILsb, [x]).umin(32),
        _ => count_ones(!x & (x - 1)),
    }
}

pub(super) fn power<'e>(x: Num<'e>, n: Num<'e>) -> Num<'e> {
    let e = x.emitter();
    match n.as_bits() {
        _ if x.width() == 1 => x | !n,
        Some(known) if known >> (n.width() - 1) == 0 => by_squaring(x, known),
        _ => {
            let each = |(x, n)| e.routine("math.ipowi", [x, n], |[x, n]| [looped_power(x, n)])[0];
            e.vector(&x.each_lane().zip(n.each_lane()).map(each).collect::<Nums>())
        }
    }
}

/// A negative power truncates to 0, except of 1 and -1, where only its parity counts.
fn looped_power<'e>(x: Num<'e>, n: Num<'e>) -> Num<'e> {
    let is_negative = n.slt(0);
    let [result, ..] = x.emitter().while_loop(
        [x.like(1), x, is_negative.select(n & 1, n)],
        |state @ [_, _, rest]| (rest.ne(0), state),
        |[result, square, rest]| {
            [rest.truncate(1).select(result * square, result), square * square, rest >> 1]
        },
    );
    (is_negative & (x + 1).ugt(2)).select(0, result)
}
