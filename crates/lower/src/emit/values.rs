//! From source values to [`Num`]s, and back.

use spvlower_ir::{Block, Op, Type, Value, Values};

use super::{Carried, Emitter};
use crate::emit::{Num, Nums};
use crate::profile::{Chunks, Element, NumType};

impl<'e> Emitter<'e> {
    /// The SPIR-V values that stand for the source value `old`, whatever its type.
    #[inline]
    pub fn values(self, old: Value) -> Values {
        self.rewrite(|rw| rw.values(old))
    }

    /// Records that the SPIR-V values `new` stand for `old`: a result of the matched op, or an argument of a block
    /// under it.
    #[inline]
    pub fn map(self, old: Value, new: &[Value]) {
        self.rewrite(|rw| rw.map(old, new));
    }

    /// How a value of the source type `ty` is split. If that is no number or vector, the conversion fails.
    #[inline]
    pub fn chunks_of(self, ty: Type) -> Chunks {
        self.read(|m| self.profile().chunks(m, ty)).unwrap_or_else(|reason| {
            self.refuse(reason);
            Chunks::new(Element::I32, 1, 1)
        })
    }

    #[inline]
    fn chunks_of_value(self, old: Value) -> Chunks {
        self.chunks_of(self.read(|m| m.type_of(old)))
    }

    /// The source value `old`: a scalar, a complex number as two lanes, or a vector of up to four.
    #[inline(never)] // Every pattern calls it.
    pub fn num(self, old: Value) -> Num<'e> {
        let common = self.rewrite(|rw| match rw.mapped(old)? {
            &[value] => Some(Num::in_module(self, rw, self.profile().common_scalar(rw.type_of(old))?, value)),
            _ => None,
        });
        common.unwrap_or_else(|| self.only_chunk(old))
    }

    #[inline(never)]
    fn only_chunk(self, old: Value) -> Num<'e> {
        let chunks = self.chunks_of_value(old);
        if chunks.count() > 1 {
            self.refuse("its pattern takes only scalars and short vectors");
        }
        self.chunk(old, chunks, 0)
    }

    /// The source value `old`, in [`Chunks`] of up to four lanes.
    pub fn chunks(self, old: Value) -> Nums<'e> {
        self.adopt_chunks(self.chunks_of_value(old), &self.values(old))
    }

    /// Every element of the source value `old` as a scalar, in row-major order. Those that go unused cost nothing.
    pub fn lanes(self, old: Value) -> Nums<'e> {
        self.chunks(old).into_iter().flat_map(Num::each_lane).collect()
    }

    /// The element of the source value `old` at a row-major position.
    pub fn lane(self, old: Value, position: usize) -> Num<'e> {
        let chunks = self.chunks_of_value(old);
        let (chunk, lane) = chunks.locate(position);
        self.chunk(old, chunks, chunk).lane(lane)
    }

    /// Chunk `index` of the source value `old`, which is split into `chunks`.
    #[inline]
    pub(crate) fn chunk(self, old: Value, chunks: Chunks, index: usize) -> Num<'e> {
        let words = self.profile().words(chunks.element());
        let pick =
            |all: &[Value]| Values::from_slice(all.get(index * words..(index + 1) * words).unwrap_or(&[]));
        let values = self.rewrite(|rw| rw.mapped(old).map(pick).unwrap_or_else(|| pick(&rw.values(old))));
        self.adopt(chunks.get(index), &values)
    }

    /// Gathers scalars, in row-major order, into the chunks of the source type `ty`. Lanes that come from one or two
    /// vectors make one shuffle, or nothing.
    pub fn assemble(self, ty: Type, mut lanes: &[Num<'e>]) -> Nums<'e> {
        let gather = |chunk: NumType| match lanes.split_off(..chunk.lanes()) {
            Some(own) => self.vector(own),
            None => self.misused(chunk, "gave too few lanes"),
        };
        self.chunks_of(ty).iter().map(gather).collect()
    }

    /// Gives the source value `old` its chunks.
    #[inline]
    pub fn set(self, old: Value, chunks: impl IntoIterator<Item = Num<'e>>) {
        self.set_each(old, &mut chunks.into_iter());
    }

    /// [`set`](Self::set), for a value that is one chunk.
    #[inline(never)] // Every pattern calls it.
    pub(crate) fn set_num(self, old: Value, num: Num<'e>) {
        if self.profile().common_scalar(self.read(|m| m.type_of(old))) == Some(num.ty()) {
            self.map_numbers(old, &[num.value()], num.element());
        } else {
            self.set(old, [num]);
        }
    }

    fn set_each(self, old: Value, chunks: &mut dyn Iterator<Item = Num<'e>>) {
        let (wanted, mut count) = (self.chunks_of_value(old), 0);
        let mut values = Values::new();
        for num in chunks {
            let ty = wanted.get(count);
            let fits = num.element() == ty.element() && (num.lanes() == ty.lanes() || num.lanes() == 1);
            let num =
                if fits { num.splat(ty.lanes()) } else { self.misused(ty, "gave a result of another type") };
            num.flatten(&mut values);
            count += 1;
        }
        if count != wanted.count() {
            self.refuse("its pattern gave a result of another shape");
        }
        self.map_numbers(old, &values, wanted.element());
    }

    /// [`map`](Self::map), for values that hold `element`s. An `index` keeps what is known of the source value.
    #[inline(always)]
    fn map_numbers(self, old: Value, values: &[Value], element: Element) {
        self.rewrite(|rw| {
            rw.map(old, values);
            if let &[new] = values
                && element == self.index()
            {
                rw.split().1.origins.insert(new, old);
            }
        });
    }

    /// Gives the source value `old` its elements, in row-major order.
    pub fn set_lanes(self, old: Value, lanes: &[Num<'e>]) {
        self.set(old, self.assemble(self.read(|m| m.type_of(old)), lanes));
    }

    /// The number of type `ty` that `values` hold, as [`Num::values`] gives them. Whatever is above the width of an
    /// emulated integer is ignored.
    #[inline]
    pub fn adopt(self, ty: impl Into<NumType>, values: &[Value]) -> Num<'e> {
        let ty = ty.into();
        match (values, self.profile().is_two_words(ty.element())) {
            (&[value], false) => Num::of(self, ty, value, None),
            (&[low, high], true) => Num::of(self, ty, low, Some(high)),
            _ => self.misused(ty, "took a value for a number that it is not"),
        }
    }

    /// [`adopt`](Self::adopt), for all the chunks of a value.
    pub fn adopt_chunks(self, chunks: Chunks, values: &[Value]) -> Nums<'e> {
        let mut each = values.chunks(self.profile().words(chunks.element()));
        chunks.iter().map(|ty| self.adopt(ty, each.next().unwrap_or_default())).collect()
    }

    /// Converts the ops of `block`, a block under the matched op whose arguments have been given values, at the
    /// cursor. Returns its terminator, for the caller to read. A block can be inlined only once.
    pub fn inline(self, block: Block) -> Option<Op> {
        self.rewrite(|rw| rw.inline(block))
    }

    /// Fails the conversion for a mistake in a pattern, and gives a number to go on with.
    #[cold]
    pub(crate) fn misused(self, ty: NumType, mistake: &str) -> Num<'e> {
        self.refuse(format!("its pattern {mistake}"));
        self.constant_bits(ty, 0)
    }
}
