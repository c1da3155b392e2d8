//! Declares types.
//!
//! Types with equal words and notes share an id, so `i32` and `ui32` do. A named struct always has its own.

use rustc_hash::FxHashSet;
use spvlower_ir::{Attrs, DYNAMIC, Extent, FloatKind, Module, SideTable, Signedness, Type, TypeKind};

use super::annotations::Notes;
use super::needs::Widths;
use super::section::Words;
use super::{Id, Writer, Written};
use crate::grammar::{Instruction, Kind};
use crate::types::*;
use crate::{Decoration, Opcode, StorageClass, items};

/// The floats that have an encoding other than IEEE 754's, and its number.
pub(crate) const ENCODINGS: [(FloatKind, u32); 3] =
    [(FloatKind::BF16, 0), (FloatKind::F8E4M3FN, 4214), (FloatKind::F8E5M2, 4215)];

pub(super) struct Types {
    /// By type.
    ids: SideTable<Id>,
    /// By type, once it is declared: the narrow scalars that a value of it holds.
    pub widths: SideTable<Widths>,
    /// The named structs whose members are being declared.
    open: FxHashSet<Type>,
    /// Pointers that were declared forward, and are due once no struct is open.
    promised: Vec<(Id, Pointer)>,
    is_keeping_promises: bool,
    /// Its words would not tell such a struct from another, so two modules cannot share it.
    pub has_named_struct: bool,
}

impl Types {
    pub fn new(m: &Module, extent: Extent) -> Self {
        Types {
            ids: SideTable::for_extent(extent, m.type_bound()),
            widths: SideTable::for_extent(extent, m.type_bound()),
            open: FxHashSet::default(),
            promised: Vec::new(),
            is_keeping_promises: false,
            has_named_struct: false,
        }
    }
}

