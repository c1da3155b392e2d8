//! Removes casts that undo each other.

use spvlower_ir::builtin::UnrealizedCast;
use spvlower_ir::{Module, Op, Result, Values};

use crate::dead_code::is_dead;
use crate::{Pass, PassInfo};

/// The pass `reconcile-unrealized-casts`: removes chains of casts that end at the types they start from.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReconcileCasts;

impl ReconcileCasts {
    /// How pipelines name it.
    pub const INFO: PassInfo =
        PassInfo::new("reconcile-unrealized-casts", "Remove casts that undo each other", |_| {
            Ok(Box::new(Self))
        });

    /// Each conversion adds at most two casts to a chain; the bound also ends a cycle in a graph region.
    const LONGEST_CHAIN: usize = 64;
}

impl Pass for ReconcileCasts {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        let casts: Vec<Op> = m.walk(root).skip(1).filter(|&op| m.is::<UnrealizedCast>(op)).collect();
        for &cast in &casts {
            let wanted = m.types_of(m.results(cast));
            let mut chain =
                std::iter::successors(Some(cast), |&cast| feeding_cast(m, cast)).take(Self::LONGEST_CHAIN);
            if let Some(first) = chain.find(|&each| m.types_of(m.operands(each)) == wanted) {
                for (result, input) in m.results(cast).iter().zip(Values::from_slice(m.operands(first))) {
                    m.replace_uses(result, input);
                }
            }
        }
        for &cast in casts.iter().rev() {
            if is_dead(m, cast) {
                m.erase(cast);
            }
        }
        Ok(())
    }
}

/// The cast whose results are exactly the operands of `cast`.
fn feeding_cast(m: &Module, cast: Op) -> Option<Op> {
    let feeder = m.produced_by::<UnrealizedCast>(*m.operands(cast).first()?)?.op();
    m.results(feeder).iter().eq(m.operands(cast).iter().copied()).then_some(feeder)
}
