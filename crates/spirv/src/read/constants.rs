//! Reads constants. A function gets its own op for each one that it uses.

use spvlower_ir::def::{AttrValue, Symbol as SymbolName, SymbolRef, Unit};
use spvlower_ir::{Attr, AttrKind, Attrs, Builder, Cursor, Name, Op, OpDef, Params, Result, Type, TypeKind};

use super::Reader;
use super::binary::Inst;
use super::ids::{Holder, Id, Inline, Literal, Meaning, Symbol};
use crate::grammar::{Instruction, Set};
use crate::ops::*;
use crate::types::{self, CooperativeMatrix, Tensor};
use crate::{Opcode, decoration, op};

/// A constant with more numbers is declared by its parts. Parts may be shared, so it may have vastly many.
const LARGEST_LITERAL: u32 = 1 << 16;
/// Bounds what is worked out again for each function.
const TALLEST_INLINE: u8 = 8;
const LARGEST_REPEATED: u32 = 64;

impl<'b> Reader<'b> {
    /// The meaning of a constant that needs no symbol, if `inst` is one.
    pub(super) fn unnamed_constant(&mut self, inst: Inst<'b>) -> Result<Option<Meaning>> {
        use Opcode::*;
        let (ty, names) = (self.ty(inst.ty)?, self.annotations(inst.id, None)?);
        if self.m.without_attr(names, decoration::NAME) != Attrs::EMPTY {
            return Ok(None);
        }
        let spelled = match (inst.opcode, inst.operands) {
            (ConstantNull, []) => Some((self.m.to_attr(Unit), 1)),
            (Undef, []) => Some((self.m.string_attr(crate::ops::Constant::UNDEFINED), 1)),
            (ConstantTrue | ConstantFalse | Constant, _) => self.scalar(inst, ty).map(|value| (value, 1)),
            (ConstantComposite, parts) => self.composite(ty, parts)?,
            _ if names != Attrs::EMPTY => None,
            (ConstantCompositeReplicateEXT, &[part]) => {
                return Ok(self.replicate(ty, part)?.map(Meaning::Inline));
            }
            (SpecConstantOp, _) => return Ok(self.operation(ty, inst.operands)?.map(Meaning::Inline)),
            _ => None,
        };
        Ok(spelled.map(|(value, size)| Meaning::Constant(Literal { ty, value, names, size })))
    }

    /// The value of a scalar constant or specialization constant, if it suits its type.
    fn scalar(&mut self, inst: Inst<'_>, ty: Type) -> Option<Attr> {
        use Opcode::*;
        let bits = match (inst.opcode, self.m.bit_width(ty)?, inst.operands) {
            (ConstantTrue | SpecConstantTrue, 1, []) => 1,
            (ConstantFalse | SpecConstantFalse, 1, []) => 0,
            (Constant | SpecConstant, width @ 2..=32, &[word]) => {
                spvlower_ir::zero_extend(word.into(), width)
            }
            (Constant | SpecConstant, 33..=64, &[low, high]) => u64::from(high) << 32 | u64::from(low),
            _ => return None,
        };
        Some(self.m.elements_attr(ty, &[bits]))
    }

    fn composite(&mut self, ty: Type, ids: &[Id]) -> Result<Option<(Attr, u32)>> {
        let mut parts = Vec::with_capacity(ids.len());
        for &id in ids {
            let Meaning::Constant(part) = self.meaning(id)? else { return Ok(None) };
            parts.push(part);
        }
        let m = &mut self.m;
        let size = parts.iter().fold(1u32, |all, part| all.saturating_add(part.size));
        if size > LARGEST_LITERAL {
            return Ok(None);
        } else if let Some(tensor) = Tensor::of(m, ty) {
            return Ok(self.tensor(ty, tensor, &parts).map(|value| (value, size)));
        }
        let is_shared = CooperativeMatrix::of(m, ty).is_some();
        let count = if is_shared { Some(1) } else { types::element_count(m, ty) };
        let fits = |(index, part): (u32, &Literal)| types::element(m, ty, index) == Some(part.ty);
        if count != Some(parts.len() as u32) || !(0..).zip(&parts).all(fits) {
            return Ok(None);
        }
        let bits =
            || parts.iter().map(|part| Some(m.as_elements(part.value)?[0])).collect::<Option<Vec<_>>>();
        let is_dense = is_shared || matches!(m.type_kind(ty), TypeKind::Vector { .. });
        let value = match is_dense.then(bits).flatten() {
            Some(bits) => m.elements_attr(ty, &bits),
            None => m.to_attr(parts.iter().map(|part| part.value).collect::<Params>()),
        };
        Ok(Some((value, size)))
    }

