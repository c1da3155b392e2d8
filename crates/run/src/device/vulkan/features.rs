//! A Vulkan device's extensions and features: asked for, named as a reflection names them, and enabled.

use std::collections::BTreeSet;
use std::ffi::CStr;

use ash::vk;

/// The extensions that kernels may need, each with the minor number of the first Vulkan whose core has it.
const EXTENSIONS: &[(&CStr, u32)] = &[
    (c"VK_KHR_storage_buffer_storage_class", 1),
    (c"VK_KHR_16bit_storage", 1),
    (c"VK_KHR_variable_pointers", 1),
    (c"VK_KHR_8bit_storage", 2),
    (c"VK_KHR_buffer_device_address", 2),
    (c"VK_KHR_shader_atomic_int64", 2),
    (c"VK_KHR_shader_float16_int8", 2),
    (c"VK_KHR_shader_float_controls", 2),
    (c"VK_KHR_shader_subgroup_extended_types", 2),
    (c"VK_KHR_spirv_1_4", 2),
    (c"VK_KHR_vulkan_memory_model", 2),
    (c"VK_EXT_subgroup_size_control", 3),
    (c"VK_KHR_maintenance4", 3),
    (c"VK_KHR_shader_integer_dot_product", 3),
    (c"VK_KHR_shader_non_semantic_info", 3),
    (c"VK_EXT_shader_atomic_float", NEVER),
    (c"VK_EXT_shader_atomic_float2", NEVER),
    (c"VK_KHR_cooperative_matrix", NEVER),
    (c"VK_KHR_portability_subset", NEVER),
    (c"VK_KHR_shader_expect_assume", NEVER),
    (c"VK_KHR_shader_float_controls2", NEVER),
    (c"VK_KHR_shader_maximal_reconvergence", NEVER),
    (c"VK_KHR_shader_subgroup_rotate", NEVER),
    (c"VK_KHR_shader_subgroup_uniform_control_flow", NEVER),
    (c"VK_KHR_workgroup_memory_explicit_layout", NEVER),
];
/// Not in a version that the runtime asks for.
const NEVER: u32 = u32::MAX;

/// The version of a device, and which of [`EXTENSIONS`] it has beyond its core.
pub(super) struct Extensions {
    pub minor: u32,
    pub beyond_core: Vec<&'static CStr>,
}

impl Extensions {
    pub fn new(minor: u32, offered: &[vk::ExtensionProperties]) -> Self {
        let is_offered = |name| offered.iter().any(|each| each.extension_name_as_c_str() == Ok(name));
        let beyond_core = EXTENSIONS.iter().filter(|&&(name, promoted)| promoted > minor && is_offered(name));
        Self { minor, beyond_core: beyond_core.map(|&(name, _)| name).collect() }
    }

    fn all(&self) -> impl Iterator<Item = &'static CStr> + '_ {
        let promoted = EXTENSIONS.iter().filter(|&&(_, promoted)| promoted <= self.minor);
        promoted.map(|&(name, _)| name).chain(self.beyond_core.iter().copied())
    }

    pub fn has(&self, name: &CStr) -> bool {
        self.all().any(|own| own == name)
    }

    /// Whether a structure of its own holds the features of `name`. From 1.2 on, two hold all that came before.
    fn has_apart(&self, name: &CStr) -> bool {
        self.minor < 2 && self.has(name)
    }

    pub fn names(&self) -> impl Iterator<Item = String> + '_ {
        self.all().map(|name| name.to_string_lossy().into_owned())
    }
}

/// Declares the structures to ask for, when a device knows each, and which of their features kernels use.
macro_rules! features {
    (
        core: [$($core:ident)*];
        $($field:ident: $structure:ident if $is_known:expr => [$($feature:ident)*];)*
    ) => {
        #[derive(Clone, Default)]
        pub(super) struct Features {
            core: vk::PhysicalDeviceFeatures,
            $($field: vk::$structure<'static>,)*
        }

        impl Features {
            /// Links the structures that the device knows.
            pub fn chain(&mut self, extensions: &Extensions) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(
                    let is_known: fn(&Extensions) -> bool = $is_known;
                    if is_known(extensions) {
                        chain = chain.push_next(&mut self.$field);
                    }
                )*
                chain
            }

            /// Only those that kernels use, unlinked. `core` is what came back at the head of the chain.
            pub fn used(&self, core: vk::PhysicalDeviceFeatures) -> Self {
                let mut used = Self::default();
                $(used.core.$core = core.$core;)*
                $($(used.$field.$feature = self.$field.$feature;)*)*
                used
            }

            pub fn names(&self) -> BTreeSet<String> {
                let all = [
                    $((self.core.$core, stringify!($core)),)*
                    $($((self.$field.$feature, stringify!($feature)),)*)*
                ];
                all.into_iter().filter(|&(is_set, _)| is_set == vk::TRUE).map(|(_, name)| camel_case(name)).collect()
            }
        }
    };
}

