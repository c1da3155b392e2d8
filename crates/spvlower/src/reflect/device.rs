//! What a binary asks of a device, put from SPIR-V's terms into those of Vulkan or OpenCL.

use std::collections::BTreeSet;

use spvlower_ir::{Module, Op, Type};
use spvlower_spirv::types::Pointer;
use spvlower_spirv::{Capability, Case, ExecutionMode, Opcode, Scope, StorageClass, Target, Version};

use super::{Api, Declared, Device};

/// A Vulkan extension, and the minor number of the first version whose core includes it.
type Extension = (&'static str, u8);
const NEVER: u8 = u8::MAX;
const CORE: Extension = ("", 0);
const FLOAT16_INT8: Extension = ("VK_KHR_shader_float16_int8", 2);
const ATOMIC_FLOAT: Extension = ("VK_EXT_shader_atomic_float", NEVER);
const ATOMIC_FLOAT2: Extension = ("VK_EXT_shader_atomic_float2", NEVER);

/// The Vulkan feature behind a capability. Where the extension is left out, the binary declares its counterpart.
/// Atomics and float controls have a feature for each width, and are found from the instructions.
fn vulkan_feature(capability: Capability) -> Option<(&'static str, Extension)> {
    use Capability::*;
    let feature = match capability {
        Int8 => return Some(("shaderInt8", FLOAT16_INT8)),
        Float16 => return Some(("shaderFloat16", FLOAT16_INT8)),
        Int16 => "shaderInt16",
        Int64 => "shaderInt64",
        Float64 => "shaderFloat64",
        BFloat16TypeKHR => "shaderBFloat16Type",
        BFloat16DotProductKHR => "shaderBFloat16DotProduct",
        BFloat16CooperativeMatrixKHR => "shaderBFloat16CooperativeMatrix",
        Float8EXT => "shaderFloat8",
        StorageBuffer8BitAccess => "storageBuffer8BitAccess",
        UniformAndStorageBuffer8BitAccess => "uniformAndStorageBuffer8BitAccess",
        StoragePushConstant8 => "storagePushConstant8",
        StorageBuffer16BitAccess => "storageBuffer16BitAccess",
        UniformAndStorageBuffer16BitAccess => "uniformAndStorageBuffer16BitAccess",
        StoragePushConstant16 => "storagePushConstant16",
        VariablePointersStorageBuffer => "variablePointersStorageBuffer",
        VariablePointers => "variablePointers",
        PhysicalStorageBufferAddresses => "bufferDeviceAddress",
        VulkanMemoryModel => "vulkanMemoryModel",
        VulkanMemoryModelDeviceScope => "vulkanMemoryModelDeviceScope",
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            "shaderIntegerDotProduct"
        }
        CooperativeMatrixKHR => "cooperativeMatrix",
        GroupNonUniformRotateKHR => "shaderSubgroupRotate",
        ExpectAssumeKHR => "shaderExpectAssume",
        FloatControls2 => "shaderFloatControls2",
        WorkgroupMemoryExplicitLayoutKHR => "workgroupMemoryExplicitLayout",
        StorageImageExtendedFormats => "shaderStorageImageExtendedFormats",
        StorageImageReadWithoutFormat => "shaderStorageImageReadWithoutFormat",
        StorageImageWriteWithoutFormat => "shaderStorageImageWriteWithoutFormat",
        _ => return None,
    };
    Some((feature, CORE))
}

/// The part of the name of a `VK_SUBGROUP_FEATURE_..._BIT`, and the OpenCL extension, behind a capability.
fn subgroup_feature(capability: Capability) -> Option<(&'static str, &'static str)> {
    use Capability::*;
    Some(match capability {
        GroupNonUniform => ("BASIC", "cl_khr_subgroups"),
        GroupNonUniformVote => ("VOTE", "cl_khr_subgroup_non_uniform_vote"),
        GroupNonUniformArithmetic => ("ARITHMETIC", "cl_khr_subgroup_non_uniform_arithmetic"),
        GroupNonUniformBallot => ("BALLOT", "cl_khr_subgroup_ballot"),
        GroupNonUniformShuffle => ("SHUFFLE", "cl_khr_subgroup_shuffle"),
        GroupNonUniformShuffleRelative => ("SHUFFLE_RELATIVE", "cl_khr_subgroup_shuffle_relative"),
        GroupNonUniformClustered => ("CLUSTERED", "cl_khr_subgroup_clustered_reduce"),
        GroupNonUniformRotateKHR => ("ROTATE", "cl_khr_subgroup_rotate"),
        GroupNonUniformQuad => ("QUAD", ""),
        _ => return None,
    })
}

