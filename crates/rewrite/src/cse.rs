//! Common-subexpression elimination, and the one-sweep clean-up that folds as it goes.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use spvlower_ir::{Block, Dominance, Module, Op, Region, Result, SideTable, Traits};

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
    /// About as many ops as a small kernel hashes.
    const FIRST_SIZE: usize = 28;
    let extent = m.extent(root);
    let is_open = SideTable::for_extent(extent, m.block_bound());
    let first_user = SideTable::for_extent(extent, m.value_bound());
    let known = Known { first_user, others: HashTable::new(), sees_outer_values: false };
    Sweep { m, folds, is_open, known, last_size: FIRST_SIZE }.regions(root);
    remove_dead_code(m, root);
}

struct Sweep<'m> {
    m: &'m mut Module,
    folds: bool,
    /// By block: whether it dominates the current op. An entry of `known` in any other block is stale.
    is_open: SideTable<bool>,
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
            (others, std::mem::replace(&mut self.known.sees_outer_values, !self.m.has(op, Traits::ISOLATED)))
        });
        for index in 0..self.m.regions(op).len() {
            let region = self.m.regions(op)[index];
            match self.m.entry(region) {
                Some(_) if self.m.has_many_blocks(region) => self.dominator_tree(region),
                Some(block) => {
                    self.block(block);
                    *self.is_open.entry(block.index()) = false;
                }
                None => {}
            }
        }
        if let Some((others, sees_outer_values)) = outer {
            self.last_size = std::mem::replace(&mut self.known.others, others).len();
            self.known.sees_outer_values = sees_outer_values;
        }
    }

    #[inline(never)]
    fn dominator_tree(&mut self, region: Region) {
        let dominance = Dominance::new(self.m, region);
        let mut path = SmallVec::<[Block; 8]>::new();
        for block in dominance.preorder() {
            while let Some(&left) = path.last().filter(|&&last| !dominance.holds(last, block)) {
                path.pop();
                *self.is_open.entry(left.index()) = false;
            }
            path.push(block);
            self.block(block);
        }
        path.into_iter().for_each(|block| *self.is_open.entry(block.index()) = false);
    }

    fn block(&mut self, block: Block) {
        *self.is_open.entry(block.index()) = true;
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
                constant.filter(|&new| self.m.regions(new).is_empty()).inspect(|&new| self.merge(new));
            } else {
                self.merge(op);
            }
        }
    }

    /// Replaces `op`, which has no regions, by an equal op that dominates it, or else remembers it.
    #[inline(always)]
    fn merge(&mut self, op: Op) {
        let m = &*self.m;
        if m.has(op, Traits::PURE) && !m.results(op).is_empty() && !self.known.is_first_user(m, op) {
            self.merge_with_earlier(op);
        }
    }

    fn merge_with_earlier(&mut self, op: Op) {
        let m = &*self.m;
        let Some(known) = self.known.equal_to(m, op) else { return };
        let earlier = *known;
        if earlier == op || !m.parent_block(earlier).is_some_and(|block| self.is_open.at(block.index())) {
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
    first_user: SideTable<Option<Op>>,
    /// The others, each with its hash.
    others: HashTable<(u32, Op)>,
    /// Whether the current op may use values from outside, which `first_user` would see through.
    sees_outer_values: bool,
}

impl Known {
    /// The place in `first_user` for `op`, if it has one.
    #[inline(always)]
    fn place(&self, m: &Module, op: Op) -> Option<usize> {
        let newest = match *m.operands(op) {
            [] => return None,
            [only] => only,
            [a, b] => a.max(b),
            ref operands => *operands.iter().max()?,
        };
        Some(newest.index()).filter(|_| !self.sees_outer_values)
    }

    /// Whether no op before `op` had its newest operand as their newest. If so, `op` is now known.
    #[inline(always)]
    fn is_first_user(&mut self, m: &Module, op: Op) -> bool {
        let Some(vacant @ None) = self.place(m, op).map(|place| self.first_user.entry(place)) else {
            return false;
        };
        *vacant = Some(op);
        true
    }

    /// The entry for an op that equals `op`, which is no first user. If there is none, `op` gets one.
    #[inline]
    fn equal_to(&mut self, m: &Module, op: Op) -> Option<&mut Op> {
        if let Some(place) = self.place(m, op)
            && self.first_user.at(place).is_some_and(|first| equivalent(m, op, first))
        {
            return self.first_user.entry(place).as_mut();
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
