//! Constants, each made once for a function and put at its start.

use rustc_hash::FxHashMap;
use spvlower_ir::{Attrs, Block, Builder, Cursor, Module, Params, Type, Value, zero_extend};
use spvlower_spirv::ops::{Conditionals, Constant, Undef};
use spvlower_spirv::{Case, Decoration, LoopControl, SelectionControl, decorated};

use super::Emitter;
use crate::emit::{Literal, Num};
use crate::profile::NumType;

/// The constants made so far, and the attributes that many ops share.
pub(crate) struct Constants {
    splats: FxHashMap<(Type, u64), Splat>,
    /// For each lane, the attributes of the op that extracts it.
    pub lanes: [Attrs; NumType::MAX_LANES],
    pub no_contraction: Attrs,
    /// Those of a selection and of a loop.
    pub control: [Attrs; 2],
    pub conditionals: Conditionals,
}

struct Splat {
    attrs: Attrs,
    /// Its value in the function that used it last.
    last: Option<(Block, Value)>,
}

impl Constants {
    pub fn new(m: &mut Module) -> Self {
        let lanes = std::array::from_fn(|lane| {
            let indices = Params::from_slice(&[m.to_attr(lane as u32)]);
            m.with_attr(Attrs::EMPTY, "indices", indices)
        });
        let no_contraction = decorated(m, Attrs::EMPTY, Decoration::NoContraction, &[]);
        let control = [
            m.with_attr(Attrs::EMPTY, "selection_control", Case(SelectionControl::NONE)),
            m.with_attr(Attrs::EMPTY, "loop_control", Case(LoopControl::NONE)),
        ];
        Self {
            splats: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            lanes,
            no_contraction,
            control,
            conditionals: Conditionals::default(),
        }
    }
}

fn value_attrs(m: &mut Module, ty: Type, bits: &[u64]) -> Attrs {
    let value = m.elements_attr(ty, bits);
    m.with_attr(Attrs::EMPTY, "value", value)
}

impl<'e> Emitter<'e> {
    /// The number `value` in every lane of a `ty`. It costs nothing until an instruction needs it.
    #[inline]
    pub fn constant(self, ty: impl Into<NumType>, value: impl Literal) -> Num<'e> {
        let ty = ty.into();
        self.constant_bits(ty, value.bits(ty.element()))
    }

    /// The number whose encoding is `bits`, in every lane of a `ty`.
    #[inline]
    pub fn constant_bits(self, ty: impl Into<NumType>, bits: u64) -> Num<'e> {
        let ty = ty.into();
        Num::splat_of(self, ty, zero_extend(bits as i64, ty.element().width()))
    }

    /// A number with the encoding of each lane given.
    pub fn constant_lanes(self, ty: NumType, bits: &[u64]) -> Num<'e> {
        if bits.iter().all(|&lane| lane == bits[0]) || bits.len() != ty.lanes() {
            return self.constant_bits(ty, bits.first().copied().unwrap_or(0));
        }
        let value_type = self.value_type(ty);
        let part = |word: usize| {
            let held =
                |lane: usize| bits.get(lane).map_or(0, |&bits| self.held_bits(ty.element(), bits)[word]);
            let lanes: [u64; NumType::MAX_LANES] = std::array::from_fn(held);
            let attrs = self.build(|b| value_attrs(b, value_type, &lanes[..bits.len()]));
            self.op(Constant::DEF, value_type, &[], attrs)
        };
        Num::of(self, ty, part(0), self.profile().is_two_words(ty.element()).then(|| part(1)))
    }

    /// A value of the SPIR-V type `ty` that may be anything.
    pub fn undefined(self, ty: Type) -> Value {
        self.op(Undef::DEF, ty, &[], Attrs::EMPTY)
    }

    /// The constant of the SPIR-V scalar or vector type `ty` with `bits` in every lane.
    pub(crate) fn splat_value(self, ty: Type, bits: u64) -> Value {
        self.rewrite(|rw| {
            let scope = rw.scope();
            let (mut b, lowering) = rw.split();
            let new = || Splat { attrs: value_attrs(&mut b, ty, &[bits]), last: None };
            let splat = lowering.constants.splats.entry((ty, bits)).or_insert_with(new);
            if let Some((_, value)) = splat.last.filter(|&(block, _)| Some(block) == scope) {
                return value;
            }
            let (cursor, location) = (scope.map_or(b.cursor, |entry| Cursor::start(&b, entry)), b.location);
            let op = Builder::new(&mut b, cursor, location).op(Constant::DEF, &[], &[ty], splat.attrs);
            splat.last = scope.map(|entry| (entry, b.result(op)));
            b.result(op)
        })
    }
}
