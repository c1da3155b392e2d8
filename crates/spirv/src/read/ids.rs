//! What each id stands for.

use rustc_hash::FxHashMap;
use spvlower_ir::{Attr, Attrs, Name, Result, Type, Value};

use super::Reader;
use super::binary::{Binary, Inst};
use crate::Opcode;
use crate::grammar::Set;

pub(super) type Id = u32;

/// The meaning of an id that is defined outside functions.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// Its definition is yet to be read.
    Unread,
    /// Its definition is being read.
    Pending,
    Type(Type),
    String(Attr),
    /// An extended set whose instructions are ops.
    Set(Set),
    Constant(Literal),
    /// An instruction that functions hold as an op, and that is declared only if something else refers to it.
    Inline(Inline),
    Symbol(Symbol),
}

/// A constant that is spelled out wherever it is used.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub ty: Type,
    /// As in a `spirv.Constant`.
    pub value: Attr,
    pub names: Attrs,
    /// How many numbers it takes to spell it.
    pub size: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Inline {
    pub ty: Type,
    /// What a `spirv.EXT.ConstantCompositeReplicate` repeats. A `spirv.SpecConstantOperation` has none.
    pub repeated: Option<Attr>,
    /// How many instructions deep it is.
    pub height: u8,
    pub declared: Option<Name>,
}

#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub name: Name,
    /// Its op and the type of its value, once its definition has been read.
    pub held: Option<(Holder, Type)>,
}

/// The kind of op that holds a symbol.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Variable,
    SpecScalar,
    SpecComposite,
    Other,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// The offset of its definition, or 0.
    pub at: u32,
    /// The offset of the function in which it is `value`, or the label of block number `index`.
    pub function: u32,
    pub value: Option<Value>,
    /// For a global, its place among the meanings.
    pub index: u32,
    pub is_global: bool,
    pub has_notes: bool,
}

pub(super) struct Ids {
    bound: Id,
    /// For the ids that a binary of this size would have if it skipped none.
    dense: Vec<Entry>,
    sparse: FxHashMap<Id, Entry>,
    meanings: Vec<Meaning>,
}

impl Ids {
    pub fn new(binary: &Binary<'_>) -> Self {
        let (mut dense, count) = (Vec::new(), (binary.bound() as usize).min(binary.words.len() / 2));
        spvlower_ir::reserve(&mut dense, count);
        dense.resize(count, Entry::default());
        Ids { bound: binary.bound(), dense, sparse: FxHashMap::default(), meanings: Vec::new() }
    }

    #[inline]
    pub fn get(&self, id: Id) -> &Entry {
        match self.dense.get(id as usize) {
            Some(entry) => entry,
            None => self.get_sparse(id),
        }
    }

    #[cold]
    fn get_sparse(&self, id: Id) -> &Entry {
        const UNDEFINED: Entry =
            Entry { at: 0, function: 0, value: None, index: 0, is_global: false, has_notes: false };
        self.sparse.get(&id).unwrap_or(&UNDEFINED)
    }

    #[inline]
    pub fn entry(&mut self, id: Id) -> &mut Entry {
        self.dense.get_mut(id as usize).unwrap_or_else(|| self.sparse.entry(id).or_default())
    }

    #[inline]
    pub fn define(&mut self, id: Id, at: usize, is_global: bool) -> Result<(), String> {
        if id == 0 || id >= self.bound {
            return Err(format!("%{id} is outside the ids from 1 to the header's bound, {}", self.bound));
        }
        let index = self.meanings.len() as u32;
        match self.entry(id) {
            entry @ Entry { at: 0, .. } => *entry = Entry { at: at as u32, index, is_global, ..*entry },
            Entry { at, .. } => return Err(format!("%{id} was already defined at word {at}")),
        }
        if is_global {
            self.meanings.push(Meaning::Unread);
        }
        Ok(())
    }

