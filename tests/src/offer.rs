//! What the tests take a device to offer.

use serde::{Deserialize, Serialize};
use spvlower::spirv::{ClientApi, Target, Version};
use spvlower_run::{Api, DeviceInfo};

/// The capabilities and extensions that a test target has, if its device does. A test that wants another adds it.
#[rustfmt::skip]
const VULKAN: [&str; 39] = [
    "Shader", "Int8", "Int16", "Int64", "Float16", "Float64", "Int64Atomics", "StorageBuffer8BitAccess",
    "StorageBuffer16BitAccess", "VariablePointersStorageBuffer", "VariablePointers", "VulkanMemoryModel",
    "VulkanMemoryModelDeviceScope", "SignedZeroInfNanPreserve", "RoundingModeRTE", "AtomicFloat32AddEXT",
    "CooperativeMatrixKHR", "DotProduct", "DotProductInput4x8BitPacked", "DotProductInput4x8Bit", "DotProductInputAll",
    "GroupNonUniform", "GroupNonUniformVote", "GroupNonUniformArithmetic", "GroupNonUniformBallot",
    "GroupNonUniformShuffle", "GroupNonUniformShuffleRelative", "GroupNonUniformClustered", "GroupNonUniformQuad",
    "SPV_KHR_storage_buffer_storage_class", "SPV_KHR_8bit_storage", "SPV_KHR_16bit_storage", "SPV_KHR_float_controls",
    "SPV_KHR_variable_pointers", "SPV_KHR_integer_dot_product", "SPV_KHR_non_semantic_info",
    "SPV_KHR_vulkan_memory_model", "SPV_EXT_shader_atomic_float_add", "SPV_KHR_cooperative_matrix",
];
const OPENCL: [&str; 9] =
    ["Kernel", "Addresses", "Linkage", "Int8", "Int16", "Int64", "Vector16", "Float64", "Int64Atomics"];

/// What a device offers, by SPIR-V's names.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub device_name: String,
    pub api: Api,
    /// The minor number of the SPIR-V version.
    pub version: u8,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    pub subgroup_size: u32,
}

impl Offer {
    pub fn of(device: &DeviceInfo) -> Self {
        let (is_opencl, target) = (device.api == Api::OpenCl, &device.target);
        let has =
            |name: &&str| target.clone().with_feature(name).is_ok_and(|with| with.offers_the_same(target));
        let names =
            if is_opencl { &OPENCL[..] } else { &VULKAN[..] }.iter().copied().filter(has).map(String::from);
        let (extensions, capabilities) = names.partition(|name| name.starts_with("SPV_"));
        let subgroup_size = target.limits().subgroup_size.unwrap_or(8);
        Self {
            device_name: device.name.clone(),
            api: device.api,
            version: target.version().minor(),
            capabilities,
            extensions,
            subgroup_size,
        }
    }

    pub fn target(&self) -> Target {
        let api = match self.api {
            Api::OpenCl => ClientApi::OpenCl,
            Api::Wgpu => ClientApi::WebGpu,
            _ => ClientApi::Vulkan,
        };
        let bare = Target::new(Version::from_minor(self.version).expect("a version of SPIR-V"), api);
        let mut names = self.extensions.iter().chain(&self.capabilities);
        let mut target = names
            .try_fold(bare, |target, name| target.with_feature(name))
            .expect("the harness uses known names");
        let limits = target.limits_mut();
        (limits.workgroup_size, limits.workgroup_invocations) = ([1024, 1024, 64], 1024);
        (limits.workgroup_memory, limits.subgroup_size) = (32768, Some(self.subgroup_size));
        target
    }
}
