//! What a binary asks of a device, put from SPIR-V's terms into those of its API.

use std::collections::BTreeSet;

use spvlower_ir::{Module, Op, Type};
use spvlower_spirv::names::{self, VulkanExtension};
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{
    Capability, Case, ExecutionMode, MemorySemantics, Opcode, Scope, StorageClass, Target, Version,
    opcode_of, ops,
};

use super::{Api, Declared, Device, EntryPoint};

/// A [`Device`] that is being gathered.
pub(super) struct Needs {
    api: Api,
    /// The minor number of the version of Vulkan that the target stands for.
    vulkan_minor: u8,
    extensions: BTreeSet<String>,
    features: BTreeSet<String>,
    properties: BTreeSet<String>,
}

impl Needs {
    pub fn new(api: Api, target: &Target) -> Self {
        let vulkan_minor = match target.version() {
            Version::V1_0 => 0,
            Version::V1_1 | Version::V1_2 | Version::V1_3 => 1,
            Version::V1_4 | Version::V1_5 => 2,
            _ => 3,
        };
        let [extensions, features, properties] = Default::default();
        Self { api, vulkan_minor, extensions, features, properties }
    }

    pub fn finish(self) -> Device {
        Device {
            vulkan_version: (self.api == Api::Vulkan).then(|| format!("1.{}", self.vulkan_minor)),
            extensions: self.extensions.into_iter().collect(),
            features: self.features.into_iter().collect(),
            properties: self.properties.into_iter().collect(),
        }
    }

    /// Adds what `api` calls `name`, if that is the binary's API.
    fn add(&mut self, api: Api, name: &str) {
        if api != self.api {
            return;
        }
        let list = match name {
            _ if name.starts_with("cl_") => &mut self.extensions,
            _ if name.starts_with("VK_SUBGROUP_FEATURE") => &mut self.properties,
            _ => &mut self.features,
        };
        if !list.contains(name) {
            list.insert(name.into());
            let rows = names::FEATURE_EXTENSIONS.iter();
            rows.filter(|(start, end, _)| name.starts_with(start) && name.ends_with(end))
                .for_each(|&(.., extension)| self.add_extension(extension));
        }
    }

    fn add_extension(&mut self, extension: VulkanExtension) {
        if self.api == Api::Vulkan && self.vulkan_minor < extension.promoted {
            self.extensions.insert(extension.name.into());
        }
    }

    /// Reads the capabilities and extensions that open a binary.
    pub fn of_binary(&mut self, words: &[u32]) -> Declared {
        let [_, minor, major, _] = words.get(1).map_or([0; 4], |version| version.to_le_bytes());
        let mut declared = Declared {
            version: format!("{major}.{minor}"),
            capabilities: Vec::new(),
            extensions: Vec::new(),
        };
        let mut rest = words.get(5..).unwrap_or_default();
        while let Some([first, operands @ ..]) =
            rest.first().copied().and_then(|first| rest.split_off(..first as usize >> 16))
        {
            match Opcode::from_u32(first & 0xFFFF) {
                Some(Opcode::Capability) => {
                    for capability in operands.iter().filter_map(|&word| Capability::from_u32(word)) {
                        self.of_capability(capability);
                        declared.capabilities.push(format!("{capability:?}"));
                    }
                }
                Some(Opcode::Extension) => {
                    let bytes =
                        operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
                    let name = String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned();
                    self.of_extension(&name);
                    declared.extensions.push(name);
                }
                _ => break,
            }
        }
        declared
    }

    fn of_capability(&mut self, capability: Capability) {
        let offers = match self.api {
            Api::Vulkan => names::VULKAN,
            Api::OpenCl => names::OPENCL,
            Api::Wgpu => names::WGPU,
        };
        for (name, _) in offers.iter().filter(|(_, offered)| offered.contains(&capability)) {
            self.add(self.api, name);
        }
    }

    fn of_extension(&mut self, name: &str) {
        for &(_, extension) in names::VULKAN_EXTENSIONS.iter().filter(|(own, _)| *own == name) {
            self.add_extension(extension);
        }
        for (_, feature) in names::EXTENSION_FEATURES.iter().filter(|(own, _)| *own == name) {
            self.add(Api::Vulkan, feature);
        }
    }

    /// Adds what the pipeline of `entry` must be made with.
    pub fn of_entry_point(&mut self, entry: &EntryPoint, declared: &Declared) {
        if entry.subgroup_size.is_some() {
            self.add(Api::Vulkan, "subgroupSizeControl");
        }
        // From SPIR-V 1.6 on, subgroups are full without being asked.
        if entry.full_subgroups && declared.version != "1.6" {
            self.add(Api::Vulkan, "computeFullSubgroups");
        }
        if entry.workgroup_size_constants.is_some() && self.vulkan_minor >= 3 {
            self.add(Api::Vulkan, "maintenance4");
        }
    }