impl Writer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) -> Written<Id> {
        match self.types.ids.at(ty.index()) {
            0 => self.first_use(ty),
            id => Ok(id),
        }
    }

    #[cold]
    fn first_use(&mut self, ty: Type) -> Written<Id> {
        let id = self.nested(|writer| writer.declare_type(ty))?;
        *self.types.ids.entry(ty.index()) = id;
        self.need_type(ty)?;
        if self.types.open.is_empty() && !std::mem::replace(&mut self.types.is_keeping_promises, true) {
            while let Some((id, Pointer { pointee, class })) = self.types.promised.pop() {
                let pointee = self.ty(pointee)?;
                self.out.globals.put(Opcode::TypePointer, &[id, class as u32, pointee]);
            }
            self.types.is_keeping_promises = false;
        }
        Ok(id)
    }

    /// The id of the declaration with these words, which is made if it is new. `ty` is the type of a constant.
    pub(super) fn share(
        &mut self,
        opcode: Opcode,
        ty: Option<Id>,
        operands: &[u32],
        notes: &Notes,
    ) -> Written<Id> {
        let mut key = Words::from_slice(&[opcode as u32, ty.unwrap_or(0), operands.len() as u32]);
        key.extend_from_slice(operands);
        key.extend(notes.key());
        if let Some(&id) = self.out.shared.get(&key[..]) {
            return Ok(id);
        }
        let id = self.fresh();
        self.out.shared.insert(key[..].into(), id);
        self.need_instruction(Instruction::core(opcode))?;
        let section = match opcode {
            Opcode::String => &mut self.out.sources,
            Opcode::ExtInstImport => &mut self.out.imports,
            _ => &mut self.out.globals,
        };
        section.put_parts(opcode as u16, &[ty.as_slice(), &[id], operands])?;
        self.annotate(id, notes).map(|()| id)
    }

    fn plain_type(&mut self, opcode: Opcode, operands: &[u32]) -> Written<Id> {
        self.share(opcode, None, operands, &Notes::default())
    }

    fn declare_type(&mut self, ty: Type) -> Written<Id> {
        let m = self.m;
        match *m.type_kind(ty) {
            TypeKind::None => self.plain_type(Opcode::TypeVoid, &[]),
            TypeKind::Int { width: 1, .. } => self.plain_type(Opcode::TypeBool, &[]),
            TypeKind::Int { width, signedness } => {
                self.plain_type(Opcode::TypeInt, &[width, (signedness == Signedness::Signed).into()])
            }
            TypeKind::Float(kind @ (FloatKind::F16 | FloatKind::F32 | FloatKind::F64)) => {
                self.plain_type(Opcode::TypeFloat, &[kind.width()])
            }
            TypeKind::Float(kind) => {
                let &(_, encoding) =
                    ENCODINGS.iter().find(|own| own.0 == kind).ok_or_else(|| foreign(m, ty))?;
                self.need_enumerant(Kind::FPEncoding, encoding)?;
                self.plain_type(Opcode::TypeFloat, &[kind.width(), encoding])
            }
            TypeKind::Vector { ref shape, element, scalable: 0 } if shape.len() == 1 => {
                let lanes = u32::try_from(shape[0]).map_err(|_| foreign(m, ty))?;
                let element = self.ty(element)?;
                self.plain_type(Opcode::TypeVector, &[element, lanes])
            }
            TypeKind::Function { ref inputs, ref results } if results.len() <= 1 => {
                let result = results.first().unwrap_or(&Type::NONE);
                let parts: Written<Words> =
                    [result].into_iter().chain(inputs).map(|&ty| self.ty(ty)).collect();
                self.plain_type(Opcode::TypeFunction, &parts?)
            }
            _ => self.declare_dialect_type(ty),
        }
    }

    fn declare_dialect_type(&mut self, ty: Type) -> Written<Id> {
        let m = self.m;
        if let Some((pointee, class)) = pointee(m, ty).zip(storage_class(m, ty)) {
            let notes =
                self.notes(Opaque::of(m, ty).map_or(Attrs::EMPTY, |own| own.decorations), None, None)?;
            self.pointer(ty, Pointer { pointee, class }, &notes)
        } else if let Some(Array { element, length, stride }) = Array::of(m, ty) {
            let operands = [self.ty(element)?, self.word(length)?];
            self.share(Opcode::TypeArray, None, &operands, &strided(stride))
        } else if let Some(RuntimeArray { element, stride }) = RuntimeArray::of(m, ty) {
            let element = self.ty(element)?;
            self.share(Opcode::TypeRuntimeArray, None, &[element], &strided(stride))
        } else if let Some(structure) = Struct::of(m, ty) {
            self.structure(ty, structure)
        } else if let Some(Opaque { opcode, operands, decorations }) = Opaque::of(m, ty) {
            let items = items::of_list(m, Instruction::core(opcode).slots(), operands);
            let operands = self.encode(&items.map_err(|why| format!("{} {why}", m.show_type(ty)))?)?;
            let notes = self.notes(decorations, None, None)?;
            self.share(opcode, None, &operands, &notes)
        } else {
            let (opcode, operands) = self.special_type(ty)?;
            self.plain_type(opcode, &operands)
        }
    }

    /// Matrices, images and tensors.
    fn special_type(&mut self, ty: Type) -> Written<(Opcode, Vec<u32>)> {
        let m = self.m;
        Ok(if let Some(Matrix { column, columns }) = Matrix::of(m, ty) {
            (Opcode::TypeMatrix, vec![self.ty(column)?, columns])
        } else if let Some(matrix) = CooperativeMatrix::of(m, ty) {
            let mut operands = vec![self.ty(matrix.element)?];
            for word in [matrix.scope as u32, matrix.rows, matrix.columns, matrix.usage as u32] {
                operands.push(self.word(word)?);
            }
            (Opcode::TypeCooperativeMatrixKHR, operands)
        } else if let Some(Image { element, dim, depth, arrayed, multisampled, sampled, format }) =
            Image::of(m, ty)
        {
            self.need_enumerant(Kind::Dim, dim as u32)?;
            self.need_enumerant(Kind::ImageFormat, format as u32)?;
            let (arrayed, multisampled) = (arrayed.into(), multisampled.into());
            let operands =
                vec![self.ty(element)?, dim as u32, depth, arrayed, multisampled, sampled, format as u32];
            (Opcode::TypeImage, operands)
        } else if let Some(SampledImage { image }) = SampledImage::of(m, ty) {
            (Opcode::TypeSampledImage, vec![self.ty(image)?])
        } else if let Some(Tensor { element, shape }) = Tensor::of(m, ty) {
            (Opcode::TypeTensorARM, self.tensor_operands(element, shape.as_deref())?)
        } else {
            return Err(foreign(m, ty));
        })
    }

    /// A shape of `None` has an unknown rank.
    pub(super) fn tensor_operands(&mut self, element: Type, shape: Option<&[i64]>) -> Written<Vec<u32>> {
        let mut operands = vec![self.ty(element)?];
        let Some(shape) = shape else { return Ok(operands) };
        let rank = self.word(shape.len() as u32)?;
        operands.push(rank);
        if !shape.contains(&DYNAMIC) {
            let sizes: Words = shape.iter().map(|&size| self.word(size as u32)).collect::<Written<_>>()?;
            let word = self.ty(Type::I32)?;
            let list = self.plain_type(Opcode::TypeArray, &[word, rank])?;
            operands.push(self.share(Opcode::ConstantComposite, Some(list), &sizes, &Notes::default())?);
        }
        Ok(operands)
    }

    fn pointer(&mut self, ty: Type, pointer: Pointer, notes: &Notes) -> Written<Id> {
        let Pointer { pointee, class } = pointer;
        self.need_enumerant(Kind::StorageClass, class as u32)?;
        let types = &self.types;
        let may_lead_back = !types.open.is_empty()
            && (class == StorageClass::PhysicalStorageBuffer || !self.is_logical)
            && types.ids.at(pointee.index()) == 0
            && Struct::member_count(self.m, pointee).is_some();
        if may_lead_back || types.open.contains(&pointee) {
            let id = self.fresh();
            self.out.globals.put(Opcode::TypeForwardPointer, &[id, class as u32]);
            self.types.promised.push((id, pointer));
            return self.annotate(id, notes).map(|()| id);
        }
        let pointee = self.ty(pointee)?;
        match self.types.ids.at(ty.index()) {
            0 => self.share(Opcode::TypePointer, None, &[class as u32, pointee], notes),
            declared_forward => Ok(declared_forward),
        }
    }

    fn structure(&mut self, ty: Type, Struct { name, members, decorations }: Struct) -> Written<Id> {
        if name.is_some() && !self.types.open.insert(ty) {
            return Err(format!("{} holds itself, and not by a pointer to it", self.m.show_type(ty)));
        }
        let (mut operands, mut notes) = (Words::new(), self.notes(decorations, None, name)?);
        for (index, member) in (0..).zip(members) {
            operands.push(self.ty(member.ty)?);
            let mut own = self.notes(member.decorations, None, None)?;
            member.offset.inspect(|&offset| own.push(Decoration::Offset, offset));
            notes.extend_with_member(index, own);
        }
        if !self.types.open.remove(&ty) {
            return self.share(Opcode::TypeStruct, None, &operands, &notes);
        }
        self.types.has_named_struct = true;
        let id = self.fresh();
        self.out.globals.put_parts(Opcode::TypeStruct as u16, &[&[id], &operands])?;
        self.annotate(id, &notes).map(|()| id)
    }
}

fn strided(stride: Option<u32>) -> Notes {
    let mut notes = Notes::default();
    stride.inspect(|&stride| notes.push(Decoration::ArrayStride, stride));
    notes
}

pub(super) fn foreign(m: &Module, ty: Type) -> String {
    format!("SPIR-V has no type {}", m.show_type(ty))
}
