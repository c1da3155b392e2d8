//! Cuts a module into parts that can be worked on apart, and copies each into a module of its own.

use rustc_hash::FxHashMap;

use crate::*;

/// Consecutive symbols of a module's root. None names a symbol of another part.
#[derive(Clone, Debug, Default)]
pub struct Part {
    symbols: Vec<Op>,
    /// The ops at and under them.
    size: usize,
}

impl Part {
    /// How many ops it has.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Cuts the body of the root of `m`, which is verified, into as many parts of `least_size` ops or more as it can.
    /// There are none if that holds anything but symbols.
    pub fn cut(m: &Module, least_size: usize) -> Vec<Self> {
        let symbols: Vec<Op> = m.body(m.root()).into_iter().flat_map(|body| m.ops(body)).collect();
        let Some(spans) = spans(m, &symbols) else { return Vec::new() };
        let (mut parts, mut open, mut end) = (Vec::new(), Self::default(), 0);
        let mut remaining: usize = spans.iter().map(|span| span.size).sum();
        for (position, (op, span)) in symbols.into_iter().zip(spans).enumerate() {
            open.symbols.push(op);
            open.size += span.size;
            remaining -= span.size;
            end = span.end.max(end);
            if remaining == 0 || (end <= position && open.size.min(remaining) >= least_size) {
                parts.push(std::mem::take(&mut open));
            }
        }
        parts
    }
}

#[derive(Clone, Default)]
struct Span {
    size: usize,
    /// The position of the last symbol that this one names, or is named by.
    end: usize,
}

fn spans(m: &Module, symbols: &[Op]) -> Option<Vec<Span>> {
    let name_of = |op| m.symbol_name(op).filter(|_| m.results(op).is_empty() && m.operands(op).is_empty());
    let positions: FxHashMap<Name, usize> = symbols
        .iter()
        .zip(0..)
        .map(|(&op, position)| Some((name_of(op)?, position)))
        .collect::<Option<_>>()?;
    let named = |entry: &NamedAttr| match m.attr_kind(entry.value) {
        AttrKind::Symbol(name, nested) if nested.is_empty() => positions.get(name).copied(),
        _ => None,
    };
    let names_any: Vec<bool> =
        m.attr_sets.iter().map(|set| set.iter().any(|each| named(each).is_some())).collect();

    let mut spans = vec![Span::default(); symbols.len()];
    for (own, &symbol) in symbols.iter().enumerate() {
        for attrs in m.walk(symbol).map(|op| m.attrs_of(op)) {
            spans[own].size += 1;
            if names_any[attrs.index()] {
                for other in m.entries(attrs).iter().filter_map(named) {
                    let end = &mut spans[own.min(other)].end;
                    *end = own.max(other).max(*end);
                }
            }
        }
    }
    Some(spans)
}

/// Copies one part after another into the same storage, so that work on them touches little new memory.
pub struct PartCopier<'m> {
    whole: &'m Module,
    /// It began with the types, attributes, names and locations of `whole`, so their ids hold in both.
    copy: Module,
    /// By the values and the blocks of `whole`. Each is in one part, so an entry for an earlier part is never read.
    values: Vec<Option<Value>>,
    blocks: Vec<Option<Block>>,
    /// Those of the op that is being copied.
    operands: Vec<Value>,
}

impl<'m> PartCopier<'m> {
    /// A copier for the parts of `whole`.
    pub fn new(whole: &'m Module) -> Self {
        let (values, blocks) = (vec![None; whole.value_bound()], vec![None; whole.block_bound()]);
        Self { whole, copy: whole.without_ops(), values, blocks, operands: Vec::new() }
    }

    /// A module whose root is like that of the whole, but holds only `part`. No part may be copied twice.
    pub fn copy(&mut self, part: &Part) -> &mut Module {
        let (whole, root) = (self.whole, self.whole.root());
        self.copy.clear_ops();
        let own_root = self.copy.create_op(whole.def(root), whole.loc(root), &[], &[], whole.attrs_of(root));
        self.copy.set_root(own_root);
        let region = self.copy.add_region(own_root);
        let body = self.copy.add_block(region, &[]);
        if let Some(original) = whole.body(root) {
            self.blocks[original.index()] = Some(body);
        }
        part.symbols.iter().flat_map(|&symbol| whole.walk(symbol)).for_each(|op| self.copy_op(op));
        &mut self.copy
    }

    /// Appends a copy of `op`, with empty blocks, to the copy of its block.
    #[inline]
    fn copy_op(&mut self, op: Op) {
        let (whole, data) = (self.whole, &self.whole.ops[op]);
        let cursor = data.block.and_then(|block| self.blocks[block.index()]).map(Cursor::End);
        let (def, loc, attrs) = (data.def, data.loc, data.attrs);
        self.operands.clear();
        for &operand in whole.operands(op) {
            // A use that stands before its definition gets a placeholder.
            let copy = self.values[operand.index()].get_or_insert_with(|| self.copy.placeholder(Type::NONE));
            self.operands.push(*copy);
        }
        let copy = match data.results.to_array() {
            Some([only]) => {
                self.copy.create_op_at(cursor, def, loc, &self.operands, &[whole.type_of(only)], attrs)
            }
            None => {
                self.copy.create_op_at(cursor, def, loc, &self.operands, &whole.types_of(data.results), attrs)
            }
        };
        for (original, result) in data.results.iter().zip(self.copy.results(copy)) {
            self.define(original, result);
        }
        if data.nest.is_some() {
            self.copy_nest(op, copy);
        }
    }

    fn copy_nest(&mut self, op: Op, copy: Op) {
        let whole = self.whole;
        let successors: Vec<Block> =
            whole.successors(op).iter().filter_map(|block| self.blocks[block.index()]).collect();
        self.copy.set_successors(copy, &successors);
        for &region in whole.regions(op) {
            let own_region = self.copy.add_region(copy);
            for block in whole.blocks(region) {
                let own_block = self.copy.add_block(own_region, &[]);
                self.blocks[block.index()] = Some(own_block);
                for &original in whole.args(block) {
                    let argument = self.copy.add_arg(own_block, whole.type_of(original));
                    self.define(original, argument);
                }
            }
        }
    }

    #[inline]
    fn define(&mut self, original: Value, copy: Value) {
        if let Some(placeholder) = self.values[original.index()].replace(copy) {
            self.copy.replace_uses(placeholder, copy);
        }
    }
}
