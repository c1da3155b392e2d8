//! An instruction's operands in wire order, from the operands and attributes of an op or from a list of attributes.
//!
//! The verifier, the writer and the deduction of requirements all read ops through this module.

use smallvec::SmallVec;
use spvlower_ir::{Attr, AttrKind, Module, Op};

use crate::enums::literal_word;
use crate::grammar::{Count, Cursor, Instruction, Kind, Set, Slot};
use crate::types::Pointer;
use crate::{Opcode, StorageClass};

/// One operand of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Item {
    /// The id of the op's operand with this number.
    Operand(usize),
    /// The id of a symbol, a type, a string or a constant.
    Id(Attr),
    /// The id of a 32-bit constant that stands for an enumerant, such as a scope.
    Constant(Kind, u32),
    Word(Kind, u32),
    String(Attr),
    /// A literal as wide as its type, or the list of its words.
    Number(Attr),
}

pub(crate) type Items = SmallVec<[Item; 8]>;

/// The bytes of a string attribute, which need not be UTF-8.
pub(crate) fn bytes(m: &Module, attr: Attr) -> Option<&[u8]> {
    match m.attr_kind(attr) {
        AttrKind::String(name) => Some(m.str(*name).as_bytes()),
        AttrKind::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

/// The attribute that holds the literal parameters of the enumerants in `slot`.
pub(crate) fn parameter_attribute(slot: Slot) -> &'static str {
    match slot.kind {
        Kind::MemoryAccess if slot.name().starts_with("source_") => "source_alignment",
        Kind::MemoryAccess => "alignment",
        _ => "parameters",
    }
}

/// Whether ops of `instruction` keep an operand in the attribute called `name`.
pub(crate) fn holds(instruction: &Instruction, name: &str) -> bool {
    let mut held = instruction.slots().iter().filter(|slot| slot.kind != Kind::IdRef);
    held.any(|&slot| slot.name() == name || parameter_attribute(slot) == name)
}

/// The elements of an array, or any other attribute alone.
pub(crate) fn elements<'a>(m: &'a Module, attr: &'a Attr) -> &'a [Attr] {
    m.as_array(*attr).unwrap_or(std::slice::from_ref(attr))
}

struct Walk<'m> {
    m: &'m Module,
    cursor: Cursor,
    items: Items,
}

impl Walk<'_> {
    fn push(&mut self, slot: Slot, item: Item) -> Result<(), String> {
        let word = if let Item::Word(_, word) = item { word } else { 0 };
        self.items.push(item);
        if self.cursor.advance(word) {
            Ok(())
        } else {
            Err(format!("has an unknown {}, {word}", slot.kind.name()))
        }
    }

    fn push_attr(&mut self, slot: Slot, attr: Attr) -> Result<(), String> {
        let m = self.m;
        let item = match (slot.kind, m.attr_kind(attr)) {
            (kind, AttrKind::Enum(..) | AttrKind::String(_)) if kind.constant_kind().is_some() => {
                kind.constant_kind().and_then(|kind| Some(Item::Constant(kind, literal_word(m, kind, attr)?)))
            }
            (kind, _) if kind.is_id() => Some(Item::Id(attr)),
            (Kind::LiteralString, _) => bytes(m, attr).map(|_| Item::String(attr)),
            (
                Kind::LiteralContextDependentNumber,
                AttrKind::Int(..) | AttrKind::Float(..) | AttrKind::DenseArray(..),
            ) => Some(Item::Number(attr)),
            (kind @ Kind::LiteralSpecConstantOpInteger, &AttrKind::String(name)) => {
                let wrapped = Instruction::index_named(m.str(name)).map(Instruction::at);
                wrapped
                    .filter(|wrapped| wrapped.set == Set::Core)
                    .map(|wrapped| Item::Word(kind, wrapped.opcode.into()))
            }
            (kind, _) => literal_word(m, kind, attr).map(|word| Item::Word(kind, word)),
        };
        let wrong =
            || format!("needs a {} for `{}`, but has {}", slot.kind.name(), slot.name(), m.show_attr(attr));
        self.push(slot, item.ok_or_else(wrong)?)
    }

    fn finish(self) -> Result<Items, String> {
        match self.cursor.missing() {
            Some(slot) if slot.kind == Kind::IdRef => Err(format!("lacks its operand `{}`", slot.name())),
            Some(slot) => Err(format!("lacks its `{}`", slot.name())),
            None => Ok(self.items),
        }
    }
}

/// The items of a list that has one attribute for each.
pub(crate) fn of_list(
    m: &Module,
    slots: &'static [Slot],
    list: impl IntoIterator<Item = Attr>,
) -> Result<Items, String> {
    let mut walk = Walk { m, cursor: Cursor::new(slots), items: Items::new() };
    for attr in list {
        let slot =
            walk.cursor.peek().ok_or_else(|| format!("has an operand too many, {}", m.show_attr(attr)))?;
        walk.push_attr(slot, attr)?;
    }
    walk.finish()
}

/// The items of `op`, which stands for `instruction`.
pub(crate) fn of_op(m: &Module, op: Op, instruction: &Instruction) -> Result<Items, String> {
    let mut walk = Walk { m, cursor: Cursor::new(instruction.slots()), items: Items::new() };
    let mut operands = 0..m.operands(op).len();
    let (mut parameters, mut taken) = ("", 0);
    while let Some(slot) = walk.cursor.peek() {
        let at_parameter = walk.cursor.at_parameter();
        let attr = match slot.kind {
            kind if at_parameter && kind.is_id() => None,
            _ if at_parameter => {
                taken += 1;
                m.attr(op, parameters).and_then(|list| elements(m, &list).get(taken - 1).copied())
            }
            Kind::IdRef => None,
            _ => {
                (parameters, taken) = (parameter_attribute(slot), 0);
                m.attr(op, slot.name())
            }
        };
        match attr {
            Some(list) if slot.count == Count::Any => {
                elements(m, &list).iter().try_for_each(|&attr| walk.push_attr(slot, attr))?;
                break;
            }
            Some(attr) => walk.push_attr(slot, attr)?,
            None if slot.kind.is_id() && !operands.is_empty() => {
                walk.push(slot, Item::Operand(operands.start))?;
                operands.start += 1;
            }
            None if at_parameter && !slot.kind.is_id() => return Err(format!("lacks its `{parameters}`")),
            None => match implied_class(m, op, instruction) {
                Some(class) => walk.push(slot, Item::Word(Kind::StorageClass, class as u32))?,
                None => break,
            },
        }
    }
    let items = walk.finish()?;
    if operands.is_empty() {
        Ok(items)
    } else {
        Err(format!("has {} operands, but takes {}", operands.end, operands.start))
    }
}

/// MLIR leaves out the storage class of this one cast, since the result's type has it.
fn implied_class(m: &Module, op: Op, instruction: &Instruction) -> Option<StorageClass> {
    let result = m.results(op).get(0).filter(|_| instruction.is(Opcode::GenericCastToPtrExplicit))?;
    Some(Pointer::of(m, m.type_of(result))?.class)
}
