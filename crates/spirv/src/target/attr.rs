//! A target as the attribute `#spirv.target_env`.

use spvlower_ir::def::{AttrClass, AttrValue};
use spvlower_ir::{Attr, Module, Op, Params};

use super::{ClientApi, Limits, Target};
use crate::Vce;
use crate::attrs::{RESOURCE_LIMITS, TARGET_ENV, optional, three_sizes, words_attr};

impl ClientApi {
    pub(crate) const NAMES: [(ClientApi, &str); 5] = [
        (ClientApi::Metal, "Metal"),
        (ClientApi::OpenCl, "OpenCL"),
        (ClientApi::Vulkan, "Vulkan"),
        (ClientApi::WebGpu, "WebGPU"),
        (ClientApi::Unknown, "Unknown"),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMES.iter().find(|known| known.0 == self).map_or("Unknown", |known| known.1)
    }
}

impl Target {
    /// The name that an op holds its target under.
    pub const ATTRIBUTE: &str = "spirv.target_env";

    /// The target of `op` or of the nearest op around it that has one, as `spirv.target_env` or among `targets`.
    pub fn of(m: &Module, op: Op) -> Option<Target> {
        m.ancestors(op).find_map(|op| {
            let listed = || m.as_array(m.attr(op, TARGETS)?)?.iter().find_map(|&each| m.read_attr(each));
            let mut target: Target = m.attr_as(op, Self::ATTRIBUTE).or_else(listed)?;
            if let Some(bytes) = m.attr_as(op, PUSH_CONSTANT_BYTES) {
                target.limits.push_constant_bytes = bytes;
            }
            Some(target)
        })
    }

    /// Makes this the target [`of`](Self::of) `op`, with all its limits.
    pub fn attach(self, m: &mut Module, op: Op) {
        self.attach_push_constant_limit(m, op);
        m.set_attr(op, Self::ATTRIBUTE, self);
    }

    /// Adds this to the `targets` of `op`, unless it is there. The first of them is the target [`of`](Self::of) `op`.
    pub fn add_to_targets(&self, m: &mut Module, op: Op) {
        let own = m.to_attr(self.clone());
        let mut targets: Params = m.attr_as(op, TARGETS).unwrap_or_default();
        let is_target = |attr| m.read_attr::<Target>(attr).is_some();
        if !targets.iter().copied().chain(m.attr(op, Self::ATTRIBUTE)).any(is_target) {
            self.attach_push_constant_limit(m, op);
        }
        if !targets.contains(&own) {
            targets.push(own);
            m.set_attr(op, TARGETS, targets);
        }
    }

    fn attach_push_constant_limit(&self, m: &mut Module, op: Op) {
        match self.limits.push_constant_bytes {
            bytes if bytes == Limits::default().push_constant_bytes => m.remove_attr(op, PUSH_CONSTANT_BYTES),
            bytes => m.set_attr(op, PUSH_CONSTANT_BYTES, bytes),
        }
    }
}

/// The attribute in which a `gpu.module` lists its targets.
const TARGETS: &str = "targets";
/// The attribute beside `spirv.target_env` for the one limit that it has no place for.
const PUSH_CONSTANT_BYTES: &str = "spvlower.push_constant_bytes";

/// What MLIR assumes of a device that does not state its subgroup size.
const USUAL_SUBGROUP_SIZE: u32 = 32;
/// The range of subgroup sizes that Vulkan allows, which stands for an unknown one.
const ANY_SUBGROUP_SIZE: [u32; 2] = [1, 128];

fn read_limits(m: &Module, attr: Attr) -> Option<Limits> {
    let &[memory, invocations, size, subgroup, least, most, ..] = m.attr_params(attr, &RESOURCE_LIMITS)?
    else {
        return None;
    };
    let default = Limits::default();
    let is_unknown = [least, most].map(|bound| m.read_attr(bound)) == ANY_SUBGROUP_SIZE.map(Some);
    Some(Limits {
        workgroup_memory: m.read_attr(memory).unwrap_or(default.workgroup_memory),
        workgroup_invocations: m.read_attr(invocations).unwrap_or(default.workgroup_invocations),
        workgroup_size: three_sizes(m, size).unwrap_or(default.workgroup_size),
        subgroup_size: m.read_attr(subgroup).or((!is_unknown).then_some(USUAL_SUBGROUP_SIZE)),
        ..default
    })
}

fn write_limits(m: &mut Module, limits: &Limits) -> Attr {
    let default = Limits::default();
    let size =
        (limits.workgroup_size != default.workgroup_size).then(|| words_attr(m, &limits.workgroup_size));
    let [least, most] = ANY_SUBGROUP_SIZE.map(|bound| limits.subgroup_size.is_none().then_some(bound));
    let parameters = [
        optional(m, Some(limits.workgroup_memory).filter(|&own| own != default.workgroup_memory)),
        optional(m, Some(limits.workgroup_invocations).filter(|&own| own != default.workgroup_invocations)),
        optional(m, size),
        optional(m, limits.subgroup_size.filter(|&own| own != USUAL_SUBGROUP_SIZE)),
        optional(m, least),
        optional(m, most),
        optional(m, None::<Attr>),
        optional(m, None::<Attr>),
    ];
    m.dialect_attr(&RESOURCE_LIMITS, &parameters)
}

/// The attribute has no place for [`Limits::push_constant_bytes`], which [`Target::attach`] keeps.
impl AttrValue for Target {
    const CLASS: AttrClass = AttrClass::Dialect(&TARGET_ENV);

    fn from_attr(m: &Module, attr: Attr) -> Option<Self> {
        let &[vce, api, _, limits] = m.attr_params(attr, &TARGET_ENV)? else { return None };
        let Vce { version, capabilities, extensions } = m.read_attr(vce)?;
        let api = ClientApi::NAMES.iter().find(|known| Some(known.1) == m.as_str(api));
        let api = api.map_or(ClientApi::Unknown, |known| known.0);
        let mut target = Target { extensions, limits: read_limits(m, limits)?, ..Target::new(version, api) };
        capabilities.into_iter().for_each(|capability| target.list(capability));
        Some(target)
    }

    fn into_attr(self, m: &mut Module) -> Attr {
        let api = self.api.name();
        let vce = Vce { version: self.version, capabilities: self.listed, extensions: self.extensions };
        let parameters =
            [m.to_attr(vce), m.string_attr(api), m.string_attr(""), write_limits(m, &self.limits)];
        m.dialect_attr(&TARGET_ENV, &parameters)
    }
}