features! {
    core: [shader_int16 shader_int64 shader_float64];
    v11: PhysicalDeviceVulkan11Features if |e| e.minor >= 2 => [
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
        variable_pointers_storage_buffer variable_pointers
    ];
    v12: PhysicalDeviceVulkan12Features if |e| e.minor >= 2 => [
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        shader_buffer_int64_atomics shader_shared_int64_atomics shader_float16 shader_int8
        shader_subgroup_extended_types buffer_device_address vulkan_memory_model vulkan_memory_model_device_scope
        subgroup_broadcast_dynamic_id
    ];
    storage16: PhysicalDevice16BitStorageFeatures if |e| e.minor < 2 => [
        storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
    ];
    pointers: PhysicalDeviceVariablePointersFeatures if |e| e.minor < 2 => [variable_pointers_storage_buffer variable_pointers];
    storage8: PhysicalDevice8BitStorageFeatures if |e| e.has_apart(c"VK_KHR_8bit_storage") => [
        storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
    ];
    long_atomics: PhysicalDeviceShaderAtomicInt64Features if |e| e.has_apart(c"VK_KHR_shader_atomic_int64") => [
        shader_buffer_int64_atomics shader_shared_int64_atomics
    ];
    narrow: PhysicalDeviceShaderFloat16Int8Features if |e| e.has_apart(c"VK_KHR_shader_float16_int8") => [shader_float16 shader_int8];
    subgroup_types: PhysicalDeviceShaderSubgroupExtendedTypesFeatures
        if |e| e.has_apart(c"VK_KHR_shader_subgroup_extended_types") => [shader_subgroup_extended_types];
    addresses: PhysicalDeviceBufferDeviceAddressFeatures if |e| e.has_apart(c"VK_KHR_buffer_device_address") => [buffer_device_address];
    memory_model: PhysicalDeviceVulkanMemoryModelFeatures if |e| e.has_apart(c"VK_KHR_vulkan_memory_model") => [
        vulkan_memory_model vulkan_memory_model_device_scope
    ];
    subgroup_size: PhysicalDeviceSubgroupSizeControlFeatures if |e| e.has(c"VK_EXT_subgroup_size_control") => [
        subgroup_size_control compute_full_subgroups
    ];
    maintenance: PhysicalDeviceMaintenance4Features if |e| e.has(c"VK_KHR_maintenance4") => [maintenance4];
    dot_product: PhysicalDeviceShaderIntegerDotProductFeatures
        if |e| e.has(c"VK_KHR_shader_integer_dot_product") => [shader_integer_dot_product];
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT if |e| e.has(c"VK_EXT_shader_atomic_float") => [
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_buffer_float64_atomics shader_buffer_float64_atomic_add shader_shared_float64_atomics shader_shared_float64_atomic_add
    ];
    more_float_atomics: PhysicalDeviceShaderAtomicFloat2FeaturesEXT if |e| e.has(c"VK_EXT_shader_atomic_float2") => [
        shader_buffer_float32_atomic_min_max shader_shared_float32_atomic_min_max
        shader_buffer_float64_atomic_min_max shader_shared_float64_atomic_min_max
    ];
    matrices: PhysicalDeviceCooperativeMatrixFeaturesKHR if |e| e.has(c"VK_KHR_cooperative_matrix") => [cooperative_matrix];
    hints: PhysicalDeviceShaderExpectAssumeFeaturesKHR if |e| e.has(c"VK_KHR_shader_expect_assume") => [shader_expect_assume];
    float_controls: PhysicalDeviceShaderFloatControls2FeaturesKHR
        if |e| e.has(c"VK_KHR_shader_float_controls2") => [shader_float_controls2];
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR
        if |e| e.has(c"VK_KHR_shader_maximal_reconvergence") => [shader_maximal_reconvergence];
    rotation: PhysicalDeviceShaderSubgroupRotateFeaturesKHR if |e| e.has(c"VK_KHR_shader_subgroup_rotate") => [
        shader_subgroup_rotate shader_subgroup_rotate_clustered
    ];
    uniform_flow: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR
        if |e| e.has(c"VK_KHR_shader_subgroup_uniform_control_flow") => [shader_subgroup_uniform_control_flow];
    explicit_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        if |e| e.has(c"VK_KHR_workgroup_memory_explicit_layout") => [workgroup_memory_explicit_layout];
}

/// Vulkan's own name for a field of ash's: `shaderInt8` for `shader_int8`.
pub(super) fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| match word {
        "rte" | "rtz" => name + &word.to_uppercase(),
        _ => name + &word[..1].to_uppercase() + &word[1..],
    })
}
