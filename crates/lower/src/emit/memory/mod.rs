//! How memrefs are held, and how their elements are read and written.
//!
//! A memref is the pointer to its *base*, which is an argument, an allocation or a global, and then those of its
//! sizes, offset and strides that its type leaves open. A view changes only the numbers. A base is an array of
//! *storage units*, and an access goes by the unit that its pointer has, whatever the memref's element is: several narrow
//! elements may share a word, and a wide one may span two.
//!
//! - To access memory, take a [`MemRef`], find a [`Place`] in it, and load or store there.
//! - To make a base, use [`argument_pointer`] for a kernel's argument and [`Allocation`] for a variable.

mod allocation;
mod atomic;
mod descriptor;
mod global;

mod base;
mod packed;
mod place;
mod position;
mod runs;

mod storage;
mod wide;

pub(crate) use allocation::Allocation;
pub use descriptor::MemRef;
pub(crate) use global::global;

pub(crate) use base::{argument_pointer, buffer_type, by_value_type, convert_type, words_pointer};
pub use place::{Hints, Place};
use rustc_hash::FxHashMap;
pub(crate) use wide::{allow_aliases, finish_aliases};

use spvlower_ir::{Attrs, Type, Value};
use spvlower_spirv::{Opcode, StorageClass};

use crate::profile::NumType;

/// What one conversion has worked out about memory, so that an access need not do so again.
#[derive(Default)]
pub(crate) struct Memory {
    /// By the type of a base's pointer.
    arrays: FxHashMap<Type, storage::Array>,
    /// The type of the pointer to an argument, by its class, its unit and its length.
    pointers: FxHashMap<(StorageClass, NumType, Option<u64>), Type>,
    /// By an instruction's literal operands.
    attrs: FxHashMap<(Opcode, [u32; 3]), Attrs>,
    /// For the pointer to a buffer, whether its function writes to it.
    written: FxHashMap<Value, bool>,
    /// By the pointer to a buffer of the kernel that is being converted.
    aliases: FxHashMap<Value, wide::Aliases>,
    globals: global::Globals,
    /// The units of the splats that have been written out.
    pub(crate) splat_units: usize,
}
