//! One launch, with its operands as the host has computed them.

use spvlower::ir::{DYNAMIC, Op};

use crate::reference::code::FunctionId;
use crate::reference::fault::Fault;
use crate::reference::machine::Grid;
use crate::reference::memory::Memory;
use crate::reference::types::{Kind, Numbers};
use crate::reference::view::View;

/// An argument of a kernel.
pub(super) enum Passed<'a> {
    Numbers(&'a Numbers, &'a [u64]),
    MemRef(View),
}

pub(super) struct Launch<'a> {
    /// The op that launches: the kernel itself, where that is the entry.
    pub op: Op,
    pub kernel: Op,
    pub function: FunctionId,
    pub grid: Grid,
    /// What the slots of all its arguments hold.
    pub slots: &'a [u64],
    pub arguments: Vec<Passed<'a>>,
}

/// The arguments of these kinds that `slots` hold.
pub(super) fn passed<'a>(kinds: &'a [Kind], mut slots: &'a [u64]) -> Result<Vec<Passed<'a>>, Fault> {
    let each = |kind: &'a Kind| match (kind, slots.split_off(..kind.slot_count()).unwrap_or_default()) {
        (Kind::Numbers(ty), own) => Ok(Passed::Numbers(ty, own)),
        (Kind::MemRef(ty), own) => Ok(Passed::MemRef(View::from_slots(ty, own))),
        _ => Err(Fault::new("passes a kernel something that is neither a number nor a memref")),
    };
    kinds.iter().map(each).collect()
}

impl Launch<'_> {
    /// Each memref, with its position among the arguments.
    pub fn memrefs(&self) -> impl Iterator<Item = (usize, &View)> {
        self.arguments.iter().enumerate().filter_map(|(position, passed)| match passed {
            Passed::MemRef(view) => Some((position, view)),
            Passed::Numbers(..) => None,
        })
    }

    /// Checks that each memref is live, and is what its type says: a kernel on a device knows it only by that.
    pub fn check_memrefs(&self, memory: &mut Memory) -> Result<(), Fault> {
        for (position, view) in self.memrefs().filter(|(_, view)| view.ty.is_ranked) {
            memory.get(view.storage)?;
            let ty = &view.ty;
            let sizes = view
                .sizes
                .iter()
                .zip(&ty.shape)
                .filter(|&(_, &stated)| stated == DYNAMIC)
                .map(|(&size, _)| size);
            let expected = View::of_type(ty, sizes, view.symbols())?;
            let is_alike = |dim: usize| view.sizes[dim] == 1 || view.strides[dim] == expected.strides[dim];
            let has_its_layout = view.offset == expected.offset && (0..view.sizes.len()).all(is_alike);
            if view.sizes != expected.sizes || (view.len() > 0 && !has_its_layout) {
                let (offset, sizes, strides) = (view.offset, &view.sizes, &view.strides);
                return Err(Fault::new(format!(
                    "passes as argument {position} a memref with offset {offset}, sizes {sizes:?} and strides {strides:?}, \
                     which its type contradicts"
                )));
            }
        }
        Ok(())
    }
}
