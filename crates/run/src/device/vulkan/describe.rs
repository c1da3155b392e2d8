//! What a Vulkan device offers, by Vulkan's names and as a target.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk;
use spvlower::Target;
use spvlower::reflect::Api;
use spvlower::spirv::{Capability, Version};

use super::features::{Extensions, Features, camel_case};
use crate::device::{Context, DeviceInfo, DeviceKind, Result};

/// A device that has been found, with all that opening it takes.
pub(super) struct Physical {
    pub handle: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub extensions: Extensions,
    pub features: Features,
    pub limits: vk::PhysicalDeviceLimits,
    pub queue_family: u32,
    pub timestamp_bits: u32,
    pub subgroups: Subgroups,
}

/// The sizes that a device's subgroups can have.
#[derive(Clone, Copy)]
pub(super) struct Subgroups {
    pub usual: u32,
    /// The least and the greatest that a pipeline can require, if it can.
    pub choice: Option<(u32, u32)>,
    /// The most subgroups in a workgroup of a pipeline that requires a size.
    pub most: u32,
}

#[derive(Default)]
struct Properties {
    core: vk::PhysicalDeviceProperties,
    subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    allocations: vk::PhysicalDeviceMaintenance3Properties<'static>,
}

/// The devices that have Vulkan 1.1 and can compute. `newest` is the minor number of the instance's version.
pub(super) fn devices(instance: &ash::Instance, newest: u32) -> Result<Vec<Physical>> {
    // SAFETY: the instance is live.
    let handles = unsafe { instance.enumerate_physical_devices() }.trying_to("list its devices")?;
    // SAFETY: each handle comes from this instance.
    Ok(handles.into_iter().filter_map(|handle| unsafe { describe(instance, handle, newest) }).collect())
}

/// # Safety
///
/// `handle` must belong to `instance`.
unsafe fn describe(instance: &ash::Instance, handle: vk::PhysicalDevice, newest: u32) -> Option<Physical> {
    // SAFETY: the caller vouches for the handle.
    let (core, families, offered) = unsafe {
        (
            instance.get_physical_device_properties(handle),
            instance.get_physical_device_queue_family_properties(handle),
            instance.enumerate_device_extension_properties(handle).ok()?,
        )
    };
    let minor = Some(vk::api_version_minor(core.api_version).min(newest)).filter(|&minor| minor >= 1)?;
    let (queue_family, family) =
        (0..).zip(families).find(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
    let extensions = Extensions::new(minor, &offered);

    let (mut features, mut properties) = (Features::default(), Properties { core, ..Properties::default() });
    let mut feature_chain = features.chain(&extensions);
    let mut chain = vk::PhysicalDeviceProperties2::default()
        .push_next(&mut properties.subgroups)
        .push_next(&mut properties.allocations);
    if extensions.has(c"VK_KHR_shader_float_controls") {
        chain = chain.push_next(&mut properties.floats);
    }
    if extensions.has(c"VK_EXT_subgroup_size_control") {
        chain = chain.push_next(&mut properties.sizes);
    }
    // SAFETY: both chains name only structures that the device knows.
    unsafe {
        instance.get_physical_device_features2(handle, &mut feature_chain);
        instance.get_physical_device_properties2(handle, &mut chain);
    }
    let core_features = feature_chain.features;
    let features = features.used(core_features);

    let info = info(&properties, &extensions, &features);
    let sizes = properties.sizes;
    let can_choose = info.has("subgroupSizeControl")
        && sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
    let subgroups = Subgroups {
        usual: properties.subgroups.subgroup_size.max(1),
        choice: can_choose.then_some((sizes.min_subgroup_size, sizes.max_subgroup_size)),
        most: sizes.max_compute_workgroup_subgroups,
    };
    let (limits, timestamp_bits) = (core.limits, family.timestamp_valid_bits);
    Some(Physical { handle, info, extensions, features, limits, queue_family, timestamp_bits, subgroups })
}

fn info(properties: &Properties, extensions: &Extensions, features: &Features) -> DeviceInfo {
    let mut names = features.names();
    names.extend(extensions.names().chain(property_names(properties)));
    DeviceInfo {
        api: Api::Vulkan,
        name: properties.core.device_name_as_c_str().unwrap_or_default().to_string_lossy().into(),
        kind: match properties.core.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
            vk::PhysicalDeviceType::INTEGRATED_GPU | vk::PhysicalDeviceType::VIRTUAL_GPU => {
                DeviceKind::IntegratedGpu
            }
            vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        },
        version: format!("1.{}", extensions.minor),
        target: target(properties, extensions.minor, &names),
        features: names,
        limits: limits(properties),
        max_buffer_bytes: properties.allocations.max_memory_allocation_size,
    }
}

