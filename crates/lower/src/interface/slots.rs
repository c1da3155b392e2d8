//! Where the host puts each argument and each dynamic value.

use rustc_hash::FxHashMap;
use spvlower_ir::text::signature::ARG_ATTRS;
use spvlower_ir::{Attr, Op};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::{Capability, InterfaceVarAbi, StorageClass};

use super::{Argument, Block, Context, InterfaceOptions, KernelInterface, Kind, PARAMETER_LIMIT, Slot};
use crate::profile::{Element, Passing, stored_bits};

/// The largest uniform buffer that every device has.
const UNIFORM_BYTES: u32 = 16384;

/// The slots of one Vulkan kernel that are taken so far.
#[derive(Default)]
struct Taken {
    /// By set and binding, the position of the argument that is there.
    bindings: FxHashMap<(u32, u32), usize>,
    /// Likewise by the id of a specialization constant.
    ids: FxHashMap<u32, usize>,
    /// The binding of the next argument that names none.
    next_binding: u32,
    block_bytes: u32,
}

impl Taken {
    /// Room in the block, at a multiple of the size of the scalars that go there.
    fn in_block(&mut self, bytes: u32, scalar_bytes: u32) -> Slot {
        let offset = self.block_bytes.next_multiple_of(scalar_bytes.max(4)).min(UNIFORM_BYTES);
        let bytes = bytes.next_multiple_of(4);
        self.block_bytes = offset + bytes;
        Slot::Block { offset, bytes }
    }
}

