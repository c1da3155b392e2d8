//! What a kernel needs of each of the device's limits.

use std::collections::BTreeMap;

use spvlower_ir::{Module, Type};
use spvlower_lower::interface::{self, KernelInterface};
use spvlower_spirv::StorageClass;
use spvlower_spirv::types::{self, Pointer, Struct, byte_size};

use super::{Api, EntryPoint, Slot};

/// A limit's names in Vulkan, wgpu and OpenCL. An API that has no such limit has no name for it.
type Limit = [&'static str; 3];

const STORAGE_BUFFERS: Limit =
    ["maxPerStageDescriptorStorageBuffers", "max_storage_buffers_per_shader_stage", ""];
const UNIFORM_BUFFERS: Limit = [
    "maxPerStageDescriptorUniformBuffers",
    "max_uniform_buffers_per_shader_stage",
    "CL_DEVICE_MAX_CONSTANT_ARGS",
];
const SETS: Limit = ["maxBoundDescriptorSets", "max_bind_groups", ""];
const BINDINGS: Limit = ["", "max_bindings_per_bind_group", ""];
const STORAGE_BYTES: Limit =
    ["maxStorageBufferRange", "max_storage_buffer_binding_size", "CL_DEVICE_MAX_MEM_ALLOC_SIZE"];
const UNIFORM_BYTES: Limit =
    ["maxUniformBufferRange", "max_uniform_buffer_binding_size", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE"];
const VALUE_BYTES: Limit = ["maxPushConstantsSize", "", "CL_DEVICE_MAX_PARAMETER_SIZE"];
const WORKGROUP_MEMORY: Limit =
    ["maxComputeSharedMemorySize", "max_compute_workgroup_storage_size", "CL_DEVICE_LOCAL_MEM_SIZE"];
const INVOCATIONS: Limit = [
    "maxComputeWorkGroupInvocations",
    "max_compute_invocations_per_workgroup",
    "CL_DEVICE_MAX_WORK_GROUP_SIZE",
];
const WORKGROUP_SIZE: [Limit; 3] = [
    ["maxComputeWorkGroupSize[0]", "max_compute_workgroup_size_x", "CL_DEVICE_MAX_WORK_ITEM_SIZES[0]"],
    ["maxComputeWorkGroupSize[1]", "max_compute_workgroup_size_y", "CL_DEVICE_MAX_WORK_ITEM_SIZES[1]"],
    ["maxComputeWorkGroupSize[2]", "max_compute_workgroup_size_z", "CL_DEVICE_MAX_WORK_ITEM_SIZES[2]"],
];

/// What the limits of one kernel are worked out from.
pub(super) struct Kernel<'a> {
    pub entry: &'a EntryPoint,
    pub interface: &'a KernelInterface,
    /// The types of the global variables that it uses.
    pub variables: &'a [Pointer],
}

/// What is needed of each limit so far.
struct Limits {
    api: Api,
    needed: BTreeMap<String, u64>,
}

impl Limits {
    fn update(&mut self, [vulkan, wgpu, opencl]: Limit, amount: u64, combine: fn(u64, u64) -> u64) {
        let name = match self.api {
            Api::Vulkan => vulkan,
            Api::Wgpu => wgpu,
            Api::OpenCl => opencl,
        };
        if !name.is_empty() && amount > 0 {
            let needed = self.needed.entry(name.to_owned()).or_default();
            *needed = combine(*needed, amount);
        }
    }

    fn add(&mut self, limit: Limit, amount: u64) {
        self.update(limit, amount, u64::saturating_add);
    }

    fn at_least(&mut self, limit: Limit, amount: u64) {
        self.update(limit, amount, u64::max);
    }

    fn bind(&mut self, set: u32, binding: u32) {
        self.at_least(SETS, u64::from(set) + 1);
        self.at_least(BINDINGS, u64::from(binding) + 1);
    }

    fn buffer(&mut self, class: StorageClass, bytes: u64) {
        let is_uniform = matches!(class, StorageClass::Uniform | StorageClass::UniformConstant);
        let (count, size) =
            if is_uniform { (UNIFORM_BUFFERS, UNIFORM_BYTES) } else { (STORAGE_BUFFERS, STORAGE_BYTES) };
        self.add(count, 1);
        self.at_least(size, bytes);
    }

    fn slot(&mut self, slot: interface::Slot, buffer_bytes: u64) {
        use interface::Slot::*;
        match slot {
            Binding { set, binding, class } => {
                self.bind(set, binding);
                if class != StorageClass::UniformConstant {
                    self.buffer(class, buffer_bytes);
                }
            }
            Parameter { class, bytes, .. } => {
                // Each parameter is aligned to its size, as in a C struct.
                self.update(VALUE_BYTES, bytes.into(), |end, bytes| end.next_multiple_of(bytes) + bytes);
                class
                    .filter(|&class| class != StorageClass::Workgroup)
                    .into_iter()
                    .for_each(|class| self.buffer(class, buffer_bytes));
            }
            Block { .. } | Specialization { .. } => {}
        }
    }
}

impl Kernel<'_> {
    pub fn limits(&self, m: &Module, api: Api) -> BTreeMap<String, u64> {
        let (entry, mut limits) = (self.entry, Limits { api, needed: BTreeMap::new() });
        for (source, argument) in self.interface.arguments.iter().zip(&entry.arguments) {
            let bytes = argument.bytes.unwrap_or(0);
            limits.slot(source.slot, bytes);
            if let Slot::LocalParameter { .. } = argument.slot {
                limits.add(WORKGROUP_MEMORY, bytes);
            }
        }
        self.interface.dynamic_values.iter().for_each(|value| limits.slot(value.slot, 0));
        if let Some(buffer) = entry.uniform_buffer {
            limits.bind(buffer.set, buffer.binding);
            limits.buffer(StorageClass::Uniform, buffer.bytes.into());
        }
        limits.add(VALUE_BYTES, entry.push_constant_bytes.into());
        if api == Api::OpenCl {
            for constant in self.in_class(StorageClass::UniformConstant) {
                limits.buffer(StorageClass::UniformConstant, byte_size(m, constant));
            }
        }
        limits.add(WORKGROUP_MEMORY, self.padded_workgroup_memory(m, api));
        if let Some(size) = entry.workgroup_size.map(|size| size.map(u64::from)) {
            limits.add(INVOCATIONS, size.into_iter().fold(1, u64::saturating_mul));
            WORKGROUP_SIZE.into_iter().zip(size).for_each(|(limit, size)| limits.add(limit, size));
        }
        limits.needed
    }

    /// The types of its variables in `class`.
    pub fn in_class(&self, class: StorageClass) -> impl Iterator<Item = Type> {
        self.variables.iter().filter(move |pointer| pointer.class == class).map(|pointer| pointer.pointee)
    }

    /// A driver may put the variables in any order, so each may have to be padded to the strictest alignment of any.
    /// WebGPU counts each as a multiple of 16 bytes.
    fn padded_workgroup_memory(&self, m: &Module, api: Api) -> u64 {
        let shared = || self.in_class(StorageClass::Workgroup);
        let least = if api == Api::Wgpu { 16 } else { 1 };
        let unit = shared().map(|ty| alignment(m, ty)).fold(least, u64::max);
        shared().map(|ty| byte_size(m, ty).div_ceil(unit).saturating_mul(unit)).fold(0, u64::saturating_add)
    }
}

/// The size of the largest scalar or vector in `ty`.
fn alignment(m: &Module, ty: Type) -> u64 {
    if m.bit_width(m.scalar_type(ty)).is_some() {
        return byte_size(m, ty);
    }
    let parts = (0..Struct::of(m, ty).map_or(1, |own| own.members.len() as u32))
        .filter_map(|at| types::element(m, ty, at));
    parts.map(|part| alignment(m, part)).fold(1, u64::max)
}
