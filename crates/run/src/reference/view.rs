//! A memref at run time: a storage, and where each element lies in it.

use std::rc::Rc;

use spvlower::ir::{DYNAMIC, Ints};

use super::fault::Fault;
use super::memory::Handle;
use super::types::{Layout, MemRefType};

/// A memref.
#[derive(Clone, Debug)]
pub(crate) struct View {
    pub ty: Rc<MemRefType>,
    pub storage: Handle,
    /// The byte of the storage that the offset counts from. Only `memref.view` moves it.
    pub base: u64,
    pub offset: i64,
    pub sizes: Ints,
    pub strides: Ints,
}

impl View {
    /// The view of a whole buffer. `sizes` are the dynamic sizes, and `symbols` any dynamic offset and strides. Where
    /// those run out, the layout is as near to row-major as the type allows.
    pub fn of_type(
        ty: &Rc<MemRefType>,
        mut sizes: impl Iterator<Item = i64>,
        mut symbols: impl Iterator<Item = i64>,
    ) -> Result<Self, Fault> {
        let size = |&size| if size == DYNAMIC { sizes.next().unwrap_or(0) } else { size };
        let sizes: Ints = ty.shape.iter().map(size).collect();
        if sizes.iter().any(|&size| size < 0) {
            return Err(Fault::new(format!("has the sizes {sizes:?}, and none may be negative")));
        }
        let (offset, mut strides) = match &ty.layout {
            Layout::Strided { offset, strides } => {
                let mut given = |number| if number == DYNAMIC { symbols.next() } else { Some(number) };
                let offset = given(*offset).unwrap_or(0);
                (offset, strides.iter().map(|&stride| given(stride).unwrap_or(DYNAMIC)).collect())
            }
            _ => (0, Ints::from_elem(DYNAMIC, sizes.len())),
        };
        // Each stride that is still open steps over all that the dimensions inside it reach.
        let mut reach = 1i64;
        for position in (0..sizes.len()).rev() {
            let dim = if let Layout::Dense(order) = &ty.layout { order[position] } else { position };
            if strides[dim] == DYNAMIC {
                strides[dim] = reach;
            }
            reach = reach.max(strides[dim].saturating_mul(sizes[dim]));
        }
        Ok(Self { ty: ty.clone(), storage: Handle::NONE, base: 0, offset, sizes, strides })
    }

    /// The view whose slots hold `numbers`.
    pub fn from_slots(ty: &Rc<MemRefType>, numbers: &[u64]) -> Self {
        let room = ty.shape.len();
        let rank = if ty.is_ranked { room } else { (numbers[3 + 2 * room] as usize).min(room) };
        let list = |start: usize| numbers[start..start + rank].iter().map(|&number| number as i64).collect();
        let (storage, base, offset) = (Handle::from_bits(numbers[0]), numbers[1], numbers[2] as i64);
        Self { ty: ty.clone(), storage, base, offset, sizes: list(3), strides: list(3 + room) }
    }

