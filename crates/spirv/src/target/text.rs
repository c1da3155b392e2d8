//! A target as one line: a preset, then `+` before each capability, extension and limit that it has besides.

use std::fmt;
use std::str::FromStr;

use super::{ClientApi, Target, TargetError, Version};
use crate::grammar::Kind;

impl FromStr for Target {
    type Err = TargetError;

    /// Reads a preset and what to add to it: `vulkan1.2+Int8+Float16+subgroup_size=32`. In place of a preset,
    /// `spirv1.0` to `spirv1.6` offer nothing but that version.
    fn from_str(text: &str) -> Result<Self, TargetError> {
        let mut parts = text.split(['+', ',']).map(str::trim);
        let first = parts.next().unwrap_or_default();
        let bare = || Version::from_minor(first.strip_prefix("spirv1.")?.parse().ok()?);
        let start = Target::preset(first).or_else(|| Some(Target::new(bare()?, ClientApi::Unknown)));
        let start = start.ok_or_else(|| TargetError::UnknownPreset(first.to_owned()))?;
        parts.try_fold(start, |target, part| match part.split_once('=') {
            None => target.with_feature(part),
            Some((name, value)) => {
                target.with_limit(name, value).ok_or_else(|| TargetError::BadLimit(part.to_owned()))
            }
        })
    }
}

impl Target {
    fn with_limit(mut self, name: &str, value: &str) -> Option<Self> {
        let limits = &mut self.limits;
        match name {
            "api" => self.api = ClientApi::NAMES.iter().find(|known| known.1 == value)?.0,
            "workgroup_size" => {
                let sizes: Option<Vec<u32>> = value.split('x').map(|size| size.parse().ok()).collect();
                limits.workgroup_size = sizes?.try_into().ok()?;
            }
            "workgroup_invocations" => limits.workgroup_invocations = value.parse().ok()?,
            "workgroup_memory" => limits.workgroup_memory = value.parse().ok()?,
            "push_constant_bytes" => limits.push_constant_bytes = value.parse().ok()?,
            "subgroup_size" => limits.subgroup_size = Some(value.parse().ok()?),
            _ => return None,
        }
        Some(self)
    }

    /// The first of the presets that have most in common with it, and nothing more.
    fn nearest_preset(&self) -> Option<(&'static str, Target)> {
        let is_part = |preset: &Target| {
            (preset.version, preset.api) == (self.version, self.api)
                && preset.listed.iter().all(|&capability| self.has(capability))
                && preset.extensions().all(|name| self.lists_extension(name))
        };
        let presets = Target::PRESETS.iter().filter_map(|&name| Some((name, Target::preset(name)?)));
        presets.filter(|(_, preset)| is_part(preset)).rev().max_by_key(|(_, preset)| preset.listed.len())
    }
}

/// Targets that offer different things display differently, so the text can key a cache.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = match self.nearest_preset() {
            Some((name, preset)) => f.write_str(name).map(|()| preset)?,
            None => {
                write!(f, "spirv{}+api={}", self.version, self.api.name())?;
                Target::new(self.version, self.api)
            }
        };
        for &capability in self.listed.iter().filter(|&&capability| !start.has(capability)) {
            write!(f, "+{}", Kind::Capability.spell(capability as u32))?;
        }
        for name in self.extensions().filter(|name| !start.lists_extension(name)) {
            write!(f, "+{name}")?;
        }
        let (own, usual) = (&self.limits, &start.limits);
        if own.workgroup_size != usual.workgroup_size {
            let [x, y, z] = own.workgroup_size;
            write!(f, "+workgroup_size={x}x{y}x{z}")?;
        }
        let numbers = [
            ("workgroup_invocations", own.workgroup_invocations, usual.workgroup_invocations),
            ("workgroup_memory", own.workgroup_memory, usual.workgroup_memory),
            ("push_constant_bytes", own.push_constant_bytes, usual.push_constant_bytes),
        ];
        for (name, value, _) in numbers.into_iter().filter(|(_, own, usual)| own != usual) {
            write!(f, "+{name}={value}")?;
        }
        own.subgroup_size.map_or(Ok(()), |size| write!(f, "+subgroup_size={size}"))
    }
}
