//! A binary on a device, and launches of its kernels.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use spvlower::reflect::{Api, EntryPoint, Reflection};

use super::operands::{Bindings, Contents, Parameter};
use super::{Buffer, Device, DeviceError, Queue, Result, opencl, vulkan};

/// What is passed for one argument of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// A scalar or a vector, or the contents of a memref that is not to be read back.
    Bytes(&'a [u8]),
    /// These bytes of a buffer.
    Buffer(&'a Buffer, Range<usize>),
}

impl<'a> From<&'a Buffer> for Operand<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::Buffer(buffer, 0..buffer.size())
    }
}

/// One launch of a kernel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dispatch<'a> {
    /// The name of the entry point.
    pub entry: &'a str,
    /// The number of workgroups.
    pub groups: [u32; 3],
    /// One for each argument in the reflection.
    pub operands: &'a [Operand<'a>],
    /// One for each dynamic value in the reflection, in its order.
    pub dynamic_values: &'a [i64],
    /// The size of a workgroup, for a kernel that leaves that to the host. By default it is 1.
    pub workgroup_size: Option<[u32; 3]>,
}

impl<'a> Dispatch<'a> {
    /// A launch with no dynamic values.
    pub fn new(entry: &'a str, groups: [u32; 3], operands: &'a [Operand<'a>]) -> Self {
        Self { entry, groups, operands, dynamic_values: &[], workgroup_size: None }
    }

    /// Sets the [`dynamic_values`](Self::dynamic_values).
    #[must_use]
    pub fn with_dynamic_values(self, dynamic_values: &'a [i64]) -> Self {
        Self { dynamic_values, ..self }
    }

    /// Sets the [`workgroup_size`](Self::workgroup_size).
    #[must_use]
    pub fn with_workgroup_size(self, size: [u32; 3]) -> Self {
        Self { workgroup_size: Some(size), ..self }
    }
}

/// A binary that a device has taken. Each kernel's pipeline is built at its first launch, and kept.
pub struct Binary {
    device: Device,
    reflection: Reflection,
    raw: RawBinary,
}

enum RawBinary {
    Vulkan(vulkan::Shader),
    OpenCl(opencl::Program),
}

impl Device {
    /// Takes a binary, having [checked](super::DeviceInfo::check) that this device can run it.
    ///
    /// As with any code for a GPU, the driver trusts it: the words must be valid SPIR-V that the reflection describes, and
    /// its kernels must stay inside their buffers. On a driver that runs on the CPU, one that does not can crash the process.
    pub fn load(&self, words: &[u32], reflection: &Reflection) -> Result<Binary> {
        self.info().check(reflection)?;
        if words.len() < 5 || words[0] != 0x0723_0203 {
            return Err(DeviceError::Misuse("the words are no SPIR-V binary".into()));
        }
        let raw = match &self.0.queue {
            Queue::Vulkan(queue) => RawBinary::Vulkan(vulkan::Shader::new(queue, words, reflection)?),
            Queue::OpenCl(queue) => RawBinary::OpenCl(queue.program(words)?),
        };
        Ok(Binary { device: self.clone(), reflection: reflection.clone(), raw })
    }
}

impl Binary {
    /// What it was loaded with.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// Queues a launch, having checked it against the device's limits.
    pub fn launch(&self, dispatch: &Dispatch<'_>) -> Result<()> {
        self.dispatch(dispatch, false).map(drop)
    }

    /// Launches, waits, and gives the kernel's time on the device.
    pub fn time(&self, dispatch: &Dispatch<'_>) -> Result<Duration> {
        self.dispatch(dispatch, true).map(Option::unwrap_or_default)
    }

    /// The lanes that the subgroups of a kernel have, with workgroups of this size, if the driver says.
    pub fn subgroup_size(&self, entry: &str, workgroup_size: [u32; 3]) -> Result<Option<u32>> {
        let entry = self.entry(entry)?;
        match &self.raw {
            RawBinary::Vulkan(shader) => Ok(Some(shader.subgroup_size(entry))),
            RawBinary::OpenCl(_) if !self.device.info().has("cl_khr_subgroups") => Ok(None),
            RawBinary::OpenCl(program) => {
                program.subgroup_size(&entry.name, workgroup_size, &self.device.0.counters)
            }
        }
    }

    fn entry(&self, name: &str) -> Result<&EntryPoint> {
        self.reflection
            .entry_point(name)
            .ok_or_else(|| DeviceError::Misuse(format!("the binary has no entry point `{name}`")))
    }