/// The Vulkan extension behind a SPIR-V one.
fn vulkan_extension(name: &str) -> Option<Extension> {
    Some(match name.strip_prefix("SPV_")? {
        "KHR_storage_buffer_storage_class" => ("VK_KHR_storage_buffer_storage_class", 1),
        "KHR_16bit_storage" => ("VK_KHR_16bit_storage", 1),
        "KHR_variable_pointers" => ("VK_KHR_variable_pointers", 1),
        "KHR_8bit_storage" => ("VK_KHR_8bit_storage", 2),
        "KHR_float_controls" => ("VK_KHR_shader_float_controls", 2),
        "KHR_no_integer_wrap_decoration" => ("VK_KHR_spirv_1_4", 2),
        "KHR_physical_storage_buffer" => ("VK_KHR_buffer_device_address", 2),
        "KHR_vulkan_memory_model" => ("VK_KHR_vulkan_memory_model", 2),
        "KHR_integer_dot_product" => ("VK_KHR_shader_integer_dot_product", 3),
        "KHR_non_semantic_info" => ("VK_KHR_shader_non_semantic_info", 3),
        "KHR_expect_assume" => ("VK_KHR_shader_expect_assume", 4),
        "KHR_float_controls2" => ("VK_KHR_shader_float_controls2", 4),
        "KHR_subgroup_rotate" => ("VK_KHR_shader_subgroup_rotate", 4),
        "KHR_bfloat16" => ("VK_KHR_shader_bfloat16", NEVER),
        "KHR_cooperative_matrix" => ("VK_KHR_cooperative_matrix", NEVER),
        "KHR_workgroup_memory_explicit_layout" => ("VK_KHR_workgroup_memory_explicit_layout", NEVER),
        "EXT_float8" => ("VK_EXT_shader_float8", NEVER),
        _ => return None,
    })
}

/// The OpenCL extensions and OpenCL C features behind a capability.
fn opencl_names(capability: Capability) -> &'static [&'static str] {
    use Capability::*;
    match capability {
        Float16 => &["cl_khr_fp16"],
        Float64 => &["cl_khr_fp64"],
        Int64Atomics => &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"],
        AtomicFloat16AddEXT | AtomicFloat32AddEXT | AtomicFloat64AddEXT => &["cl_ext_float_atomics"],
        AtomicFloat16MinMaxEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => &["cl_ext_float_atomics"],
        DotProduct => &["cl_khr_integer_dot_product"],
        BitInstructions => &["cl_khr_extended_bit_ops"],
        ExpectAssumeKHR => &["cl_khr_expect_assume"],
        SubgroupDispatch => &["cl_khr_subgroups"],
        GenericPointer => &["__opencl_c_generic_address_space"],
        GroupUniformArithmeticKHR => &["cl_khr_work_group_uniform_arithmetic"],
        ImageBasic => &["__opencl_c_images"],
        _ => &[],
    }
}

/// A [`Device`] that is being gathered.
pub(super) struct Needs {
    /// The minor number of the version of Vulkan; none for OpenCL.
    vulkan: Option<u8>,
    extensions: BTreeSet<String>,
    features: BTreeSet<String>,
    properties: BTreeSet<String>,
}

impl Needs {
    pub fn new(api: Api, target: &Target) -> Self {
        let vulkan = (api == Api::Vulkan).then(|| match target.version() {
            Version::V1_0 => 0,
            Version::V1_1 | Version::V1_2 | Version::V1_3 => 1,
            Version::V1_4 | Version::V1_5 => 2,
            _ => 3,
        });
        Self { vulkan, extensions: BTreeSet::new(), features: BTreeSet::new(), properties: BTreeSet::new() }
    }

