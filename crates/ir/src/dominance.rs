//! Dominance among the blocks of one region. Most regions have only a few, and need no graph.

use smallvec::SmallVec;

use crate::*;

type Mask = u8;
/// One bit stays spare, so that no reachable block has them all.
const FEW: usize = Mask::BITS as usize - 1;

/// Which blocks of a region dominate which, as its branches were when this was made.
#[derive(Clone, Debug)]
pub struct Dominance(Tree);

#[derive(Clone, Debug)]
enum Tree {
    /// Each block, with a bit for each that dominates it. One that is never reached has them all.
    Few(SmallVec<[(Block, Mask); 8]>),
    Many(Box<Cfg>),
}

impl Dominance {
    /// Analyses `region`.
    pub fn new(m: &Module, region: Region) -> Self {
        if m.blocks(region).nth(FEW).is_some() {
            return Self(Tree::Many(Box::new(Cfg::new(m, region))));
        }
        let mut blocks: SmallVec<[_; 8]> = m.blocks(region).map(|block| (block, Mask::MAX)).collect();
        blocks.first_mut().into_iter().for_each(|entry| entry.1 = 1);
        let mut has_changed = blocks.len() > 1;
        while std::mem::take(&mut has_changed) {
            for from in 0..blocks.len() {
                for &target in m.last_op(blocks[from].0).map_or(&[][..], |op| m.successors(op)) {
                    let Some(to) = blocks.iter().position(|own| own.0 == target) else { continue };
                    let common = blocks[to].1 & (blocks[from].1 | 1 << to);
                    has_changed |= std::mem::replace(&mut blocks[to].1, common) != common;
                }
            }
        }
        Self(Tree::Few(blocks))
    }

    /// The reachable blocks in a preorder of the dominator tree: each is followed by all that it dominates.
    pub fn preorder(&self) -> SmallVec<[Block; 8]> {
        let blocks = match &self.0 {
            Tree::Few(blocks) => blocks,
            Tree::Many(cfg) => return cfg.dominator_preorder().into(),
        };
        let (mut order, mut pending) = (SmallVec::new(), SmallVec::<[usize; 8]>::new());
        pending.extend(blocks.first().map(|_| 0));
        while let Some(parent) = pending.pop() {
            order.push(blocks[parent].0);
            // A child has its parent's dominators, and itself.
            let is_child = |&at: &usize| at != parent && blocks[at].1 == blocks[parent].1 | 1 << at;
            pending.extend((1..blocks.len()).rev().filter(is_child));
        }
        order
    }

    /// Whether every path to `block`, if there is any, goes through `dominator`.
    #[inline]
    pub fn holds(&self, dominator: Block, block: Block) -> bool {
        match &self.0 {
            Tree::Few(blocks) => {
                let [outer, inner] =
                    [dominator, block].map(|each| blocks.iter().position(|own| own.0 == each));
                outer.zip(inner).is_some_and(|(outer, inner)| blocks[inner].1 >> outer & 1 == 1)
            }
            Tree::Many(cfg) => cfg.dominates(dominator, block) || !cfg.is_reachable(block),
        }
    }
}
