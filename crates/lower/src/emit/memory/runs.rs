//! OpenCL's loads and stores of several scalars at once, which need only a scalar's alignment.

use spvlower_spirv::{Cl, Operand, StorageClass, cl, instruction};

use super::Hints;
use super::position::Position;
use super::storage::Storage;
use crate::emit::{Num, Nums};
use crate::profile::NumType;

impl<'e> Storage<'e> {
    /// Whether `count` scalars are better accessed by `vloadn` and `vstoren`. A private array is left to the
    /// driver, which keeps it in registers.
    #[inline]
    pub fn has_runs(&self, count: usize, hints: Hints) -> bool {
        // Both take an offset of that type.
        let has_size_t = self.e.is_native(self.e.index());
        count > 1
            && self.e.consumer().has_opencl_std()
            && matches!(self.array.class, StorageClass::CrossWorkgroup | StorageClass::Workgroup)
            && self.array.unit.lanes() == 1
            && self.e.is_native(self.scalar())
            && has_size_t
            && !hints.nontemporal
    }

    pub fn load_runs(&self, start: Position<'e>, count: usize) -> Nums<'e> {
        let load = |done: usize| {
            let (e, position) = (self.e, start.step(done as i64));
            let ty = NumType::new(self.scalar(), count - done);
            if ty.lanes() == 1 {
                return self.load_one(position, Hints::default());
            }
            let (held, [offset, pointer]) = (e.value_type(ty), self.run_at(position));
            let operands = [offset, pointer, (ty.lanes() as u32).into()];
            let op = e.build(|b| instruction(b, cl(Cl::vloadn), Some(held), &operands));
            e.adopt(ty, &[e.read(|m| m.result(op))])
        };
        (0..count).step_by(NumType::MAX_LANES).map(load).flat_map(Num::each_lane).collect()
    }

    pub fn store_runs(&self, start: Position<'e>, scalars: &[Num<'e>]) {
        for (done, run) in (0..).step_by(NumType::MAX_LANES).zip(scalars.chunks(NumType::MAX_LANES)) {
            if let &[only] = run {
                return self.store_part(self.address(start.step(done)), only, Hints::default());
            }
            let (data, [offset, pointer]) = (self.e.vector(run).value(), self.run_at(start.step(done)));
            self.e.build(|b| instruction(b, cl(Cl::vstoren), None, &[data.into(), offset, pointer]));
        }
    }

    /// The offset and the pointer that both instructions take.
    fn run_at(&self, position: Position<'e>) -> [Operand; 2] {
        [self.e.constant(self.e.index(), 0).value(), self.address(position)].map(Operand::from)
    }
}
