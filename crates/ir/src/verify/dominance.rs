//! Dominance among the blocks of one region. Most regions have only a few, and need no graph.

use smallvec::SmallVec;

use crate::*;

type Mask = u8;
const FEW: usize = Mask::BITS as usize;

pub(super) enum Dominance {
    /// Each block, with a bit for each that dominates it. One that is never reached has them all.
    Few(SmallVec<[(Block, Mask); FEW]>),
    Many(Box<Cfg>),
}

impl Dominance {
    pub fn new(m: &Module, region: Region) -> Self {
        if m.blocks(region).nth(FEW).is_some() {
            return Self::Many(Box::new(Cfg::new(m, region)));
        }
        let mut blocks: SmallVec<[_; FEW]> = m.blocks(region).map(|block| (block, Mask::MAX)).collect();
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
        Self::Few(blocks)
    }

    /// Whether every path to `block`, if there is any, goes through `dominator`.
    #[inline]
    pub fn holds(&self, dominator: Block, block: Block) -> bool {
        match self {
            Self::Few(blocks) => {
                let [outer, inner] =
                    [dominator, block].map(|each| blocks.iter().position(|own| own.0 == each));
                outer.zip(inner).is_some_and(|(outer, inner)| blocks[inner].1 >> outer & 1 == 1)
            }
            Self::Many(cfg) => cfg.dominates(dominator, block) || !cfg.is_reachable(block),
        }
    }
}
