//! Steps through an instruction's operands in wire order, the parameters of its enumerants included.

use smallvec::SmallVec;

use super::{Count, Instruction, Kind, Set, Slot};
use crate::Opcode;

/// Says which operand comes next. Whoever reads or writes an instruction asks it, so they all agree.
pub(crate) struct Cursor {
    slots: &'static [Slot],
    /// Parameters that are still due, the next one last.
    parameters: SmallVec<[Slot; 4]>,
}

impl Cursor {
    pub fn new(slots: &'static [Slot]) -> Self {
        Cursor { slots, parameters: SmallVec::new() }
    }

    /// The next operand, if one more may come.
    pub fn peek(&self) -> Option<Slot> {
        self.parameters.last().or(self.slots.first()).copied()
    }

    /// Whether the next operand is a parameter of an enumerant.
    pub fn at_parameter(&self) -> bool {
        !self.parameters.is_empty()
    }

    /// The next operand, if the instruction cannot end before it.
    pub fn missing(&self) -> Option<Slot> {
        self.peek().filter(|slot| slot.count == Count::One)
    }

    /// Passes the next operand. `word` is its value if it is a one-word literal.
    ///
    /// Returns false if that is an enumerant that the grammar lacks, after which nothing can be decoded.
    pub fn advance(&mut self, word: u32) -> bool {
        let Some(slot) = self.peek() else { return false };
        if slot.count != Count::Any && self.parameters.pop().is_none() {
            self.slots = &self.slots[1..];
        }
        if slot.kind == Kind::LiteralSpecConstantOpInteger {
            let wrapped =
                Instruction::find(Set::Core, word).filter(|wrapped| !wrapped.is(Opcode::SpecConstantOp));
            self.slots = wrapped.map_or(&[], Instruction::slots);
            return wrapped.is_some();
        }
        if slot.kind.is_enumeration() {
            let below = self.parameters.len();
            for part in slot.kind.parts(word) {
                match part {
                    Some(enumerant) => self.parameters.extend_from_slice(enumerant.parameters()),
                    None if word == 0 && slot.kind.category() == super::Category::BitEnum => {}
                    None => return false,
                }
            }
            self.parameters[below..].reverse();
        }
        true
    }
}