    pub fn finish(self) -> Device {
        Device {
            vulkan_version: self.vulkan.map(|minor| format!("1.{minor}")),
            extensions: self.extensions.into_iter().collect(),
            features: self.features.into_iter().collect(),
            properties: self.properties.into_iter().collect(),
        }
    }

    fn extension(&mut self, (name, promoted): Extension) {
        if self.vulkan.is_some_and(|minor| minor < promoted) {
            self.extensions.insert(name.into());
        }
    }

    fn feature(&mut self, name: impl Into<String>, extension: Extension) {
        if self.vulkan.is_some() {
            self.features.insert(name.into());
            self.extension(extension);
        }
    }

    fn opencl(&mut self, name: &str) {
        if self.vulkan.is_none() && !name.is_empty() {
            let list = if name.starts_with("cl_") { &mut self.extensions } else { &mut self.features };
            list.insert(name.into());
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
                    self.extension(vulkan_extension(&name).unwrap_or(CORE));
                    declared.extensions.push(name);
                }
                _ => break,
            }
        }
        declared
    }

    fn of_capability(&mut self, capability: Capability) {
        let (operations, extension) = subgroup_feature(capability).unzip();
        if self.vulkan.is_some() {
            self.properties.extend(operations.map(|name| format!("VK_SUBGROUP_FEATURE_{name}_BIT")));
            if let Some((feature, extension)) = vulkan_feature(capability) {
                self.feature(feature, extension);
            }
            return;
        }
        opencl_names(capability).iter().chain(&extension).for_each(|name| self.opencl(name));
    }

    /// OpenCL has the subgroup variables in its `Kernel` capability, but not on every device.
    pub fn of_built_in(&mut self, name: &str) {
        if name.contains("Subgroup") {
            self.opencl("cl_khr_subgroups");
        }
    }

    pub fn of_fixed_subgroups(&mut self) {
        self.feature("subgroupSizeControl", ("VK_EXT_subgroup_size_control", 3));
    }

    pub fn of_mode(&mut self, mode: ExecutionMode, values: &[u32]) {
        use ExecutionMode::*;
        let is_float_control = matches!(
            mode,
            SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ | DenormPreserve | DenormFlushToZero
        );
        if let (true, Some(_), [width]) = (is_float_control, self.vulkan, values) {
            self.properties.insert(format!("shader{mode:?}Float{width}"));
        }
    }

    pub fn of_instruction(&mut self, m: &Module, op: Op, opcode: Opcode) {
        let Some(first) = m.operands(op).first().map(|&operand| m.type_of(operand)) else { return };
        let (name, scalar) = (m.op_name(op), m.scalar_type(first));
        if name.contains(".GroupNonUniform") {
            if scalar == Type::F16 || matches!(m.int_width(scalar), Some(8 | 16 | 64)) {
                self.feature("shaderSubgroupExtendedTypes", ("VK_KHR_shader_subgroup_extended_types", 2));
            }
        } else if name.contains(".Group") {
            self.opencl(match m.attr_as(op, "execution_scope") {
                Some(Case(Scope::Subgroup)) => "cl_khr_subgroups",
                _ => "__opencl_c_work_group_collective_functions",
            });
        } else if let (true, Some(pointer)) = (name.contains(".Atomic"), Pointer::of(m, first)) {
            self.of_atomic(m, opcode, pointer);
        }
    }

    fn of_atomic(&mut self, m: &Module, opcode: Opcode, Pointer { pointee, class }: Pointer) {
        let place = if class == StorageClass::Workgroup { "Shared" } else { "Buffer" };
        let width = m.bit_width(pointee).unwrap_or(32);
        if m.float_kind(pointee).is_some() {
            let kind = match opcode {
                Opcode::AtomicFAddEXT => "AtomicAdd",
                Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => "AtomicMinMax",
                _ => "Atomics",
            };
            self.feature(format!("shader{place}Float{width}{kind}"), ATOMIC_FLOAT);
            if width == 16 || kind == "AtomicMinMax" {
                self.extension(ATOMIC_FLOAT2);
            }
        } else if width == 64 {
            self.feature(format!("shader{place}Int64Atomics"), ("VK_KHR_shader_atomic_int64", 2));
        }
    }
}
