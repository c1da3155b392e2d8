//! How the host passes one argument of a kernel.

use spvlower_ir::text::signature::ARG_ATTRS;
use spvlower_ir::{Op, Type, Types, Value};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{InterfaceVarAbi, StorageClass};

use crate::memory::{self, Place, Usage};
use crate::prepare::is_memref;
use crate::{Chunks, Element, Emitter};

pub(super) struct Argument {
    source: Value,
    passing: Passing,
    pub parameter: Type,
    /// How many dynamic sizes the host gives for it.
    pub sizes: usize,
    /// How many dynamic offsets and strides.
    pub layout: usize,
    /// Where Vulkan binds it.
    pub binding: InterfaceVarAbi,
    pub is_read_only: bool,
}

#[derive(Clone, Copy)]
enum Passing {
    /// As the values that stand for it.
    Plain,
    /// As this many scalars in a buffer, since its bytes are not those of the values that hold it.
    InBuffer(Element, usize),
    /// As an integer that holds its encoding, for the same reason.
    Encoded(Element),
}

/// The integer that has as many bytes as `element` takes.
fn container(element: Element) -> Element {
    Element::Int(element.width().next_power_of_two().max(8))
}

impl Argument {
    /// Argument `index` of `function`, which is `source`.
    pub fn new(e: Emitter<'_>, function: Op, index: usize, source: Value) -> Result<Self, NoMatch> {
        let (ty, attrs) = e.read(|m| (m.type_of(source), m.item_attrs(function, ARG_ATTRS, index)));
        let stated = e.read(|m| m.read_attr(m.lookup(attrs, InterfaceVarAbi::NAME)?));
        let mut binding = stated.unwrap_or(InterfaceVarAbi { set: 0, binding: index as u32, class: None });
        let class = binding.class.take().unwrap_or(StorageClass::StorageBuffer);
        let held = e.rewrite(|rw| rw.convert_type(ty).map(Types::from_slice))?;
        let mut argument = Self {
            source,
            passing: Passing::Plain,
            parameter: held[0],
            sizes: 0,
            layout: 0,
            binding,
            is_read_only: false,
        };
        match e.read(|m| e.settings.chunks(m, ty)) {
            Ok(chunks) if e.target().is_kernel() => argument.pass_by_value(e, ty, chunks, &held)?,
            Ok(chunks) => argument.pass_in_buffer(e, ty, chunks, class)?,
            Err(_) if e.read(|m| is_memref(m, ty)) => argument.pass_memref(e, ty)?,
            Err(_) if held.len() == 1 => {}
            Err(reason) => return Err(reason),
        }
        Ok(argument)
    }

    fn pass_memref(&mut self, e: Emitter<'_>, ty: Type) -> Result<(), NoMatch> {
        use StorageClass::{Function, Generic, Private};
        e.shared(|m, lowering| {
            let types = memory::argument_types(m, lowering, self.source)?;
            if let Some(Pointer { class: class @ (Function | Private | Generic), .. }) =
                Pointer::of(m, types[0])
            {
                return Err(format!("the host cannot pass memory in {class:?} storage").into());
            }
            (self.parameter, self.sizes) = (types[0], memory::dynamic_size_count(m, ty));
            self.layout = types.len() - 1 - self.sizes;
            self.is_read_only = !Usage::of(m, &[self.source]).writes;
            Ok(())
        })
    }

    fn pass_by_value(
        &mut self,
        e: Emitter<'_>,
        ty: Type,
        chunks: Chunks,
        held: &[Type],
    ) -> Result<(), NoMatch> {
        let element = chunks.element();
        if held.len() == 1 && e.is_native(element) && element != Element::BOOL {
            return Ok(());
        } else if e.read(|m| m.element_type(ty).is_some()) || !e.is_native(container(element)) {
            let ty = e.read(|m| m.show_type(ty));
            return Err(format!("the target has no parameter of type {ty}: pass it in a memref").into());
        }
        (self.passing, self.parameter) = (Passing::Encoded(element), e.value_type(container(element)));
        Ok(())
    }

    fn pass_in_buffer(
        &mut self,
        e: Emitter<'_>,
        ty: Type,
        chunks: Chunks,
        class: StorageClass,
    ) -> Result<(), NoMatch> {
        let (element, lanes) = (chunks.element(), chunks.iter().map(|chunk| chunk.lanes()).sum());
        if e.read(|m| m.element_type(ty).is_none()) && element.width() >= 32 && e.is_native(element) {
            // `spirv-lower-abi-attrs` makes the buffer.
            self.binding.class = Some(class);
        } else {
            self.parameter = e.shared(|m, lowering| memory::buffer_type(m, lowering, ty, class))?;
            (self.passing, self.is_read_only) = (Passing::InBuffer(element, lanes), true);
        }
        Ok(())
    }

    /// Gives the source argument its value, from its parameter and then its sizes, offset and strides.
    pub fn receive(&self, e: Emitter<'_>, parameters: &[Value]) {
        match self.passing {
            Passing::Plain => e.map(self.source, parameters),
            _ if !e.read(|m| m.is_used(self.source)) => {}
            Passing::InBuffer(element, lanes) => {
                e.set_lanes(self.source, &Place::start(e, parameters[0], element).load_lanes(lanes));
            }
            Passing::Encoded(element) => {
                let bits = e.adopt(container(element), parameters).truncate(element.width());
                e.set(self.source, [bits.reinterpret(element)]);
            }
        }
    }
}
