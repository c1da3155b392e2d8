//! Common-subexpression elimination, and the one-sweep clean-up that folds as it goes.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use spvlower_ir::{Block, Cfg, Module, Op, Region, Result, Traits};

use crate::greedy::fold;
use crate::{Pass, PassInfo, remove_dead_code};

/// The pass `cse`: merges equal pure ops where one dominates the other, and removes dead ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cse;

impl Cse {
    /// How pipelines name it.
    pub const INFO: PassInfo =
        PassInfo::new("cse", "Merge equal ops and remove dead ones", |_| Ok(Box::new(Cse)));
}

impl Pass for Cse {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        sweep(m, op, false);
        Ok(())
    }
}

/// The pass `simplify`: [`Cse`] that also folds. Unlike the greedy driver it looks at each op once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simplify;

impl Simplify {
    /// How pipelines name it.
    pub const INFO: PassInfo =
        PassInfo::new("simplify", "Fold, merge equal ops and remove dead ones, in one sweep", |_| {
            Ok(Box::new(Self))
        });
}

impl Pass for Simplify {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        simplify(m, op);
        Ok(())
    }
}

/// What [`Simplify`] does, under `root`.
pub fn simplify(m: &mut Module, root: Op) {
    sweep(m, root, true);
}

fn sweep(m: &mut Module, root: Op, folds: bool) {
    let is_open = vec![false; m.block_bound()];
    let known = Known { first_user: vec![None; m.value_bound()], others: HashTable::new(), is_porous: false };
    Sweep { m, folds, is_open, known, last_size: 0 }.regions(root);
    remove_dead_code(m, root);
}

struct Sweep<'m> {
    m: &'m mut Module,
    folds: bool,
    /// By block: whether it dominates the current op. An entry of `known` in any other block is stale.
    is_open: Vec<bool>,
    known: Known,
    /// How many ops the last isolated op had hashed. Functions tend to be alike, so the next starts with that room.
    last_size: usize,
}

impl Sweep<'_> {
    fn regions(&mut self, op: Op) {
        if self.m.has(op, Traits::SEALED) {
            return;
        }
        // Whatever an unregistered op means, it may not let its regions see outer values.
        let is_isolated = self.m.has(op, Traits::ISOLATED) || self.m.has(op, Traits::GRAPH);
        let outer = is_isolated.then(|| {
            let others = std::mem::replace(&mut self.known.others, HashTable::with_capacity(self.last_size));
            (others, std::mem::replace(&mut self.known.is_porous, !self.m.has(op, Traits::ISOLATED)))
        });
        for index in 0..self.m.regions(op).len() {
            let region = self.m.regions(op)[index];
            match self.m.entry(region) {
                Some(_) if self.m.has_many_blocks(region) => self.dominator_tree(region),
                Some(block) => {
                    self.block(block);
                    self.is_open[block.index()] = false;
                }
                None => {}
            }
        }
        if let Some((others, is_porous)) = outer {
            self.last_size = std::mem::replace(&mut self.known.others, others).len();
            self.known.is_porous = is_porous;
        }
    }

    #[inline(never)]
    fn dominator_tree(&mut self, region: Region) {
        if let Some(tree) = SmallTree::new(self.m, region) {
            for (block, dominators) in tree.iter() {
                tree.iter()
                    .enumerate()
                    .for_each(|(at, (other, _))| self.is_open[other.index()] = dominators >> at & 1 == 1);
                self.block(block);
            }
            return tree.iter().for_each(|(block, _)| self.is_open[block.index()] = false);
        }
        let cfg = Cfg::new(self.m, region);
        let mut path: Vec<Block> = Vec::new();
        for block in cfg.dominator_preorder() {
            while let Some(left) = path.pop_if(|&mut last| !cfg.dominates(last, block)) {
                self.is_open[left.index()] = false;
            }
            path.push(block);
            self.block(block);
        }
        path.into_iter().for_each(|block| self.is_open[block.index()] = false);
    }

    fn block(&mut self, block: Block) {
        self.is_open[block.index()] = true;
        let mut next = self.m.first_op(block);
        while let Some(op) = next {
            next = self.m.next_op(op);
            if !self.m.regions(op).is_empty() {
                self.regions(op);
            } else if let Some(replacement) = self.folds.then(|| fold(self.m, op)).flatten() {
                self.m.replace_op(op, &[replacement]);
                // A new constant may equal an earlier one.
                let constant =
                    self.m.producer(replacement).filter(|&new| new.index() + 1 == self.m.op_bound());
                constant.into_iter().for_each(|constant| self.merge(constant));
            } else {
                self.merge(op);
            }
        }
    }

    #[inline]
    fn merge(&mut self, op: Op) {
        let m = &*self.m;
        if !m.has(op, Traits::PURE) || m.results(op).is_empty() || !m.regions(op).is_empty() {
            return;
        }
        let Some(known) = self.known.equal_to(m, op) else { return };
        let earlier = *known;
        if earlier == op || !m.parent_block(earlier).is_some_and(|block| self.is_open[block.index()]) {
            *known = op;
            return;
        }
        for (old, new) in m.results(op).iter().zip(m.results(earlier)) {
            self.m.replace_uses(old, new);
        }
        self.m.erase(op);
    }
}

