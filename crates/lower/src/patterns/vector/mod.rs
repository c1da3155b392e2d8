//! The patterns for `vector`.
//!
//! A vector of any shape is a list of [chunks](crate::Chunks), so every op is unrolled. Most say only where each
//! lane of their result comes from; [`lanes`] makes that into shuffles, or into nothing.

mod arrange;
mod bitcast;
mod cells;
mod dot;
mod lanes;
mod mask;
mod memory;
mod position;
mod reduce;
mod space;

use spvlower_dialects::vector::*;

use crate::emit::Patterns;

pub(crate) fn populate(patterns: &mut Patterns) {
    patterns
        .add(arrange::broadcast)
        .add(arrange::deinterleave)
        .add(arrange::extract_slice)
        .add(arrange::from_elements)
        .add(arrange::insert_slice)
        .add(arrange::interleave)
        .add(arrange::shape_cast)
        .add(arrange::shuffle)
        .add(arrange::step)
        .add(arrange::to_elements)
        .add(arrange::transpose)
        .add(bitcast::bitcast)
        .add(mask::constant_mask)
        .add(mask::create_mask)
        .add(mask::mask)
        .add(memory::type_cast)
        .add(position::extract)
        .add(position::insert)
        .add(reduce::scan);
    crate::patterns::math::add_fma(patterns, Fma::DEF);
    for def in [Load::DEF, Store::DEF, MaskedLoad::DEF, MaskedStore::DEF] {
        patterns.add_for(def, memory::boxed);
    }
    for def in [ExpandLoad::DEF, CompressStore::DEF] {
        patterns.add_for(def, memory::compressed);
    }
    for &(def, lower) in mask::MASKABLE {
        patterns.add_for(def, move |op, m| lower(op, m, mask::Masking::none(op)));
    }
}