fn property_names(Properties { subgroups, floats, .. }: &Properties) -> impl Iterator<Item = String> {
    macro_rules! set_fields {
        ($($field:ident)*) => { [$((floats.$field == vk::TRUE).then(|| camel_case(stringify!($field)))),*] };
    }
    let modes = set_fields!(
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32 shader_signed_zero_inf_nan_preserve_float64
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32 shader_denorm_flush_to_zero_float64
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
        shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32 shader_rounding_mode_rtz_float64
    );
    let operations = [
        (vk::SubgroupFeatureFlags::BASIC, "BASIC"),
        (vk::SubgroupFeatureFlags::VOTE, "VOTE"),
        (vk::SubgroupFeatureFlags::ARITHMETIC, "ARITHMETIC"),
        (vk::SubgroupFeatureFlags::BALLOT, "BALLOT"),
        (vk::SubgroupFeatureFlags::SHUFFLE, "SHUFFLE"),
        (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, "SHUFFLE_RELATIVE"),
        (vk::SubgroupFeatureFlags::CLUSTERED, "CLUSTERED"),
        (vk::SubgroupFeatureFlags::QUAD, "QUAD"),
        (vk::SubgroupFeatureFlags::ROTATE_KHR, "ROTATE"),
        (vk::SubgroupFeatureFlags::ROTATE_CLUSTERED_KHR, "ROTATE_CLUSTERED"),
    ];
    let bit = |(flag, name)| {
        subgroups.supported_operations.contains(flag).then(|| format!("VK_SUBGROUP_FEATURE_{name}_BIT"))
    };
    modes.into_iter().chain(operations.map(bit)).flatten()
}

fn limits(properties: &Properties) -> BTreeMap<String, u64> {
    let own = &properties.core.limits;
    macro_rules! fields {
        ($($field:ident)*) => { [$((camel_case(stringify!($field)), u64::from(own.$field))),*] };
    }
    let single = fields!(
        max_bound_descriptor_sets max_compute_shared_memory_size max_compute_work_group_invocations
        max_descriptor_set_storage_buffers max_descriptor_set_uniform_buffers max_per_stage_descriptor_storage_buffers
        max_per_stage_descriptor_uniform_buffers max_per_stage_resources max_push_constants_size
        max_storage_buffer_range max_uniform_buffer_range
    );
    let triples = [
        ("maxComputeWorkGroupSize", own.max_compute_work_group_size),
        ("maxComputeWorkGroupCount", own.max_compute_work_group_count),
    ];
    let axes = triples
        .into_iter()
        .flat_map(|(name, sizes)| (0..3).map(move |axis| (format!("{name}[{axis}]"), sizes[axis].into())));
    single
        .into_iter()
        .chain(axes)
        .chain([("subgroupSize".into(), properties.subgroups.subgroup_size.into())])
        .collect()
}

