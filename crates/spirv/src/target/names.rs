//! What Vulkan, OpenCL and wgpu call the things that SPIR-V calls capabilities and extensions. A reflection reads
//! these tables one way, and [`Target::with_feature`](super::Target::with_feature) the other.

use crate::Capability::{self, *};

/// A Vulkan extension.
#[derive(Clone, Copy, Debug)]
pub struct VulkanExtension {
    /// Such as `VK_KHR_8bit_storage`.
    pub name: &'static str,
    /// The minor number of the first version of Vulkan whose core includes it.
    pub promoted: u8,
}

const fn promoted(name: &'static str, promoted: u8) -> VulkanExtension {
    VulkanExtension { name, promoted }
}

const fn optional(name: &'static str) -> VulkanExtension {
    promoted(name, u8::MAX)
}

/// The Vulkan extension behind each SPIR-V one.
pub const VULKAN_EXTENSIONS: &[(&str, VulkanExtension)] = &[
    ("SPV_KHR_storage_buffer_storage_class", promoted("VK_KHR_storage_buffer_storage_class", 1)),
    ("SPV_KHR_16bit_storage", promoted("VK_KHR_16bit_storage", 1)),
    ("SPV_KHR_variable_pointers", promoted("VK_KHR_variable_pointers", 1)),
    ("SPV_KHR_8bit_storage", promoted("VK_KHR_8bit_storage", 2)),
    ("SPV_KHR_float_controls", promoted("VK_KHR_shader_float_controls", 2)),
    ("SPV_KHR_no_integer_wrap_decoration", promoted("VK_KHR_spirv_1_4", 2)),
    ("SPV_KHR_physical_storage_buffer", promoted("VK_KHR_buffer_device_address", 2)),
    ("SPV_KHR_vulkan_memory_model", promoted("VK_KHR_vulkan_memory_model", 2)),
    ("SPV_KHR_integer_dot_product", promoted("VK_KHR_shader_integer_dot_product", 3)),
    ("SPV_KHR_non_semantic_info", promoted("VK_KHR_shader_non_semantic_info", 3)),
    ("SPV_KHR_expect_assume", promoted("VK_KHR_shader_expect_assume", 4)),
    ("SPV_KHR_float_controls2", promoted("VK_KHR_shader_float_controls2", 4)),
    ("SPV_KHR_subgroup_rotate", promoted("VK_KHR_shader_subgroup_rotate", 4)),
    ("SPV_KHR_bfloat16", optional("VK_KHR_shader_bfloat16")),
    ("SPV_KHR_cooperative_matrix", optional("VK_KHR_cooperative_matrix")),
    ("SPV_KHR_maximal_reconvergence", optional("VK_KHR_shader_maximal_reconvergence")),
    ("SPV_KHR_subgroup_uniform_control_flow", optional("VK_KHR_shader_subgroup_uniform_control_flow")),
    ("SPV_KHR_workgroup_memory_explicit_layout", optional("VK_KHR_workgroup_memory_explicit_layout")),
    ("SPV_EXT_float8", optional("VK_EXT_shader_float8")),
];

/// The Vulkan feature behind each SPIR-V extension that has no capability.
pub const EXTENSION_FEATURES: &[(&str, &str)] = &[
    ("SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"),
    ("SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"),
];

/// The Vulkan features whose extension stands for no SPIR-V one that a binary would declare, by how their names start
/// and end.
pub const FEATURE_EXTENSIONS: &[(&str, &str, VulkanExtension)] = &[
    ("shaderInt8", "", promoted("VK_KHR_shader_float16_int8", 2)),
    ("shaderFloat16", "", promoted("VK_KHR_shader_float16_int8", 2)),
    ("shader", "Int64Atomics", promoted("VK_KHR_shader_atomic_int64", 2)),
    ("shaderSubgroupExtendedTypes", "", promoted("VK_KHR_shader_subgroup_extended_types", 2)),
    ("subgroupSizeControl", "", promoted("VK_EXT_subgroup_size_control", 3)),
    ("computeFullSubgroups", "", promoted("VK_EXT_subgroup_size_control", 3)),
    ("maintenance4", "", promoted("VK_KHR_maintenance4", 3)),
    ("shaderBufferFloat", "", optional("VK_EXT_shader_atomic_float")),
    ("shaderSharedFloat", "", optional("VK_EXT_shader_atomic_float")),
    ("shaderBufferFloat16", "", optional("VK_EXT_shader_atomic_float2")),
    ("shaderSharedFloat16", "", optional("VK_EXT_shader_atomic_float2")),
    ("shader", "AtomicMinMax", optional("VK_EXT_shader_atomic_float2")),
];

