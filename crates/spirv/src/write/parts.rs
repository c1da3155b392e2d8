//! Writes one binary from several modules, each the conversion of a part of one source.

use rustc_hash::FxHashMap;
use spvlower_ir::{Module, Name};

use super::{Id, Order, Output, WriteOptions, Writer};
use crate::Target;
use crate::ops::ModuleOp;

/// Gives the words that [`serialize_with`](super::serialize_with) gives for one module with the contents of all the parts,
/// with a target and no debug information. It says only that it failed: writing such a module says why.
pub struct PartWriter {
    target: Target,
    out: Output,
    /// By their keys, the symbols that more than one part may have.
    shared: FxHashMap<String, Id>,
}

impl PartWriter {
    /// A writer with room for about `ops` ops in all.
    pub fn new(target: Target, ops: usize) -> Self {
        Self { out: Output::new(Some(&target), ops), target, shared: FxHashMap::default() }
    }

    /// Appends the `spirv.module` of `m`, which has the addressing and memory models of those before it. Each of `shared`
    /// is a symbol with a key, and is left out if an earlier part had one with that key.
    pub fn add(self, m: &Module, shared: Vec<(Name, String)>) -> Option<Self> {
        let (Self { target, out, shared: mut ids }, module) = (self, ModuleOp::only(m).ok()?);
        let mut writer = Writer::new(m, module, WriteOptions::for_target(&target), out);
        for (name, key) in &shared {
            ids.get(key).inspect(|&&id| writer.symbols.adopt(*name, id));
        }
        if writer.module(module, Order::AsInModule).is_err() || writer.types.has_named_struct {
            return None;
        }
        for (name, key) in shared {
            ids.insert(key, writer.symbol(name).ok()?);
        }
        let out = writer.out;
        Some(Self { target, out, shared: ids })
    }

    /// The binary, unless the whole would have been written in another order.
    pub fn finish(mut self) -> Option<Vec<u32>> {
        let order = Order::of(WriteOptions::for_target(&self.target), self.out.entry_point_count);
        if order != Order::AsInModule {
            return None;
        }
        self.out.need_the_rest().ok()?;
        let vce = self.out.requirements.take()?.finish();
        self.out.assemble(&vce, true).ok()
    }
}
