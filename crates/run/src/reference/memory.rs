//! The memory of a run. A storage's bytes are laid out as the kernel interface has them, and may be on a device.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spvlower::ir::{Op, zero_extend};

use super::fault::Fault;
use super::types::Scalar;
use crate::check::Shadow;
use crate::{Buffer, Device};

/// Names a storage. Its generation tells it from a later one in the same place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handle {
    index: u32,
    generation: u32,
}

impl Handle {
    /// No storage has generation 0.
    pub const NONE: Self = Self { index: 0, generation: 0 };

    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, generation: (bits >> 32) as u32 }
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }
}

/// How long a storage lasts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// Until it is freed.
    #[default]
    Heap,
    /// Until its function or its `memref.alloca_scope` ends.
    Stack,
    /// Until it is freed, or its invocation ends.
    Invocation,
    Workgroup,
    /// A global.
    Program,
    /// An argument of the entry, which is read when the run is over.
    Caller,
}

/// Which copies of a storage's bytes are current.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Residence {
    /// Nothing has been written, so a device can make its own zeros.
    #[default]
    Blank,
    Host,
    Both,
    Device,
}

/// An allocation.
#[derive(Default)]
pub(crate) struct Storage {
    pub bytes: Vec<u8>,
    generation: u32,
    residence: Residence,
    pub is_constant: bool,
    pub lifetime: Lifetime,
    buffer: Option<Buffer>,
    /// What the check knows of its numbers.
    pub shadow: Option<Box<Shadow>>,
    /// What freed the storage of the generation before.
    freed_by: Option<Op>,
}

impl Storage {
    /// The scalar that starts at the bit `position`, unless that is outside.
    #[inline]
    pub fn read(&self, position: u64, scalar: Scalar) -> Option<u64> {
        read_bits(&self.bytes, position, scalar.stored_bits).map(|bits| scalar.number.wrap(bits))
    }

    #[inline]
    pub fn write(&mut self, position: u64, scalar: Scalar, number: u64) -> Option<()> {
        let bits = zero_extend(number as i64, scalar.number.width());
        let rest = self.bytes.get_mut(usize::try_from(position / 8).ok()?..)?;
        match scalar.stored_bits {
            32 => *rest.first_chunk_mut()? = (bits as u32).to_le_bytes(),
            64 => *rest.first_chunk_mut()? = bits.to_le_bytes(),
            16 => *rest.first_chunk_mut()? = (bits as u16).to_le_bytes(),
            8 => *rest.first_mut()? = bits as u8,
            width => {
                let (byte, shift) = (rest.first_mut()?, position % 8);
                *byte = *byte & !(((1 << width) - 1) << shift) | (bits as u8) << shift;
            }
        }
        Some(())
    }

    /// Makes it at least `length` bytes long. Only memory that no device has can need that.
    pub fn grow(&mut self, length: u64) -> Result<(), Fault> {
        if length > self.bytes.len() as u64 {
            let mut longer = zeros(length)?;
            longer[..self.bytes.len()].copy_from_slice(&self.bytes);
            self.bytes = longer;
        }
        Ok(())
    }

    /// The fault of an access at `position`, which is outside.
    pub fn overrun(&self, position: u64) -> Fault {
        let (byte, length) = (position as i64 >> 3, self.bytes.len());
        Fault::new(format!("is out of bounds: it reaches byte {byte} of an allocation of {length} bytes"))
    }

    /// Its buffer on `device`, brought up to date.
    pub fn upload(&mut self, device: &Device) -> Result<Buffer, Fault> {
        let buffer = match self.buffer.clone() {
            Some(buffer) => buffer,
            None => self.buffer.insert(device.buffer(self.bytes.len())?).clone(),
        };
        if self.residence == Residence::Host {
            buffer.write(0, &self.bytes)?;
            self.residence = Residence::Both;
        }
        Ok(buffer)
    }

    /// Records that the device has written to the buffer that [`upload`](Self::upload) gave.
    pub fn outdate_host(&mut self) {
        self.residence = Residence::Device;
    }

    /// Takes `bytes`, which are what the device's buffer holds.
    pub fn adopt(&mut self, bytes: Vec<u8>) {
        (self.bytes, self.residence, self.shadow) = (bytes, Residence::Both, None);
    }

    #[cold]
    fn download(&mut self) -> Result<(), Fault> {
        if let Some(buffer) = &self.buffer {
            buffer.read(0, &mut self.bytes)?;
        }
        self.residence = Residence::Both;
        Ok(())
    }

    #[cold]
    fn prepare_write(&mut self) -> Result<(), Fault> {
        if self.is_constant {
            return Err(Fault::new("writes to a constant"));
        } else if self.residence == Residence::Device {
            self.download()?;
        }
        self.residence = Residence::Host;
        Ok(())
    }
}

/// The `count` bits of `bytes` that start at the bit `position`. `count` is a power of two.
#[inline]
pub(crate) fn read_bits(bytes: &[u8], position: u64, count: u8) -> Option<u64> {
    let rest = bytes.get(usize::try_from(position / 8).ok()?..)?;
    Some(match count {
        32 => u32::from_le_bytes(*rest.first_chunk()?).into(),
        64 => u64::from_le_bytes(*rest.first_chunk()?),
        16 => u16::from_le_bytes(*rest.first_chunk()?).into(),
        _ => zero_extend((rest.first()? >> (position % 8)).into(), count.into()),
    })
}

