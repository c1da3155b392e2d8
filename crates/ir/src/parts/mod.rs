//! Work on a large module a few of its symbols at a time, in little memory and on several threads.

mod copy;
mod relay;

pub use copy::{Part, PartCopier};
pub use relay::{Leg, Relay};

pub use crate::verify::Progress;
use crate::{Module, Op};

/// How much of a module's storage was in use at some time.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    ops: usize,
    values: usize,
    operands: usize,
    nests: usize,
    blocks: usize,
    regions: usize,
}

impl Module {
    /// What [`forget_bodies`](Self::forget_bodies) goes back to.
    #[doc(hidden)]
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            ops: self.ops.len(),
            values: self.values.len(),
            operands: self.operands.len(),
            nests: self.nests.len(),
            blocks: self.blocks.len(),
            regions: self.regions.len(),
        }
    }

    /// Empties the regions of `ops`, which are isolated, and frees their room for others. What they hold must be all
    /// that has been made since `checkpoint`, but for types and attributes.
    #[doc(hidden)]
    pub fn forget_bodies(&mut self, ops: &[Op], checkpoint: Checkpoint) {
        for nest in ops.iter().filter_map(|&op| self.ops[op].nest) {
            for &region in &self.nests[nest].regions {
                (self.regions[region].first, self.regions[region].last) = (None, None);
            }
        }
        self.ops.truncate(checkpoint.ops);
        self.values.truncate(checkpoint.values);
        self.operands.truncate(checkpoint.operands);
        self.uses.truncate(checkpoint.operands);
        self.nests.truncate(checkpoint.nests);
        self.blocks.truncate(checkpoint.blocks);
        self.regions.truncate(checkpoint.regions);
    }
}
