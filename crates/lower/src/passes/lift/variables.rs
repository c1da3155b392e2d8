//! What must get from one block to another, held as variables whose values can be rolled back.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spvlower_ir::Value;

use super::plan::Goal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    /// A value of the source, for the blocks that use it.
    Value(Value),
    /// What an edge passes to this block argument.
    Incoming(Value),
    /// Whether control is heading for a goal. It is false until it is set.
    Flag(Goal),
}

/// The last value that each of some variables was given, in a fixed order.
pub(super) type Changes = IndexMap<Variable, Value, FxBuildHasher>;

#[derive(Default)]
pub(super) struct Variables {
    slots: FxHashMap<Variable, Slot>,
    /// Each change, with the value that it replaced.
    log: Vec<(Variable, Option<Value>)>,
}

#[derive(Default)]
struct Slot {
    value: Option<Value>,
    /// How many reads are still to be emitted. With none the variable is dead.
    reads: usize,
}

impl Variables {
    /// Announces one more read.
    pub fn expect(&mut self, variable: Variable) {
        self.slots.entry(variable).or_default().reads += 1;
    }

    pub fn is_live(&self, variable: Variable) -> bool {
        self.slots.get(&variable).is_some_and(|slot| slot.reads > 0)
    }

    /// The value, without counting a read.
    pub fn peek(&self, variable: Variable) -> Option<Value> {
        self.slots.get(&variable)?.value
    }

    pub fn read(&mut self, variable: Variable) -> Option<Value> {
        let slot = self.slots.get_mut(&variable)?;
        slot.reads = slot.reads.saturating_sub(1);
        slot.value
    }

    pub fn set(&mut self, variable: Variable, value: impl Into<Option<Value>>) {
        if let Some(slot) = self.slots.get_mut(&variable).filter(|slot| slot.reads > 0) {
            self.log.push((variable, std::mem::replace(&mut slot.value, value.into())));
        }
    }

    /// A point to [roll back](Self::roll_back) to.
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Undoes the changes since `mark`, and returns those of live variables.
    pub fn roll_back(&mut self, mark: usize) -> Changes {
        let changed =
            self.log[mark..].iter().map(|change| change.0).filter(|&variable| self.is_live(variable));
        let changes = changed.filter_map(|variable| Some((variable, self.peek(variable)?))).collect();
        for (variable, old) in self.log.drain(mark..).rev() {
            self.slots.entry(variable).or_default().value = old;
        }
        changes
    }
}
