//! Loads and stores of a memref's scalars, whether they are as wide as those of its base or not.

use spvlower_ir::{Module, Op, Value};

use super::position::Position;
use super::storage::Storage;
use crate::emit::{Emitter, IntoNum, Num, Nums};
use crate::profile::{Element, is_read_only, stored_bits};

/// What an op promises or suggests about an access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hints {
    /// The address is a multiple of this many bytes.
    pub alignment: Option<u32>,
    /// The data will not be used again soon.
    pub nontemporal: bool,
}

impl Hints {
    /// Those in the attributes `alignment` and `nontemporal` of `op`.
    #[inline]
    pub fn of(m: &Module, op: Op) -> Self {
        if m.attrs_of(op) == spvlower_ir::Attrs::EMPTY {
            return Self::default();
        }
        let alignment = m.attr(op, "alignment").and_then(|bytes| m.as_int(bytes)).filter(|&bytes| bytes > 0);
        Self {
            alignment: alignment.map(|bytes| 1 << bytes.trailing_zeros().min(30)),
            nontemporal: m.attr_as(op, "nontemporal") == Some(true),
        }
    }
}

/// Where a scalar is in memory. An element that is a vector or a complex number is that many scalars in a row.
///
/// A store never disturbs a neighbour, even one that shares its word and that another invocation writes.
#[derive(Clone, Copy, Debug)]
pub struct Place<'e> {
    pub(super) storage: Storage<'e>,
    pub(super) element: Element,
    /// In the memref's scalars or in the base's, whichever are smaller.
    pub(super) position: Position<'e>,
    pub(super) hints: Hints,
    /// The source value that it is in, if any.
    pub(super) memref: Option<Value>,
}

impl<'e> Place<'e> {
    /// The first `element` of the buffer whose pointer has a [`buffer_type`](super::buffer_type).
    pub(crate) fn start(e: Emitter<'e>, pointer: Option<Value>, element: Element) -> Self {
        let (storage, position) = (Storage::or_refuse(e, pointer), Position::new(e.constant(e.index(), 0)));
        Self { storage, element, position, hints: Hints::default(), memref: None }
    }

    /// The same place, to be accessed with these hints.
    #[must_use]
    #[inline]
    pub fn with_hints(self, hints: Hints) -> Self {
        Self { hints, ..self }
    }

    /// The place `count` scalars further on in memory, where `count` is an `index`.
    #[must_use]
    pub fn advanced(self, count: impl IntoNum<'e>) -> Self {
        let e = self.storage.e;
        let count = count.into_num(e.constant(e.index(), 0));
        // A step of some whole bytes keeps as much of the alignment as it has itself.
        let bits = count.as_bits().map(|count| count.wrapping_mul(stored_bits(self.element).into()));
        let kept = bits.and_then(|bits| bits.trailing_zeros().min(33).checked_sub(3));
        let alignment = self.hints.alignment.zip(kept).map(|(own, kept)| own.min(1 << kept));
        let position = self.position.plus(count * self.parts());
        Self { position, hints: Hints { alignment, ..self.hints }, ..self }
    }

