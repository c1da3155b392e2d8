//! Symbols: ops that are referred to by name.

use rustc_hash::FxHashMap;

use crate::*;

/// The attribute that names a [`SYMBOL`](Traits::SYMBOL) op.
pub const SYMBOL_NAME: &str = "sym_name";

/// The symbols directly under one op, as they were when the table was made.
#[derive(Clone, Debug, Default)]
pub struct SymbolTable {
    symbols: FxHashMap<Name, Op>,
    /// The last suffix tried, so that many requests for one name do not each start from 1.
    suffix: usize,
}

impl SymbolTable {
    /// Indexes the body of `owner`. Of two symbols with one name, the first counts. An
    /// [unknown](Module::is_unknown) op counts for the name that it seems to define, if no other op has that.
    pub fn new(m: &Module, owner: Op) -> Self {
        let mut table = Self::default();
        let mut guessed = Vec::new();
        for op in m.body(owner).into_iter().flat_map(|block| m.ops(block)) {
            match m.symbol_name(op) {
                Some(name) => drop(table.symbols.entry(name).or_insert(op)),
                None => guessed.extend(m.guessed_symbol(op).map(|name| (name, op))),
            }
        }
        for (name, op) in guessed {
            table.symbols.entry(name).or_insert(op);
        }
        table
    }

    /// The symbol called `name`.
    pub fn get(&self, name: Name) -> Option<Op> {
        self.symbols.get(&name).copied()
    }

    /// Records a new symbol.
    pub fn insert(&mut self, name: Name, op: Op) {
        self.symbols.insert(name, op);
    }

    /// `stem`, or `stem` with a number, such that no symbol in the table has that name.
    pub fn fresh_name(&mut self, m: &mut Module, stem: &str) -> Name {
        let mut name = m.name(stem);
        while self.symbols.contains_key(&name) {
            self.suffix += 1;
            name = m.name(&format!("{stem}_{}", self.suffix));
        }
        name
    }
}

impl Module {
    /// The name of `op`, if it is a symbol.
    pub fn symbol_name(&self, op: Op) -> Option<Name> {
        self.has(op, Traits::SYMBOL).then(|| self.attr_as(op, SYMBOL_NAME))?
    }

    /// The nearest op around `op` that is a symbol table.
    pub fn symbol_scope(&self, op: Op) -> Option<Op> {
        self.ancestors(op).skip(1).find(|&ancestor| self.has(ancestor, Traits::SYMBOL_TABLE))
    }
}