impl Context<'_> {
    pub(super) fn assign_slots(&self, kernel: Op, interface: &mut KernelInterface) {
        let assigned = match self.profile.consumer.passing {
            Passing::Descriptors => self.assign_descriptors(kernel, interface),
            Passing::Parameters => self.assign_parameters(interface),
        };
        if let Err(problem) = assigned {
            interface.problems.push(problem);
        }
    }

    fn assign_parameters(&self, interface: &mut KernelInterface) -> Result<(), NoMatch> {
        let (index_bytes, mut indices) = (self.profile.index_width / 8, 0..);
        for (argument, index) in interface.arguments.iter_mut().zip(&mut indices) {
            argument.slot = match argument.kind {
                Kind::MemRef(class) | Kind::Opaque(Some(class)) => {
                    Slot::Parameter { index, class: Some(class), bytes: index_bytes }
                }
                // Packed lanes are read in words.
                Kind::Number(chunks) if chunks.lanes() > 1 && stored_bits(chunks.element()) < 8 => {
                    Slot::Parameter {
                        index,
                        class: None,
                        bytes: value_bytes(argument).next_power_of_two().max(4),
                    }
                }
                // A vector of three is passed as one of four.
                _ => Slot::Parameter { index, class: None, bytes: value_bytes(argument).next_power_of_two() },
            };
        }
        let bytes = self.profile.index_parameter().width() / 8;
        for (value, index) in interface.dynamic_values.iter_mut().zip(indices) {
            value.slot = Slot::Parameter { index, class: None, bytes };
        }
        match interface.arguments.len() + interface.dynamic_values.len() {
            ..=PARAMETER_LIMIT => Ok(()),
            count => Err(format!("it needs {count} parameters, but SPIR-V allows {PARAMETER_LIMIT}").into()),
        }
    }

    fn assign_descriptors(&self, kernel: Op, interface: &mut KernelInterface) -> Result<(), NoMatch> {
        let (mut taken, index_bytes) = (Taken::default(), self.profile.index_width / 8);
        for value in &mut interface.dynamic_values {
            value.slot = taken.in_block(index_bytes, index_bytes);
        }
        let KernelInterface { arguments, problems, .. } = interface;
        arguments.retain_mut(|argument| {
            let slot = self.slot(kernel, argument, &mut taken).map(|slot| argument.slot = slot);
            slot.map_err(|why| problems.push(why.about(format_args!("argument {}", argument.position))))
                .is_ok()
        });

        let bytes = taken.block_bytes;
        let fits = self.profile.consumer.has_push_constants
            && bytes <= self.profile.target.limits().push_constant_bytes;
        let in_first_set = taken.bindings.keys().filter(|&&(set, _)| set == 0);
        let after_last =
            in_first_set.fold(taken.next_binding, |next, &(_, binding)| next.max(binding.saturating_add(1)));
        interface.block = (bytes > 0).then_some(Block { bytes, binding: (!fits).then_some(after_last) });
        if bytes > UNIFORM_BYTES {
            return Err(format!(
                "its dynamic values and packed arguments need over {UNIFORM_BYTES} bytes, which is the limit of a uniform buffer"
            )
            .into());
        } else if self.options.wide_index {
            self.profile.require("a 64-bit index", Capability::Int64)?;
        }
        Ok(())
    }

    fn slot(&self, kernel: Op, argument: &Argument, taken: &mut Taken) -> Result<Slot, NoMatch> {
        let m = self.m;
        let attr = |name| m.lookup(m.item_attrs(kernel, ARG_ATTRS, argument.position), name);
        let stated: Option<InterfaceVarAbi> = attr(InterfaceVarAbi::NAME).and_then(|abi| m.read_attr(abi));
        let is_pushed =
            attr(InterfaceOptions::AS_PUSH_CONSTANT).is_some_and(|flag| m.as_int(flag) != Some(0));
        // By default argument i has binding i. With another interface, bindings leave no gaps.
        let has_gaps = !self.options.packed_scalars && !self.options.buffer_addresses;
        if has_gaps {
            taken.next_binding = argument.position as u32 + 1;
        }
        let class = match (argument.kind, attr(InterfaceOptions::SPEC_ID)) {
            (_, Some(id)) => return self.specialization(argument, id, taken),
            (Kind::Number(chunks), _) if is_pushed || (self.options.packed_scalars && stated.is_none()) => {
                return Ok(
                    taken.in_block(value_bytes(argument), chunks.element().width().next_power_of_two() / 8)
                );
            }
            _ if is_pushed => return Err("only a scalar or a vector can be a push constant".into()),
            (Kind::MemRef(class), _) if self.is_passed_by_address(class) => {
                self.profile.require("a buffer's address", Capability::PhysicalStorageBufferAddresses)?;
                return Ok(taken.in_block(8, 8));
            }
            (Kind::MemRef(class) | Kind::Opaque(Some(class)), _) => class,
            _ => stated.and_then(|abi| abi.class).unwrap_or(StorageClass::StorageBuffer),
        };
        if class == StorageClass::UniformConstant && !matches!(argument.kind, Kind::Opaque(Some(_))) {
            return Err(
                "UniformConstant storage holds only images and samplers; use a storage or a uniform buffer"
                    .into(),
            );
        }
        taken.next_binding += u32::from(!has_gaps);
        let (set, binding) = stated.map_or((0, taken.next_binding - 1), |abi| (abi.set, abi.binding));
        match taken.bindings.insert((set, binding), argument.position) {
            None => Ok(Slot::Binding { set, binding, class }),
            Some(other) => Err(format!(
                "set {set}, binding {binding} is that of argument {other} too; give each a `{}` of its own",
                InterfaceVarAbi::NAME
            )
            .into()),
        }
    }

    fn is_passed_by_address(&self, class: StorageClass) -> bool {
        class == StorageClass::PhysicalStorageBuffer
            || (self.options.buffer_addresses && class == StorageClass::StorageBuffer)
    }

    fn specialization(&self, argument: &Argument, id: Attr, taken: &mut Taken) -> Result<Slot, NoMatch> {
        let element = match argument.kind {
            Kind::Number(chunks) if self.m.element_type(argument.ty).is_none() => chunks.element(),
            _ => return Err("only a scalar can be a specialization constant".into()),
        };
        let id = self.m.as_int(id).and_then(|id| u32::try_from(id).ok());
        let id = id.ok_or_else(|| format!("`{}` needs an id, as in `= 0`", InterfaceOptions::SPEC_ID))?;
        if matches!(element, Element::Int(33..)) {
            self.profile.require("a specialization constant of 64 bits", Capability::Int64)?;
        }
        match taken.ids.insert(id, argument.position) {
            None => Ok(Slot::Specialization { id, bytes: value_bytes(argument).max(4) }),
            Some(other) => Err(format!("the specialization constant {id} is argument {other} too").into()),
        }
    }
}

/// The bytes of a number or a vector.
fn value_bytes(argument: &Argument) -> u32 {
    argument.element_bits.map_or(0, |bits| bits.div_ceil(8) as u32)
}
