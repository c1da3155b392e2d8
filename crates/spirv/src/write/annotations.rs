//! Writes decorations and names.

use std::rc::Rc;

use spvlower_ir::{Attrs, Name, NamedAttr, SYMBOL_NAME};

use super::section::{Words, string};
use super::{Id, Writer, Written};
use crate::decoration::{Annotations, UNNAMED};
use crate::grammar::Instruction;
use crate::items::{self, Item};
use crate::{Decoration, Opcode, Version};

/// The attributes of a symbol, but for its name.
pub(super) type SymbolAttrs = smallvec::SmallVec<[NamedAttr; 6]>;

/// Encoded decorations and names that lack only their target: each an opcode and the operands after the target.
#[derive(Default)]
pub(super) struct Notes(Vec<(Opcode, Words)>);

impl Notes {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push(&mut self, decoration: Decoration, value: u32) {
        self.0.push((Opcode::Decorate, Words::from_slice(&[decoration as u32, value])));
    }

    /// Adds those of a struct's member.
    pub fn extend_with_member(&mut self, index: u32, member: Notes) {
        self.0.extend(member.0.into_iter().map(|(opcode, mut words)| {
            words.insert(0, index);
            let opcode = match opcode {
                Opcode::Name => Opcode::MemberName,
                Opcode::DecorateString => Opcode::MemberDecorateString,
                Opcode::DecorateId => Opcode::MemberDecorateIdEXT,
                _ => Opcode::MemberDecorate,
            };
            (opcode, words)
        }));
    }

    /// Words that tell these notes from any others.
    pub fn key(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|(opcode, words)| {
            [*opcode as u32, words.len() as u32].into_iter().chain(words.iter().copied())
        })
    }
}

impl Writer<'_> {
    /// The [`notes`](Self::notes) of a symbol. Without names, symbols that differ only in theirs have the same.
    pub(super) fn symbol_notes(&mut self, attrs: Attrs, symbol: Option<Name>) -> Written<Rc<Notes>> {
        let m = self.m;
        if self.options.names {
            return self.notes(attrs, None, symbol).map(Rc::new);
        }
        let key: SymbolAttrs =
            m.entries(attrs).iter().filter(|entry| m.str(entry.name) != SYMBOL_NAME).copied().collect();
        if let Some(notes) = self.symbols.notes.get(&key) {
            return Ok(Rc::clone(notes));
        }
        let notes = Rc::new(self.notes(attrs, None, None)?);
        self.symbols.notes.insert(key, Rc::clone(&notes));
        Ok(notes)
    }

    /// The notes in `attrs`, which belong to an op of `instruction`. `symbol` is the name if they state none.
    pub(super) fn notes(
        &mut self,
        attrs: Attrs,
        instruction: Option<&Instruction>,
        symbol: Option<Name>,
    ) -> Written<Notes> {
        let m = self.m;
        if attrs == Attrs::EMPTY && symbol.is_none() {
            return Ok(Notes::default());
        }
        let found = Annotations::of(m, attrs, instruction).map_err(|why| format!("it {why}"))?;
        let mut notes = Notes::default();
        for decoration in &found.decorations {
            let opcode = self.decorating_opcode(decoration);
            self.need_instruction(Instruction::core(opcode))?;
            notes.0.push((opcode, self.encode(decoration)?));
        }
        if self.options.names {
            let symbol = symbol.map(|name| m.str(name)).filter(|name| !name.starts_with(UNNAMED));
            let stated = found.names.iter().filter_map(|&name| items::bytes(m, name));
            for name in stated.chain(symbol.filter(|_| found.names.is_empty()).map(str::as_bytes)) {
                notes.0.push((Opcode::Name, string(name)?));
            }
        }
        Ok(notes)
    }

    fn decorating_opcode(&self, decoration: &[Item]) -> Opcode {
        let has_string_form = || {
            let is_enough = |name: &String| name.starts_with("SPV_GOOGLE_");
            (self.stated.as_ref())
                .is_none_or(|vce| vce.version >= Version::V1_4 || vce.extensions.iter().any(is_enough))
        };
        let wants_it =
            |word| [Decoration::UserSemantic as u32, Decoration::UserTypeGOOGLE as u32].contains(word);
        match decoration {
            [Item::Word(_, word), Item::String(_)] if wants_it(word) && has_string_form() => {
                Opcode::DecorateString
            }
            _ if decoration.iter().any(|item| matches!(item, Item::Id(_) | Item::Constant(..))) => {
                Opcode::DecorateId
            }
            _ => Opcode::Decorate,
        }
    }

    pub(super) fn annotate(&mut self, target: Id, notes: &Notes) -> Written {
        self.out.annotate(target, notes)
    }
}

impl super::Output {
    #[inline]
    pub(super) fn annotate(&mut self, target: Id, notes: &Notes) -> Written {
        for (opcode, words) in &notes.0 {
            let is_name = matches!(opcode, Opcode::Name | Opcode::MemberName);
            let section = if is_name { &mut self.names } else { &mut self.decorations };
            section.put_parts(*opcode as u16, &[&[target], words])?;
        }
        Ok(())
    }
}
