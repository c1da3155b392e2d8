//! Constant tables: decoding those that device code reads, and putting those that are tensors in memory.

use rustc_hash::FxHashMap;
use spvlower_dialects::{arith, memref, tensor};
use spvlower_ir::def::{Symbol, SymbolRef, Unit};
use spvlower_ir::{Attr, Builder, Module, Name, Op, Result, SymbolTable, Values};

use super::pass;
use crate::analysis::{children, device_modules, is_function};

pass! {
    /// Makes each `tensor.extract` from a constant, in the modules that have kernels, a load from a `memref.global`.
    BufferizeTables = "bufferize-tables", "Turn the constant tensors of device code into globals", bufferize
}

fn bufferize(m: &mut Module, root: Op) -> Result<()> {
    if !m.may_have(&[tensor::Extract::DEF]) {
        return Ok(());
    }
    for module in device_modules(m, root) {
        let mut tables = Tables { symbols: SymbolTable::new(m, module), globals: FxHashMap::default() };
        for function in children(m, module).filter(|&op| is_function(m, op)).collect::<Vec<_>>() {
            let extracts: Vec<tensor::Extract> = m.walk(function).filter_map(|op| m.cast(op)).collect();
            extracts.into_iter().for_each(|extract| tables.replace(m, function, extract));
        }
    }
    Ok(())
}

struct Tables {
    symbols: SymbolTable,
    /// The global that has been made for each value.
    globals: FxHashMap<Attr, Name>,
}

impl Tables {
    fn replace(&mut self, m: &mut Module, function: Op, extract: tensor::Extract) {
        let (tensor, indices) = (extract.tensor(m), Values::from_slice(extract.indices(m)));
        let Some(constant) = m.produced_by::<arith::Constant>(tensor) else { return };
        let (value, shape) = (constant.value(m), m.shape(m.type_of(tensor)).unwrap_or_default().to_vec());
        let ty = m.memref_type(&shape, m.type_of(extract.result(m)));
        let name = *self.globals.entry(value).or_insert_with(|| {
            let name = self.symbols.fresh_name(m, "table");
            let global = memref::Global::build(&mut Builder::before(m, function), Symbol(name), ty).op();
            m.set_attr(global, "initial_value", value);
            m.set_attr(global, "constant", Unit);
            self.symbols.insert(name, global);
            name
        });
        let b = &mut Builder::before(m, extract.op());
        let table = memref::GetGlobal::emit(b, ty, SymbolRef(name));
        let element = memref::Load::emit(b, table, &indices);
        m.replace_op(extract.op(), &[element]);
        if !m.is_used(tensor) {
            m.erase(constant.op());
        }
    }
}

/// Decodes the constants under `root`, and the globals that are read there. Any other weights stay text.
pub(super) fn decode_used(m: &mut Module, root: Op) -> Result<()> {
    if !m.has_undecoded() {
        return Ok(());
    }
    let mut tables = FxHashMap::default();
    let mut holder = |op: Op| match m.cast::<memref::GetGlobal>(op) {
        Some(get) => {
            let module = m.symbol_scope(op)?;
            tables.entry(module).or_insert_with(|| SymbolTable::new(m, module)).get(get.name(m).0)
        }
        None => m.is::<arith::Constant>(op).then_some(op),
    };
    let holders: Vec<Op> = m.walk(root).filter_map(&mut holder).collect();
    holders.into_iter().try_for_each(|op| m.decode_attrs(op))
}
