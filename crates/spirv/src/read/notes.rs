//! Decorations and names. The binary lists them before their targets, so they wait here, sorted by target.

use std::ops::Range;

use spvlower_ir::{Attrs, Result};

use super::Reader;
use super::binary::Inst;
use super::ids::Id;
use crate::decoration::{Gathered, UNNAMED};
use crate::grammar::{Instruction, Kind};
use crate::{Opcode, items};

/// A decoration or a name.
#[derive(Clone, Copy)]
struct Note {
    target: Id,
    member: Option<u32>,
    /// The offset of its instruction.
    at: u32,
}

pub(super) struct Notes {
    all: Vec<Note>,
    /// The group, and the note without its decoration, for each target of a decoration group.
    grouped: Vec<(Id, Note)>,
}

impl Notes {
    pub fn new() -> Self {
        Self { all: Vec::with_capacity(64), grouped: Vec::new() }
    }

    fn of(&self, target: Id, member: Option<u32>) -> Range<usize> {
        let key = |note: &Note| (note.target, note.member);
        let start = self.all.partition_point(|note| key(note) < (target, member));
        start..start + self.all[start..].iter().take_while(|note| key(note) == (target, member)).count()
    }

    fn sort(&mut self) {
        self.all.sort_by_key(|note| (note.target, note.member));
    }
}