    /// The parts of a tensor are tensors of a lower rank, or scalars.
    fn tensor(&mut self, ty: Type, Tensor { element, shape }: Tensor, parts: &[Literal]) -> Option<Attr> {
        let (m, shape) = (&mut self.m, shape?);
        let (&count, inner) = shape.split_first()?;
        let wanted =
            if inner.is_empty() { element } else { Tensor { element, shape: Some(inner.into()) }.intern(m) };
        let mut bits = Vec::new();
        for part in parts {
            let own =
                m.as_elements(part.value).filter(|_| part.ty == wanted && count == parts.len() as i64)?;
            bits.extend(own.iter().cycle().take(inner.iter().product::<i64>() as usize));
        }
        (!bits.is_empty()).then(|| m.elements_attr(ty, &bits))
    }

    fn replicate(&mut self, ty: Type, part: Id) -> Result<Option<Inline>> {
        let (part, repeated, below) = match self.meaning(part)? {
            Meaning::Constant(Literal { ty, value, size, .. })
                if size <= LARGEST_REPEATED && value_suits_mlir(&self.m, value, ty) =>
            {
                (ty, Some(value), 0)
            }
            Meaning::Inline(Inline { ty, repeated: repeated @ Some(_), height, .. }) => {
                (ty, repeated, height)
            }
            _ => return Ok(None),
        };
        let fits = types::element(&self.m, ty, 0) == Some(part)
            && types::Struct::member_count(&self.m, ty).is_none();
        Ok((fits && below < TALLEST_INLINE).then_some(Inline {
            ty,
            repeated,
            height: below + 1,
            declared: None,
        }))
    }

    /// MLIR wraps arithmetic on operands of one type, which are constants themselves.
    fn operation(&mut self, ty: Type, operands: &[u32]) -> Result<Option<Inline>> {
        use Opcode::*;
        let Some((Some(opcode), ids)) =
            operands.split_first().map(|(&word, ids)| (Opcode::from_u32(word), ids))
        else {
            return Ok(None);
        };
        let is_test = match opcode {
            IAdd | ISub | IMul | SDiv | UDiv | SRem | SMod | UMod | SNegate | Not | BitwiseAnd
            | BitwiseOr | BitwiseXor | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic
            | LogicalAnd | LogicalOr | LogicalNot | LogicalEqual | LogicalNotEqual => false,
            IEqual | INotEqual | SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual
            | ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual => true,
            _ => return Ok(None),
        };
        let (mut common, mut below) = ((!is_test).then_some(ty), 0);
        for &id in ids {
            let (own, height) = match self.meaning(id)? {
                Meaning::Constant(Literal { ty, value, .. }) if self.m.attr_type(value).is_some() => (ty, 0),
                Meaning::Inline(Inline { ty, repeated: None, height, .. }) => (ty, height),
                Meaning::Symbol(Symbol {
                    held: Some((Holder::SpecScalar | Holder::SpecComposite, ty)),
                    ..
                }) => (ty, 0),
                _ => return Ok(None),
            };
            if *common.get_or_insert(own) != own || !types::is_plain(&self.m, own) {
                return Ok(None);
            }
            below = below.max(height);
        }
        let fits = below < TALLEST_INLINE && ids.len() == Instruction::core(opcode).slots().len();
        Ok(fits.then_some(Inline { ty, repeated: None, height: below + 1, declared: None }))
    }

    /// Makes the op for a specialization constant, if MLIR has one that can hold it.
    pub(super) fn spec_constant(
        &mut self,
        inst: Inst<'_>,
        name: Name,
        ty: Type,
    ) -> Result<Option<(Op, Holder)>> {
        let (name, end) = (SymbolName(name), Cursor::End(self.top));
        if let Some(value) = self.scalar(inst, ty).filter(|_| types::is_plain(&self.m, ty)) {
            return Ok(Some((
                SpecConstant::build(&mut self.builder(end), name, value).op(),
                Holder::SpecScalar,
            )));
        }
        let is_repeated =
            inst.opcode == Opcode::SpecConstantCompositeReplicateEXT && inst.operands.len() == 1;
        let is_whole = inst.opcode == Opcode::SpecConstantComposite
            && types::element_count(&self.m, ty) == Some(inst.operands.len() as u32);
        if !is_repeated && !is_whole {
            return Ok(None);
        }
        let mut parts = Vec::new();
        for &id in inst.operands {
            let Meaning::Symbol(Symbol { name, held: Some((Holder::SpecScalar, _)) }) = self.meaning(id)?
            else {
                return Ok(None);
            };
            parts.push(SymbolRef(name));
        }
        let b = &mut self.builder(end);
        let op = if is_repeated {
            SpecConstantReplicate::build(b, name, ty, parts[0]).op()
        } else {
            let parts = parts.into_iter().map(|part| b.to_attr(part)).collect();
            SpecConstantComposite::build(b, name, ty, parts).op()
        };
        // MLIR has no reference to a repeated one.
        Ok(Some((op, if is_repeated { Holder::Other } else { Holder::SpecComposite })))
    }

