//! Reads types. Each gets its own view if MLIR's syntax for that loses nothing, and else becomes an [`Opaque`].

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use spvlower_ir::{Attrs, DYNAMIC, Ints, Name, Result, Signedness, Type, TypeKind, Types as TypeList};

use super::Reader;
use super::binary::Inst;
use super::ids::{Id, Literal, Meaning};
use crate::grammar::Kind;
use crate::types::*;
use crate::write::ENCODINGS;
use crate::{CooperativeMatrixUse, Dim, ImageFormat, Opcode, Scope, StorageClass};

#[derive(Default)]
pub(super) struct Types {
    /// The structs that a pointer has named before their definition was done.
    promised: FxHashMap<Id, Name>,
    names: FxHashSet<Name>,
    /// The structs that have no name. An equal one with another id needs one.
    anonymous: FxHashSet<Type>,
    /// The type that is being defined.
    current: Option<Id>,
    /// Each type, and a part of it.
    parts: Vec<(Id, Id)>,
}

impl Reader<'_> {
    /// The type `id`, as a part of the one that is being defined, if any is.
    pub(super) fn part(&mut self, id: Id) -> Result<Type> {
        self.types.parts.extend(self.types.current.map(|whole| (whole, id)));
        self.ty(id)
    }

    pub(super) fn define_type(&mut self, inst: Inst<'_>) -> Result<Type> {
        let outer = self.types.current.replace(inst.id);
        let ty = match inst.opcode {
            Opcode::TypeStruct => self.structure(inst)?,
            _ => self.other_type(inst)?,
        };
        self.types.current = outer;
        Ok(ty)
    }

    fn other_type(&mut self, inst: Inst<'_>) -> Result<Type> {
        let decorations = self.annotations(inst.id, None)?;
        let mut others = self.m.without_attr(decorations, crate::decoration::NAME);
        let mut stride = None;
        if matches!(inst.opcode, Opcode::TypeArray | Opcode::TypeRuntimeArray) {
            stride = self.m.lookup(others, "array_stride").and_then(|stride| self.m.read_attr(stride));
            others = self.m.without_attr(others, "array_stride");
        }
        // A pointer is how a type leads back to itself.
        let pointee = match (inst.opcode, inst.operands) {
            (Opcode::TypePointer, &[_, pointee]) => Some(self.pointee(pointee)?),
            _ => None,
        };
        if others == Attrs::EMPTY
            && stride != Some(0)
            && let Some(ty) = self.view(inst, stride, pointee)?
        {
            return Ok(ty);
        }
        let operands = match pointee {
            Some(pointee) => {
                let mut class = self.attributes(&inst.info.slots()[..1], &inst.operands[..1])?;
                class.push(self.m.to_attr(pointee));
                class
            }
            None => self.attributes(inst.info.slots(), inst.operands)?,
        };
        Ok(Opaque { opcode: inst.opcode, operands, decorations }.intern(&mut self.m))
    }

    fn pointee(&mut self, id: Id) -> Result<Type> {
        let is_later = matches!(self.ids.peek(id), Some(Meaning::Unread | Meaning::Pending));
        if !is_later || self.definition(id)?.opcode != Opcode::TypeStruct {
            return self.part(id);
        }
        self.types.parts.extend(self.types.current.map(|pointer| (pointer, id)));
        let name = match self.types.promised.get(&id) {
            Some(&name) => name,
            None => self.struct_name(id)?,
        };
        self.types.promised.insert(id, name);
        Ok(Struct::named(&mut self.m, name))
    }

    /// A plain constant that fits 32 bits.
    fn number(&mut self, id: Id) -> Result<Option<u32>> {
        let Meaning::Constant(Literal { value, .. }) = self.meaning(id)? else { return Ok(None) };
        Ok(self.m.as_int(value).and_then(|number| number.try_into().ok()))
    }

    fn view(&mut self, inst: Inst<'_>, stride: Option<u32>, pointee: Option<Type>) -> Result<Option<Type>> {
        use Opcode::*;
        Ok(match (inst.opcode, inst.operands) {
            (TypeVoid, []) => Some(Type::NONE),
            (TypeBool, []) => Some(Type::I1),
            (TypeInt, &[width @ 2..=64, sign @ (0 | 1)]) => {
                let signedness = if sign == 1 { Signedness::Signed } else { Signedness::Signless };
                Some(self.m.intern_type(TypeKind::Int { width, signedness }))
            }
            (TypeFloat, [16]) => Some(Type::F16),
            (TypeFloat, [32]) => Some(Type::F32),
            (TypeFloat, [64]) => Some(Type::F64),
            (TypeFloat, &[width, encoding]) => (ENCODINGS.iter())
                .find(|own| own.0.width() == width && own.1 == encoding)
                .map(|own| self.m.float_type(own.0)),
            (TypeVector, &[element, lanes @ 2..=16]) => {
                let element = self.part(element)?;
                self.m.bit_width(element).map(|_| self.m.vector_type(&[lanes.into()], element))
            }
            (TypePointer, &[class, _]) => {
                let class = StorageClass::from_u32(class).filter(|_| Kind::StorageClass.is_in_mlir(class));
                pointee.zip(class).map(|(pointee, class)| pointer(&mut self.m, pointee, class))
            }
            (TypeArray, &[element, length]) => {
                let (element, length) = (self.part(element)?, self.number(length)?);
                length.filter(|&length| length > 0).map(|length| array(&mut self.m, element, length, stride))
            }
            (TypeRuntimeArray, &[element]) => {
                let element = self.part(element)?;
                Some(runtime_array(&mut self.m, element, stride))
            }
            (TypeFunction, &[result, ref inputs @ ..]) => Some(self.function_type(result, inputs)?),
            _ => self.special_view(inst)?,
        })
    }

    fn function_type(&mut self, result: Id, inputs: &[Id]) -> Result<Type> {
        let inputs: TypeList = inputs.iter().map(|&input| self.part(input)).collect::<Result<_>>()?;
        let result = Some(self.part(result)?).filter(|&result| result != Type::NONE);
        if inputs.iter().chain(&result).any(|&ty| self.m.signature(ty).is_some()) {
            return Err(self.error("a function can neither take nor return a function"));
        }
        Ok(self.m.function_type(&inputs, result.as_slice()))
    }

    /// Matrices, images and tensors.
    fn special_view(&mut self, inst: Inst<'_>) -> Result<Option<Type>> {
        use Opcode::{TypeCooperativeMatrixKHR, TypeImage, TypeMatrix, TypeSampledImage, TypeTensorARM};
        let (
            TypeMatrix | TypeImage | TypeSampledImage | TypeCooperativeMatrixKHR | TypeTensorARM,
            &[first, ref rest @ ..],
        ) = (inst.opcode, inst.operands)
        else {
            return Ok(None);
        };
        let element = self.part(first)?;
        let is_scalar = self.m.bit_width(element).is_some() && is_plain(&self.m, element);
        let mut numbers = Vec::new();
        if matches!(inst.opcode, TypeCooperativeMatrixKHR) {
            numbers = rest.iter().map(|&id| self.number(id)).collect::<Result<_>>()?;
        }
        let m = &mut self.m;
        Ok(match (inst.opcode, rest) {
            (TypeMatrix, &[columns @ 2..=4]) => {
                let is_column = matches!(m.element_count(element), Some(2..=4));
                is_column.then(|| Matrix { column: element, columns }.intern(m))
            }
            (
                TypeImage,
                &[dim, depth @ 0..=2, arrayed @ 0..=1, multisampled @ 0..=1, sampled @ 0..=2, format],
            ) if is_scalar && Kind::Dim.is_in_mlir(dim) && Kind::ImageFormat.is_in_mlir(format) => {
                let (arrayed, multisampled) = (arrayed == 1, multisampled == 1);
                (Dim::from_u32(dim).zip(ImageFormat::from_u32(format))).map(|(dim, format)| {
                    Image { element, dim, depth, arrayed, multisampled, sampled, format }.intern(m)
                })
            }
            (TypeSampledImage, []) => Image::of(m, element)
                .filter(|image| !matches!(image.dim, Dim::DimBuffer | Dim::DimSubpassData))
                .map(|_| SampledImage { image: element }.intern(m)),
            (TypeCooperativeMatrixKHR, _) => match numbers[..] {
                [Some(scope), Some(rows @ 1..), Some(columns @ 1..), Some(usage)] if is_scalar => {
                    (Scope::from_u32(scope).zip(CooperativeMatrixUse::from_u32(usage))).map(
                        |(scope, usage)| CooperativeMatrix { element, rows, columns, scope, usage }.intern(m),
                    )
                }
                _ => None,
            },
            (TypeTensorARM, []) if is_scalar => Some(Tensor { element, shape: None }.intern(m)),
            (TypeTensorARM, _) if is_scalar => self
                .tensor_shape(rest)?
                .map(|shape| Tensor { element, shape: Some(shape) }.intern(&mut self.m)),
            _ => None,
        })
    }

    fn tensor_shape(&mut self, operands: &[Id]) -> Result<Option<Ints>> {
        const GREATEST_RANK: u32 = 16;
        let Some(rank @ 1..=GREATEST_RANK) = self.number(operands[0])? else { return Ok(None) };
        let sizes = match *operands {
            [_] => return Ok(Some(Ints::from_elem(DYNAMIC, rank as usize))),
            [_, sizes] => self.meaning(sizes)?,
            _ => return Ok(None),
        };
        let Meaning::Constant(Literal { value, .. }) = sizes else { return Ok(None) };
        let sizes = self.m.as_array(value).filter(|sizes| sizes.len() == rank as usize);
        let size = |&size| self.m.as_int(size).filter(|size| (1..=u32::MAX.into()).contains(size));
        Ok(sizes.and_then(|sizes| sizes.iter().map(size).collect()))
    }

    /// An identity for the struct `id`, as near to its name as the syntax allows.
    fn struct_name(&mut self, id: Id) -> Result<Name> {
        let stem = self.first_name(id)?.map(|name| {
            let kept =
                name.chars().map(|c| if c.is_ascii_alphanumeric() || "$.".contains(c) { c } else { '_' });
            let start = (!name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')).then_some('_');
            start.into_iter().chain(kept).collect()
        });
        Ok(super::symbols::unique(&mut self.m, &mut self.types.names, stem, id))
    }

    fn structure(&mut self, inst: Inst<'_>) -> Result<Type> {
        let mut members = Vec::with_capacity(inst.operands.len());
        for (index, &id) in (0..).zip(inst.operands) {
            let (ty, all) = (self.part(id)?, self.gather(inst.id, Some(index), None)?.finish(&mut self.m));
            let offset = self.m.lookup(all, "offset").and_then(|offset| self.m.read_attr(offset));
            members.push(Member { ty, offset, decorations: self.m.without_attr(all, "offset") });
        }
        let mut name = self.types.promised.get(&inst.id).copied();
        if name.is_none() && self.first_name(inst.id)?.is_some() {
            name = Some(self.struct_name(inst.id)?);
        }
        let structure = Struct { name, members, decorations: self.annotations_of_symbol(inst.id, name)? };
        // MLIR's syntax has no decorations for a struct without members.
        if inst.operands.is_empty()
            && structure.decorations != Attrs::EMPTY
            && !self.types.promised.contains_key(&inst.id)
        {
            return self.other_type(inst);
        }
        let ty = structure.clone().intern(&mut self.m);
        if name.is_some() || self.types.anonymous.insert(ty) {
            return Ok(ty);
        }
        Ok(Struct { name: Some(self.struct_name(inst.id)?), ..structure }.intern(&mut self.m))
    }

    /// Refuses types that text and the writer would follow past the nesting limit.
    pub(super) fn check_nesting(&mut self) -> Result<()> {
        let parts = std::mem::take(&mut self.types.parts);
        if parts.len() < self.options.nesting_limit {
            return Ok(());
        }
        let (mut graph, mut nodes) = (DiGraph::<Id, ()>::new(), FxHashMap::<Id, NodeIndex>::default());
        for (whole, part) in parts {
            let [whole, part] =
                [whole, part].map(|id| *nodes.entry(id).or_insert_with(|| graph.add_node(id)));
            graph.add_edge(whole, part, ());
        }
        // Parts come before wholes. A path may visit every type of a cycle before it leaves.
        let mut depths = vec![0; graph.node_count()];
        for cycle in kosaraju_scc(&graph) {
            let below =
                cycle.iter().flat_map(|&node| graph.neighbors(node)).map(|part| depths[part.index()]).max();
            let depth = cycle.len() + below.unwrap_or(0);
            if depth > self.options.nesting_limit {
                self.at = self.ids.get(graph[cycle[0]]).at as usize;
                let limit = self.options.nesting_limit;
                return Err(
                    self.error(format!("this type is nested more than {limit} deep, which is the limit"))
                );
            }
            cycle.iter().for_each(|node| depths[node.index()] = depth);
        }
        Ok(())
    }
}
