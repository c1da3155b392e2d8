//! A kernel's arguments: what the source says of each, matched with the parameter that it became.

use std::collections::HashSet;

use spvlower_dialects::{memref, vector};
use spvlower_ir::text::signature::{self, ARG_ATTRS};
use spvlower_ir::{DYNAMIC, Module, Op, Traits, Type, TypeKind, Value};
use spvlower_spirv::types::{Pointer, byte_size};
use spvlower_spirv::{EntryPointAbi, InterfaceVarAbi, LowerAbi, StorageClass, Target, ops};

use super::{Access, Argument, DynamicValue, Layout, Meaning, Slot};

/// An argument of a function that is yet to be converted.
#[derive(Debug)]
pub(super) struct Source {
    ty: Type,
    is_only_stored_to: bool,
}

impl Source {
    /// The arguments of `op`, if it is a function with a body.
    pub fn all(m: &Module, op: Op) -> Vec<Self> {
        let (inputs, _) = m.attr_as(op, signature::TYPE).and_then(|ty| m.signature(ty)).unwrap_or_default();
        let arguments = m.body(op).map_or(&[][..], |entry| m.args(entry)).iter().zip(inputs);
        arguments.map(|(&value, &ty)| Self { ty, is_only_stored_to: is_only_stored_to(m, value) }).collect()
    }
}

fn is_memref(m: &Module, ty: Type) -> bool {
    matches!(m.type_kind(ty), TypeKind::MemRef { .. })
}

/// Whether `argument` is a memref, and nothing reads through it or through a view of it.
fn is_only_stored_to(m: &Module, argument: Value) -> bool {
    let stores = [
        memref::Store::DEF,
        vector::Store::DEF,
        vector::MaskedStore::DEF,
        vector::Scatter::DEF,
        vector::TransferWrite::DEF,
    ];
    let (mut pending, mut seen) = (vec![argument], HashSet::new());
    while let Some(view) = pending.pop().filter(|&view| is_memref(m, m.type_of(view))) {
        for each in m.uses(view) {
            let op = each.user;
            if m.has(op, Traits::PURE) && !m.has(op, Traits::TERMINATOR) {
                pending.extend(
                    m.results(op).iter().filter(|&view| is_memref(m, m.type_of(view)) && seen.insert(view)),
                );
            } else if !(stores.contains(&m.def(op)) || m.is::<memref::Copy>(op) && each.index == 1) {
                return false;
            }
        }
    }
    is_memref(m, m.type_of(argument))
}

/// All that the host passes to one kernel.
#[derive(Debug)]
pub(super) struct Interface {
    pub arguments: Vec<Argument>,
    pub dynamic_values: Vec<DynamicValue>,
    pub push_constant_bytes: u32,
    pub subgroup_size: Option<u32>,
}

impl Interface {
    /// Reads a converted kernel. Its first parameters stand for `sources`, and the rest are the dynamic values.
    pub fn of(m: &Module, function: ops::Func, sources: &[Source]) -> Self {
        let is_kernel = Target::of(m, function.op()).is_some_and(|target| target.is_kernel());
        let index_bits = if is_kernel { 64 } else { 32 };
        let mut slots = Slots { m, function: function.op(), is_kernel, index_bits, push_constant_bytes: 0 };
        let mut parameters =
            (0..).zip(m.signature(function.function_type(m)).unwrap_or_default().0.iter().copied());

        let arguments: Vec<_> =
            sources.iter().zip(&mut parameters).map(|(source, each)| slots.argument(source, each)).collect();
        let dynamic_values =
            open_parts(&arguments).zip(parameters).map(|((argument, meaning), parameter)| {
                let bytes = m.bit_width(parameter.1).unwrap_or(index_bits) / 8;
                DynamicValue { slot: slots.place(parameter), bytes, argument, meaning }
            });
        let dynamic_values = dynamic_values.collect();
        let abi: EntryPointAbi = m.attr_as(function.op(), EntryPointAbi::NAME).unwrap_or_default();
        Self {
            arguments,
            dynamic_values,
            push_constant_bytes: slots.push_constant_bytes,
            subgroup_size: abi.subgroup_size,
        }
    }
}

/// What the layouts leave open, in the order of the kernel interface: all sizes, then offsets and strides.
fn open_parts(arguments: &[Argument]) -> impl Iterator<Item = (usize, Meaning)> {
    fn open<T>(numbers: &[Option<T>]) -> impl Iterator<Item = usize> {
        (0..numbers.len()).filter(|&dimension| numbers[dimension].is_none())
    }
    let layouts = || {
        arguments.iter().enumerate().filter_map(|(index, argument)| Some((index, argument.layout.as_ref()?)))
    };
    let sizes = layouts().flat_map(|(index, layout)| {
        open(&layout.shape).map(move |dimension| (index, Meaning::Size { dimension }))
    });
    let others = layouts().flat_map(|(index, layout)| {
        let strides = open(layout.strides.as_deref().unwrap_or_default())
            .map(|dimension| Meaning::Stride { dimension });
        layout
            .offset
            .is_none()
            .then_some(Meaning::Offset)
            .into_iter()
            .chain(strides)
            .map(move |meaning| (index, meaning))
    });
    sizes.chain(others)
}

