//! The pass `spirv-attach-target`, which adds a target to those of each `gpu.module`.

use regex_lite::Regex;
use spvlower_dialects::gpu;
use spvlower_ir::{Error, Location, Module, Op, Result};
use spvlower_rewrite::{Pass, PassInfo, PassOptions};
use spvlower_spirv::{ClientApi, Target, Version};

use crate::analysis::modules;

pub(super) const INFO: PassInfo =
    PassInfo::new("spirv-attach-target", "Add a SPIR-V target to each gpu.module", create).with_options(&[
        ("module", "A regular expression that the names of the modules must match"),
        ("target", "A preset to start from, as in vulkan1.2+Int8"),
        ("ver", "The version of SPIR-V, as in v1.3"),
        ("caps", "Capabilities, with commas between them"),
        ("exts", "Extensions, with commas between them"),
        ("client_api", "Vulkan, OpenCL or WebGPU"),
        ("vendor", "Accepted for MLIR's sake: no lowering depends on it"),
        ("device_type", "Likewise"),
        ("device_id", "Likewise"),
    ]);

struct AttachTarget {
    modules: Option<Regex>,
    target: Target,
}

fn create(options: &PassOptions<'_>) -> Result<Box<dyn Pass>> {
    let refuse = |problem: String| Error::new(Location::Unknown, format!("`{}`: {problem}", INFO.name));
    let api = match options.get::<String>("client_api")?.as_deref() {
        None | Some("Unknown") => ClientApi::Unknown,
        Some("Vulkan") => ClientApi::Vulkan,
        Some("OpenCL") => ClientApi::OpenCl,
        Some("WebGPU") => ClientApi::WebGpu,
        Some("Metal") => ClientApi::Metal,
        Some(other) => {
            return Err(refuse(format!("there is no client API called `{}`", other.escape_debug())));
        }
    };
    let mut target = options.get("target")?.unwrap_or(Target::new(Version::V1_0, api));
    if let Some(text) = options.get::<String>("ver")? {
        let version = text.strip_prefix("v1.").and_then(|minor| Version::from_minor(minor.parse().ok()?));
        target =
            target.with_version(version.ok_or_else(|| refuse("`ver` must be one of v1.0 to v1.6".into()))?);
    }
    for list in [options.get::<String>("caps")?, options.get("exts")?].into_iter().flatten() {
        target = list
            .split(',')
            .try_fold(target, Target::with_feature)
            .map_err(|error| refuse(error.to_string()))?;
    }
    Ok(Box::new(AttachTarget { modules: options.get("module")?, target }))
}

impl Pass for AttachTarget {
    fn name(&self) -> &str {
        INFO.name
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        for module in modules(m, root) {
            let Some(module) = m.cast::<gpu::ModuleOp>(module) else { continue };
            let is_named =
                self.modules.as_ref().is_none_or(|names| names.is_match(m.str(module.sym_name(m).0)));
            if is_named {
                self.target.add_to_targets(m, module.op());
            }
        }
        Ok(())
    }
}
