//! What a device offers: a SPIR-V version, capabilities, extensions and resource limits.

mod attr;
pub mod names;
mod presets;
mod text;

use std::fmt;

use thiserror::Error;

use crate::Capability;
use crate::grammar::{self, Enumerant, Kind, Needs};

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Version {
    V1_0,
    V1_1,
    V1_2,
    V1_3,
    V1_4,
    V1_5,
    V1_6,
}

impl Version {
    /// Version 1.`minor`, if there is one.
    pub fn from_minor(minor: u8) -> Option<Self> {
        use Version::*;
        [V1_0, V1_1, V1_2, V1_3, V1_4, V1_5, V1_6].get(usize::from(minor)).copied()
    }

    /// The number after the dot.
    pub fn minor(self) -> u8 {
        self as u8
    }

    /// The version whose core took in an extension.
    pub(crate) fn absorbing(extension: &str) -> Option<Self> {
        Some(match extension.strip_prefix("SPV_")? {
            "KHR_16bit_storage"
            | "KHR_device_group"
            | "KHR_multiview"
            | "KHR_shader_draw_parameters"
            | "KHR_storage_buffer_storage_class"
            | "KHR_variable_pointers" => Version::V1_3,
            "GOOGLE_decorate_string"
            | "GOOGLE_hlsl_functionality1"
            | "KHR_float_controls"
            | "KHR_no_integer_wrap_decoration" => Version::V1_4,
            "EXT_descriptor_indexing"
            | "EXT_physical_storage_buffer"
            | "KHR_8bit_storage"
            | "KHR_physical_storage_buffer"
            | "KHR_vulkan_memory_model" => Version::V1_5,
            "EXT_demote_to_helper_invocation"
            | "KHR_integer_dot_product"
            | "KHR_non_semantic_info"
            | "KHR_terminate_invocation" => Version::V1_6,
            _ => return None,
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor())
    }
}

/// The API through which a module will run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ClientApi {
    Metal,
    OpenCl,
    Vulkan,
    WebGpu,
    #[default]
    Unknown,
}

/// How much a kernel may ask of a device. The default is the least that Vulkan guarantees.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// The largest workgroup, in each dimension.
    pub workgroup_size: [u32; 3],
    /// The most invocations in a workgroup.
    pub workgroup_invocations: u32,
    /// Bytes of workgroup memory.
    pub workgroup_memory: u32,
    /// Bytes of push constants.
    pub push_constant_bytes: u32,
    /// The number of invocations in a subgroup, if it is known.
    pub subgroup_size: Option<u32>,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            workgroup_size: [128, 128, 64],
            workgroup_invocations: 128,
            workgroup_memory: 16384,
            push_constant_bytes: 128,
            subgroup_size: None,
        }
    }
}

/// A name that is no preset, capability or extension.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum TargetError {
    /// The name of the preset is unknown.
    #[error("unknown target `{0}`; the presets are {presets}", presets = Target::PRESETS.join(", "))]
    UnknownPreset(String),
    /// The name of a capability or an extension is unknown.
    #[error(
        "unknown capability or extension `{name}`{}",
        nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
    )]
    UnknownFeature {
        /// The name that was given.
        name: String,
        /// A known name that is much like it.
        nearest: Option<&'static str>,
    },
    /// What follows `=` in a limit is no value of it.
    #[error(
        "`{0}` is no limit with a value; the limits are api, workgroup_size, workgroup_invocations, workgroup_memory, push_constant_bytes and subgroup_size"
    )]
    BadLimit(String),
}

/// A set of capabilities, closed under implication.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Capabilities([u64; CAPABILITIES.len().div_ceil(64)]);

const CAPABILITIES: &[Enumerant] = Kind::Capability.enumerants();

/// The bit of each capability, by its value. Those have wide gaps, which would make a target a kilobyte to copy.
static BITS: [u16; CAPABILITIES[CAPABILITIES.len() - 1].value as usize + 1] = {
    let (mut bits, mut bit) = ([0; _], 0);
    while bit < CAPABILITIES.len() {
        bits[CAPABILITIES[bit].value as usize] = bit as u16;
        bit += 1;
    }
    bits
};

impl Capabilities {
    pub const NONE: Self = Capabilities([0; _]);

    pub fn has(&self, capability: Capability) -> bool {
        let bit = usize::from(BITS[capability as usize]);
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    pub fn insert(&mut self, capability: Capability) {
        let bit = usize::from(BITS[capability as usize]);
        self.0[bit / 64] |= 1 << (bit % 64);
        needs_of(capability).capabilities().for_each(|implied| self.insert(implied));
    }
}

pub(crate) fn needs_of(capability: Capability) -> &'static Needs {
    Kind::Capability.enumerant(capability as u32).expect("the tables match rspirv's grammar").needs()
}

/// The device that a module is compiled for.
///
/// ```
/// use spvlower_spirv::{Capability, Target};
///
/// let target: Target = "vulkan1.1+StorageBuffer8BitAccess".parse()?;
/// assert!(target.has(Capability::Matrix)); // Shader implies it
/// assert!(target.has_extension("SPV_KHR_8bit_storage"));
/// assert!(!target.has(Capability::Int8));
/// # Ok::<(), spvlower_spirv::TargetError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Target {
    version: Version,
    api: ClientApi,
    listed: Vec<Capability>,
    capabilities: Capabilities,
    extensions: Vec<String>,
    limits: Limits,
}

