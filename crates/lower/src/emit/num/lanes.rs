//! Taking vectors apart and putting them together. Each sees through the other, so that a pattern can work lane by
//! lane and still give whole vectors and shuffles.

use smallvec::SmallVec;
use spvlower_ir::{Module, Type, Value, Values};
use spvlower_spirv::{Opcode, Operand, op};

use super::{Num, Nums, splat_bits};
use crate::emit::Emitter;
use crate::profile::NumType;

/// A vector and one of its lanes.
type Lane = (Value, usize);

impl<'e> Num<'e> {
    /// One lane, as a scalar.
    pub fn lane(self, index: usize) -> Self {
        let ty = NumType::from(self.element());
        match self.as_bits() {
            _ if index >= self.lanes() => self.e.misused(ty, "took a lane that a vector lacks"),
            _ if self.lanes() == 1 => self,
            Some(bits) => self.e.constant_bits(ty, bits),
            None => {
                let extract = |vector| self.e.lane_value((vector, index), self.e.value_type(ty));
                self.e.adopt(ty, &self.values().into_iter().map(extract).collect::<Values>())
            }
        }
    }

    /// Every lane, as a scalar.
    pub fn each_lane(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..self.lanes()).map(move |index| self.lane(index))
    }

    /// The vector of what `compute` makes of each lane.
    pub fn map_lanes(self, compute: impl FnMut(Self) -> Self) -> Self {
        self.e.vector(&self.each_lane().map(compute).collect::<Nums>())
    }

    /// The vector of what `compute` makes of each lane of this and of `other`.
    pub(super) fn zip_lanes(self, other: Self, compute: impl Fn(Self, Self) -> Self) -> Self {
        self.e.vector(&self.each_lane().zip(other.each_lane()).map(|(a, b)| compute(a, b)).collect::<Nums>())
    }

    /// This scalar in each of `lanes`. A vector of that many stays as it is.
    #[inline]
    pub fn splat(self, lanes: usize) -> Self {
        let ty = NumType::new(self.element(), lanes);
        match self.as_bits() {
            _ if self.ty() == ty => self,
            _ if self.lanes() > 1 => self.e.misused(ty, "mixed vectors of two lengths"),
            Some(bits) => self.e.constant_bits(ty, bits),
            None => self.e.vector(&[self; NumType::MAX_LANES][..ty.lanes()]),
        }
    }
}

