//! Writes the ops that the grammar defines, which are nearly all of a module.
//!
//! All ops of one kind with the same attributes share a template, so attributes are read once, not once for each op.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvlower_ir::{AttrKind, Attrs, Op, Type};

use super::annotations::Notes;
use super::section::{Words, first_word, string};
use super::{Writer, Written};
use crate::Opcode;
use crate::grammar::{Instruction, Set, Yields};
use crate::items::{self, Item};

const SLOTS: usize = 128;

/// An instruction without its result and the op's operands.
struct Template {
    tag: u32,
    attrs: Attrs,
    opcode: u16,
    /// The words after the result, with a gap for each of the op's operands.
    words: Words,
    /// Where each operand goes.
    gaps: SmallVec<[usize; 4]>,
    notes: Notes,
    /// Whether what it needs of the target depends on the op's types.
    depends_on_types: bool,
}

pub(super) struct Templates {
    /// The one that was used last, in a slot that its instruction shares with a few others.
    recent: [Option<Rc<Template>>; SLOTS],
    /// By instruction, attributes and number of operands.
    all: FxHashMap<(u32, Attrs, usize), Rc<Template>>,
}

impl Default for Templates {
    fn default() -> Self {
        Templates { recent: [const { None }; SLOTS], all: FxHashMap::default() }
    }
}

impl Writer<'_> {
    #[inline]
    pub(super) fn instruction(&mut self, op: Op, instruction: &'static Instruction) -> Written {
        let (m, operands) = (self.m, self.m.operands(op));
        let key = (m.def(op).tag(), m.attrs_of(op), operands.len());
        let slot = key.0 as usize % SLOTS;
        let template = match self.templates.recent[slot].take() {
            Some(recent) if (recent.tag, recent.attrs, recent.gaps.len()) == key => recent,
            _ => self.template(op, instruction)?,
        };
        let result = m.results(op).get(0);
        let start = self.body.code.0.len();
        self.body.code.0.push(0);
        if instruction.yields == Yields::Value {
            let ty = self.ty(result.map_or(Type::NONE, |result| m.type_of(result)))?;
            self.body.code.0.push(ty);
        }
        if instruction.yields != Yields::Nothing {
            let id = match result {
                Some(result) => self.define(result),
                None => self.fresh(),
            };
            self.body.code.0.push(id);
            self.out.annotate(id, &template.notes)?;
        }
        let first = self.body.code.0.len();
        self.body.code.0.extend_from_slice(&template.words);
        for (&gap, &operand) in template.gaps.iter().zip(operands) {
            self.body.code.0[first + gap] = self.value(operand)?;
        }
        let code = &mut self.body.code.0;
        code[start] = first_word(template.opcode, code.len() - start)?;
        if template.depends_on_types || self.narrow.is_undecided() {
            self.need_for_types(op, instruction)?;
        }
        if instruction.is(Opcode::CopyLogical) || instruction.is(Opcode::GenericCastToPtrExplicit) {
            return self.mend(op, instruction, start);
        }
        self.templates.recent[slot] = Some(template);
        Ok(())
    }

    /// Finishes the two instructions whose words depend on their types.
    #[cold]
    fn mend(&mut self, op: Op, instruction: &Instruction, start: usize) -> Written {
        let m = self.m;
        let (Some(result), Some(&source)) = (m.results(op).get(0), m.operands(op).first()) else {
            return Ok(());
        };
        if !instruction.is(Opcode::CopyLogical) {
            let class = crate::types::storage_class(m, m.type_of(result)).ok_or("it needs a pointer type")?;
            self.body.code.0[start + 4] = class as u32;
        } else if self.ty(m.type_of(result))? == self.ty(m.type_of(source))? {
            // A logical copy needs two types, and equal ones are merged.
            self.body.code.0[start] = first_word(Opcode::CopyObject as u16, 4)?;
        }
        Ok(())
    }

    fn template(&mut self, op: Op, instruction: &'static Instruction) -> Written<Rc<Template>> {
        let (m, attrs) = (self.m, self.m.attrs_of(op));
        let key = (m.def(op).tag(), attrs, m.operands(op).len());
        if let Some(template) = self.templates.all.get(&key) {
            return Ok(template.clone());
        }
        let items = items::of_op(m, op, instruction).map_err(|why| format!("it {why}"))?;
        let (mut words, mut gaps) = (self.extended_prefix(instruction)?, SmallVec::new());
        for item in &items {
            if let Item::Operand(_) = item {
                gaps.push(words.len());
            }
            words.extend(self.encode(std::slice::from_ref(item))?);
        }
        let depends_on_types = self.need_for_operands(instruction, &items)?;
        let notes = self.notes(attrs, Some(instruction), None)?;
        let opcode = if instruction.set == Set::Core { instruction.opcode } else { Opcode::ExtInst as u16 };
        let template = Rc::new(Template { tag: key.0, attrs, opcode, words, gaps, notes, depends_on_types });
        self.templates.all.insert(key, template.clone());
        Ok(template)
    }

    /// For an extended instruction, its set and its number.
    pub(super) fn extended_prefix(&mut self, instruction: &Instruction) -> Written<Words> {
        let Some((_, name)) = Set::EXTENDED.iter().find(|set| set.0 == instruction.set) else {
            return Ok(Words::new());
        };
        let set = self.share(Opcode::ExtInstImport, None, &string(name.as_bytes())?, &Notes::default())?;
        Ok(Words::from_slice(&[set, instruction.opcode.into()]))
    }

    /// The words of `items`, with 0 for an operand of an op.
    pub(super) fn encode(&mut self, items: &[Item]) -> Written<Words> {
        let (m, mut words) = (self.m, Words::new());
        for &item in items {
            match item {
                Item::Operand(_) => words.push(0),
                Item::Id(attr) => words.push(self.id_of(attr)?),
                Item::Constant(kind, word) => {
                    self.need_enumerant(kind, word)?;
                    words.push(self.word(word)?);
                }
                Item::Word(kind, word) => {
                    self.need_enumerant(kind, word)?;
                    words.push(word);
                }
                Item::String(attr) => words.extend(string(items::bytes(m, attr).unwrap_or_default())?),
                Item::Number(attr) => match *m.attr_kind(attr) {
                    AttrKind::Int(ty, number) => words.extend(self.literal(ty, number as u64)),
                    AttrKind::Float(ty, bits) => words.extend(self.literal(ty, bits)),
                    AttrKind::DenseArray(_, ref own) => words.extend(own.iter().map(|&word| word as u32)),
                    _ => return Err("it needs a number".into()),
                },
            }
        }
        Ok(words)
    }
}
