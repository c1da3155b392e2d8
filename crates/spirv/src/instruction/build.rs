//! Builds the op for any instruction from its operands in wire order.

use smallvec::SmallVec;
use spvlower_ir::{Attr, Attrs, Builder, Module, NamedAttr, Op, OpDef, Params, Type, Value};

use super::instruction_of;
use crate::Opcode;
use crate::enums::literal_attr;
use crate::grammar::{Count, Cursor, Instruction, Kind};
use crate::items::parameter_attribute;
use crate::ops::{Constant, IdOf};

/// An operand of an instruction. Values, numbers, types and enumerants convert to it with `into`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// An SSA value.
    Id(Value),
    /// A number, an enumerant or a mask. Where the instruction wants an id, it is a 32-bit constant.
    Literal(u32),
    /// A type, where the instruction wants one.
    Type(Type),
    /// A string attribute.
    String(Attr),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Operand::Id(value)
    }
}

impl From<u32> for Operand {
    fn from(word: u32) -> Self {
        Operand::Literal(word)
    }
}

impl From<Type> for Operand {
    fn from(ty: Type) -> Self {
        Operand::Type(ty)
    }
}

/// Builds the op `def`, which [`op`](crate::op), [`gl`](crate::gl) or [`cl`](crate::cl) gave, from the operands
/// that follow the result in the binary. Those that MLIR keeps in attributes go there.
///
/// An instruction that takes only ids needs no attribute, so [`Builder::op`] can make it too.
/// Operands that do not suit the instruction are left for the verifier to report.
///
/// ```
/// use spvlower_ir::Module;
/// use spvlower_spirv::{MemorySemantics, Opcode, Scope, instruction, op};
///
/// let mut m = Module::new();
/// let operands = [Scope::Device.into(), (MemorySemantics::ACQUIRE | MemorySemantics::UNIFORM_MEMORY).into()];
/// instruction(&mut m.builder(), op(Opcode::MemoryBarrier), None, &operands);
/// assert!(m.to_string().contains("spirv.MemoryBarrier <Device>, <Acquire|UniformMemory>"));
/// ```
pub fn instruction(
    b: &mut Builder<'_>,
    def: &'static OpDef,
    result: Option<Type>,
    operands: &[Operand],
) -> Op {
    let known = instruction_of(def);
    let mut cursor = Cursor::new(known.map_or(&[], Instruction::slots));
    let mut values = SmallVec::<[Value; 8]>::new();
    let mut held = Held::default();
    let mut parameters = "";
    for &operand in operands {
        let (slot, at_parameter) = (cursor.peek(), cursor.at_parameter());
        let kind = slot.map_or(Kind::IdRef, |slot| slot.kind);
        let is_operand = kind == Kind::IdRef || (at_parameter && kind.is_id());
        let attr = match operand {
            Operand::Id(value) => Err(value),
            Operand::Literal(word) if is_operand => Err(Constant::int(b, Type::I32, word.into())),
            Operand::Literal(word) => {
                let kind = kind.constant_kind().unwrap_or(kind);
                // An op that declares the attribute takes no string for it, even for a case that MLIR lacks.
                let is_declared =
                    slot.is_some_and(|slot| def.attrs().iter().any(|field| field.name == slot.name()));
                Ok(match crate::enums::def(kind).filter(|_| is_declared && !at_parameter) {
                    Some(enumeration) => enumeration.attr(b, word),
                    None => literal_attr(b, kind, word),
                })
            }
            Operand::Type(ty) => Ok(b.to_attr(ty)),
            Operand::String(attr) => Ok(attr),
        };
        match (attr, slot) {
            (Err(value), _) => values.push(value),
            (Ok(attr), Some(_)) if at_parameter && !is_operand => {
                held.push(parameters, attr, parameters == "parameters")
            }
            (Ok(attr), Some(slot)) if !is_operand => {
                parameters = parameter_attribute(slot);
                held.push(slot.name(), attr, slot.count == Count::Any);
            }
            (Ok(attr), _) => values.push(IdOf::emit(b, Type::NONE, attr)),
        }
        cursor.advance(if let Operand::Literal(word) = operand { word } else { 0 });
    }
    if known.is_some_and(|known| known.is(Opcode::GenericCastToPtrExplicit)) {
        held.0.clear();
    }
    let attrs = held.intern(b);
    b.op(def, &values, result.as_slice(), attrs)
}

/// Attributes by name, each with whether it is a list.
#[derive(Default)]
struct Held(SmallVec<[(&'static str, Params, bool); 4]>);

impl Held {
    fn push(&mut self, name: &'static str, attr: Attr, is_list: bool) {
        match self.0.last_mut() {
            Some((last, list, true)) if *last == name => list.push(attr),
            _ => self.0.push((name, Params::from_slice(&[attr]), is_list)),
        }
    }

    fn intern(self, m: &mut Module) -> Attrs {
        let entry = |(name, list, is_list): (_, Params, _)| NamedAttr {
            name: m.name(name),
            value: if is_list { m.to_attr(list) } else { list[0] },
        };
        let mut entries: SmallVec<[NamedAttr; 4]> = self.0.into_iter().map(entry).collect();
        m.intern_attrs(&mut entries)
    }
}
