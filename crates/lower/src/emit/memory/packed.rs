//! Scalars that share a word. A load shifts its word; a store clears and sets its own bits, atomically if other
//! invocations can reach them.

use spvlower_dialects::memref;
use spvlower_ir::zero_extend;
use spvlower_spirv::{Opcode, StorageClass};

use super::atomic::Order;
use super::position::Position;

use super::{Hints, Place};
use crate::analysis::base_of;
use crate::emit::{Lowering, Num, Nums};
use crate::profile::{Element, is_shared, stored_bits};

impl<'e> Place<'e> {
    /// How many scalars share a word.
    #[inline]
    fn per_word(&self) -> u32 {
        32 / stored_bits(self.element)
    }

    /// The word that the scalar is in, and how many bits lie below it there.
    #[inline]
    pub(super) fn word_and_shift(&self) -> (Position<'e>, Num<'e>) {
        let (word, within) = self.position.split_quickly(self.per_word());
        (word, within << stored_bits(self.element).ilog2())
    }

    /// Ones in the bits of the first `count` scalars of a word.
    #[inline]
    pub(super) fn mask(&self, count: usize) -> Num<'e> {
        self.storage.e.constant(Element::I32, zero_extend(-1, stored_bits(self.element) * count as u32))
    }

    /// The first word, and how many scalars come before the place there, if that is known.
    fn known_start(&self) -> Option<(Position<'e>, usize)> {
        let promised = || self.is_promised_a_word().then(|| (self.position.split(self.per_word()).0, 0));
        self.position
            .split_known(self.per_word())
            .or_else(promised)
            .map(|(word, within)| (word, within as usize))
    }

    /// The alignment is that of the scalar, and not of its word.
    #[inline]
    fn word_hints(&self) -> Hints {
        Hints { alignment: None, ..self.hints }
    }

    /// Whether it is promised to start a word. An alignment says nothing of where in its byte an i2 or an i4 is.
    fn is_promised_a_word(&self) -> bool {
        self.hints.alignment >= Some(4) && stored_bits(self.element) >= 8
    }

    /// The hints for whole words that follow `skipped` others.
    fn run_hints(&self, skipped: usize) -> Hints {
        if skipped == 0 && self.is_promised_a_word() { self.hints } else { self.word_hints() }
    }

    #[inline]
    pub(super) fn load_packed(&self) -> Num<'e> {
        let (word, shift) = self.word_and_shift();
        self.decode(self.load_partly(word).field_at(shift, stored_bits(self.element)))
    }

    pub(super) fn load_packed_lanes(&self, count: usize) -> Nums<'e> {
        let Some((first, within)) = self.known_start() else {
            return (0..count).map(|lane| self.advanced(lane).load_packed()).collect();
        };
        let (per_word, end) = (self.per_word() as usize, within + count);
        let whole = within.div_ceil(per_word).min(end / per_word)..end / per_word;
        let mut words = Nums::new();
        words.extend((0..whole.start).map(|word| self.load_partly(first.step(word as i64))));
        let plain = self.storage.load(first.step(whole.start as i64), whole.len(), self.run_hints(within));
        words.extend(plain.into_iter().map(Num::to_bits));
        words.extend(
            (whole.end..end.div_ceil(per_word)).map(|word| self.load_partly(first.step(word as i64))),
        );
        let bits = stored_bits(self.element) as usize;
        let field = |lane: usize| words[lane / per_word].field_at(lane % per_word * bits, bits as u32);
        (within..end).map(|lane| self.decode(field(lane))).collect()
    }

    /// Loads a word of which only a part is wanted. A plain load would race with a store to the rest.
    #[inline]
    fn load_partly(&self, word: Position<'e>) -> Num<'e> {
        match self.may_be_written() {
            true => self.storage.atomic(Opcode::AtomicLoad, self.storage.address(word), Order::Relaxed, &[]),
            false => self.storage.load_one(word, self.word_hints()).to_bits(),
        }
    }

    /// Whether another invocation may write to the base.
    fn may_be_written(&self) -> bool {
        let (class, pointer) = (self.storage.array.class, self.storage.pointer);
        let Some(view) = self.memref.filter(|_| is_shared(class)) else { return false };
        class == StorageClass::Workgroup
            || self.storage.e.shared(|b, lowering| {
                let Lowering { memory, analyses, kernel, .. } = lowering;
                *memory.written.entry(pointer).or_insert_with(|| {
                    let base = base_of(b, view);
                    let may_overlap = kernel.as_ref().is_some_and(|kernel| kernel.may_overlap);
                    may_overlap
                        || b.produced_by::<memref::GetGlobal>(base).is_some()
                        || analyses.usage(b, base).writes
                })
            })
    }

    pub(super) fn store_packed(&self, lanes: &[Num<'e>]) {
        let one_by_one = || {
            for (index, &lane) in lanes.iter().enumerate() {
                let (word, shift) = self.advanced(index).word_and_shift();
                self.store_partly(word, self.mask(1), self.encode(lane), shift);
            }
        };
        if lanes.len() == 1 {
            one_by_one();
        } else if let Some((first, within)) = self.known_start() {
            self.store_words(first, within, lanes);
        } else if lanes.len() < self.per_word() as usize {
            one_by_one();
        } else {
            let (first, within) = self.position.split(self.per_word());
            self.storage.e.if_else(within.eq(0), || self.store_words(first, 0, lanes), one_by_one);
        }
    }

    /// Stores scalars from the one at `within` in the word `first`.
    fn store_words(&self, first: Position<'e>, within: usize, lanes: &[Num<'e>]) {
        let (per_word, bits) = (self.per_word() as usize, stored_bits(self.element) as usize);
        let zero = self.storage.e.constant(Element::I32, 0);
        let pack = |lanes: &[Num<'e>]| {
            if let Some(word) = lanes.split_first().and_then(|(low, rest)| low.word_with(*rest.first()?)) {
                return word;
            }
            let fields = lanes.iter().enumerate().map(|(index, &lane)| self.encode(lane) << (index * bits));
            fields.fold(zero, |word, field| word | field)
        };
        let (head, rest) = lanes.split_at(((per_word - within) % per_word).min(lanes.len()));
        let (whole, tail) = rest.split_at(rest.len() - rest.len() % per_word);
        if !head.is_empty() {
            self.store_partly(first, self.mask(head.len()), pack(head), zero.like(within * bits));
        }
        let (next, words) =
            (first.step((within > 0).into()), whole.chunks(per_word).map(pack).collect::<Nums>());
        self.storage.store(next, &words, self.run_hints(within));
        if !tail.is_empty() {
            self.store_partly(next.step(words.len() as i64), self.mask(tail.len()), pack(tail), zero);
        }
    }

    /// Replaces the bits of a word that `mask << shift` has by `field << shift`.
    #[inline]
    fn store_partly(&self, word: Position<'e>, mask: Num<'e>, field: Num<'e>, shift: Num<'e>) {
        let (storage, hints) = (&self.storage, self.word_hints());
        let pointer = storage.address(word);
        if !is_shared(storage.array.class) {
            let others = storage.load_part(pointer, Element::I32.into(), hints) & !(mask << shift);
            return storage.store_part(pointer, others | field << shift, hints);
        }
        if !field.is_same(mask) {
            storage.atomic(Opcode::AtomicAnd, pointer, Order::Relaxed, &[(!(mask << shift)).value()]);
        }
        if field.as_bits() != Some(0) {
            storage.atomic(Opcode::AtomicOr, pointer, Order::Relaxed, &[(field << shift).value()]);
        }
    }
}
