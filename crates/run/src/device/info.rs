//! What a device offers, and whether that is enough for a binary.

use std::collections::{BTreeMap, BTreeSet};

use spvlower::Target;
use spvlower::reflect::{Api, Reflection};

use super::{DeviceError, Result, api_name};

/// What sort of hardware a device is, from the sort that is likely to be fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// An accelerator, or anything else.
    Other,
    /// The host's own processor.
    Cpu,
}

/// A device, and what it offers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// [`Api::Vulkan`] or [`Api::OpenCl`].
    pub api: Api,
    /// Its name.
    pub name: String,
    /// Its sort.
    pub kind: DeviceKind,
    /// The version of the API that it is used with, such as `1.3`.
    pub version: String,
    /// All of it that kernels can use, to compile for.
    pub target: Target,
    /// The extensions, features and properties that matter to kernels, by the names that a reflection gives them.
    pub features: BTreeSet<String>,
    /// Its limits, likewise.
    pub limits: BTreeMap<String, u64>,
    /// The size of its largest buffer.
    pub max_buffer_bytes: u64,
}

impl DeviceInfo {
    /// Whether it has the extension, the feature or the property with this name in its API.
    pub fn has(&self, name: &str) -> bool {
        self.features.contains(name)
    }

    /// Checks that it can load a binary. The error names all that is missing. Limits are checked at each launch.
    pub fn check(&self, reflection: &Reflection) -> Result<()> {
        // A binary for wgpu is one for Vulkan too.
        let api = if reflection.api == Api::Wgpu { Api::Vulkan } else { reflection.api };
        if api != self.api {
            let (wanted, own) = (api_name(api), api_name(self.api));
            return Err(DeviceError::Misuse(format!(
                "the binary is for {wanted}, but {} is a device of {own}",
                self.name
            )));
        }
        let (needs, declared, mut missing) = (&reflection.device, &reflection.spirv, Vec::new());
        // Every version is a digit, a dot and a digit.
        if declared.version > self.target.version().to_string() {
            missing.push(format!("SPIR-V {}", declared.version));
        }
        if reflection.api == Api::Wgpu {
            let offers = |name: &&String| {
                self.target.clone().with_feature(name).is_ok_and(|with| with.offers_the_same(&self.target))
            };
            missing.extend(declared.capabilities.iter().filter(|name| !offers(name)).cloned());
        } else {
            let names = needs.extensions.iter().chain(&needs.features).chain(&needs.properties);
            missing.extend(names.filter(|name| !self.has(name)).cloned());
        }
        self.require(missing)
    }

    /// Checks that each limit is at least so much. One that it does not know passes.
    pub(super) fn check_limits<'a>(&self, needs: impl IntoIterator<Item = (&'a str, u64)>) -> Result<()> {
        let shortfall = |(name, needed): (&str, u64)| {
            let own = self.limits.get(name).filter(|&&own| own < needed)?;
            Some(format!("a {name} of {needed} (it has {own})"))
        };
        self.require(needs.into_iter().filter_map(shortfall).collect())
    }

    fn require(&self, mut missing: Vec<String>) -> Result<()> {
        missing.dedup();
        if missing.is_empty() { Ok(()) } else { Err(self.lacking(missing)) }
    }

    pub(super) fn lacking(&self, missing: Vec<String>) -> DeviceError {
        DeviceError::Lacks { device: self.name.clone(), missing }
    }
}