/// A name, and the capabilities that it offers.
pub type Offer = (&'static str, &'static [Capability]);

/// The Vulkan features and property bits that a capability needs wherever it is declared.
pub const VULKAN: &[Offer] = &[
    ("shaderInt8", &[Int8]),
    ("shaderInt16", &[Int16]),
    ("shaderInt64", &[Int64]),
    ("shaderFloat16", &[Float16]),
    ("shaderFloat64", &[Float64]),
    ("shaderBFloat16Type", &[BFloat16TypeKHR]),
    ("shaderBFloat16DotProduct", &[BFloat16DotProductKHR]),
    ("shaderBFloat16CooperativeMatrix", &[BFloat16CooperativeMatrixKHR]),
    ("shaderFloat8", &[Float8EXT]),
    ("storageBuffer8BitAccess", &[StorageBuffer8BitAccess]),
    ("uniformAndStorageBuffer8BitAccess", &[UniformAndStorageBuffer8BitAccess]),
    ("storagePushConstant8", &[StoragePushConstant8]),
    ("storageBuffer16BitAccess", &[StorageBuffer16BitAccess]),
    ("uniformAndStorageBuffer16BitAccess", &[UniformAndStorageBuffer16BitAccess]),
    ("storagePushConstant16", &[StoragePushConstant16]),
    ("variablePointersStorageBuffer", &[VariablePointersStorageBuffer]),
    ("variablePointers", &[VariablePointers]),
    ("bufferDeviceAddress", &[PhysicalStorageBufferAddresses]),
    ("vulkanMemoryModel", &[VulkanMemoryModel]),
    ("vulkanMemoryModelDeviceScope", &[VulkanMemoryModelDeviceScope]),
    (
        "shaderIntegerDotProduct",
        &[DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    ("cooperativeMatrix", &[CooperativeMatrixKHR]),
    ("shaderSubgroupRotate", &[GroupNonUniformRotateKHR]),
    ("shaderExpectAssume", &[ExpectAssumeKHR]),
    ("shaderFloatControls2", &[FloatControls2]),
    ("workgroupMemoryExplicitLayout", &[WorkgroupMemoryExplicitLayoutKHR]),
    ("shaderStorageImageExtendedFormats", &[StorageImageExtendedFormats]),
    ("shaderStorageImageReadWithoutFormat", &[StorageImageReadWithoutFormat]),
    ("shaderStorageImageWriteWithoutFormat", &[StorageImageWriteWithoutFormat]),
    ("VK_SUBGROUP_FEATURE_BASIC_BIT", &[GroupNonUniform]),
    ("VK_SUBGROUP_FEATURE_VOTE_BIT", &[GroupNonUniformVote]),
    ("VK_SUBGROUP_FEATURE_ARITHMETIC_BIT", &[GroupNonUniformArithmetic]),
    ("VK_SUBGROUP_FEATURE_BALLOT_BIT", &[GroupNonUniformBallot]),
    ("VK_SUBGROUP_FEATURE_SHUFFLE_BIT", &[GroupNonUniformShuffle]),
    ("VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT", &[GroupNonUniformShuffleRelative]),
    ("VK_SUBGROUP_FEATURE_CLUSTERED_BIT", &[GroupNonUniformClustered]),
    ("VK_SUBGROUP_FEATURE_ROTATE_BIT", &[GroupNonUniformRotateKHR]),
    ("VK_SUBGROUP_FEATURE_QUAD_BIT", &[GroupNonUniformQuad]),
];

/// The OpenCL extensions and OpenCL C features that a capability needs.
pub const OPENCL: &[Offer] = &[
    ("cl_khr_fp16", &[Float16]),
    ("cl_khr_fp64", &[Float64]),
    ("cl_khr_int64_base_atomics", &[Int64Atomics]),
    ("cl_khr_int64_extended_atomics", &[Int64Atomics]),
    ("cl_ext_float_atomics", &[AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT]),
    ("cl_ext_float_atomics", &[AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]),
    ("cl_khr_integer_dot_product", &[DotProduct, DotProductInput4x8BitPacked]),
    ("cl_khr_extended_bit_ops", &[BitInstructions]),
    ("cl_khr_expect_assume", &[ExpectAssumeKHR]),
    ("cl_khr_work_group_uniform_arithmetic", &[GroupUniformArithmeticKHR]),
    ("cl_khr_subgroups", &[GroupNonUniform, SubgroupDispatch]),
    ("cl_khr_subgroup_non_uniform_vote", &[GroupNonUniformVote]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_ballot", &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_shuffle", &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[GroupNonUniformShuffleRelative]),
    ("cl_khr_subgroup_clustered_reduce", &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_rotate", &[GroupNonUniformRotateKHR]),
    ("__opencl_c_generic_address_space", &[GenericPointer]),
    ("__opencl_c_images", &[ImageBasic]),
];

/// The members of `wgpu::Features` that a capability needs.
pub const WGPU: &[Offer] = &[
    ("SHADER_F16", &[Float16, StorageBuffer16BitAccess]),
    ("SHADER_F64", &[Float64]),
    ("SHADER_INT64", &[Int64]),
    ("SHADER_INT64_ATOMIC_ALL_OPS", &[Int64Atomics]),
    ("SHADER_FLOAT32_ATOMIC", &[AtomicFloat32AddEXT]),
    ("SUBGROUP", &[GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot]),
    ("SUBGROUP", &[GroupNonUniformShuffle, GroupNonUniformShuffleRelative]),
];

/// What is needed only by some uses of a capability, or of none. A reflection finds these from the instructions.
const BY_USE: &[Offer] = &[
    ("shaderSubgroupExtendedTypes", &[]),
    ("shaderSubgroupRotateClustered", &[GroupNonUniformRotateKHR]),
    ("VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT", &[GroupNonUniformRotateKHR]),
    ("subgroupBroadcastDynamicId", &[GroupNonUniformBallot]),
    ("subgroupSizeControl", &[]),
    ("computeFullSubgroups", &[]),
    ("maintenance4", &[]),
    ("__opencl_c_work_group_collective_functions", &[Groups]),
    ("__opencl_c_atomic_order_acq_rel", &[]),
    ("__opencl_c_atomic_scope_device", &[]),
    ("__opencl_c_program_scope_global_variables", &[]),
    ("SUBGROUP_BARRIER", &[GroupNonUniform]),
];

/// The Vulkan features and properties that exist for each place or width, by how their names end.
const BY_WIDTH: &[Offer] = &[
    ("Int64Atomics", &[Int64Atomics]),
    ("Float16AtomicAdd", &[AtomicFloat16AddEXT]),
    ("Float32AtomicAdd", &[AtomicFloat32AddEXT]),
    ("Float64AtomicAdd", &[AtomicFloat64AddEXT]),
    ("Float16AtomicMinMax", &[AtomicFloat16MinMaxEXT]),
    ("Float32AtomicMinMax", &[AtomicFloat32MinMaxEXT]),
    ("Float64AtomicMinMax", &[AtomicFloat64MinMaxEXT]),
    ("Float16Atomics", &[]),
    ("Float32Atomics", &[]),
    ("Float64Atomics", &[]),
];

/// The capabilities that an API offers by `name`, if that is a name of one.
pub(super) fn capabilities_called(name: &str) -> Option<Vec<Capability>> {
    let mut offers: Vec<&[Capability]> = Vec::new();
    let named = [VULKAN, OPENCL, WGPU, BY_USE].into_iter().flatten();
    offers.extend(named.filter(|offer| offer.0 == name).map(|offer| offer.1));
    let atomic = name.strip_prefix("shaderBuffer").or_else(|| name.strip_prefix("shaderShared"));
    offers.extend(BY_WIDTH.iter().filter(|offer| Some(offer.0) == atomic).map(|offer| offer.1));
    match ["Float16", "Float32", "Float64"].into_iter().find_map(|width| name.strip_suffix(width)) {
        Some("shaderSignedZeroInfNanPreserve") => offers.push(&[SignedZeroInfNanPreserve]),
        Some("shaderRoundingModeRTE") => offers.push(&[RoundingModeRTE]),
        Some("shaderDenormPreserve") => offers.push(&[DenormPreserve]),
        _ => {}
    }
    let is_mere_extension = FEATURE_EXTENSIONS.iter().any(|(.., extension)| extension.name == name);
    (is_mere_extension || !offers.is_empty()).then(|| offers.concat())
}

/// The SPIR-V extension that Vulkan offers by `name`.
pub(super) fn extension_called(name: &str) -> Option<&'static str> {
    let by_feature = EXTENSION_FEATURES.iter().find(|(_, feature)| *feature == name).map(|each| each.0);
    VULKAN_EXTENSIONS.iter().find(|(_, own)| own.name == name).map(|each| each.0).or(by_feature)
}
