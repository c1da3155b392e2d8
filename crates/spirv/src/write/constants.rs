//! Declares constants, and finds the id of any value or attribute.

use rustc_hash::FxHashMap;
use spvlower_ir::{Attr, AttrKind, Attrs, Op, Signedness, Type, TypeKind, Value, zero_extend};

use super::annotations::Notes;
use super::section::{MOST_WORDS, Words, string, too_long};
use super::{Id, Writer, Written};
use crate::instruction::generic_instruction;
use crate::items::{self, Item};
use crate::ops::*;
use crate::types::{self, CooperativeMatrix, Tensor};
use crate::{Opcode, op};

/// An array of more zeros than this is written as one null.
const FEW_ZEROS: u32 = 16;

#[derive(Default)]
pub(super) struct Constants {
    composites: FxHashMap<(Type, Attr), Id>,
    /// By the attributes and the type of a [`Constant`]. Functions repeat the same few.
    ops: FxHashMap<(Attrs, Type), Id>,
}

impl Writer<'_> {
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) -> Written<Id> {
        match self.values.at(value.index()) {
            0 => self.first_mention(value),
            id => Ok(id),
        }
    }

    /// The id of a value that an instruction is about to define.
    #[inline]
    pub(super) fn define(&mut self, value: Value) -> Id {
        let id = self.values.entry(value.index());
        if *id == 0 {
            (*id, self.out.bound) = (self.out.bound, self.out.bound + 1);
        }
        *id
    }

    #[inline(never)]
    fn first_mention(&mut self, value: Value) -> Written<Id> {
        let m = self.m;
        let id = match m.producer(value) {
            Some(op) if m.is::<Constant>(op) => self.constant_op(op, m.type_of(value))?,
            Some(op) if m.is::<Selection>(op) || m.is::<Loop>(op) => {
                let merge = m.last_block(m.regions(op)[0]).and_then(|block| m.last_op(block));
                let position = value.index() - m.result(op).index();
                let &merged =
                    merge.and_then(|merge| m.operands(merge).get(position)).ok_or("it has no merge")?;
                self.nested(|writer| writer.value(merged))?
            }
            Some(op) if is_hoisted(m, op) => self.nested(|writer| writer.hoist(op, m.type_of(value)))?,
            _ => self.fresh(),
        };
        *self.values.entry(value.index()) = id;
        Ok(id)
    }

    fn constant_op(&mut self, op: Op, ty: Type) -> Written<Id> {
        let (m, attrs) = (self.m, self.m.attrs_of(op));
        if let Some(&id) = self.constants.ops.get(&(attrs, ty)) {
            return Ok(id);
        }
        let id = self.constant(ty, m.attr(op, "value").ok_or("it has no value")?)?;
        if m.entries(attrs).len() > 1 {
            let notes = self.notes(attrs, None, None)?;
            self.annotate(id, &notes)?;
        }
        self.constants.ops.insert((attrs, ty), id);
        Ok(id)
    }

    fn hoist(&mut self, op: Op, ty: Type) -> Written<Id> {
        let m = self.m;
        if let Some(address) = m.cast::<AddressOf>(op) {
            self.symbol(address.variable(m).0)
        } else if let Some(reference) = m.cast::<ReferenceOf>(op) {
            self.symbol(reference.spec_const(m).0)
        } else if let Some(id) = m.cast::<IdOf>(op) {
            self.id_of(id.of(m))
        } else if let Some(replicate) = m.cast::<ConstantReplicate>(op) {
            self.replicate(ty, replicate.value(m))
        } else if let Some(wrapper) = m.cast::<SpecConstantOperation>(op) {
            self.spec_operation(wrapper.wrapped(m).ok_or("it wraps no instruction")?, ty)
        } else {
            let opcode = if m.is::<Undef>(op) { Opcode::Undef } else { Opcode::ConstantNull };
            let notes = self.notes(m.attrs_of(op), None, None)?;
            self.typed(opcode, ty, &[], &notes)
        }
    }

    fn spec_operation(&mut self, wrapped: Op, ty: Type) -> Written<Id> {
        let m = self.m;
        let instruction = generic_instruction(m.def(wrapped)).ok_or("it wraps no instruction")?;
        let mut operands = Words::from_slice(&[instruction.opcode.into()]);
        for item in items::of_op(m, wrapped, instruction)? {
            match item {
                Item::Operand(at) if self.is_global(m.operands(wrapped)[at]) => {
                    operands.push(self.value(m.operands(wrapped)[at])?);
                }
                Item::Operand(_) => return Err("a 'spirv.SpecConstantOperation' takes only constants".into()),
                _ => operands.extend(self.encode(&[item])?),
            }
        }
        let notes = self.notes(m.attrs_of(wrapped), Some(instruction), None)?;
        self.typed(Opcode::SpecConstantOp, ty, &operands, &notes)
    }

    /// Whether `value` is declared outside any function.
    pub(super) fn is_global(&self, value: Value) -> bool {
        self.m.producer(value).is_some_and(|op| is_hoisted(self.m, op))
    }

    pub(super) fn typed(&mut self, opcode: Opcode, ty: Type, operands: &[u32], notes: &Notes) -> Written<Id> {
        let id = self.ty(ty)?;
        if opcode != Opcode::Undef {
            self.need_arithmetic(ty)?;
        }
        self.share(opcode, Some(id), operands, notes)
    }

    /// The id that an attribute stands for. `[type, value]` is a constant.
    pub(super) fn id_of(&mut self, attr: Attr) -> Written<Id> {
        let m = self.m;
        match *m.attr_kind(attr) {
            AttrKind::Symbol(name, _) => self.symbol(name),
            AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Int(ty, _) | AttrKind::Float(ty, _) | AttrKind::Dense(ty, _) => self.constant(ty, attr),
            AttrKind::Array(ref pair) if pair.len() == 2 => {
                self.constant(m.read_attr(pair[0]).ok_or("a constant starts with its type")?, pair[1])
            }
            _ => {
                let text = items::bytes(m, attr).ok_or_else(|| format!("{} has no id", m.show_attr(attr)))?;
                self.share(Opcode::String, None, &string(text)?, &Notes::default())
            }
        }
    }

    /// A 32-bit constant.
    pub(super) fn word(&mut self, word: u32) -> Written<Id> {
        self.scalar(Type::I32, word.into())
    }

    /// A number as a literal of its type. Only a signed type extends its sign.
    pub(super) fn literal(&self, ty: Type, bits: u64) -> Words {
        let width = self.m.bit_width(ty).unwrap_or(32);
        let bits = match self.m.type_kind(ty) {
            TypeKind::Int { signedness: Signedness::Signed, .. } => {
                spvlower_ir::sign_extend(bits as i64, width) as u64
            }
            _ => zero_extend(bits as i64, width),
        };
        Words::from_slice(&[bits as u32, (bits >> 32) as u32][..1 + usize::from(width > 32)])
    }

    fn scalar(&mut self, ty: Type, bits: u64) -> Written<Id> {
        let (type_id, width) = (self.ty(ty)?, self.m.bit_width(ty).unwrap_or(0));
        let key = (type_id, zero_extend(bits as i64, width));
        if let Some(&id) = self.out.scalars.get(&key) {
            return Ok(id);
        }
        self.need_arithmetic(ty)?;
        let id = self.fresh();
        self.out.scalars.insert(key, id);
        match (width, key.1) {
            (1, 0) => self.out.globals.put(Opcode::ConstantFalse, &[type_id, id]),
            (1, _) => self.out.globals.put(Opcode::ConstantTrue, &[type_id, id]),
            (2..=64, _) => {
                let literal = self.literal(ty, bits);
                self.out.globals.put_parts(Opcode::Constant as u16, &[&[type_id, id], &literal])?;
            }
            _ => return Err(format!("a number is no constant of type {}", self.m.show_type(ty))),
        }
        Ok(id)
    }

    /// The constant of type `ty` that `value` spells, as in a [`Constant`].
    pub(super) fn constant(&mut self, ty: Type, value: Attr) -> Written<Id> {
        match *self.m.attr_kind(value) {
            AttrKind::Int(_, number) => self.scalar(ty, number as u64),
            AttrKind::Float(_, bits) => self.scalar(ty, bits),
            AttrKind::Symbol(name, _) => self.symbol(name),
            _ => match self.constants.composites.get(&(ty, value)) {
                Some(&id) => Ok(id),
                None => {
                    let id = self.nested(|writer| writer.composite(ty, value))?;
                    self.constants.composites.insert((ty, value), id);
                    Ok(id)
                }
            },
        }
    }

    fn composite(&mut self, ty: Type, value: Attr) -> Written<Id> {
        let m = self.m;
        let misfit = || format!("its value is no constant of type {}", m.show_type(ty));
        let notes = Notes::default();
        match m.attr_kind(value) {
            AttrKind::Unit => self.typed(Opcode::ConstantNull, ty, &[], &notes),
            AttrKind::String(name) if m.str(*name) == Constant::UNDEFINED => {
                self.typed(Opcode::Undef, ty, &[], &notes)
            }
            AttrKind::Dense(_, data) => self.dense(ty, data),
            AttrKind::Array(parts)
                if types::element_count(m, ty).is_none_or(|all| all as usize == parts.len()) =>
            {
                let mut ids = Words::with_capacity(parts.len());
                for (index, &part) in (0..).zip(parts) {
                    ids.push(self.constant(types::element(m, ty, index).ok_or_else(misfit)?, part)?);
                }
                self.typed(Opcode::ConstantComposite, ty, &ids, &notes)
            }
            _ => Err(misfit()),
        }
    }

    /// `data` holds all the scalars of `ty`, or one for a splat.
    fn dense(&mut self, ty: Type, data: &[u64]) -> Written<Id> {
        let (m, notes) = (self.m, Notes::default());
        let misfit = || format!("its value is no constant of type {}", m.show_type(ty));
        if let Some(Tensor { element, shape: Some(shape) }) = Tensor::of(m, ty) {
            return self.tensor(element, &shape, data);
        }
        let Some(element) = types::element(m, ty, 0) else {
            return if let [bits] = *data { self.scalar(ty, bits) } else { Err(misfit()) };
        };
        let is_shared = CooperativeMatrix::of(m, ty).is_some();
        let count = if is_shared { 1 } else { types::element_count(m, ty).ok_or_else(misfit)? };
        if data == [0] && count > FEW_ZEROS {
            return self.typed(Opcode::ConstantNull, ty, &[], &notes);
        }
        let parts = self.parts(count as usize, data, |writer, data| writer.dense(element, data))?;
        self.typed(Opcode::ConstantComposite, ty, &parts, &notes)
    }

    fn tensor(&mut self, element: Type, shape: &[i64], data: &[u64]) -> Written<Id> {
        let Some((&count, inner)) = shape.split_first() else { return self.dense(element, data) };
        let parts = self.parts(count as usize, data, |writer, data| writer.tensor(element, inner, data))?;
        let (operands, notes) = (self.tensor_operands(element, Some(shape))?, Notes::default());
        let ty = self.share(Opcode::TypeTensorARM, None, &operands, &notes)?;
        self.share(Opcode::ConstantComposite, Some(ty), &parts, &notes)
    }

    /// Divides `data` among `count` parts.
    fn parts(
        &mut self,
        count: usize,
        data: &[u64],
        mut part: impl FnMut(&mut Self, &[u64]) -> Written<Id>,
    ) -> Written<Words> {
        if count > MOST_WORDS {
            return Err(too_long(count.saturating_add(3)));
        } else if data.len() == 1 {
            return Ok(Words::from_elem(self.nested(|writer| part(writer, data))?, count));
        } else if count == 0 || data.is_empty() || !data.len().is_multiple_of(count) {
            return Err("its value has too many or too few elements for its type".into());
        }
        self.nested(|writer| data.chunks(data.len() / count).map(|data| part(writer, data)).collect())
    }

    fn replicate(&mut self, ty: Type, value: Attr) -> Written<Id> {
        let m = self.m;
        let element = types::element(m, ty, 0).ok_or("it needs a composite type")?;
        // The value may be that of a part's part, at any depth.
        let inward = |&ty: &Type| types::element(m, ty, 0);
        let type_depth = std::iter::successors(Some(element), inward).take(m.nesting_limit()).count();
        let mut value_depth = 0;
        let mut innermost = value;
        while let Some(&[first, ..]) = m.as_array(innermost) {
            (innermost, value_depth) = (first, value_depth + 1);
        }
        value_depth += match m.attr_kind(innermost) {
            AttrKind::Int(..) | AttrKind::Float(..) => 1,
            AttrKind::Dense(own, _) => 1 + m.shape(*own).map_or(1, <[i64]>::len),
            _ => type_depth,
        };
        let part = match value_depth < type_depth {
            true => self.nested(|writer| writer.replicate(element, value))?,
            false => self.constant(element, value)?,
        };
        self.typed(Opcode::ConstantCompositeReplicateEXT, ty, &[part], &Notes::default())
    }
}

/// Whether an op stands for something that is declared outside any function, when it is first used.
#[inline]
pub(super) fn is_hoisted(m: &spvlower_ir::Module, candidate: Op) -> bool {
    let def = m.def(candidate);
    let typed = [Constant::DEF, AddressOf::DEF, Undef::DEF, ReferenceOf::DEF, IdOf::DEF];
    typed.contains(&def)
        || [ConstantReplicate::DEF, SpecConstantOperation::DEF, op(Opcode::ConstantNull)].contains(&def)
}
