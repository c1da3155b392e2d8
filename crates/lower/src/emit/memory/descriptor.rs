//! A memref as the values that stand for it.
//!
//! These are the pointer to its base and the numbers that its [`Layout`] leaves open. One more follows if it starts
//! at some byte of the base, as after a `memref.view`. A memref with no rank has all its numbers.

use std::rc::Rc;

use spvlower_ir::{AffineOp, DYNAMIC, Value, Values};

use super::position::Position;
use super::storage::Storage;
use super::{Hints, Place};
use crate::analysis::Layout;
use crate::emit::{Emitter, Num, Nums};
use crate::profile::{Element, stored_bits};

/// A source memref, as a pattern sees it. All its numbers are of type `index`.
#[derive(Clone, Debug)]
pub struct MemRef<'e> {
    source: Value,
    storage: Storage<'e>,
    element: Element,
    lanes: u32,
    /// The bytes from the start of the base to where the offset counts from.
    pub(crate) shift: Num<'e>,
    pub(crate) offset: Num<'e>,
    pub(crate) sizes: Nums<'e>,
    /// None if it is row-major.
    pub(crate) strides: Option<Nums<'e>>,
    /// Its layout, if that is a map with no strides.
    mapped: Option<Rc<Layout>>,
}

impl<'e> Emitter<'e> {
    /// The source value `old`, which is a memref.
    #[inline]
    pub fn memref(self, old: Value) -> MemRef<'e> {
        let (values, zero) = (self.values(old), self.constant(self.index(), 0));
        let mut memref = MemRef {
            source: old,
            storage: Storage::or_refuse(self, values.first().copied()),
            element: Element::I32,
            lanes: 1,
            shift: zero,
            offset: zero,
            sizes: Nums::new(),
            strides: None,
            mapped: None,
        };
        if let Some(layout) = self.layout(old) {
            memref.read_numbers(&layout, values.get(1..).unwrap_or_default());
            memref.mapped = layout.map.is_some().then_some(layout);
        }
        memref
    }

    #[inline]
    fn layout(self, old: Value) -> Option<Rc<Layout>> {
        let layout = self.shared(|b, lowering| lowering.layout(b, b.type_of(old)));
        layout.map_err(|reason| self.refuse(reason)).ok()
    }

    /// Gives the source value `old` the base of `view`, and those of its numbers that the type of `old` leaves open.
    pub(crate) fn set_memref(self, old: Value, view: &MemRef<'e>) {
        let Some(layout) = self.layout(old) else { return };
        if layout.is_ranked && layout.sizes.len() != view.sizes.len() {
            self.refuse(format!(
                "its memref has {} dimensions, not {}",
                view.sizes.len(),
                layout.sizes.len()
            ));
        }
        let strides =
            if layout.strides.is_some() || !layout.is_ranked { view.strides() } else { Nums::new() };
        let numbers = view.sizes.iter().chain([&view.offset]).chain(&strides);
        let known = layout.numbers().filter(|_| layout.is_ranked).chain(std::iter::repeat(DYNAMIC));
        let open = numbers.zip(known).filter(|&(_, known)| known == DYNAMIC).map(|(&number, _)| number);
        let shift = Some(view.shift).filter(|shift| shift.as_bits() != Some(0) || !layout.is_ranked);
        let mut values = Values::from_slice(&[view.storage.pointer]);
        values.extend(open.chain(shift).flat_map(Num::values));
        self.map(old, &values);
    }
}

impl<'e> MemRef<'e> {
    #[inline]
    fn read_numbers(&mut self, layout: &Layout, values: &[Value]) {
        let (e, zero) = (self.storage.e, self.shift);
        (self.element, self.lanes) = (layout.element, layout.lanes);
        let words = e.profile().words(e.index());
        let mut rest = values.chunks(words).map(|words| e.adopt(e.index(), words));
        let rank = (rest.len() / 2).checked_sub(1);
        let mut number =
            |known| if known == DYNAMIC { rest.next().unwrap_or(zero) } else { zero.like(known) };
        if layout.is_ranked {
            self.sizes.extend(layout.sizes.iter().map(|&size| number(size)));
            self.offset = number(layout.offset);
            self.strides =
                layout.strides.as_ref().map(|all| all.iter().map(|&stride| number(stride)).collect());
        } else if let Some(rank) = rank {
            self.sizes.extend((0..rank).map(|_| number(DYNAMIC)));
            self.offset = number(DYNAMIC);
            self.strides = Some((0..rank).map(|_| number(DYNAMIC)).collect());
        } else {
            e.refuse("the rank of its memref is not known at compile time; give it a ranked type");
        }
        self.shift = number(DYNAMIC);
    }

    /// What each scalar is.
    pub fn element(&self) -> Element {
        self.element
    }

    /// The scalars in an element: more than one if that is a vector or a complex number.
    pub fn lanes(&self) -> usize {
        self.lanes as usize
    }

