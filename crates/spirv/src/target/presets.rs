//! The least that each version of Vulkan and OpenCL guarantees, and that wgpu does.

use super::{ClientApi, Limits, Target, Version};
use crate::Capability::{self, *};

macro_rules! presets {
    ($($name:literal => $preset:ident,)*) => {
        impl Target {
            /// The names that [`from_str`](std::str::FromStr::from_str) takes.
            pub const PRESETS: &[&str] = &[$($name),*];

            pub(super) fn preset(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$preset()),)*
                    _ => None,
                }
            }
        }
    };
}

presets! {
    "vulkan1.1" => vulkan_1_1,
    "vulkan1.2" => vulkan_1_2,
    "vulkan1.3" => vulkan_1_3,
    "vulkan1.4" => vulkan_1_4,
    "opencl1.2" => opencl_1_2,
    "opencl2.0" => opencl_2_0,
    "opencl2.1" => opencl_2_1,
    "opencl2.2" => opencl_2_2,
    "opencl3.0" => opencl_3_0,
    "wgpu" => wgpu,
}

impl Target {
    fn with_all(self, capabilities: &[Capability]) -> Self {
        capabilities.iter().copied().fold(self, Target::with_capability)
    }

    /// Vulkan 1.1: SPIR-V 1.3, with 32-bit types and basic subgroup operations.
    pub fn vulkan_1_1() -> Self {
        Target::new(Version::V1_3, ClientApi::Vulkan)
            .with_all(&[Shader, GroupNonUniform, Image1D, ImageBuffer, ImageQuery, DerivativeControl])
            .with_extension("SPV_KHR_storage_buffer_storage_class")
    }

    /// Vulkan 1.2: SPIR-V 1.5.
    pub fn vulkan_1_2() -> Self {
        Target::vulkan_1_1().with_version(Version::V1_5)
    }

    /// Vulkan 1.3: SPIR-V 1.6, with buffer addresses, the Vulkan memory model and integer dot products.
    pub fn vulkan_1_3() -> Self {
        Target::vulkan_1_2()
            .with_version(Version::V1_6)
            .with_all(&[PhysicalStorageBufferAddresses, VulkanMemoryModel, VulkanMemoryModelDeviceScope])
            .with_all(&[DotProduct, DotProductInputAll, DotProductInput4x8BitPacked])
    }

    /// Vulkan 1.4: adds 8- and 16-bit integers, variable pointers and larger workgroups.
    pub fn vulkan_1_4() -> Self {
        let mut target = Target::vulkan_1_3()
            .with_all(&[Int8, Int16, StorageBuffer8BitAccess, StorageBuffer16BitAccess, VariablePointers])
            .with_all(&[GroupNonUniformRotateKHR, ExpectAssumeKHR, SignedZeroInfNanPreserve]);
        target.limits.workgroup_size = [256, 256, 64];
        target.limits.workgroup_invocations = 256;
        target.limits.push_constant_bytes = 256;
        target
    }

    /// wgpu with its default limits and no optional feature: the part of SPIR-V 1.3 that naga reads rightly.
    pub fn wgpu() -> Self {
        let mut target = Target::new(Version::V1_3, ClientApi::WebGpu)
            .with_capability(Shader)
            .with_extension("SPV_KHR_storage_buffer_storage_class");
        target.limits.workgroup_size = [256, 256, 64];
        target.limits.workgroup_invocations = 256;
        target
    }

    /// OpenCL 1.2, full profile: SPIR-V 1.0, with integers of 8 to 64 bits and vectors of up to 16.
    ///
    /// OpenCL guarantees no useful workgroup size, so none is checked.
    pub fn opencl_1_2() -> Self {
        let mut target = Target::new(Version::V1_0, ClientApi::OpenCl).with_all(&[
            Kernel,
            Addresses,
            Linkage,
            Int8,
            Int16,
            Int64,
            Float16Buffer,
            Vector16,
        ]);
        let any = i32::MAX as u32;
        target.limits = Limits {
            workgroup_size: [any; 3],
            workgroup_invocations: any,
            workgroup_memory: 32768,
            ..target.limits
        };
        target
    }

    /// OpenCL 2.0: adds generic pointers, workgroup operations, pipes and device-side queues.
    pub fn opencl_2_0() -> Self {
        Target::opencl_1_2().with_all(&[GenericPointer, Groups, Pipes, DeviceEnqueue])
    }

    /// OpenCL 2.1, which guarantees as much SPIR-V as 2.0.
    pub fn opencl_2_1() -> Self {
        Target::opencl_2_0()
    }

    /// OpenCL 2.2: SPIR-V 1.2.
    pub fn opencl_2_2() -> Self {
        Target::opencl_2_1().with_version(Version::V1_2).with_all(&[SubgroupDispatch, PipeStorage])
    }

    /// OpenCL 3.0, which made optional all that came after 1.2.
    pub fn opencl_3_0() -> Self {
        Target::opencl_1_2()
    }
}