    /// Adds what only some uses of a capability need.
    pub fn of_module(&mut self, m: &Module, module: ops::ModuleOp) {
        for op in m.walk(module.op()) {
            if let Some(mode) = m.cast::<ops::ExecutionMode>(op) {
                self.of_mode(m, mode);
            } else if let Some(variable) = m.cast::<ops::GlobalVariable>(op) {
                // OpenCL has the subgroup variables in its `Kernel` capability, but not on every device.
                if variable.built_in(m).is_some_and(|name| m.str(name).contains("Subgroup")) {
                    self.add(Api::OpenCl, "cl_khr_subgroups");
                } else if Pointer::of(m, variable.ty(m))
                    .is_some_and(|own| own.class == StorageClass::CrossWorkgroup)
                {
                    self.add(Api::OpenCl, "__opencl_c_program_scope_global_variables");
                }
            } else if let Some(opcode) = opcode_of(m.def(op)) {
                self.of_instruction(m, op, opcode);
            }
        }
    }

    fn of_mode(&mut self, m: &Module, op: ops::ExecutionMode) {
        use ExecutionMode::*;
        let mode = op.execution_mode(m).0;
        let is_float_control = matches!(
            mode,
            SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ | DenormPreserve | DenormFlushToZero
        );
        let width = op.values(m).first().and_then(|&width| m.read_attr::<u32>(width));
        if let Some(width) = width.filter(|_| is_float_control && self.api == Api::Vulkan) {
            self.properties.insert(format!("shader{mode:?}Float{width}"));
        }
    }

    fn of_instruction(&mut self, m: &Module, op: Op, opcode: Opcode) {
        use Opcode::*;
        let is_among = |first: Opcode, last: Opcode| (first as u32..=last as u32).contains(&(opcode as u32));
        let is_of_subgroup = || m.attr_as(op, "execution_scope") == Some(Case(Scope::Subgroup));
        if is_among(GroupNonUniformElect, GroupNonUniformQuadSwap) || opcode == GroupNonUniformRotateKHR {
            self.of_subgroup_instruction(m, op, opcode);
        } else if is_among(GroupAll, GroupSMax) || is_among(GroupIMulKHR, GroupLogicalXorKHR) {
            let name = if is_of_subgroup() {
                "cl_khr_subgroups"
            } else {
                "__opencl_c_work_group_collective_functions"
            };
            self.add(Api::OpenCl, name);
        } else if is_among(AtomicLoad, AtomicXor)
            || matches!(opcode, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT)
        {
            self.of_atomic(m, op, opcode);
        } else if opcode == ControlBarrier && is_of_subgroup() {
            self.add(Api::OpenCl, "cl_khr_subgroups");
            self.add(Api::Wgpu, "SUBGROUP_BARRIER");
        }
    }

    fn of_subgroup_instruction(&mut self, m: &Module, op: Op, opcode: Opcode) {
        let operands = m.operands(op);
        let scalar = operands.first().map(|&first| m.scalar_type(m.type_of(first)));
        if scalar
            .is_some_and(|scalar| scalar == Type::F16 || matches!(m.int_width(scalar), Some(8 | 16 | 64)))
        {
            self.add(Api::Vulkan, "shaderSubgroupExtendedTypes");
        }
        match (opcode, operands) {
            (Opcode::GroupNonUniformElect, _) => self.add(Api::OpenCl, "cl_khr_subgroup_non_uniform_vote"),
            (Opcode::GroupNonUniformRotateKHR, [_value, _delta, _cluster_size]) => {
                self.add(Api::Vulkan, "shaderSubgroupRotateClustered");
                self.add(Api::Vulkan, "VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT");
            }
            (Opcode::GroupNonUniformBroadcast | Opcode::GroupNonUniformQuadBroadcast, &[_, lane])
                if m.produced_by::<ops::Constant>(lane).is_none() =>
            {
                self.add(Api::Vulkan, "subgroupBroadcastDynamicId");
            }
            _ => {}
        }
    }

    fn of_atomic(&mut self, m: &Module, op: Op, opcode: Opcode) {
        let pointer = m.operands(op).first().and_then(|&first| Pointer::of(m, m.type_of(first)));
        let Some(Pointer { pointee, class }) = pointer else { return };
        let semantics = ["semantics", "equal_semantics"].into_iter().find_map(|name| m.attr_as(op, name));
        let orders = MemorySemantics::ACQUIRE | MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE;
        if semantics.is_some_and(|Case::<MemorySemantics>(semantics)| semantics.intersects(orders)) {
            self.add(Api::OpenCl, "__opencl_c_atomic_order_acq_rel");
            if class != StorageClass::Workgroup {
                self.add(Api::OpenCl, "__opencl_c_atomic_scope_device");
            }
        }
        let place = if class == StorageClass::Workgroup { "Shared" } else { "Buffer" };
        let width = m.bit_width(pointee).unwrap_or(32);
        if m.float_kind(pointee).is_some() {
            let kind = match opcode {
                Opcode::AtomicFAddEXT => "AtomicAdd",
                Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => "AtomicMinMax",
                _ => "Atomics",
            };
            self.add(Api::Vulkan, &format!("shader{place}Float{width}{kind}"));
        } else if width == 64 {
            self.add(Api::Vulkan, &format!("shader{place}Int64Atomics"));
        }
    }
}