    pub(super) fn declare_inline(&mut self, id: Id, inline: Inline) -> Result<Name> {
        if let Some(name) = inline.declared {
            return Ok(name);
        }
        let name = super::symbols::unique(&mut self.m, &mut self.symbols, None, id);
        self.ids.set(id, Meaning::Inline(Inline { declared: Some(name), ..inline }));
        self.declare(self.definition(id)?, Some(name))?;
        Ok(name)
    }

    /// Keeps the operations on specialization constants that no function has a copy of.
    pub(super) fn declare_unused(&mut self, globals: &[u32]) -> Result<()> {
        for &at in globals {
            let id = self.visit(at as usize)?.id;
            if let Some(Meaning::Inline(inline @ Inline { repeated: None, .. })) = self.ids.peek(id)
                && self.ids.get(id).value.is_none()
            {
                self.declare_inline(id, inline)?;
            }
        }
        Ok(())
    }

    /// Makes the op through which the current function uses the global `id`.
    pub(super) fn import(&mut self, id: Id) -> Result<Op> {
        let place = self.body.prelude(&self.m);
        Ok(match self.meaning(id)? {
            Meaning::Constant(Literal { ty, value, names, .. }) => {
                let b = &mut self.builder(place);
                let made = match b.attr_kind(value) {
                    AttrKind::Unit => b.op(op(Opcode::ConstantNull), &[], &[ty], Attrs::EMPTY),
                    AttrKind::String(_) => Undef::build(b, ty).op(),
                    _ => with_one_attr(b, Constant::DEF, ty, "value", value),
                };
                self.attach(made, names);
                made
            }
            Meaning::Inline(Inline { ty, repeated: Some(value), .. }) => {
                ConstantReplicate::build(&mut self.builder(place), ty, value).op()
            }
            Meaning::Inline(Inline { ty, .. }) => self.wrap(self.definition(id)?.operands, ty)?,
            Meaning::Symbol(Symbol { name, held: Some((holder, ty)) }) => {
                let (b, name) = (&mut self.builder(place), SymbolRef(name));
                match holder {
                    Holder::Variable => with_one_attr(b, AddressOf::DEF, ty, "variable", name),
                    Holder::SpecScalar | Holder::SpecComposite => ReferenceOf::build(b, ty, name).op(),
                    Holder::Other => {
                        let name = b.to_attr(name);
                        IdOf::build(b, ty, name).op()
                    }
                }
            }
            _ => {
                let attr = self.attribute(id)?;
                IdOf::build(&mut self.builder(place), Type::NONE, attr).op()
            }
        })
    }

    /// `operands` are those of an `OpSpecConstantOp` that [`Self::operation`] took.
    fn wrap(&mut self, operands: &[u32], ty: Type) -> Result<Op> {
        let values = self.values(&operands[1..])?;
        let place = self.body.prelude(&self.m);
        let b = &mut self.builder(place);
        let wrapper = SpecConstantOperation::build(b, ty);
        let region = wrapper.body(b);
        let block = b.add_block(region, &[]);
        let b = &mut b.at_end(block);
        let wrapped = b.op(crate::instruction::def_in(Set::Core, operands[0]), &values, &[ty], Attrs::EMPTY);
        Yield::build(b, b.result(wrapped));
        Ok(wrapper.op())
    }
}

/// As the op's `build`, in a third of the time. A small function has as many of these as of instructions.
fn with_one_attr(
    b: &mut Builder<'_>,
    def: &'static OpDef,
    ty: Type,
    name: &str,
    value: impl AttrValue,
) -> Op {
    let attrs = b.with_attr(Attrs::EMPTY, name, value);
    b.op(def, &[], &[ty], attrs)
}
