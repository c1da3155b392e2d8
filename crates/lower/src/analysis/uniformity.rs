//! Whether all of a workgroup reaches an op. The answer errs toward no.

use rustc_hash::FxHashMap;
use spvlower_dialects::{memref, scf};
use spvlower_ir::{Module, Op, Traits, Value};

use super::is_kernel;

/// For each value that was asked about, whether it is the same in all of a workgroup.
#[derive(Default)]
pub(crate) struct Uniformity(FxHashMap<Value, bool>);

impl Uniformity {
    /// Whether `op` is in a kernel, and only under branches and loops that every invocation takes alike.
    pub fn is_reached_by_all(&mut self, m: &Module, op: Op) -> bool {
        let mut deciding = Vec::new();
        for outer in m.ancestors(op).skip(1) {
            if m.has(outer, Traits::ISOLATED) {
                let is_one_block = !m.has_many_blocks(m.regions(outer)[0]);
                return is_kernel(m, outer)
                    && is_one_block
                    && deciding.into_iter().all(|&value| self.is_uniform(m, value));
            }
            match deciding_operands(m, outer) {
                Some(operands) => deciding.extend(operands),
                None => break,
            }
        }
        false
    }

    /// The function has one block, so no value depends on itself.
    fn is_uniform(&mut self, m: &Module, value: Value) -> bool {
        let (known, mut pending) = (&mut self.0, vec![value]);
        while let Some(&next) = pending.last() {
            let (inputs, waiting) = (inputs(m, next), pending.len());
            pending.extend(inputs.unwrap_or_default().iter().filter(|input| !known.contains_key(input)));
            if pending.len() == waiting {
                known.insert(next, inputs.is_some_and(|inputs| inputs.iter().all(|input| known[input])));
                pending.pop();
            }
        }
        known[&value]
    }
}

/// The operands that alone decide how often each region of `op` runs.
fn deciding_operands(m: &Module, op: Op) -> Option<&[Value]> {
    if m.is::<scf::For>(op) {
        return m.operands(op).get(..3);
    }
    let kinds = [scf::If::DEF, scf::IndexSwitch::DEF, memref::AllocaScope::DEF];
    kinds.contains(&m.def(op)).then(|| m.operands(op))
}

/// The values that make `value` uniform if they are, or `None` if it may vary anyway.
fn inputs(m: &Module, value: Value) -> Option<&[Value]> {
    let Some(op) = m.producer(value) else {
        let block = m.defining_block(value)?;
        let owner = m.block_owner(block)?;
        let is_counter = m.is::<scf::For>(owner) && m.args(block).first() == Some(&value);
        return if is_counter { deciding_operands(m, owner) } else { is_kernel(m, owner).then_some(&[]) };
    };
    if m.has(op, Traits::ALWAYS_UNIFORM) || m.has(op, Traits::CONSTANT) {
        return Some(&[]);
    }
    m.has(op, Traits::UNIFORM).then(|| m.operands(op))
}
