//! What can be decided about unknown ops only once the whole text has been read.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::builtin::{TEXT, Unparsed, Unregistered};
use crate::def::{Arity, Link, Rule, Slot};
use crate::kept::Hole;
use crate::*;

impl Parser<'_> {
    pub(super) fn settle_unknown_ops(&mut self) -> Result<()> {
        if !self.options.tolerant || self.m.kept.dialects.is_empty() {
            return Ok(());
        }
        self.check_kernels()?;
        self.confirm_guesses();
        let root = self.m.root();
        let mut next = Some(root);
        while let Some(op) = next {
            if self.m.has_unknown_types(op) {
                imply_types(&mut self.m, op);
            }
            next = self.m.walk_step(op, root);
        }
        Ok(())
    }

    /// Refuses the first unknown op in a kernel. The generic form says only after a body that it is a kernel's.
    fn check_kernels(&self) -> Result<()> {
        let (m, root) = (&self.m, self.m.root());
        let is_allowed = |op| m.is::<Unregistered>(op) && self.allows_unregistered(m.op_name(op));
        let mut next = Some(root);
        while let Some(op) = next {
            let may_be_kernel = !m.regions(op).is_empty() && !m.is_unknown(op);
            if may_be_kernel && self.registry.kernels().any(|kernels| (kernels.is_kernel)(m, op)) {
                let mut refused = m.walk(op).filter(|&inner| !is_allowed(inner));
                refused.find_map(|inner| m.unknown_op_error(inner)).map_or(Ok(()), Err)?;
                next = m.walk_past(op, root);
            } else {
                next = m.walk_step(op, root);
            }
        }
        Ok(())
    }

    /// A name in skipped text that is defined further down is a use of that value if the value dominates it.
    /// If not, the text binds the name itself.
    fn confirm_guesses(&mut self) {
        if self.guesses.is_empty() {
            return;
        }
        let m = &mut self.m;
        let unparsed = m.walk(m.root()).filter(|&op| m.is::<Unparsed>(op));
        let ops: FxHashMap<usize, Op> =
            unparsed.filter_map(|op| Some((m.attr_as::<u32>(op, TEXT)? as usize, op))).collect();
        let mut dominance = FxHashMap::default();
        self.guesses.sort_unstable_by_key(|&(hole, _)| hole);
        for guesses in self.guesses.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let Some(&op) = ops.get(&guesses[0].0.0) else { continue };
            let mut operands = m.operands(op).to_vec();
            for &((skipped, hole), value) in guesses {
                if dominates_from_below(m, &mut dominance, value, op) {
                    m.kept.skipped[skipped].holes[hole].1 = Hole::Operand(operands.len() as u32);
                    operands.push(value);
                }
            }
            m.set_operands(op, &operands);
        }
    }
}

fn dominates_from_below(
    m: &Module,
    known: &mut FxHashMap<Region, Dominance>,
    value: Value,
    user: Op,
) -> bool {
    let Some((home, region)) = m.defining_block(value).and_then(|home| Some((home, m.parent_region(home)?)))
    else {
        return false;
    };
    let mut around = m.ancestors(user).filter_map(|op| m.parent_block(op));
    around.find(|&block| m.parent_region(block) == Some(region)).is_some_and(|block| {
        block != home && known.entry(region).or_insert_with(|| Dominance::new(m, region)).holds(home, block)
    })
}

/// Gives the values of `op` whose types are unknown those that its rules call for.
fn imply_types(m: &mut Module, op: Op) {
    let (def, plan) = (m.def(op), m.def(op).plan());
    let values = |m: &Module, slot| -> Values {
        match slot {
            Slot::Operand(field) => m.operand_field(op, field).into(),
            Slot::Result(field) => m.result_field(op, field).iter().collect(),
        }
    };
    let operands = (0..).map(Slot::Operand).zip(def.operands.iter().zip(&plan.operand_links));
    let results = (0..).map(Slot::Result).zip(def.results.iter().zip(&plan.result_links));
    for (slot, (field, link)) in operands.chain(results) {
        let sources = link.map(|(_, source)| values(m, source)).unwrap_or_default();
        let is_itemwise = field.arity == Arity::Many && sources.len() > 1;
        for (index, value) in values(m, slot).into_iter().enumerate() {
            let source = sources.get(if is_itemwise { index } else { 0 }).copied();
            let from = source.map(|source| m.type_of(source));
            if m.type_of(value) != Type::UNKNOWN {
                // Sameness holds both ways.
                if let (Some(source), Some((Link::Same, _)), Some(Type::UNKNOWN)) = (source, link, from) {
                    m.set_type(source, m.type_of(value));
                }
                continue;
            }
            let implied = match (field.rule, from.filter(|&from| from != Type::UNKNOWN)) {
                (Rule::Is(ty), _) | (Rule::Same(_), Some(ty)) => Some(ty),
                (Rule::Element(_), Some(from)) => m.element_type(from),
                (Rule::Mask(_), Some(from)) => Some(m.with_scalar(from, Type::I1)),
                _ => None,
            };
            implied.into_iter().for_each(|ty| m.set_type(value, ty));
        }
    }
}
