//! How memrefs are held, and how their elements are read and written.
//!
//! A memref is the pointer to its *root*, which is an argument, an allocation or a global, and then those of its
//! sizes, offset and strides that its type leaves open. A view changes only the numbers. A root is an array of
//! *units*, and an access goes by the unit that its pointer has, whatever the memref's element is: several narrow
//! elements may share a word, and a wide one may span two.
//!
//! - To access memory, take a [`MemRef`], find a [`Place`] in it, and load or store there.
//! - To make a root, use [`argument_types`] for a kernel's argument and [`Allocation`] for a variable.
//! - [`Usage`] says what a function does with a root.

mod allocation;
mod atomic;
mod descriptor;
mod global;
mod layout;
mod packed;
mod place;
mod position;
mod root;
mod runs;
mod space;
mod storage;
mod usage;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use allocation::Allocation;
pub use descriptor::MemRef;
pub(crate) use global::global;
pub(crate) use layout::{Layout, stored_bits};
pub use place::{Hints, Place};
pub(crate) use root::{argument_types, buffer_type, convert_type, dynamic_size_count};
use rustc_hash::FxHashMap;
pub(crate) use space::{storage_class, unknown_space};
use spvlower_ir::{Attrs, Type, Value};
use spvlower_spirv::Opcode;
pub(crate) use usage::Usage;

/// What one conversion has worked out about memory, so that an access need not do so again.
#[derive(Default)]
pub(crate) struct Memory {
    layouts: RefCell<FxHashMap<Type, Rc<Layout>>>,
    /// By the type of a root's pointer.
    arrays: FxHashMap<Type, storage::Array>,
    /// By an instruction's literal operands.
    attrs: FxHashMap<(Opcode, [u32; 3]), Attrs>,
    /// For the pointer to a buffer, whether its function writes to it.
    written: FxHashMap<Value, bool>,
    globals: global::Globals,
}
