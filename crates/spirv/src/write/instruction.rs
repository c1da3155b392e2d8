//! Writes the ops that the grammar defines, which are nearly all of a module.
//!
//! All ops of one kind with the same attributes share a template, so attributes are read once, not once for each op.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvlower_ir::{AttrKind, Attrs, Op, SideTable, Type};

use super::annotations::Notes;
use super::section::{Words, first_word, string};
use super::{Writer, Written};
use crate::Opcode;
use crate::grammar::{Instruction, Set, Yields};
use crate::instruction::takes_only_values;
use crate::items::{self, Item};

/// An instruction without its result and the op's operands.
struct Template {
    instruction: &'static Instruction,
    attrs: Attrs,
    /// Its length and its opcode.
    first_word: u32,
    /// The words after the result, with a gap for each of the op's operands.
    words: Words,
    /// Where each operand goes.
    gaps: SmallVec<[usize; 4]>,
    notes: Notes,
    /// Whether its words are just the op's operands, as most are.
    is_plain: bool,
    /// Whether what it needs of the target depends on the op's types.
    depends_on_types: bool,
}

pub(super) struct Templates {
    /// By kind of op, the one that was used last.
    recent: SideTable<Option<Rc<Template>>>,
    /// By kind of op, attributes and number of operands.
    all: FxHashMap<(usize, Attrs, usize), Rc<Template>>,
}

impl Default for Templates {
    fn default() -> Self {
        Self {
            recent: SideTable::default(),
            all: FxHashMap::with_capacity_and_hasher(56, Default::default()),
        }
    }
}

impl Writer<'_> {
    /// Writes `op` if it is like the last of its kind, and says whether it is.
    #[inline(always)]
    pub(super) fn repeat_instruction(&mut self, op: Op) -> Written<bool> {
        let m = self.m;
        let Some(Some(recent)) = self.templates.recent.get(m.def(op).index()) else { return Ok(false) };
        if recent.attrs != m.attrs_of(op) || recent.gaps.len() != m.operands(op).len() {
            return Ok(false);
        }
        let template = Rc::clone(recent);
        self.line(op)?;
        self.fill_in(&template, op).map(|()| true)
    }

    #[inline(never)]
    pub(super) fn instruction(&mut self, op: Op, instruction: &'static Instruction) -> Written {
        let (template, start) = (self.template(op, instruction)?, self.body.code.0.len());
        self.fill_in(&template, op)?;
        if instruction.is(Opcode::CopyLogical) || instruction.is(Opcode::GenericCastToPtrExplicit) {
            return self.mend(op, instruction, start);
        }
        *self.templates.recent.entry(self.m.def(op).index()) = Some(template);
        Ok(())
    }

    #[inline(always)]
    fn fill_in(&mut self, template: &Template, op: Op) -> Written {
        let (m, yields) = (self.m, template.instruction.yields);
        let (operands, result) = (m.operands(op), m.results(op).get(0));
        if yields == Yields::Nothing {
            self.body.code.0.push(template.first_word);
        } else {
            let ty = result.map_or(Type::NONE, |result| m.type_of(result));
            let ty = (yields == Yields::Value).then(|| self.ty(ty)).transpose()?;
            let id = match result {
                Some(result) => self.define(result),
                None => self.fresh(),
            };
            match ty {
                Some(ty) => self.body.code.0.extend([template.first_word, ty, id]),
                None => self.body.code.0.extend([template.first_word, id]),
            }
            if !template.notes.is_empty() {
                self.out.annotate(id, &template.notes)?;
            }
        }
        if template.is_plain {
            for &operand in operands {
                let id = self.value(operand)?;
                self.body.code.0.push(id);
            }
        } else {
            let first = self.body.code.0.len();
            self.body.code.0.extend_from_slice(&template.words);
            for (&gap, &operand) in template.gaps.iter().zip(operands) {
                self.body.code.0[first + gap] = self.value(operand)?;
            }
        }
        if template.depends_on_types || self.out.narrow.is_undecided() {
            self.need_for_types(op, template.instruction)?;
        }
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
        let key = (m.def(op).index(), attrs, m.operands(op).len());
        if let Some(template) = self.templates.all.get(&key) {
            return Ok(template.clone());
        }

        let items = match takes_only_values(m.def(op), key.2) {
            true => (0..key.2).map(Item::Operand).collect(),
            false => items::of_op(m, op, instruction).map_err(|why| format!("it {why}"))?,
        };
        let (mut words, mut gaps) = (self.extended_prefix(instruction)?, SmallVec::new());
        for item in &items {
            if let Item::Operand(_) = item {
                gaps.push(words.len());
                words.push(0);
            } else {
                words.extend(self.encode(std::slice::from_ref(item))?);
            }
        }
        let depends_on_types = self.need_for_operands(instruction, &items)?;
        let notes = self.notes(attrs, Some(instruction), None)?;
        let opcode = if instruction.set == Set::Core { instruction.opcode } else { Opcode::ExtInst as u16 };
        let first_word = first_word(opcode, 1 + instruction.yields.words() + words.len())?;
        let is_plain = gaps.len() == words.len() && gaps.len() == m.operands(op).len();
        let template = Rc::new(Template {
            instruction,
            attrs,
            first_word,
            words,
            gaps,
            notes,
            is_plain,
            depends_on_types,
        });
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