impl Reader<'_> {
    /// Groups may stand for this many decorations for each word of the binary.
    const MOST_NOTES_PER_WORD: usize = 16;

    /// Keeps `inst` if it is a decoration or a name, and says whether it is.
    pub(super) fn add_notes(&mut self, inst: Inst<'_>) -> Result<bool> {
        use Opcode::*;
        let note = |target, member| Note { target, member, at: inst.at as u32 };
        let Notes { all, grouped } = &mut self.notes;
        match (inst.opcode, inst.operands) {
            (Name | Decorate | DecorateId | DecorateString, &[target, _, ..]) => all.push(note(target, None)),
            (
                MemberName | MemberDecorate | MemberDecorateString | MemberDecorateIdEXT,
                &[target, member, _, ..],
            ) => {
                all.push(note(target, Some(member)));
            }
            (GroupDecorate, &[group, ref targets @ ..]) => {
                grouped.extend(targets.iter().map(|&target| (group, note(target, None))));
            }
            (GroupMemberDecorate, &[group, ref pairs @ ..]) if pairs.len().is_multiple_of(2) => {
                grouped.extend(pairs.chunks_exact(2).map(|pair| (group, note(pair[0], Some(pair[1])))));
            }
            (DecorationGroup, _) => {}
            (Name | MemberName, _) => return Err(self.error(format!("{inst} lacks an operand"))),
            _ if inst.info.class == crate::grammar::Class::Annotation => {
                return Err(self.error(format!("{inst} lacks an operand")));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives the decorations of each group to its targets, and checks that every target exists.
    pub(super) fn sort_notes(&mut self) -> Result<()> {
        self.notes.sort();
        let mut copies = Vec::new();
        for (group, member) in std::mem::take(&mut self.notes.grouped) {
            self.at = member.at as usize;
            if self.definition(group)?.opcode != Opcode::DecorationGroup {
                return Err(self.misused(group, "a decoration group"));
            }
            copies.extend(
                self.notes.all[self.notes.of(group, None)].iter().map(|note| Note { at: note.at, ..member }),
            );
            if copies.len() > Self::MOST_NOTES_PER_WORD * self.binary.words.len() {
                let most = Self::MOST_NOTES_PER_WORD;
                return Err(self.error(format!(
                    "groups stand for more than {most} decorations a word, which is the limit"
                )));
            }
        }
        copies.retain(|note| self.binary.words[note.at as usize] & 0xffff != Opcode::Name as u32);
        self.notes.all.extend(copies);
        self.notes.sort();
        for index in 0..self.notes.all.len() {
            let Note { target, member, at } = self.notes.all[index];
            self.at = at as usize;
            let defined = self.definition(target)?;
            let members = if defined.opcode == Opcode::TypeStruct { defined.operands.len() } else { 0 };
            if let Some(member) = member.filter(|&member| member as usize >= members) {
                return Err(self.error(format!("%{target} has no member {member}")));
            }
            self.ids.entry(target).has_notes = true;
        }
        Ok(())
    }

    /// The decorations and names of `id`, or of its member. `holder` is the instruction whose op will have them.
    pub(super) fn gather(
        &mut self,
        id: Id,
        member: Option<u32>,
        holder: Option<&Instruction>,
    ) -> Result<Gathered> {
        let (mut gathered, user) = (Gathered::default(), self.at);
        for index in if self.ids.get(id).has_notes { self.notes.of(id, member) } else { 0..0 } {
            let inst = self.visit(self.notes.all[index].at as usize)?;
            let skipped = 1 + usize::from(inst.info.short_name().starts_with("Member"));
            let words = &inst.operands[skipped..];
            if matches!(inst.opcode, Opcode::Name | Opcode::MemberName) {
                gathered.names.extend(self.name_in(words)?);
                continue;
            }
            let decoration =
                self.case(Kind::Decoration, words[0], |word| Kind::Decoration.enumerant(word))?;
            let parameters = self.attributes(decoration.parameters(), &words[1..])?;
            let is_taken =
                holder.is_some_and(|holder| items::holds(holder, crate::decoration::attribute(decoration)));
            gathered.add(&mut self.m, decoration, &parameters, is_taken);
        }
        self.at = user;
        Ok(gathered)
    }

    fn name_in(&mut self, words: &[u32]) -> Result<Option<spvlower_ir::Attr>> {
        match self.string(words)? {
            (_, length) if length < words.len() => Err(self.error("the instruction goes on after its name")),
            (name, _) => Ok((self.m.as_str(name) != Some("")).then_some(name)),
        }
    }

    /// The first name of `id`, if it is text. This reads none of its decorations, which may refer to anything.
    pub(super) fn first_name(&mut self, id: Id) -> Result<Option<String>> {
        for index in if self.ids.get(id).has_notes { self.notes.of(id, None) } else { 0..0 } {
            let inst = self.binary.instruction(self.notes.all[index].at as usize)?;
            if inst.opcode == Opcode::Name
                && let Some(name) = self.name_in(&inst.operands[1..])?
            {
                return Ok(self.m.as_str(name).map(String::from));
            }
        }
        Ok(None)
    }

    /// The decorations and names of `id` as attributes.
    #[inline]
    pub(super) fn annotations(&mut self, id: Id, holder: Option<&Instruction>) -> Result<Attrs> {
        if self.ids.get(id).has_notes { self.noted(id, holder) } else { Ok(Attrs::EMPTY) }
    }

    #[inline(never)]
    fn noted(&mut self, id: Id, holder: Option<&Instruction>) -> Result<Attrs> {
        Ok(self.gather(id, None, holder)?.finish(&mut self.m))
    }

    /// As [`annotations`](Self::annotations), without a name that `own` already gives it.
    pub(super) fn annotations_of_symbol(&mut self, id: Id, own: Option<spvlower_ir::Name>) -> Result<Attrs> {
        let mut gathered = self.gather(id, None, None)?;
        if let [only] = gathered.names[..]
            && own.is_some_and(|own| {
                self.m.read_attr(only) == Some(own) && !self.m.str(own).starts_with(UNNAMED)
            })
        {
            gathered.names.clear();
        }
        Ok(gathered.finish(&mut self.m))
    }

    /// Adds `attrs` to those of `op`.
    #[inline]
    pub(super) fn attach(&mut self, op: spvlower_ir::Op, attrs: Attrs) {
        if attrs != Attrs::EMPTY {
            let mut all = smallvec::SmallVec::<[_; 8]>::from_slice(self.m.entries(attrs));
            all.extend_from_slice(self.m.entries(self.m.attrs_of(op)));
            let all = self.m.intern_attrs(&mut all);
            self.m.set_attrs(op, all);
        }
    }
}
