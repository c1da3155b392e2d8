//! Numbers as the types that invocations can exchange on every target: `i32`, `f32` and `f64`.
//!
//! Vulkan allows the others in a subgroup operation only with `shaderSubgroupExtendedTypes`, which is no capability,
//! so a target cannot promise it.

use spvlower_ir::FloatKind;

use crate::emit::{Num, Nums};
use crate::profile::Element;

/// The one or two words that hold `x`.
pub(super) fn split(x: Num<'_>) -> Nums<'_> {
    let e = x.emitter();
    let word = match x.element() {
        Element::Int(33..) => return Nums::from_slice(&x.halves()),
        Element::Int(_) => x.truncate(32),
        Element::F64 => x,
        Element::Float(_) if e.is_native(x.element()) => x.convert(FloatKind::F32),
        Element::Float(_) => e.adopt(x.ty().with(Element::F32), &[x.value()]),
    };
    Nums::from_slice(&[word])
}

/// The inverse of [`split`].
pub(super) fn join<'e>(element: Element, words: &[Num<'e>]) -> Num<'e> {
    let (low, e) = (words[0], words[0].emitter());
    match element {
        _ if low.element() == element => low,
        Element::Int(width @ 33..) => low.join(words[1]).truncate(width),
        Element::Int(width) => low.truncate(width),
        Element::Float(kind) if e.is_native(element) => low.convert_loosely(kind),
        Element::Float(_) => e.adopt(low.ty().with(element), &[low.value()]),
    }
}

/// Applies a group instruction to `x`, lane by lane where the API takes only scalars.
pub(super) fn by_lanes<'e>(x: Num<'e>, instruction: impl Fn(Num<'e>) -> Num<'e>) -> Num<'e> {
    if x.emitter().consumer().has_opencl_std() { x.map_lanes(instruction) } else { instruction(x) }
}