    /// What its slots hold.
    pub fn to_slots(&self) -> impl Iterator<Item = u64> + '_ {
        let room = self.ty.shape.len();
        let padded =
            move |list: &Ints, pad| list.clone().into_iter().chain(std::iter::repeat(pad)).take(room);
        let rank = (!self.ty.is_ranked).then_some(self.sizes.len() as i64);
        let numbers = padded(&self.sizes, 1).chain(padded(&self.strides, 0)).chain(rank);
        [self.storage.to_bits(), self.base, self.offset as u64].into_iter().chain(numbers.map(|n| n as u64))
    }

    /// Its offset and its strides, but for those that its type states.
    pub fn symbols(&self) -> impl Iterator<Item = i64> + '_ {
        let stated: Ints = match &self.ty.layout {
            Layout::Strided { offset, strides } => {
                [*offset].into_iter().chain(strides.iter().copied()).collect()
            }
            _ => Ints::new(),
        };
        let own = [self.offset].into_iter().chain(self.strides.iter().copied());
        own.zip(stated).filter(|&(_, stated)| stated == DYNAMIC).map(|(own, _)| own)
    }

    /// How many elements it has. It saturates.
    pub fn len(&self) -> u64 {
        self.sizes.iter().fold(1, |count, &size| count.saturating_mul(size.max(0) as u64))
    }

    /// The bytes from its base to the end of its last element. It saturates.
    pub fn extent(&self) -> u64 {
        let elements = match &self.ty.layout {
            _ if self.len() == 0 => 0,
            Layout::Mapped { sizes, .. } => sizes.iter().copied().fold(1, i64::saturating_mul),
            _ => self.farthest(i64::max).saturating_add(1),
        };
        let bits = u128::from(elements.max(0) as u64) * u128::from(self.ty.element.stored_bits());
        bits.div_ceil(8).try_into().unwrap_or(u64::MAX)
    }

    /// Whether some element would lie before its base.
    pub fn reaches_back(&self) -> bool {
        self.len() > 0 && self.farthest(i64::min) < 0
    }

    /// The offset of its first element, or of its last, as `pick` prefers.
    fn farthest(&self, pick: fn(i64, i64) -> i64) -> i64 {
        let span = |(&size, &stride): (&i64, &i64)| pick((size - 1).saturating_mul(stride), 0);
        self.sizes.iter().zip(&self.strides).map(span).fold(self.offset, i64::saturating_add)
    }

    /// The bytes of its storage that it covers, if it fills whole ones in row-major order.
    pub fn as_run(&self) -> Option<std::ops::Range<usize>> {
        let mut expected = 1;
        for (&size, &stride) in self.sizes.iter().zip(&self.strides).rev() {
            (size == 1 || stride == expected).then_some(())?;
            expected = expected.checked_mul(size)?;
        }
        let bytes = |elements: i64| {
            let bits = u64::try_from(elements).ok()?.checked_mul(self.ty.element.stored_bits())?;
            usize::try_from(bits / 8).ok().filter(|_| bits % 8 == 0)
        };
        let start = usize::try_from(self.base).ok()?.checked_add(bytes(self.offset)?)?;
        let end = start.checked_add(bytes(expected)?)?;
        (!matches!(self.ty.layout, Layout::Mapped { .. })).then_some(start..end)
    }

    /// The bit of its storage at which the element at `indices` starts.
    pub fn position(&self, indices: &[i64]) -> u64 {
        let step = |(&index, &stride): (&i64, &i64)| index.wrapping_mul(stride);
        let element = mapped_offset(&self.ty, indices).unwrap_or_else(|| {
            indices.iter().zip(&self.strides).map(step).fold(self.offset, i64::wrapping_add)
        });
        bit_position(self.base, element, self.ty.element.stored_bits())
    }

    /// The indices of the element that comes at `place` in row-major order.
    pub fn indices(&self, mut place: u64) -> Ints {
        let mut indices = Ints::from_elem(0, self.sizes.len());
        for (index, &size) in indices.iter_mut().zip(&self.sizes).rev() {
            let size = size.max(1) as u64;
            (*index, place) = ((place % size) as i64, place / size);
        }
        indices
    }

    /// The position of each scalar, in row-major order.
    pub fn positions(&self) -> impl Iterator<Item = u64> + '_ {
        let (count, bits) = (self.ty.element.count as u64, u64::from(self.ty.element.scalar.stored_bits));
        let starts = (0..self.len()).map(|place| self.position(&self.indices(place)));
        starts.flat_map(move |start| (0..count).map(move |scalar| start.wrapping_add(scalar * bits)))
    }
}

/// The bit at which an element starts. One that is out of range gives a position past the end of any storage.
#[inline]
pub(crate) fn bit_position(base: u64, element: i64, element_bits: u64) -> u64 {
    const NOWHERE: u64 = 1 << 63;
    let bits = element.checked_mul(element_bits as i64).zip((base as i64).checked_mul(8));
    bits.and_then(|(within, before)| within.checked_add(before)).map_or(NOWHERE, |position| position as u64)
}

/// The offset of the element at `indices`, if the layout is a map with no strides.
pub(crate) fn mapped_offset(ty: &MemRefType, indices: &[i64]) -> Option<i64> {
    let Layout::Mapped { map, sizes } = &ty.layout else { return None };
    // The map has bounds over the whole shape, so it is defined at any index inside that.
    let results = map.evaluate(indices, |number| number, |op, a, b| op.apply(a, b).unwrap_or(0))?;
    Some(
        results
            .iter()
            .zip(sizes)
            .fold(0, |outer, (&result, &size)| size.wrapping_mul(outer).wrapping_add(result)),
    )
}
