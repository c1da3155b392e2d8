//! Puts the operands of a launch in the slots that the reflection names.

use std::ops::Range;

use spvlower::reflect::{Access, Argument, DynamicValue, EntryPoint, Slot};

use super::{Buffer, Device, DeviceError, Operand, Result, foreign_buffer};

/// The most bytes that a reflection may give one value.
const MAX_VALUE_BYTES: u64 = 1 << 20;

/// What a descriptor or a parameter holds.
pub(super) enum Contents {
    Bytes(Vec<u8>),
    /// The range may run into the padding at the buffer's end.
    Buffer(Buffer, Range<usize>),
}

pub(super) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub is_uniform: bool,
    pub contents: Contents,
}

pub(super) enum Parameter {
    Value(Vec<u8>),
    Buffer(Buffer),
    /// So many bytes of workgroup memory.
    Local(usize),
}

/// Everything that one launch passes.
#[derive(Default)]
pub(super) struct Bindings {
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Vec<u8>,
    uniform_members: Vec<u8>,
    /// Specialization constants, by their ids.
    pub constants: Vec<(u32, Vec<u8>)>,
    /// The buffers whose addresses are passed.
    pub addressed: Vec<Buffer>,
    pub parameters: Vec<(u32, Parameter)>,
    /// The operands that were moved to where a binding can start.
    moved: Vec<Moved>,
}

/// Bytes of a buffer that a kernel gets in a buffer of their own.
struct Moved {
    source: Buffer,
    range: Range<usize>,
    stand_in: Buffer,
    is_written: bool,
}

fn misuse(message: String) -> DeviceError {
    DeviceError::Misuse(message)
}

