//! The targets that tests run on: a driver, and what a module may ask of it.

use std::fmt;
use std::sync::LazyLock;

use spvlower::reflect::Reflection;
use spvlower::spirv::{Capability, Opcode};
use spvlower_run::{Api, Device, DeviceOptions};

use crate::job::{Job, Loaded, Report};
use crate::offer::Offer;
use crate::{Fallible, Pipeline, or_skip, worker};

/// What wgpu's optional features add up to.
#[rustfmt::skip]
const WGPU_CAPABILITIES: [&str; 15] = [
    "Shader", "Int64", "Float16", "Float64", "Int64Atomics", "StorageBuffer16BitAccess", "AtomicFloat32AddEXT",
    "GroupNonUniform", "GroupNonUniformVote", "GroupNonUniformArithmetic", "GroupNonUniformBallot",
    "GroupNonUniformShuffle", "GroupNonUniformShuffleRelative", "GroupNonUniformClustered", "GroupNonUniformQuad",
];

/// The one Vulkan device of this process, if there is one.
pub fn vulkan_device() -> Option<&'static Device> {
    static DEVICE: LazyLock<Option<Device>> = LazyLock::new(|| {
        let mut options = DeviceOptions::default();
        options.choice = std::env::var("SPVLOWER_VULKAN_DEVICE").ok();
        or_skip("Vulkan", Device::open_with(Api::Vulkan, &options).map_err(Into::into))
    });
    DEVICE.as_ref()
}

/// A device, and the part of it that a module may use.
#[derive(Clone)]
pub struct TestTarget {
    name: &'static str,
    /// The environment, as `spirv-val` names it.
    environment: &'static str,
    pub(crate) offer: Offer,
}

/// Every test target whose driver is there.
pub fn targets() -> Vec<TestTarget> {
    let others = [TestTarget::wgpu(), TestTarget::wgpu_full(), TestTarget::opencl()];
    vulkan_targets().into_iter().chain(others.into_iter().flatten()).collect()
}

/// The Vulkan ones among [`targets`].
pub fn vulkan_targets() -> Vec<TestTarget> {
    [TestTarget::minimal(), TestTarget::full(), TestTarget::newest()].into_iter().flatten().collect()
}

fn is_wanted(name: &str) -> bool {
    let Ok(names) = std::env::var("SPVLOWER_TEST_TARGETS") else { return true };
    let known = |name| ["minimal", "full", "newest", "wgpu", "wgpu-full", "opencl"].contains(&name);
    assert!(names.split(',').all(known), "SPVLOWER_TEST_TARGETS names an unknown target: {names}");
    names.split(',').any(|wanted| wanted == name)
}

impl TestTarget {
    fn vulkan(name: &'static str, version: u8, environment: &'static str) -> Option<Self> {
        let offered = Offer::of(is_wanted(name).then(vulkan_device)??.info());
        (version <= offered.version).then_some(Self {
            name,
            environment,
            offer: Offer { version, ..offered },
        })
    }

    /// Vulkan 1.1 with `Shader` alone: every type but i32 and f32 is emulated. What the specifications leave undefined comes out
    /// wrong here.
    pub fn minimal() -> Option<Self> {
        Some(Self::vulkan("minimal", 3, "vulkan1.1")?.with_only(&["Shader"]))
    }

    /// wgpu with no optional feature. The Vulkan device gets what naga makes of each binary.
    pub fn wgpu() -> Option<Self> {
        let mut target = Self::vulkan("wgpu", 3, "vulkan1.1")?.with_only(&["Shader"]);
        target.offer.api = Api::Wgpu;
        Some(target)
    }

    /// wgpu with every optional feature that the Vulkan device has.
    pub fn wgpu_full() -> Option<Self> {
        let mut target = Self::vulkan("wgpu-full", 3, "vulkan1.1")?.with_only(&WGPU_CAPABILITIES);
        target.offer.api = Api::Wgpu;
        Some(target)
    }

    fn with_only(mut self, capabilities: &[&str]) -> Self {
        self.offer.capabilities.retain(|capability| capabilities.contains(&capability.as_str()));
        self.offer.extensions = vec!["SPV_KHR_storage_buffer_storage_class".into()];
        self
    }

    /// Everything that the Vulkan device has, at SPIR-V 1.3.
    pub fn full() -> Option<Self> {
        Self::vulkan("full", 3, "vulkan1.1")
    }

    /// Everything that the Vulkan device has, at SPIR-V 1.6.
    pub fn newest() -> Option<Self> {
        Self::vulkan("newest", 6, "vulkan1.3")
    }

