//! What the check knows of the numbers in a storage, and who put them there.

use super::bounded::{Bounded, Doubt};
use super::bounds::Bounds;
use crate::reference::code::Combiner;
use crate::reference::domain::Store;
use crate::reference::fault::Fault;
use crate::reference::memory::no_room;
use crate::reference::types::Scalar;

/// Who has written a scalar in this launch.
#[derive(Clone, Copy, Debug)]
pub(super) enum Author {
    Nobody,
    /// This invocation, of this party, stored it last, in this phase.
    Store {
        party: u64,
        invocation: u64,
        phase: u64,
    },
    /// It has had atomic updates since.
    Updates {
        /// How they all combined, if that is the same in any order.
        combiner: Option<Combiner>,
        /// The one invocation that made them, unless there were several.
        sole: Option<u64>,
        /// The party of that invocation, if it looked at what it replaced.
        observer: Option<u64>,
    },
}

/// Part of a scalar, or all of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub doubt: Doubt,
    pub author: Author,
    /// The type that it was written as, and which of that one's cells it is.
    pub part: Option<(Scalar, u8)>,
}

/// A cell for each granule of a storage, as far as the last that has been written.
#[derive(Debug, Default)]
pub(crate) struct Shadow {
    /// The bits that a cell stands for: the fewest that have been written at once. It is 0 while there are no cells.
    granule: u64,
    cells: Vec<Cell>,
    /// Whether what has not been written may be anything.
    is_undefined: bool,
    /// Whether each workgroup has a copy of its own on a device, though the reference has one for all.
    is_per_workgroup: bool,
}

impl Shadow {
    pub fn undefined() -> Self {
        Self { is_undefined: true, ..Self::default() }
    }

    /// For workgroup memory that a launch passes.
    pub fn per_workgroup() -> Self {
        Self { is_per_workgroup: true, ..Self::undefined() }
    }

    pub(super) fn granule(&self) -> Option<u64> {
        Some(self.granule).filter(|&bits| bits > 0)
    }

    fn blank(&self) -> Cell {
        Cell {
            doubt: if self.is_undefined { Doubt::Open } else { Doubt::Exact },
            author: Author::Nobody,
            part: None,
        }
    }

    #[inline]
    pub(super) fn cell(&self, position: u64) -> Cell {
        let index =
            position.checked_shr(self.granule.trailing_zeros()).and_then(|index| usize::try_from(index).ok());
        index.and_then(|index| self.cells.get(index)).copied().unwrap_or_else(|| self.blank())
    }

    /// The cells under a scalar.
    #[inline]
    fn cells_of(&self, position: u64, scalar: Scalar) -> impl Iterator<Item = Cell> + Clone + '_ {
        let granule = self.granule().unwrap_or(64);
        let positions = position & !(granule - 1)..position + u64::from(scalar.stored_bits);
        positions.step_by(granule as usize).map(|position| self.cell(position))
    }

    /// Whether one store wrote this scalar, as this type.
    #[inline]
    pub(super) fn is_whole(&self, position: u64, scalar: Scalar) -> bool {
        let is_own = |(cell, own): (Cell, u8)| {
            cell.part.is_some_and(|(ty, part)| ty.number == scalar.number && part == own)
        };
        position & self.granule.wrapping_sub(1) == 0 && self.cells_of(position, scalar).zip(0..).all(is_own)
    }

    #[inline]
    pub(super) fn doubt(&self, position: u64, scalar: Scalar) -> Doubt {
        if self.cells_of(position, scalar).all(|cell| matches!(cell.doubt, Doubt::Exact)) {
            Doubt::Exact
        } else if self.is_whole(position, scalar) {
            self.cell(position).doubt
        } else {
            Doubt::Open
        }
    }

    /// Notes a store, which replaces the bits `old`.
    pub(super) fn record(
        &mut self,
        bounds: &mut Bounds,
        store: Store<Bounded>,
        old: u64,
    ) -> Result<(), Fault> {
        let Store { position, scalar, .. } = store;
        let bits = u64::from(scalar.stored_bits);
        self.refine(1 << (position | bits).trailing_zeros())?;
        let (author, is_determined) = self.author_after(bounds, &store, old);
        let doubt = match store.number.doubt {
            doubt @ (Doubt::Exact | Doubt::Within { .. }) if is_determined => doubt,
            _ => Doubt::Open,
        };
        let shift = self.granule.trailing_zeros();
        let cells = (position >> shift) as usize..((position + bits) >> shift) as usize;
        if let Some(more @ 1..) = cells.end.checked_sub(self.cells.len()) {
            self.cells.try_reserve(more).map_err(|_| no_room(cells.end as u64 * size_of::<Cell>() as u64))?;
            self.cells.resize(cells.end, self.blank());
        }
        for (cell, part) in self.cells[cells].iter_mut().zip(0..) {
            *cell = Cell { doubt, author, part: Some((scalar, part)) };
        }
        Ok(())
    }

    /// The author of a scalar after `store`, and whether its value is the same whichever invocation comes first.
    fn author_after(&self, bounds: &mut Bounds, store: &Store<Bounded>, old: u64) -> (Author, bool) {
        let before = self.cell(store.position);
        let Some(update) = store.update else {
            let author =
                Author::Store { party: bounds.party, invocation: bounds.invocation, phase: bounds.phase };
            let is_race = match before.author {
                Author::Store { party, .. } if party != bounds.party => !self.is_per_workgroup,
                Author::Store { invocation, phase, .. } => {
                    invocation != bounds.invocation && phase == bounds.phase
                }
                _ => false,
            };
            let is_same = old == store.number.bits && matches!(before.doubt, Doubt::Exact);
            return (author, !is_race || is_same);
        };
        let (mut combiner, mut sole) = (update.combiner, Some(bounds.invocation));
        let mut observer = update.is_observed.then_some(bounds.party);
        if let Author::Updates { combiner: earlier, sole: first, observer: watching } = before.author {
            combiner = combiner.filter(|_| combiner == earlier);
            sole = sole.filter(|_| sole == first);
            if sole.is_none() {
                // On a device they may come in another order, and so see other values.
                [observer.take(), watching]
                    .into_iter()
                    .flatten()
                    .for_each(|party| bounds.lose(party, store.op));
            } else {
                observer = observer.or(watching);
            }
        }
        (Author::Updates { combiner, sole, observer }, sole.is_some() || combiner.is_some())
    }

    /// Makes the cells stand for at most `granule` bits.
    fn refine(&mut self, granule: u64) -> Result<(), Fault> {
        if self.granule != 0 && self.granule <= granule {
            return Ok(());
        }
        let split = (self.granule / granule) as u8;
        let (mut cells, count) = (Vec::new(), self.cells.len() * usize::from(split));
        cells.try_reserve(count).map_err(|_| no_room((count * size_of::<Cell>()) as u64))?;
        for &cell in &self.cells {
            cells.extend(
                (0..split)
                    .map(|own| Cell { part: cell.part.map(|(ty, part)| (ty, part * split + own)), ..cell }),
            );
        }
        (self.granule, self.cells) = (granule, cells);
        Ok(())
    }
}