impl Bindings {
    /// A binding may start at any multiple of `alignment` bytes, which is 0 if it must start with its buffer.
    pub fn new(
        device: &Device,
        entry: &EntryPoint,
        operands: &[Operand<'_>],
        dynamic: &[i64],
        alignment: usize,
    ) -> Result<Self> {
        for (what, wanted, given) in [
            ("arguments", entry.arguments.len(), operands.len()),
            ("dynamic values", entry.dynamic_values.len(), dynamic.len()),
        ] {
            if wanted != given {
                return Err(misuse(format!("`{}` takes {wanted} {what}, but is given {given}", entry.name)));
            }
        }
        let zeros = |bytes: u32| vec![0; u64::from(bytes).min(MAX_VALUE_BYTES) as usize];
        let mut bindings = Self {
            push_constants: zeros(entry.push_constant_bytes.next_multiple_of(4)),
            uniform_members: zeros(entry.uniform_buffer.map_or(0, |buffer| buffer.bytes)),
            ..Self::default()
        };
        bindings.move_unaligned(device, entry, operands, alignment)?;
        for (position, (argument, operand)) in entry.arguments.iter().zip(operands).enumerate() {
            bindings.add_argument(device, argument, operand).map_err(|error| match error {
                DeviceError::Misuse(problem) => {
                    misuse(format!("argument {position} of `{}` {problem}", entry.name))
                }
                other => other,
            })?;
        }
        for (value, &number) in entry.dynamic_values.iter().zip(dynamic) {
            bindings.add_value(value.slot, dynamic_bytes(value, number)?)?;
        }
        if let Some(buffer) = entry.uniform_buffer {
            let contents = Contents::Bytes(std::mem::take(&mut bindings.uniform_members));
            bindings.descriptors.push(Descriptor {
                set: buffer.set,
                binding: buffer.binding,
                is_uniform: true,
                contents,
            });
        }
        Ok(bindings)
    }

    /// Copies each operand that starts where no binding can to a buffer of its own. Those that start together share one.
    fn move_unaligned(
        &mut self,
        device: &Device,
        entry: &EntryPoint,
        operands: &[Operand<'_>],
        alignment: usize,
    ) -> Result<()> {
        let mut parts: Vec<(&Buffer, Range<usize>, bool)> = Vec::new();
        for (argument, operand) in entry.arguments.iter().zip(operands) {
            let Operand::Buffer(buffer, range) = operand else { continue };
            buffer.check_range(range.start, range.len())?;
            device.is(&buffer.device).then_some(()).ok_or_else(foreign_buffer)?;
            let is_written = argument.access != Access::Read;
            match parts.iter_mut().find(|part| part.0.is(buffer) && part.1.start == range.start) {
                Some(part) => (part.1.end, part.2) = (part.1.end.max(range.end), part.2 || is_written),
                None => parts.push((buffer, range.clone(), is_written)),
            }
        }
        for (source, range, is_written) in
            parts.iter().filter(|part| !part.1.start.is_multiple_of(alignment)).cloned()
        {
            let clashes = |(other, own, is_other_written): &(&Buffer, Range<usize>, bool)| {
                let overlaps = own.start != range.start && own.start < range.end && range.start < own.end;
                other.is(source) && overlaps && (is_written || *is_other_written)
            };
            if parts.iter().any(clashes) {
                let start = range.start;
                return Err(misuse(format!(
                    "arguments of `{}` overlap, and no binding can start at their byte {start}",
                    entry.name
                )));
            }
            let stand_in = device.buffer(range.len())?;
            stand_in.copy_from(0, source, range.clone())?;
            self.moved.push(Moved { source: source.clone(), range, stand_in, is_written });
        }
        Ok(())
    }

    /// Queues the copies that put back what the kernel writes to operands that were moved.
    pub fn move_back(&self) -> Result<()> {
        let mut written = self.moved.iter().filter(|moved| moved.is_written);
        written.try_for_each(|moved| {
            moved.source.copy_from(moved.range.start, &moved.stand_in, 0..moved.range.len())
        })
    }

    fn add_argument(&mut self, device: &Device, argument: &Argument, operand: &Operand<'_>) -> Result<()> {
        let given = match operand {
            Operand::Bytes(bytes) => bytes.len(),
            Operand::Buffer(_, range) => range.len(),
        };
        // A kernel reads whole words, or whole rows of a uniform buffer, and no binding is empty.
        let padded = given.max(1).next_multiple_of(if matches!(argument.slot, Slot::UniformBuffer { .. }) {
            16
        } else {
            4
        });
        let needed = argument.bytes.unwrap_or(0);
        let takes_value = !argument.by_address
            && matches!(
                argument.slot,
                Slot::PushConstant { .. }
                    | Slot::UniformMember { .. }
                    | Slot::SpecConstant { .. }
                    | Slot::ValueParameter { .. }
            );
        let least = argument.element_bits.unwrap_or(0).div_ceil(8).min(needed);
        let fits = match (argument.layout.is_none() && argument.element_bits.is_some(), operand) {
            // A host's `index` has 64 bits, whatever the kernel's has.
            (true, Operand::Bytes([.., 0, 0, 0, 0] | [.., 0xFF, 0xFF, 0xFF, 0xFF]))
                if argument.ty == "index" && given == 8 =>
            {
                needed <= MAX_VALUE_BYTES
            }
            // A number of another size is another type, which would be misread.
            (true, Operand::Bytes(_)) => {
                needed <= MAX_VALUE_BYTES && (least..=needed).contains(&(given as u64))
            }
            _ if takes_value => needed <= MAX_VALUE_BYTES && given as u64 >= least,
            _ => padded as u64 >= needed,
        };
        if !fits {
            return Err(misuse(format!("takes {needed} bytes, but is given {given}")));
        }
        let contents = match *operand {
            Operand::Bytes(bytes) => {
                let length =
                    if takes_value { argument.bytes.map_or(given, |bytes| bytes as usize) } else { padded };
                Contents::Bytes(bytes.iter().copied().chain(std::iter::repeat(0)).take(length).collect())
            }
            Operand::Buffer(buffer, ref range) => {
                let moved = self
                    .moved
                    .iter()
                    .find(|moved| moved.source.is(buffer) && moved.range.start == range.start);
                let (buffer, start) = moved.map_or((buffer, range.start), |moved| (&moved.stand_in, 0));
                // An empty operand may start at the very end of its buffer.
                let start = if given == 0 { 0 } else { start };
                Contents::Buffer(buffer.clone(), start..start + padded)
            }
        };
        match (argument.slot, contents) {
            (slot, Contents::Bytes(bytes)) if takes_value => return self.add_value(slot, bytes),
            _ if takes_value => return Err(misuse("takes a value, but is given a buffer".into())),
            (Slot::StorageBuffer { set, binding }, contents) => {
                self.descriptors.push(Descriptor { set, binding, is_uniform: false, contents })
            }
            (Slot::UniformBuffer { set, binding }, contents) => {
                self.descriptors.push(Descriptor { set, binding, is_uniform: true, contents })
            }
            (Slot::LocalParameter { index }, _) => self.parameters.push((index, Parameter::Local(padded))),
            (Slot::BufferParameter { index }, contents) => {
                self.parameters.push((index, Parameter::Buffer(in_buffer(device, contents)?.0)))
            }
            (slot, contents) if argument.by_address => {
                let (buffer, start) = in_buffer(device, contents)?;
                let address = buffer
                    .address()
                    .ok_or_else(|| device.info().lacking(vec!["bufferDeviceAddress".into()]))?;
                self.addressed.push(buffer);
                return self.add_value(slot, (address + start as u64).to_le_bytes().into());
            }
            _ => return Err(misuse(format!("is a {}, which is neither a buffer nor a value", argument.ty))),
        }
        Ok(())
    }

    fn add_value(&mut self, slot: Slot, bytes: Vec<u8>) -> Result<()> {
        let (block, offset) = match slot {
            Slot::PushConstant { offset } => (&mut self.push_constants, offset),
            Slot::UniformMember { offset } => (&mut self.uniform_members, offset),
            Slot::SpecConstant { id } => {
                self.constants.push((id, bytes));
                return Ok(());
            }
            Slot::ValueParameter { index } => {
                self.parameters.push((index, Parameter::Value(bytes)));
                return Ok(());
            }
            _ => return Err(misuse(format!("has a value in {slot:?}"))),
        };
        let room = block.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
        room.ok_or_else(|| misuse(format!("has a value past the end of its block, in {slot:?}")))?
            .copy_from_slice(&bytes);
        Ok(())
    }
}

/// A buffer that holds `contents`, and where they start in it.
fn in_buffer(device: &Device, contents: Contents) -> Result<(Buffer, usize)> {
    match contents {
        Contents::Buffer(buffer, range) => Ok((buffer, range.start)),
        Contents::Bytes(bytes) => {
            let buffer = device.buffer(bytes.len())?;
            buffer.write(0, &bytes).map(|()| (buffer, 0))
        }
    }
}

fn dynamic_bytes(value: &DynamicValue, number: i64) -> Result<Vec<u8>> {
    let width = value.bytes.min(8);
    match spvlower::ir::sign_extend(number, 8 * width) == number {
        true => Ok(number.to_le_bytes()[..width as usize].into()),
        false => Err(misuse(format!(
            "argument {} has a size, offset or stride of {number}, which {} bits cannot hold",
            value.argument,
            8 * width
        ))),
    }
}