    /// The size of each dimension.
    pub fn sizes(&self) -> &[Num<'e>] {
        &self.sizes
    }

    /// For each dimension, the elements from one index to the next.
    pub fn strides(&self) -> Nums<'e> {
        if self.mapped.is_some() {
            self.storage.e.refuse("the layout of its memref has no strides; normalize the memref first");
        }
        self.strides.clone().unwrap_or_else(|| {
            let mut strides = Nums::from_elem(self.shift.like(1), self.sizes.len());
            for dim in (1..strides.len()).rev() {
                strides[dim - 1] = strides[dim] * self.sizes[dim];
            }
            strides
        })
    }

    /// The first scalar of the element at `indices`.
    #[inline]
    pub fn at(&self, indices: impl IntoIterator<Item = Num<'e>>) -> Place<'e> {
        let (indices, start) = (indices.into_iter(), Position::new(self.offset));

        let position = match (&self.strides, &self.mapped) {
            (_, Some(layout)) => {
                let (indices, sizes) = self.through_map(layout, &indices.collect::<Nums>());
                start.plus(
                    indices
                        .into_iter()
                        .zip(sizes)
                        .fold(self.shift.like(0), |sum, (index, size)| sum * size + index),
                )
            }
            (Some(strides), _) => {
                indices.zip(strides).fold(start, |sum, (index, &stride)| sum.plus(index * stride))
            }
            _ => {
                // The last index is added apart, so that a constant one stays in sight.
                let (mut dimensions, zero) = (indices.zip(&self.sizes), self.shift.like(0));
                let first = dimensions.next().map_or(zero, |(index, _)| index);
                let step = |(rows, index), (next, &size)| ((rows + index) * size, next);
                let (rows, column): (Num<'e>, Num<'e>) = dimensions.fold((zero, first), step);
                start.plus(rows).plus(column)
            }
        };
        let (storage, element, memref) = (self.storage, self.element, Some(self.source));
        let mut place = Place { storage, element, position, hints: Hints::default(), memref };
        place.position = position.times(self.lanes * place.parts());
        if place.is_packed() && storage.scalar() != Element::I32 {
            storage.e.refuse(
                "its buffer is passed between functions, and so is not stored as words; inline the calls",
            );
        }
        if self.shift.as_bits() != Some(0) {
            place.position =
                place.position.plus(self.shift_in(stored_bits(element).min(storage.scalar().width())));
        }
        place
    }

    /// Whether its layout is a map with no strides, so that only [`at`](Self::at) can find its elements.
    pub(crate) fn is_mapped(&self) -> bool {
        self.mapped.is_some()
    }

    /// What the layout's map makes of `indices`, and the sizes of the buffer that those count in.
    fn through_map(&self, layout: &Layout, indices: &[Num<'e>]) -> (Vec<Num<'e>>, Vec<Num<'e>>) {
        let apply = |inputs: &[Num<'e>]| {
            layout.map.as_ref()?.evaluate(
                inputs,
                |number| self.shift.like(number),
                |op, a, b| match op {
                    AffineOp::Add => a + b,
                    AffineOp::Mul => a * b,
                    AffineOp::FloorDiv => a.floor_sdiv(b),
                    AffineOp::CeilDiv => a.ceil_sdiv(b),
                    AffineOp::Mod => a - a.floor_sdiv(b) * b,
                },
            )
        };
        // Only a map that permutes may have dynamic sizes, and it permutes those too.
        let sizes = match layout.mapped_shape.contains(&DYNAMIC) {
            true => apply(&self.sizes),
            false => Some(layout.mapped_shape.iter().map(|&size| self.shift.like(size)).collect()),
        };
        apply(indices).zip(sizes).unwrap_or_else(|| {
            self.storage.e.refuse("the layout of its memref has no strides; normalize the memref first");
            Default::default()
        })
    }

    /// [`at`](Self::at), for indices that are source values.
    #[inline]
    pub fn at_values(&self, indices: &[Value]) -> Place<'e> {
        self.at(indices.iter().map(|&index| self.storage.e.num(index)))
    }

    /// The shift, counted in steps of `bits`.
    fn shift_in(&self, bits: u32) -> Num<'e> {
        if bits <= 8 {
            return self.shift * (8 / bits);
        }
        if let Some(shift) = self.shift.as_bits().filter(|shift| !shift.is_multiple_of((bits / 8).into())) {
            let size = bits / 8;
            self.storage
                .e
                .refuse(format!("its view starts at byte {shift}, which is not a multiple of {size}"));
        }
        self.shift.udiv(bits / 8)
    }

    /// The SPIR-V pointer to its base.
    pub(crate) fn base(&self) -> Value {
        self.storage.pointer
    }

    pub(crate) fn set_base(&mut self, pointer: Value) {
        self.storage = Storage::or_refuse(self.storage.e, Some(pointer));
    }
}