/// The pure ops met in the current isolated op.
struct Known {
    /// By value, the first op whose newest operand it is. Most values have no other, so most ops need no hashing.
    first_user: Vec<Option<Op>>,
    /// The others, each with its hash.
    others: HashTable<(u32, Op)>,
    /// Whether the current op may use values from outside, which `first_user` would see through.
    is_porous: bool,
}

impl Known {
    /// The entry for an op that equals `op`. If there is none, `op` gets one.
    #[inline]
    fn equal_to(&mut self, m: &Module, op: Op) -> Option<&mut Op> {
        let newest = m.operands(op).iter().max().filter(|_| !self.is_porous);
        match newest.and_then(|value| self.first_user.get_mut(value.index())) {
            Some(vacant @ None) => {
                *vacant = Some(op);
                return None;
            }
            Some(Some(first)) if equivalent(m, op, *first) => return Some(first),
            _ => {}
        }
        let hash = hash(m, op);
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_equal = |&(other_hash, other): &(u32, Op)| other_hash == hash && equivalent(m, op, other);
        match self.others.entry(spread(hash), is_equal, |&(hash, _)| spread(hash)) {
            Entry::Occupied(occupied) => Some(&mut occupied.into_mut().1),
            Entry::Vacant(vacant) => {
                vacant.insert((hash, op));
                None
            }
        }
    }
}

/// The dominators of each block as a mask, for the few blocks of a structured selection or loop, where a [`Cfg`]
/// would cost more than the sweep.
struct SmallTree(SmallVec<[(Block, u8); 8]>);

impl SmallTree {
    /// `None` unless every block follows a branch to it, and every branch back goes to a dominator.
    fn new(m: &Module, region: Region) -> Option<Self> {
        let mut blocks: SmallVec<[(Block, u8); 8]> =
            m.blocks(region).take(8).map(|block| (block, u8::MAX)).collect();
        if m.next_block(blocks.last()?.0).is_some() {
            return None;
        }
        blocks[0].1 = 0;
        for at in 0..blocks.len() {
            let (block, above) = Some(blocks[at]).filter(|&(_, above)| above != u8::MAX)?;
            let dominators = above | 1 << at;
            blocks[at].1 = dominators;
            for &successor in m.successors(m.last_op(block)?) {
                match blocks.iter().position(|&(other, _)| other == successor)? {
                    to if to > at => blocks[to].1 &= dominators,
                    to if dominators >> to & 1 == 0 => return None,
                    _ => {}
                }
            }
        }
        Some(Self(blocks))
    }

    fn iter(&self) -> impl Iterator<Item = (Block, u8)> {
        self.0.iter().copied()
    }
}

#[inline]
fn hash(m: &Module, op: Op) -> u32 {
    let mut hasher = FxHasher::default();
    (m.def(op), m.attrs_of(op), m.type_of(m.result(op))).hash(&mut hasher);
    match *m.operands(op) {
        [a, b] if m.has(op, Traits::COMMUTATIVE) => (a.min(b), a.max(b)).hash(&mut hasher),
        ref operands => operands.iter().for_each(|operand| operand.hash(&mut hasher)),
    }
    hasher.finish() as u32
}

fn equivalent(m: &Module, a: Op, b: Op) -> bool {
    let result_types = |op| m.results(op).iter().map(|result| m.type_of(result));
    let swapped = || m.has(a, Traits::COMMUTATIVE) && m.operands(a).iter().rev().eq(m.operands(b));
    m.def(a) == m.def(b)
        && m.attrs_of(a) == m.attrs_of(b)
        && (m.operands(a) == m.operands(b) || swapped())
        && result_types(a).eq(result_types(b))
}
