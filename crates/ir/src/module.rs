//! The storage of a module: flat arenas, linked by ids.
//!
//! Ops and blocks sit in doubly linked lists, and so do the uses of each value. An op allocates nothing of its
//! own: its operands and results are ranges of shared pools. Erasing unlinks and never frees.

use std::fmt;

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::compilation::Compilation;
use crate::id::{Arena, NestId, UseId};
use crate::intern::Interner;
use crate::kept::Kept;
use crate::location::Locations;
use crate::*;

/// A program: a tree of ops under one root, with the types and attributes that they use.
///
/// Ids of one module mean nothing in another. A type, a value, an attribute or a name that this module has not made is
/// left for the verifier to report.
#[derive(Clone)]
pub struct Module {
    pub(crate) ops: Arena<Op, OpData>,
    pub(crate) values: Arena<Value, ValueData>,
    /// Parallel to `uses`, so that an op's operands are a plain slice.
    pub(crate) operands: Vec<Value>,
    pub(crate) uses: Arena<UseId, UseData>,
    pub(crate) nests: Arena<NestId, Nest>,
    pub(crate) blocks: Arena<Block, BlockData>,
    pub(crate) regions: Arena<Region, RegionData>,
    pub(crate) types: Interner<Type, TypeKind>,
    pub(crate) type_bodies: FxHashMap<Type, Params>,
    pub(crate) attrs: Interner<Attr, AttrKind>,
    pub(crate) attr_sets: Interner<Attrs, SmallVec<[NamedAttr; 4]>>,
    pub(crate) names: Interner<Name, CompactString>,
    pub(crate) locations: Locations,
    pub(crate) kept: Kept,
    pub(crate) compilation: Compilation,
    /// By [kind of op](OpDef::index), whether one has been made.
    pub(crate) kinds_made: SideTable<bool>,
    root: Op,
    nesting_limit: usize,
}

#[derive(Clone)]
pub(crate) struct OpData {
    pub def: &'static OpDef,
    pub attrs: Attrs,
    pub loc: Loc,
    pub block: Option<Block>,
    pub prev: Option<Op>,
    pub next: Option<Op>,
    pub first_operand: u32,
    pub operand_count: u32,
    pub results: ValueRange,
    pub nest: Option<NestId>,
}

impl OpData {
    #[inline]
    pub fn operand_range(&self) -> std::ops::Range<usize> {
        let start = self.first_operand as usize;
        start..start + self.operand_count as usize
    }
}

/// What few ops have, kept out of the way of the many.
#[derive(Clone, Default)]
pub(crate) struct Nest {
    pub regions: SmallVec<[Region; 4]>,
    pub successors: SmallVec<[Block; 4]>,
}

#[derive(Clone)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub owner: Owner,
    pub first_use: Option<UseId>,
}

/// A [`ValueDef`] in four bytes, with whether its op is a [constant](Traits::CONSTANT).
#[derive(Clone, Copy)]
pub(crate) struct Owner(u32);

impl Owner {
    pub const NOBODY: Self = Self(!Self::CONSTANT_BIT);
    const BLOCK_BIT: u32 = 1 << 31;
    const CONSTANT_BIT: u32 = 1 << 30;

    #[inline]
    pub fn op(op: Op, def: &OpDef) -> Self {
        Self(op.index() as u32 | if def.has(Traits::CONSTANT) { Self::CONSTANT_BIT } else { 0 })
    }

    /// The op, if it is a constant. Patterns ask that of every operand, and most ops then need not be looked at.
    #[inline]
    pub fn constant(self) -> Option<Op> {
        (self.0 & Self::CONSTANT_BIT != 0).then(|| Op::at((self.0 ^ Self::CONSTANT_BIT) as usize))
    }

    pub fn block(block: Block) -> Self {
        Self(block.index() as u32 | Self::BLOCK_BIT)
    }

    #[inline]
    pub fn unpack(self) -> ValueDef {
        match self.0 & !Self::CONSTANT_BIT {
            index if index == Self::NOBODY.0 => ValueDef::Placeholder,
            index if index & Self::BLOCK_BIT == 0 => ValueDef::Result(Op::at(index as usize)),
            index => ValueDef::Argument(Block::at((index ^ Self::BLOCK_BIT) as usize)),
        }
    }
}

#[derive(Clone)]
pub(crate) struct UseData {
    pub user: Op,
    pub prev: Option<UseId>,
    pub next: Option<UseId>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    pub args: Values,
    pub region: Option<Region>,
    pub prev: Option<Block>,
    pub next: Option<Block>,
    pub first: Option<Op>,
    pub last: Option<Op>,
}

#[derive(Clone, Default)]
pub(crate) struct RegionData {
    pub op: Option<Op>,
    pub first: Option<Block>,
    pub last: Option<Block>,
}

impl Module {
    /// How deeply regions, types and attributes may nest unless told otherwise. It fits a 2 MiB stack.
    pub const DEFAULT_NESTING_LIMIT: usize = 256;