/// `count` zeros, or a fault if the machine has no room for them.
pub(crate) fn zeros<T: bytemuck::Zeroable>(count: u64) -> Result<Vec<T>, Fault> {
    let made = usize::try_from(count).ok().and_then(|count| bytemuck::allocation::try_zeroed_vec(count).ok());
    made.ok_or_else(|| no_room(count.saturating_mul(size_of::<T>() as u64)))
}

pub(crate) fn no_room(bytes: u64) -> Fault {
    let bound = if bytes == u64::MAX { "over " } else { "" };
    Fault::new(format!("needs {bound}{bytes} bytes of memory, which this machine cannot give"))
}

/// Every storage.
#[derive(Default)]
pub(crate) struct Memory {
    storages: Vec<Storage>,
    vacant: Vec<u32>,
    /// The addresses of those whose address has been asked for, by their places.
    addresses: FxHashMap<u32, Range<u64>>,
    last_address: u64,
}

impl Memory {
    /// A new storage of zeros.
    pub fn allocate(&mut self, bytes: u64, lifetime: Lifetime) -> Result<Handle, Fault> {
        let bytes = zeros(bytes)?;
        let index = match self.vacant.pop() {
            Some(index) => index,
            None => {
                let index = u32::try_from(self.storages.len()).ok();
                let index = index.filter(|_| self.storages.try_reserve(1).is_ok());
                let index =
                    index.ok_or_else(|| Fault::new("makes more allocations than this machine can hold"))?;
                self.storages.push(Storage { generation: 1, ..Storage::default() });
                index
            }
        };
        let storage = &mut self.storages[index as usize];
        (storage.bytes, storage.lifetime) = (bytes, lifetime);
        Ok(Handle { index, generation: storage.generation })
    }

    /// Where a storage starts. Host code keeps addresses in memory, where an `index` may have 32 bits, so they are handed
    /// out only on demand, and used again.
    pub fn address(&mut self, handle: Handle) -> u64 {
        const ALIGNMENT: u64 = 256;
        // An empty storage has an address of its own too, and a freed one keeps the one that it had.
        let length = self.get(handle).map_or(0, |storage| storage.bytes.len() as u64) + 1;
        let range = self.addresses.entry(handle.index).or_default();
        if range.end - range.start < length {
            let start = (self.last_address + 1).next_multiple_of(ALIGNMENT);
            self.last_address = start + length.next_power_of_two();
            *range = start..self.last_address;
        }
        range.start
    }

    /// Ends a storage, if it has not ended yet. `op` is what ends it.
    pub fn release(&mut self, handle: Handle, op: Option<Op>) {
        if let Ok(storage) = self.get(handle) {
            let generation = handle.generation.checked_add(1).unwrap_or(1);
            *storage = Storage { generation, freed_by: op, ..Storage::default() };
            self.vacant.push(handle.index);
        }
    }

    /// The storage, wherever its bytes are.
    #[inline]
    pub fn get(&mut self, handle: Handle) -> Result<&mut Storage, Fault> {
        match self.storages.get_mut(handle.index as usize) {
            Some(storage) if storage.generation == handle.generation => Ok(storage),
            other => Err(freed(other.as_deref(), handle)),
        }
    }

    /// The storage, with its bytes on the host.
    #[inline]
    pub fn readable(&mut self, handle: Handle) -> Result<&mut Storage, Fault> {
        let storage = self.get(handle)?;
        if storage.residence == Residence::Device {
            storage.download()?;
        }
        Ok(storage)
    }

    /// The storage, with its only current bytes on the host.
    #[inline]
    pub fn writable(&mut self, handle: Handle) -> Result<&mut Storage, Fault> {
        let storage = self.get(handle)?;
        if storage.residence != Residence::Host || storage.is_constant {
            storage.prepare_write()?;
        }
        Ok(storage)
    }

    /// Copies bytes between two different storages. If the source is on a device, they stay there.
    pub fn copy_run(
        &mut self,
        (source, from): (Handle, Range<usize>),
        (target, to): (Handle, Range<usize>),
    ) -> Result<(), Fault> {
        for (handle, run) in [(source, &from), (target, &to)] {
            let storage = self.get(handle)?;
            if !run.is_empty() && run.end > storage.bytes.len() {
                return Err(storage.overrun((run.end as u64 - 1).saturating_mul(8)));
            }
        }
        let Ok([source, target]) =
            self.storages.get_disjoint_mut([source.index as usize, target.index as usize])
        else {
            return Err(Fault::new("copies within one allocation"));
        };
        match &source.buffer {
            _ if from.is_empty() => {}
            Some(buffer) if source.residence == Residence::Device && !target.is_constant => {
                target.upload(buffer.device())?.copy_from(to.start, buffer, from)?;
                target.outdate_host();
            }
            _ => {
                // What is about to be replaced whole need not be fetched.
                if to.len() == target.bytes.len() {
                    target.residence = Residence::Host;
                }
                target.prepare_write()?;
                target.bytes[to].copy_from_slice(&source.bytes[from]);
            }
        }
        Ok(())
    }
}

#[cold]
fn freed(successor: Option<&Storage>, handle: Handle) -> Fault {
    let successor = successor.filter(|storage| storage.generation == handle.generation.wrapping_add(1));
    Fault::new("uses memory that has been freed")
        .with_related(successor.and_then(|storage| storage.freed_by), "it was freed by")
}
