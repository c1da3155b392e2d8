//! Decodes operands by the grammar, into attributes or into the operands of an op.

use smallvec::SmallVec;
use spvlower_ir::{Attr, AttrKind, Cursor as Place, Op, Params, Result, Type, Value};

use super::Reader;
use super::binary::Inst;
use super::ids::{Id, Literal, Meaning};
use crate::enums::literal_attr;
use crate::grammar::{Cursor, Instruction, Kind, Set, Slot};
use crate::instruction::{def_in, takes_only_values};
use crate::{Opcode, Operand};

/// One operand, as the binary has it.
#[derive(Clone, Copy)]
enum Raw {
    /// The kind is `IdRef` unless an attribute may hold what the id stands for.
    Id(Kind, Id),
    Word(Kind, u32),
    /// A string, or a number of any width.
    Text(Attr),
}

impl<'b> Reader<'b> {
    fn decode(&mut self, slots: &'static [Slot], mut words: &[u32]) -> Result<SmallVec<[Raw; 8]>> {
        let (mut cursor, mut operands) = (Cursor::new(slots), SmallVec::new());
        while let [word, ..] = *words {
            let Some(Slot { kind, .. }) = cursor.peek() else {
                return Err(self.error(format!("the instruction has {} words too many", words.len())));
            };
            let (operand, length) = match kind {
                Kind::LiteralString => self.string(words).map(|(text, length)| (Raw::Text(text), length))?,
                Kind::LiteralContextDependentNumber => {
                    let words = words.iter().map(|&word| i64::from(word.cast_signed()));
                    let length = words.len();
                    (Raw::Text(self.m.intern_attr(AttrKind::DenseArray(Type::I32, words.collect()))), length)
                }
                _ if kind.is_id() => {
                    (Raw::Id(if cursor.at_parameter() { Kind::IdRef } else { kind }, word), 1)
                }
                _ => (Raw::Word(kind, word), 1),
            };
            if !cursor.advance(word) {
                return Err(self.error(format!("{word} is no known {}", kind.name())));
            }
            operands.push(operand);
            words = &words[length..];
        }
        match cursor.missing() {
            Some(slot) => Err(self.error(format!("the instruction lacks its operand `{}`", slot.name()))),
            None => Ok(operands),
        }
    }

    /// The string that starts `words`, and how many of them it takes.
    pub(super) fn string(&mut self, words: &[u32]) -> Result<(Attr, usize)> {
        let end = words
            .iter()
            .position(|word| word.to_le_bytes().contains(&0))
            .map_or(words.len(), |last| last + 1);
        let bytes: SmallVec<[[u8; 4]; 16]> = words[..end].iter().map(|word| word.to_le_bytes()).collect();
        let bytes = bytes.as_flattened().split(|&byte| byte == 0).next().unwrap_or_default();
        let length = bytes.len() / 4 + 1;
        if length > words.len() {
            return Err(self.error("a string runs to the end of the instruction, with no zero byte"));
        }
        let text = match str::from_utf8(bytes) {
            Ok(text) => self.m.string_attr(text),
            Err(_) => self.m.intern_attr(AttrKind::Bytes(bytes.into())),
        };
        Ok((text, length))
    }

    /// An attribute for each operand, as in a `spirv.mlir.declare`.
    pub(super) fn attributes(&mut self, slots: &'static [Slot], words: &[u32]) -> Result<Params> {
        let operands = self.decode(slots, words)?;
        let convert = |operand| match operand {
            Raw::Id(_, id) => self.attribute(id),
            Raw::Word(Kind::LiteralSpecConstantOpInteger, opcode) => {
                let name = Instruction::find(Set::Core, opcode).map_or("", Instruction::short_name);
                Ok(self.m.string_attr(name))
            }
            Raw::Word(kind, word) => Ok(literal_attr(&mut self.m, kind, word)),
            Raw::Text(attr) => Ok(attr),
        };
        operands.into_iter().map(convert).collect()
    }

    /// The grammar and the operands of `inst`. For a set that is known, they are those of the extended instruction.
    #[inline]
    pub(super) fn unwrap_extended(&mut self, inst: Inst<'b>) -> Result<(&'static Instruction, &'b [u32])> {
        if let (Opcode::ExtInst, &[set, number, ref operands @ ..]) = (inst.opcode, inst.operands)
            && let Meaning::Set(set) = self.meaning(set)?
        {
            let unknown = || self.error(format!("the extended set has no instruction {number}"));
            return Ok((Instruction::find(set, number).ok_or_else(unknown)?, operands));
        }
        Ok((inst.info, inst.operands))
    }

    /// Makes the op for `instruction` at `place`. Also says which words are plain values, if the others are settled
    /// by themselves.
    pub(super) fn build(
        &mut self,
        place: Place,
        instruction: &'static Instruction,
        result: Option<Type>,
        words: &[u32],
    ) -> Result<(Op, Option<SmallVec<[bool; 8]>>)> {
        let def = def_in(instruction.set, instruction.opcode.into());
        if takes_only_values(def, words.len()) {
            let values = self.values(words)?;
            let op = self.builder(place).op(def, &values, result.as_slice(), spvlower_ir::Attrs::EMPTY);
            return Ok((op, Some(SmallVec::from_elem(true, words.len()))));
        }
        let (mut operands, mut is_value) = (SmallVec::<[Operand; 8]>::new(), SmallVec::new());
        for raw in self.decode(instruction.slots(), words)? {
            let operand = match raw {
                Raw::Id(Kind::IdType, id) => Operand::Type(self.ty(id)?),
                Raw::Id(kind, id) => match self.enumerant(kind, id) {
                    Some(word) => Operand::Literal(word),
                    None => Operand::Id(self.value(id)?),
                },
                Raw::Word(_, word) => Operand::Literal(word),
                Raw::Text(attr) => Operand::String(attr),
            };
            operands.push(operand);
            is_value.extend(match (raw, operand) {
                (Raw::Id(Kind::IdRef, _), _) => Some(true),
                (_, Operand::Id(_) | Operand::String(_)) => None,
                _ => Some(false),
            });
        }
        let op = crate::instruction(&mut self.builder(place), def, result, &operands);
        Ok((op, (is_value.len() == words.len()).then_some(is_value)))
    }

    #[inline]
    pub(super) fn values(&mut self, ids: &[Id]) -> Result<SmallVec<[Value; 8]>> {
        let mut values = SmallVec::new();
        for &id in ids {
            values.push(self.value(id)?);
        }
        Ok(values)
    }

    /// The enumerant that `id` stands for, if it is a plain constant and an attribute can spell it.
    fn enumerant(&self, kind: Kind, id: Id) -> Option<u32> {
        let kind = kind.constant_kind()?;
        let Meaning::Constant(Literal { ty, value, .. }) = self.ids.peek(id)? else { return None };
        let word = self.m.as_int(value).filter(|_| self.m.int_width(ty) == Some(32))? as u32;
        kind.is_in_mlir(word).then_some(word)
    }
}