    /// The OpenCL device, at SPIR-V 1.2 and without f16.
    pub fn opencl() -> Option<Self> {
        let offer = is_wanted("opencl").then(worker::offer)??;
        Some(Self { name: "opencl", environment: "opencl2.2", offer: Offer { version: 2, ..offer } })
    }

    /// The same, less these capabilities.
    #[must_use]
    pub fn without(mut self, capabilities: &[&str]) -> Self {
        self.offer.capabilities.retain(|capability| !capabilities.contains(&capability.as_str()));
        self
    }

    /// The same, with more capabilities, for a module that is only validated or a device that is known to have them.
    #[must_use]
    pub fn with(mut self, capabilities: &[&'static str]) -> Self {
        self.offer.capabilities.extend(capabilities.iter().map(|&name| name.into()));
        self
    }

    /// Its name in `SPVLOWER_TEST_TARGETS`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of the device.
    pub fn device_name(&self) -> &str {
        &self.offer.device_name
    }

    /// Whether the driver is OpenCL, and not Vulkan.
    pub fn is_opencl(&self) -> bool {
        self.offer.api == Api::OpenCl
    }

    /// Whether binaries go through naga.
    pub fn is_wgpu(&self) -> bool {
        self.offer.api == Api::Wgpu
    }

    /// Whether it has a capability, such as `Float64`, or an extension.
    pub fn has(&self, name: &str) -> bool {
        self.offer.capabilities.iter().chain(&self.offer.extensions).any(|own| own == name)
    }

    /// The number of invocations in a subgroup.
    pub fn subgroup_size(&self) -> u32 {
        self.offer.subgroup_size
    }

    /// The target as a `#spirv.target_env` attribute.
    pub fn attribute(&self) -> String {
        format!(
            "#spirv.target_env<#spirv.vce<v1.{}, [{}], [{}]>, api={}, #spirv.resource_limits<\
             max_compute_workgroup_invocations = 1024, max_compute_workgroup_size = [1024, 1024, 64], \
             subgroup_size = {}>>",
            self.offer.version,
            self.offer.capabilities.join(", "),
            self.offer.extensions.join(", "),
            match self.offer.api {
                Api::OpenCl => "OpenCL",
                Api::Wgpu => "WebGPU",
                _ => "Vulkan",
            },
            self.offer.subgroup_size,
        )
    }

    /// Asserts that a module is valid here.
    #[track_caller]
    pub fn validate(&self, words: &[u32]) {
        // OpenCL offers 64-bit atomics through extensions, which the validator cannot be told of.
        let declaration = [2 << 16 | Opcode::Capability as u32, Capability::Int64Atomics as u32];
        let is_extended = self.is_opencl() && words.windows(2).any(|pair| pair == declaration);
        crate::validate(words, if is_extended { "spv1.2" } else { self.environment });
    }

    /// Validates a module that has no reflection, and readies its first entry point for launches.
    #[track_caller]
    pub fn load(&self, words: &[u32]) -> Pipeline {
        Pipeline::new(self, words, None, None)
    }

    /// As [`load`](Self::load), for the entry point called `entry`.
    #[track_caller]
    pub fn load_entry(&self, words: &[u32], entry: &str) -> Pipeline {
        Pipeline::new(self, words, None, Some(entry))
    }

    /// Validates a module, and readies its entry point `entry`, or else its first, for launches as `reflection` describes.
    #[track_caller]
    pub fn load_reflected(&self, words: &[u32], reflection: &Reflection, entry: Option<&str>) -> Pipeline {
        Pipeline::new(self, words, Some(reflection), entry)
    }

    /// What the driver is given for a valid module.
    pub(crate) fn for_driver(&self, words: &[u32], reflection: Option<&Reflection>) -> Fallible<Vec<u32>> {
        match self.name {
            _ if self.is_wgpu() => crate::wgpu::translate(words, reflection),
            "minimal" if self.offer.capabilities == ["Shader"] => Ok(crate::strict::spoil(words)),
            _ => Ok(words.into()),
        }
    }

    /// Does `job` on this target's device. On Vulkan, `loaded` keeps its binary for the next.
    pub(crate) fn perform(&self, job: &Job, loaded: &mut Option<Loaded>) -> Fallible<Report> {
        match self.is_opencl() {
            true => worker::perform(job),
            false => job.perform(vulkan_device().ok_or("there is no device")?, loaded),
        }
    }
}

impl fmt::Display for TestTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