    /// Loads the scalar.
    #[inline]
    pub fn load(&self) -> Num<'e> {
        if self.is_packed() {
            self.load_packed()
        } else if self.parts() == 1 {
            self.decode(self.storage.load_one(self.position, self.hints))
        } else {
            self.load_lanes(1)[0]
        }
    }

    /// Loads `count` scalars in a row. [`Emitter::set_lanes`] makes a vector of them.
    pub fn load_lanes(&self, count: usize) -> Nums<'e> {
        if self.is_packed() {
            return self.load_packed_lanes(count);
        }
        let (parts, bits) = (self.parts() as usize, stored_bits(self.element));
        let scalars = self.storage.load(self.position, count * parts, self.hints);
        let join = |parts: &[Num<'e>]| match *parts {
            [only] => only,
            [low, high] if low.width() == 32 => low.to_bits().join(high.to_bits()),
            _ => {
                let wide = |index: usize| parts[index].zext(bits) << (index as u32 * parts[index].width());
                (1..parts.len()).fold(wide(0), |whole, index| whole | wide(index))
            }
        };
        scalars.chunks(parts).map(|parts| self.decode(join(parts))).collect()
    }

    /// Stores a scalar.
    #[inline]
    pub fn store(&self, scalar: Num<'e>) {
        self.store_lanes(&[scalar]);
    }

    /// Stores scalars in a row. Those that fill whole words need no atomics.
    pub fn store_lanes(&self, lanes: &[Num<'e>]) {
        let scalar = self.storage.scalar();
        if lanes.iter().any(|lane| lane.ty() != self.element.into()) {
            self.storage.e.refuse("its pattern stored something other than the memref's scalars");
        } else if is_read_only(self.storage.array.class) {
            self.storage.e.refuse(format!("{:?} memory cannot be written", self.storage.array.class));
        } else if self.is_packed() {
            self.store_packed(lanes);
        } else if scalar == self.element {
            self.storage.store(self.position, lanes, self.hints);
        } else if self.parts() == 1 {
            let encoded: Nums = lanes.iter().map(|&lane| self.encode(lane)).collect();
            self.storage.store(self.position, &encoded, self.hints);
        } else {
            let parts: Nums = lanes.iter().flat_map(|&lane| self.split(lane)).collect();
            self.storage.store(self.position, &parts, self.hints);
        }
    }

    /// The base's scalars that hold a wider one, which are integers.
    fn split(&self, scalar: Num<'e>) -> Nums<'e> {
        let (bits, width) = (scalar.to_bits().zext(stored_bits(self.element)), self.storage.scalar().width());
        match width {
            32 => Nums::from_slice(&bits.halves()),
            _ => (0..self.parts()).map(|part| (bits >> (part * width)).truncate(width)).collect(),
        }
    }

    /// The SPIR-V pointer to the scalar, if it is exactly one of the base's. It may point to an integer of the same
    /// width.
    pub fn pointer(&self) -> Option<Value> {
        (!self.is_packed() && self.parts() == 1).then(|| self.storage.address(self.position))
    }

    /// The pointer to the base's unit that the scalar starts in, and the bits of a unit.
    pub(crate) fn unit(&self) -> (Value, u32) {
        let scalar = self.storage.scalar().width();
        let bits = scalar * self.storage.array.unit.lanes() as u32;
        let unit = self.position.split(bits / stored_bits(self.element).min(scalar)).0;
        (self.storage.chain(unit.value(), None), bits)
    }

    /// How many bits past a multiple of `bits`, a power of two, the scalar is in its base, if that is known.
    pub(crate) fn bits_past_multiple(&self, bits: u32) -> Option<u32> {
        let step = stored_bits(self.element).min(self.storage.scalar().width());
        Some(self.position.split_known((bits / step).max(1))?.1 * step)
    }

    /// Whether the scalar shares one of the base's with others.
    #[inline]
    pub(super) fn is_packed(&self) -> bool {
        stored_bits(self.element) < self.storage.scalar().width()
    }

    /// How many of the base's scalars one of the memref's reaches into.
    #[inline]
    pub(super) fn parts(&self) -> u32 {
        stored_bits(self.element).div_ceil(self.storage.scalar().width())
    }

    /// The scalar in the low bits of `stored`.
    #[inline]
    pub(super) fn decode(&self, stored: Num<'e>) -> Num<'e> {
        match (stored.element(), self.element) {
            (own, wanted) if own == wanted => stored,
            // Its byte is 0 or 1, so there is nothing to mask.
            (Element::Int(8), Element::BOOL) => stored.ne(0),
            _ => stored.to_bits().truncate(self.element.width()).reinterpret(self.element),
        }
    }

    /// One of the base's scalars, with `scalar` in its low bits and zeros above.
    pub(super) fn encode(&self, scalar: Num<'e>) -> Num<'e> {
        match self.storage.scalar() {
            stored if stored == self.element => scalar,
            stored if self.is_packed() => scalar.to_bits().zext_masked(stored.width()),
            stored => scalar.to_bits().zext(stored.width()).reinterpret(stored),
        }
    }
}