    /// What is known of `id` so far, if it is a global.
    #[inline]
    pub fn peek(&self, id: Id) -> Option<Meaning> {
        let entry = self.get(id);
        entry.is_global.then(|| self.meanings[entry.index as usize])
    }

    pub fn has_inline(&self) -> bool {
        self.meanings.iter().any(|meaning| matches!(meaning, Meaning::Inline(_)))
    }

    /// Gives a global its meaning.
    pub fn set(&mut self, id: Id, meaning: Meaning) {
        let index = self.get(id).index;
        self.meanings[index as usize] = meaning;
    }
}

impl<'b> Reader<'b> {
    /// Only decorations and entry points refer to later types and constants, so no sound chain is long.
    const MOST_WAITING: usize = 32;

    /// The instruction that defines `id`.
    pub(super) fn definition(&self, id: Id) -> Result<Inst<'b>> {
        match self.ids.get(id).at {
            0 => Err(self.error(format!("%{id} is not defined"))),
            at => self.binary.instruction(at as usize),
        }
    }

    /// The meaning of a global. One that is defined later is read now or, if it is a symbol, only given its name.
    #[inline]
    pub(super) fn meaning(&mut self, id: Id) -> Result<Meaning> {
        match self.ids.peek(id) {
            Some(Meaning::Unread | Meaning::Pending) | None => self.look_ahead(id),
            Some(meaning) => Ok(meaning),
        }
    }

    #[cold]
    fn look_ahead(&mut self, id: Id) -> Result<Meaning> {
        use Opcode::*;
        let inst = self.definition(id)?;
        let keeps_its_place = matches!(inst.opcode, Function | Variable | UntypedVariableKHR | GraphARM)
            || matches!(inst.opcode, ExtInst | ExtInstWithForwardRefsKHR);
        match self.ids.peek(id) {
            None => return Err(self.error(format!("%{id} belongs to a function, and cannot be used here"))),
            Some(_) if keeps_its_place => drop(self.symbol(id)?),
            Some(Meaning::Unread) if self.depth < Self::MOST_WAITING => {
                let user = std::mem::replace(&mut self.at, inst.at);
                self.depth += 1;
                self.global(inst)?;
                (self.at, self.depth) = (user, self.depth - 1);
            }
            Some(_) => {}
        }
        match self.ids.peek(id) {
            Some(Meaning::Unread | Meaning::Pending) | None => {
                Err(self.error(format!("%{id} is used before it is defined")))
            }
            Some(meaning) => Ok(meaning),
        }
    }

    #[inline(always)]
    pub(super) fn ty(&mut self, id: Id) -> Result<Type> {
        match self.ids.peek(id) {
            Some(Meaning::Type(ty)) => Ok(ty),
            _ => self.later_type(id),
        }
    }

    #[cold]
    fn later_type(&mut self, id: Id) -> Result<Type> {
        match self.meaning(id)? {
            Meaning::Type(ty) => Ok(ty),
            _ => Err(self.misused(id, "a type")),
        }
    }

    /// The attribute that stands for a global, as in a `spirv.mlir.declare`.
    pub(super) fn attribute(&mut self, id: Id) -> Result<Attr> {
        let name = match self.meaning(id)? {
            Meaning::Type(_) => return self.part(id).map(|ty| self.m.to_attr(ty)),
            Meaning::String(text) => return Ok(text),
            Meaning::Constant(Literal { ty, value, .. }) if self.m.attr_type(value) == Some(ty) => {
                return Ok(value);
            }
            Meaning::Constant(Literal { ty, value, .. }) => {
                let ty = self.m.to_attr(ty);
                return Ok(self.m.array_attr(&[ty, value]));
            }
            Meaning::Inline(inline) => self.declare_inline(id, inline)?,
            Meaning::Symbol(symbol) => symbol.name,
            Meaning::Set(_) | Meaning::Unread | Meaning::Pending => {
                return Err(self.misused(id, "an operand"));
            }
        };
        Ok(self.m.to_attr(spvlower_ir::def::SymbolRef(name)))
    }
}