    /// A module whose root is an empty `builtin.module`.
    pub fn new() -> Self {
        // There is room for a small kernel and what it is lowered to. Growing to that costs a fifth of compiling it.
        let mut module = Self {
            ops: Arena::with_capacity(512),
            values: Arena::with_capacity(512),
            operands: Vec::with_capacity(896),
            uses: Arena::with_capacity(896),
            nests: Arena::with_capacity(32),
            blocks: Arena::with_capacity(32),
            regions: Arena::with_capacity(16),
            types: Type::predefined(),
            type_bodies: FxHashMap::default(),
            attrs: Interner::with_capacity(224),
            attr_sets: Interner::with_capacity(112),
            names: Interner::with_capacity(56),
            locations: Locations::default(),
            kept: Kept::default(),
            compilation: Compilation::default(),
            kinds_made: SideTable::default(),
            root: Op::at(0),
            nesting_limit: Self::DEFAULT_NESTING_LIMIT,
        };
        module.attr_sets.intern(SmallVec::new());
        module.name("value"); // The first name is `Name::VALUE`.
        module.root = module.create_op(builtin::ModuleOp::DEF, Loc::UNKNOWN, &[], &[], Attrs::EMPTY);
        let region = module.add_region(module.root);
        module.add_block(region, &[]);
        module
    }

    /// A copy of all but the program, which is left as [`clear_ops`](Self::clear_ops) leaves it.
    pub(crate) fn without_ops(&self) -> Self {
        Self {
            ops: Arena::default(),
            values: Arena::default(),
            operands: Vec::new(),
            uses: Arena::default(),
            nests: Arena::default(),
            blocks: Arena::default(),
            regions: Arena::default(),
            types: self.types.clone(),
            type_bodies: self.type_bodies.clone(),
            attrs: self.attrs.clone(),
            attr_sets: self.attr_sets.clone(),
            names: self.names.clone(),
            locations: self.locations.clone(),
            kept: self.kept.clone(),
            compilation: Compilation::default(),
            kinds_made: SideTable::default(),
            ..*self
        }
    }

    /// Forgets every op, the root too, and keeps their room for others.
    pub(crate) fn clear_ops(&mut self) {
        self.ops.clear();
        self.values.clear();
        self.operands.clear();
        self.uses.clear();
        self.nests.clear();
        self.blocks.clear();
        self.regions.clear();
        (self.compilation, self.kinds_made) = Default::default();
    }

    /// The op that holds all others.
    pub fn root(&self) -> Op {
        self.root
    }

    /// Makes `op` the root, taking it out of its block. Whatever is not under it is no longer in the program.
    pub fn set_root(&mut self, op: Op) {
        self.detach(op);
        self.root = op;
    }

    /// How deeply regions, types and attributes may nest. Text and lowering recurse that deep.
    pub fn nesting_limit(&self) -> usize {
        self.nesting_limit
    }

    /// Changes the nesting limit. Allow 8 KiB of stack for each level.
    pub fn set_nesting_limit(&mut self, limit: usize) {
        self.nesting_limit = limit;
    }

    /// One more than the greatest [`Op::index`].
    pub fn op_bound(&self) -> usize {
        self.ops.len()
    }

    /// The ops that have been made since [`op_bound`](Self::op_bound) was `bound`, erased ones too.
    pub fn ops_since(&self, bound: usize) -> impl Iterator<Item = Op> + use<> {
        (bound..self.op_bound()).map(Op::at)
    }

    /// One more than the greatest [`Value::index`].
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    /// One more than the greatest [`Block::index`].
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// One more than the greatest [`Type::index`].
    pub fn type_bound(&self) -> usize {
        self.types.len()
    }

    /// Every type that has been interned so far, whether or not an op uses it.
    pub fn all_types(&self) -> impl Iterator<Item = Type> + use<> {
        (0..self.type_bound()).map(Type::at)
    }

    /// Every attribute that has been interned so far, whether or not an op has it.
    pub fn all_attrs(&self) -> impl Iterator<Item = Attr> + use<> {
        (0..self.attrs.len()).map(Attr::at)
    }

    /// Makes room for about so many more ops, so that making them need not move those that there are.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        let operands = ops.saturating_add(ops / 3 * 2);
        crate::reserve(&mut self.operands, operands);
        self.uses.reserve(operands);
        self.nests.reserve(ops / 8);
        self.blocks.reserve(ops / 8);
    }

    /// False if no op of any of these kinds has ever been made here, so that a pass need not look for one.
    pub fn may_have(&self, kinds: &[&OpDef]) -> bool {
        kinds.iter().any(|def| self.kinds_made.get(def.index()) == Some(&true))
    }

    /// Interns a string.
    #[inline]
    pub fn name(&mut self, text: &str) -> Name {
        self.names.intern_ref(text)
    }

    /// The text of an interned string.
    #[inline]
    pub fn str(&self, name: Name) -> &str {
        self.names.get(name).map_or("", |text| text)
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binary_op_takes_92_bytes() {
        let operand = size_of::<Value>() + size_of::<UseData>();
        assert_eq!((size_of::<OpData>(), size_of::<ValueData>(), operand), (48, 12, 16));
    }
}