    fn dispatch(&self, dispatch: &Dispatch<'_>, is_timed: bool) -> Result<Option<Duration>> {
        let (entry, device, groups) = (self.entry(dispatch.entry)?, &self.device, dispatch.groups);
        let size = entry.workgroup_size.or(dispatch.workgroup_size).unwrap_or([1; 3]);
        let alignment = if let Queue::Vulkan(queue) = &device.0.queue { queue.alignment() } else { 0 };
        let mut bindings =
            Bindings::new(device, entry, dispatch.operands, dispatch.dynamic_values, alignment)?;
        if groups.contains(&0) || size.contains(&0) {
            return Ok(None);
        }
        self.check_limits(entry, &bindings, groups, size)?;
        let time = match (&device.0.queue, &self.raw) {
            (Queue::Vulkan(queue), RawBinary::Vulkan(shader)) => {
                let ids = entry.workgroup_size_constants.into_iter().flatten();
                bindings.constants.extend(ids.zip(size).map(|(id, size)| (id, size.to_le_bytes().into())));
                queue.dispatch(
                    &shader.pipeline(device, entry, &bindings, size)?,
                    &bindings,
                    groups,
                    is_timed,
                )?
            }
            (Queue::OpenCl(queue), RawBinary::OpenCl(program)) => {
                if let Some(least) = entry.min_subgroup_size
                    && let Some(own) = self.subgroup_size(&entry.name, size)?.filter(|&own| own < least)
                {
                    return Err(device
                        .info()
                        .lacking(vec![format!("subgroups of {least} lanes (it has {own})")]));
                }
                queue.dispatch(
                    (program, &entry.name),
                    &bindings,
                    [groups, size],
                    is_timed,
                    &device.0.counters,
                )?
            }
            _ => return Err(super::foreign_buffer()),
        };
        bindings.move_back().map(|()| time)
    }

    /// Checks what the reflection says that the kernel needs, and what only this launch decides.
    fn check_limits(
        &self,
        entry: &EntryPoint,
        bindings: &Bindings,
        groups: [u32; 3],
        size: [u32; 3],
    ) -> Result<()> {
        const VULKAN: [&str; 4] = [
            "maxComputeWorkGroupSize[0]",
            "maxComputeWorkGroupSize[1]",
            "maxComputeWorkGroupSize[2]",
            "maxComputeWorkGroupInvocations",
        ];
        const OPENCL: [&str; 4] = [
            "CL_DEVICE_MAX_WORK_ITEM_SIZES[0]",
            "CL_DEVICE_MAX_WORK_ITEM_SIZES[1]",
            "CL_DEVICE_MAX_WORK_ITEM_SIZES[2]",
            "CL_DEVICE_MAX_WORK_GROUP_SIZE",
        ];
        const COUNTS: [&str; 3] =
            ["maxComputeWorkGroupCount[0]", "maxComputeWorkGroupCount[1]", "maxComputeWorkGroupCount[2]"];

        let (info, [x, y, z]) = (self.device.info(), size.map(u64::from));
        let shape = if info.api == Api::OpenCl { OPENCL } else { VULKAN }.into_iter().zip([
            x,
            y,
            z,
            (x * y).saturating_mul(z),
        ]);
        let ranges = bindings.descriptors.iter().map(|descriptor| {
            let bytes = match &descriptor.contents {
                Contents::Bytes(bytes) => bytes.len(),
                Contents::Buffer(_, range) => range.len(),
            };
            (
                if descriptor.is_uniform { "maxUniformBufferRange" } else { "maxStorageBufferRange" },
                bytes as u64,
            )
        });
        let local_bytes = bindings
            .parameters
            .iter()
            .map(|(_, each)| if let Parameter::Local(bytes) = each { *bytes as u64 } else { 0 });
        let local_memory =
            ("CL_DEVICE_LOCAL_MEM_SIZE", entry.workgroup_memory.saturating_add(local_bytes.sum()));
        let sets = bindings
            .descriptors
            .iter()
            .map(|descriptor| ("maxBoundDescriptorSets", u64::from(descriptor.set) + 1));
        let launched = shape
            .chain(COUNTS.into_iter().zip(groups.map(u64::from)))
            .chain(ranges)
            .chain(sets)
            .chain([local_memory]);
        info.check_limits(entry.limits.iter().map(|(name, &needed)| (name.as_str(), needed)))?;
        info.check_limits(launched)
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binary").field("device", &self.device).field("reflection", &self.reflection).finish()
    }
}
