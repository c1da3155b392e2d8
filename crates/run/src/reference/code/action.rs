//! The steps that reach beyond one function: calls, allocations, launches, and meetings of invocations.

use spvlower::ir::{Attr, Op, Value};

use super::{Combiner, FunctionId, MemRefSlots, Slot, Slots};
use crate::reference::memory::Lifetime;
use crate::reference::print::Piece;
use crate::reference::types::{Kind, Scalar};

pub(crate) enum Action {
    /// `callee` holds a [`FunctionId`].
    Call {
        callee: Slot,
        arguments: Slots,
        results: Slots,
    },
    Return(Slots),
    Allocate(Allocation),
    Free {
        storage: Slot,
    },
    /// Gives the address at which a storage starts.
    Address {
        to: Slot,
        storage: Slot,
    },
    /// Notes how much is on the stack, for [`Unwind`](Self::Unwind) to go back to.
    Mark {
        to: Slot,
    },
    Unwind {
        mark: Slot,
    },
    Copy {
        source: MemRefSlots,
        target: MemRefSlots,
    },
    Fill {
        target: MemRefSlots,
        element: Slots,
    },
    /// Waits for what a device has yet to print.
    Flush,
    Print(Vec<Piece>),
    /// What an invocation of the workgroup gave to the last [`Collective::Share`].
    Peer {
        to: Slot,
        invocation: Slot,
    },
    Wait(Collective),
    Launch(Launch),
    /// Stands for an op that cannot be run.
    Fail(String),
}

pub(crate) struct Allocation {
    pub to: MemRefSlots,
    pub sizes: Slots,
    pub symbols: Slots,
    pub lifetime: Lifetime,
    /// If it has a name, it is made only once in its lifetime.
    pub name: Option<Variable>,
    pub initial: Option<Attr>,
    pub is_constant: bool,
}

/// Tells apart the memory that every execution of an op gets again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Variable {
    /// A global or a constant, wherever it is named.
    Symbol(Op),
    /// An allocation, of which each chain of calls has its own.
    Site(Op),
    /// Workgroup memory that a kernel has as an argument of its body.
    Attribution(Value),
    /// The workgroup memory whose size the launch gives.
    Pool,
}

/// A point where invocations meet.
pub(crate) enum Collective {
    Barrier,
    /// Shows each invocation's number to the whole workgroup.
    Share(Slot),
    /// Holds a subgroup together at the end of a trip, so that lanes meet in the same trip of a loop.
    Converge,
    Exchange {
        source: Source,
        values: Slots,
        results: Slots,
    },
    Reduce {
        among: Among,
        combiner: Combiner,
        scalar: Scalar,
        value: Slot,
        result: Slot,
    },
}

/// The lane that an exchange reads.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Lane(Slot),
    FirstActive,
    /// For each element of a matrix, the lane that holds it.
    Owner,
}

/// The invocations that a reduction combines.
#[derive(Clone, Copy)]
pub(crate) enum Among {
    Workgroup,
    /// The lanes of the subgroup whose numbers differ only in these bits.
    Lanes(u32),
}

impl Collective {
    pub fn spans_workgroup(&self) -> bool {
        matches!(self, Self::Barrier | Self::Share(_) | Self::Reduce { among: Among::Workgroup, .. })
    }
}

pub(crate) struct Launch {
    pub function: FunctionId,
    /// The kernel, or the `gpu.launch` that holds it.
    pub kernel: Op,
    pub groups: [Slot; 3],
    pub group_size: [Slot; 3],
    pub pool_bytes: Option<Slot>,
    pub kinds: Vec<Kind>,
    pub arguments: Slots,
}