impl<'e> Emitter<'e> {
    /// The vector of one to four scalars.
    pub fn vector(self, lanes: &[Num<'e>]) -> Num<'e> {
        let ty = NumType::new(lanes.first().map_or(self.index(), |first| first.element()), lanes.len());
        if lanes.len() != ty.lanes() || lanes.iter().any(|lane| lane.ty() != ty.element().into()) {
            return self.misused(ty, "made a vector of something other than one to four like scalars");
        }
        if let [only] = *lanes {
            return only;
        }
        if let Some(bits) = lanes.iter().map(|lane| lane.as_bits()).collect::<Option<SmallVec<[u64; 4]>>>() {
            return self.constant_lanes(ty, &bits);
        }
        let held: SmallVec<[Values; 4]> = lanes.iter().map(|lane| lane.values()).collect();
        let gather =
            |word| self.gather(self.value_type(ty), &held.iter().map(|lane| lane[word]).collect::<Values>());
        self.adopt(ty, &(0..held[0].len()).map(gather).collect::<Values>())
    }

    fn gather(self, ty: Type, scalars: &[Value]) -> Value {
        let origins: SmallVec<[Option<Lane>; 4]> =
            scalars.iter().map(|&scalar| self.origin(scalar)).collect();
        if let Some(origins) = origins.iter().copied().collect::<Option<SmallVec<[Lane; 4]>>>() {
            let first = origins[0].0;
            let second = origins.iter().map(|origin| origin.0).find(|&other| other != first).unwrap_or(first);
            let (first_type, first_lanes) = self.read(|m| (m.type_of(first), lane_count(m, first)));
            if first_type == ty && origins.iter().enumerate().all(|(index, &origin)| origin == (first, index))
            {
                return first;
            }
            if origins.iter().all(|origin| origin.0 == first || origin.0 == second) {
                let component =
                    |&(vector, lane): &Lane| if vector == first { lane } else { first_lanes + lane };
                let mut operands: SmallVec<[Operand; 6]> =
                    SmallVec::from_slice(&[first.into(), second.into()]);
                operands.extend(origins.iter().map(|origin| Operand::from(component(origin) as u32)));
                return self.instruction_value(Opcode::VectorShuffle, ty, &operands);
            }
        }
        if let Some((vector, lane)) = self.read(|m| all_but_one(m, ty, &origins)) {
            let attrs = self.shared(|_, lowering| lowering.constants.lanes[lane]);
            return self.op(op(Opcode::CompositeInsert), ty, &[scalars[lane], vector], attrs);
        }
        let bits = self
            .read(|m| scalars.iter().map(|&each| splat_bits(m, each)).collect::<Option<SmallVec<[_; 4]>>>());
        match bits {
            Some(bits) if bits.iter().all(|&each| each == bits[0]) => self.splat_value(ty, bits[0]),
            _ => self.value(Opcode::CompositeConstruct, ty, scalars),
        }
    }

    /// The lane that `scalar` was extracted from, if it was.
    pub(super) fn origin(self, scalar: Value) -> Option<Lane> {
        self.shared(|b, lowering| {
            let extract = b.producer(scalar).filter(|&made| b.def(made) == op(Opcode::CompositeExtract))?;
            let lane = lowering.constants.lanes.iter().position(|&attrs| attrs == b.attrs_of(extract))?;
            b.operands(extract).first().filter(|&&from| lane_count(b, from) > 1).map(|&vector| (vector, lane))
        })
    }

    fn lane_value(self, lane: Lane, ty: Type) -> Value {
        let (vector, index) = self.read(|m| before_shuffle(m, lane)).unwrap_or(lane);
        let constant = self.read(|m| m.as_elements(m.constant(vector)?).map(|bits| bits[index % bits.len()]));
        let part = self.read(|m| {
            let construct =
                m.producer(vector).filter(|&made| m.def(made) == op(Opcode::CompositeConstruct))?;
            let parts = m.operands(construct);
            (parts.len() == lane_count(m, vector)).then(|| parts[index])
        });
        part.or_else(|| Some(self.splat_value(ty, constant?)))
            .unwrap_or_else(|| self.extract(vector, index, ty))
    }
}

fn lane_count(m: &Module, value: Value) -> usize {
    m.element_count(m.type_of(value)).unwrap_or(1) as usize
}

/// The vector of type `ty` that has all of `origins` in place but one, and the lane that differs.
fn all_but_one(m: &Module, ty: Type, origins: &[Option<Lane>]) -> Option<Lane> {
    origins.iter().flatten().filter(|origin| m.type_of(origin.0) == ty).find_map(|&(vector, _)| {
        let mut others = (0..origins.len()).filter(|&lane| origins[lane] != Some((vector, lane)));
        others.next().filter(|_| others.next().is_none()).map(|lane| (vector, lane))
    })
}

/// The lane that a shuffle took. One step is enough: a shuffle made here never takes from another.
fn before_shuffle(m: &Module, (vector, index): Lane) -> Option<Lane> {
    let shuffle = m.producer(vector).filter(|&made| m.def(made) == op(Opcode::VectorShuffle))?;
    let component =
        usize::try_from(m.as_int(*m.as_array(m.attr(shuffle, "components")?)?.get(index)?)?).ok()?;
    let &[first, second] = m.operands(shuffle) else { return None };
    let lane = component.checked_sub(lane_count(m, first)).map_or((first, component), |rest| (second, rest));
    (lane.1 < lane_count(m, lane.0)).then_some(lane)
}