/// Gives a kernel's parameters their slots, in order. A parameter is its position and its type.
struct Slots<'m> {
    m: &'m Module,
    function: Op,
    is_kernel: bool,
    index_bits: u32,
    push_constant_bytes: u32,
}

impl Slots<'_> {
    fn has_flag(&self, index: u32, flag: &str) -> bool {
        let attrs = self.m.item_attrs(self.function, ARG_ATTRS, index as usize);
        [flag, &flag.replace("spirv.", "spvlower.")].iter().any(|name| self.m.lookup(attrs, name).is_some())
    }

    fn place(&mut self, (index, ty): (u32, Type)) -> Slot {
        let m = self.m;
        let class = Pointer::of(m, ty).map(|pointer| pointer.class);
        if self.is_kernel {
            return match class {
                Some(StorageClass::Workgroup) => Slot::LocalParameter { index },
                Some(_) => Slot::BufferParameter { index },
                None => Slot::ValueParameter { index },
            };
        }
        if self.has_flag(index, LowerAbi::PUSH_CONSTANT) {
            let bytes = byte_size(m, ty) as u32;
            let offset = self.push_constant_bytes.next_multiple_of(bytes.next_power_of_two());
            self.push_constant_bytes = offset + bytes;
            return Slot::PushConstant { offset };
        }
        let stated = m.lookup(m.item_attrs(self.function, ARG_ATTRS, index as usize), InterfaceVarAbi::NAME);
        let default = InterfaceVarAbi { set: 0, binding: index, class: None };
        let InterfaceVarAbi { set, binding, class: holder } =
            stated.and_then(|abi| m.read_attr(abi)).unwrap_or(default);
        match class.or(holder) {
            Some(StorageClass::Uniform) => Slot::UniformBuffer { set, binding },
            Some(StorageClass::UniformConstant) => Slot::Descriptor { set, binding },
            _ => Slot::StorageBuffer { set, binding },
        }
    }

    fn argument(&mut self, source: &Source, parameter: (u32, Type)) -> Argument {
        let (m, slot, layout) = (self.m, self.place(parameter), layout_of(self.m, source.ty));
        let is_pointer = Pointer::of(m, parameter.1).is_some();
        let is_read = !is_pointer
            || matches!(slot, Slot::UniformBuffer { .. })
            || self.has_flag(parameter.0, LowerAbi::NON_WRITABLE);
        let element = m.element_type(source.ty).filter(|_| layout.is_some()).unwrap_or(source.ty);
        let mut argument = Argument {
            ty: m.show_type(source.ty),
            slot,
            access: match (is_read, source.is_only_stored_to) {
                (true, _) => Access::Read,
                (_, true) => Access::Write,
                _ => Access::ReadWrite,
            },
            element_type: m.show_type(element),
            element_bits: self.bits_of(element),
            layout,
            bytes: None,
        };
        argument.bytes = match (&argument.layout, slot) {
            (Some(layout), _) => layout
                .shape
                .iter()
                .copied()
                .collect::<Option<Vec<_>>>()
                .and_then(|shape| argument.bytes_with_shape(&shape)),
            (_, Slot::ValueParameter { .. } | Slot::PushConstant { .. }) => Some(byte_size(m, parameter.1)),
            _ => argument.element_bits.map(|bits| argument.buffer_bytes(bits)),
        };
        argument
    }

    /// The bits that a `ty` takes in a buffer.
    fn bits_of(&self, ty: Type) -> Option<u64> {
        let m = self.m;
        Some(match *m.type_kind(ty) {
            TypeKind::Index => self.index_bits.into(),
            TypeKind::Int { width: width @ (2 | 4), .. } => width.into(),
            TypeKind::Complex(part) => 2 * self.bits_of(part)?,
            TypeKind::Vector { element, .. } => {
                u64::try_from(m.element_count(ty)?).ok()? * self.bits_of(element)?
            }
            _ => m.bit_width(ty)?.next_power_of_two().max(8).into(),
        })
    }
}

fn layout_of(m: &Module, ty: Type) -> Option<Layout> {
    let TypeKind::MemRef { shape, layout, .. } = m.type_kind(ty) else { return None };
    let known = |number: i64| Some(number).filter(|&number| number != DYNAMIC);
    let layout = layout.filter(|&layout| !m.as_affine_map(layout).is_some_and(|map| map.is_identity()));
    let (strides, offset) = layout.and_then(|_| m.strides_and_offset(ty)).unzip();
    Some(Layout {
        shape: shape.iter().map(|&size| known(size).map(i64::unsigned_abs)).collect(),
        offset: known(offset.unwrap_or(0)).map(i64::unsigned_abs),
        strides: strides.map(|strides| strides.into_iter().map(known).collect()),
    })
}