impl Target {
    /// A target with no capability or extension, and the default limits.
    pub fn new(version: Version, api: ClientApi) -> Self {
        let (listed, capabilities) = (Vec::new(), Capabilities::NONE);
        Target { version, api, listed, capabilities, extensions: Vec::new(), limits: Limits::default() }
    }

    /// The newest version of SPIR-V that the target takes.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The API through which modules will run.
    pub fn api(&self) -> ClientApi {
        self.api
    }

    /// The resource limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The resource limits, to change them.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    /// Whether modules are OpenCL-style kernels and not shaders: the target has `Kernel`.
    pub fn is_kernel(&self) -> bool {
        self.has(Capability::Kernel)
    }

    /// Whether the target has a capability, or one that implies it.
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.has(capability)
    }

    /// Whether the target has an extension, or a version whose core includes it.
    pub fn has_extension(&self, name: &str) -> bool {
        self.lists_extension(name) || Version::absorbing(name).is_some_and(|version| version <= self.version)
    }

    pub(crate) fn lists_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|own| own == name)
    }

    /// The capabilities that were added, without those that they imply.
    pub fn capabilities(&self) -> &[Capability] {
        &self.listed
    }

    /// The extensions that were added.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.extensions.iter().map(String::as_str)
    }

    /// Whether both take the same modules, in whatever order their capabilities and extensions were added.
    pub fn offers_the_same(&self, other: &Target) -> bool {
        let has_all_of = |a: &Target, b: &Target| b.extensions().all(|name| a.has_extension(name));
        (self.version, self.api, &self.limits) == (other.version, other.api, &other.limits)
            && self.capabilities == other.capabilities
            && has_all_of(self, other)
            && has_all_of(other, self)
    }

    /// Sets the version.
    #[must_use]
    pub fn with_version(mut self, version: Version) -> Self {
        self.version = version;
        self
    }

    /// Adds a capability, those that it implies, and the extensions that they need at the target's version.
    #[must_use]
    pub fn with_capability(mut self, capability: Capability) -> Self {
        self.list(capability);
        self.provide(capability);
        self
    }

    /// Adds an extension. It need not be one that the grammar knows.
    #[must_use]
    pub fn with_extension(mut self, name: &str) -> Self {
        if !self.lists_extension(name) {
            self.extensions.push(name.to_owned());
        }
        self
    }

    /// Adds the capability or the extension with this name. The name may also be one that a reflection gives, by which
    /// Vulkan, OpenCL or wgpu offers it: `shaderInt8`, `cl_khr_fp64`, `SHADER_F16`.
    pub fn with_feature(self, name: &str) -> Result<Self, TargetError> {
        if let Some(capability) = Kind::Capability.parse(name).and_then(Capability::from_u32) {
            return Ok(self.with_capability(capability));
        }
        if grammar::extensions().any(|known| known == name) {
            return Ok(self.with_extension(name));
        }
        if let Some(capabilities) = names::capabilities_called(name) {
            return Ok(capabilities.into_iter().fold(self, Self::with_capability));
        }
        if let Some(extension) = names::extension_called(name) {
            return Ok(self.with_extension(extension));
        }
        let known = Kind::Capability.enumerants().iter().map(|each| each.name()).chain(grammar::extensions());
        let distance = |known: &str| strsim::levenshtein(&known.to_lowercase(), &name.to_lowercase());
        let nearest =
            known.min_by_key(|known| distance(known)).filter(|known| distance(known) <= name.len() / 3);
        Err(TargetError::UnknownFeature { name: name.to_owned(), nearest })
    }

    fn list(&mut self, capability: Capability) {
        if !self.listed.contains(&capability) {
            self.listed.push(capability);
            self.capabilities.insert(capability);
        }
    }

    fn provide(&mut self, capability: Capability) {
        let needs = needs_of(capability);
        let is_core = needs.version().is_some_and(|version| version <= self.version);
        if !is_core && !needs.extensions().any(|name| self.lists_extension(name)) {
            // Where a vendor's extension became a Khronos one, drivers offer the latter.
            let preferred = needs.extensions().min_by_key(|name| !name.starts_with("SPV_KHR"));
            self.extensions.extend(preferred.map(String::from));
        }
        needs.capabilities().for_each(|implied| self.provide(implied));
    }
}

impl Default for Target {
    /// The least that Vulkan 1.1 guarantees.
    fn default() -> Self {
        Target::vulkan_1_1()
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Target")
            .field("version", &self.version)
            .field("api", &self.api)
            .field("capabilities", &self.listed)
            .field("extensions", &self.extensions)
            .field("limits", &self.limits)
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_capability_has_a_bit_of_its_own() {
        let all = (0..=u16::MAX.into()).filter_map(Capability::from_u32);
        assert!(all.map(|capability| usize::from(BITS[capability as usize])).eq(0..CAPABILITIES.len()));
    }
}