/// What each capability needs. One does not tell storage classes apart, so it takes the features of them all.
const CAPABILITIES: &[(Capability, &[&str])] = {
    use Capability::*;
    &[
        (Int8, &["shaderInt8"]),
        (Int16, &["shaderInt16"]),
        (Int64, &["shaderInt64"]),
        (Float16, &["shaderFloat16"]),
        (Float64, &["shaderFloat64"]),
        (Int64Atomics, &["shaderBufferInt64Atomics", "shaderSharedInt64Atomics"]),
        (StorageBuffer8BitAccess, &["storageBuffer8BitAccess"]),
        (UniformAndStorageBuffer8BitAccess, &["uniformAndStorageBuffer8BitAccess"]),
        (StoragePushConstant8, &["storagePushConstant8"]),
        (StorageBuffer16BitAccess, &["storageBuffer16BitAccess"]),
        (UniformAndStorageBuffer16BitAccess, &["uniformAndStorageBuffer16BitAccess"]),
        (StoragePushConstant16, &["storagePushConstant16"]),
        (VariablePointersStorageBuffer, &["variablePointersStorageBuffer"]),
        (VariablePointers, &["variablePointers"]),
        (PhysicalStorageBufferAddresses, &["bufferDeviceAddress"]),
        (VulkanMemoryModel, &["vulkanMemoryModel"]),
        (VulkanMemoryModelDeviceScope, &["vulkanMemoryModelDeviceScope"]),
        (DotProduct, &["shaderIntegerDotProduct"]),
        (DotProductInputAll, &["shaderIntegerDotProduct"]),
        (DotProductInput4x8Bit, &["shaderIntegerDotProduct", "shaderInt8"]),
        (DotProductInput4x8BitPacked, &["shaderIntegerDotProduct"]),
        (AtomicFloat32AddEXT, &["shaderBufferFloat32AtomicAdd", "shaderSharedFloat32AtomicAdd"]),
        (AtomicFloat64AddEXT, &["shaderBufferFloat64AtomicAdd", "shaderSharedFloat64AtomicAdd"]),
        (AtomicFloat32MinMaxEXT, &["shaderBufferFloat32AtomicMinMax", "shaderSharedFloat32AtomicMinMax"]),
        (AtomicFloat64MinMaxEXT, &["shaderBufferFloat64AtomicMinMax", "shaderSharedFloat64AtomicMinMax"]),
        (CooperativeMatrixKHR, &["cooperativeMatrix"]),
        (ExpectAssumeKHR, &["shaderExpectAssume"]),
        (GroupNonUniformVote, &["VK_SUBGROUP_FEATURE_VOTE_BIT"]),
        (GroupNonUniformArithmetic, &["VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"]),
        (GroupNonUniformBallot, &["VK_SUBGROUP_FEATURE_BALLOT_BIT"]),
        (GroupNonUniformShuffle, &["VK_SUBGROUP_FEATURE_SHUFFLE_BIT"]),
        (GroupNonUniformShuffleRelative, &["VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"]),
        (GroupNonUniformClustered, &["VK_SUBGROUP_FEATURE_CLUSTERED_BIT"]),
        (GroupNonUniformQuad, &["VK_SUBGROUP_FEATURE_QUAD_BIT"]),
        (GroupNonUniformRotateKHR, &["shaderSubgroupRotate", "shaderSubgroupRotateClustered"]),
    ]
};

/// The SPIR-V extensions that no capability brings, and what each needs.
const SPIRV_EXTENSIONS: &[(&str, &str)] = &[
    ("SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info"),
    ("SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"),
    ("SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"),
];

fn target(properties: &Properties, minor: u32, names: &BTreeSet<String>) -> Target {
    let version = match minor {
        1 => Version::V1_3,
        2 => Version::V1_5,
        _ => Version::V1_6,
    };
    // A float control must hold for every width that the device computes in.
    let widths = [(16, names.contains("shaderFloat16")), (32, true), (64, names.contains("shaderFloat64"))];
    let has_mode = |mode: &Capability| {
        widths
            .iter()
            .all(|&(width, is_there)| !is_there || names.contains(&format!("shader{mode:?}Float{width}")))
    };
    let modes =
        [Capability::SignedZeroInfNanPreserve, Capability::RoundingModeRTE].into_iter().filter(has_mode);
    let offered = CAPABILITIES
        .iter()
        .filter(|(_, needs)| needs.iter().all(|&need| names.contains(need)))
        .map(|entry| entry.0);
    let capable =
        offered.chain(modes).fold(Target::vulkan_1_1().with_version(version), Target::with_capability);
    let extensions = SPIRV_EXTENSIONS.iter().filter(|(_, need)| names.contains(*need)).map(|entry| entry.0);
    let mut target = extensions.fold(capable, Target::with_extension);

    let (own, limits) = (&properties.core.limits, target.limits_mut());
    limits.workgroup_size = own.max_compute_work_group_size;
    limits.workgroup_invocations = own.max_compute_work_group_invocations;
    limits.workgroup_memory = own.max_compute_shared_memory_size;
    limits.push_constant_bytes = own.max_push_constants_size;
    limits.subgroup_size = Some(properties.subgroups.subgroup_size);
    target
}
