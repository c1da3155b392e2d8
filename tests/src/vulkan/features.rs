//! A Vulkan device's features: asked for, all enabled, and put into SPIR-V's terms.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use crate::Fallible;
use crate::target::Offer;

/// The capabilities and extensions of every Vulkan 1.3 device.
const CAPABILITIES: [&str; 5] =
    ["Shader", "DotProduct", "DotProductInput4x8BitPacked", "DotProductInput4x8Bit", "DotProductInputAll"];
const EXTENSIONS: [&str; 7] = [
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_float_controls",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_non_semantic_info",
];

const SUBGROUP_CAPABILITIES: [(vk::SubgroupFeatureFlags, &str); 8] = [
    (vk::SubgroupFeatureFlags::BASIC, "GroupNonUniform"),
    (vk::SubgroupFeatureFlags::VOTE, "GroupNonUniformVote"),
    (vk::SubgroupFeatureFlags::ARITHMETIC, "GroupNonUniformArithmetic"),
    (vk::SubgroupFeatureFlags::BALLOT, "GroupNonUniformBallot"),
    (vk::SubgroupFeatureFlags::SHUFFLE, "GroupNonUniformShuffle"),
    (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, "GroupNonUniformShuffleRelative"),
    (vk::SubgroupFeatureFlags::CLUSTERED, "GroupNonUniformClustered"),
    (vk::SubgroupFeatureFlags::QUAD, "GroupNonUniformQuad"),
];

#[derive(Default)]
struct Features {
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
}

/// Opens a Vulkan 1.3 device with one queue of `family`, and says what modules may use on it.
///
/// # Safety
///
/// `physical` must belong to `instance`.
pub(super) unsafe fn open_with_all(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    family: u32,
) -> Fallible<(ash::Device, Offer)> {
    // SAFETY: the handles belong together, and the chains name only structures that the device knows.
    unsafe {
        let available = instance.enumerate_device_extension_properties(physical)?;
        let has = |name: &CStr| available.iter().any(|each| each.extension_name_as_c_str() == Ok(name));

        let (mut features, mut extensions) = (Features::default(), Vec::new());
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut features.v11)
            .push_next(&mut features.v12)
            .push_next(&mut features.v13);
        if has(ext::shader_atomic_float::NAME) {
            chain = chain.push_next(&mut features.atomics);
            extensions.push(ext::shader_atomic_float::NAME.as_ptr());
        }
        if has(khr::cooperative_matrix::NAME) {
            chain = chain.push_next(&mut features.matrices);
            extensions.push(khr::cooperative_matrix::NAME.as_ptr());
        }
        instance.get_physical_device_features2(physical, &mut chain);
        // Bounds checks would distort timings.
        chain.features.robust_buffer_access = vk::FALSE;
        features.core = chain.features;

        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        let device = instance.create_device(physical, &info, None)?;

        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut chain =
            vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups).push_next(&mut floats);
        instance.get_physical_device_properties2(physical, &mut chain);
        let device_name = super::name(&chain.properties);
        Ok((device, offer(device_name, &features, &subgroups, &floats)))
    }
}

fn offer(
    device_name: String,
    Features { core, v11, v12, atomics, matrices, .. }: &Features,
    subgroups: &vk::PhysicalDeviceSubgroupProperties<'_>,
    floats: &vk::PhysicalDeviceFloatControlsProperties<'_>,
) -> Offer {
    // A capability does not tell widths or storage classes apart, so it takes the features of them all.
    let special_values = floats.shader_signed_zero_inf_nan_preserve_float16
        & floats.shader_signed_zero_inf_nan_preserve_float32
        & floats.shader_signed_zero_inf_nan_preserve_float64;
    let nearest_even = floats.shader_rounding_mode_rte_float16
        & floats.shader_rounding_mode_rte_float32
        & floats.shader_rounding_mode_rte_float64;
    let float_add = atomics.shader_buffer_float32_atomic_add & atomics.shader_shared_float32_atomic_add;
    let capabilities = [
        (v12.shader_int8, "Int8"),
        (core.shader_int16, "Int16"),
        (core.shader_int64, "Int64"),
        (v12.shader_float16, "Float16"),
        (core.shader_float64, "Float64"),
        (v12.shader_buffer_int64_atomics & v12.shader_shared_int64_atomics, "Int64Atomics"),
        (v12.storage_buffer8_bit_access, "StorageBuffer8BitAccess"),
        (v11.storage_buffer16_bit_access, "StorageBuffer16BitAccess"),
        (v11.variable_pointers_storage_buffer, "VariablePointersStorageBuffer"),
        (v11.variable_pointers, "VariablePointers"),
        (v12.vulkan_memory_model, "VulkanMemoryModel"),
        (v12.vulkan_memory_model_device_scope, "VulkanMemoryModelDeviceScope"),
        (special_values, "SignedZeroInfNanPreserve"),
        (nearest_even, "RoundingModeRTE"),
        (float_add, "AtomicFloat32AddEXT"),
        (matrices.cooperative_matrix, "CooperativeMatrixKHR"),
    ];
    let extensions = [
        (v12.vulkan_memory_model, "SPV_KHR_vulkan_memory_model"),
        (float_add, "SPV_EXT_shader_atomic_float_add"),
        (matrices.cooperative_matrix, "SPV_KHR_cooperative_matrix"),
    ];
    let enabled = |(feature, name): (vk::Bool32, &'static str)| (feature == vk::TRUE).then_some(name);
    let operations = SUBGROUP_CAPABILITIES
        .into_iter()
        .filter_map(|(flag, name)| subgroups.supported_operations.contains(flag).then_some(name));
    Offer {
        device_name,
        capabilities: CAPABILITIES
            .into_iter()
            .chain(capabilities.into_iter().filter_map(enabled))
            .chain(operations)
            .collect(),
        extensions: EXTENSIONS.into_iter().chain(extensions.into_iter().filter_map(enabled)).collect(),
        subgroup_size: subgroups.subgroup_size,
    }
}
