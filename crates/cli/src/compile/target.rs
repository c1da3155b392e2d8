//! The flags that say what the device offers.

use clap::Args;
use spvlower::spirv::{Limits, TargetError};
use spvlower::{Compiler, Target};

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Target")]
pub struct TargetOptions {
    /// vulkan1.1 to vulkan1.4, opencl1.2, 2.0, 2.1, 2.2 or 3.0, or wgpu; `+NAME` adds a capability or an extension, and
    /// `+LIMIT=VALUE` sets a limit
    /// [default: the input's spirv.target_env, else vulkan1.1]
    #[arg(long, value_name = "PRESET")]
    pub target: Option<Target>,
    /// Add SPIR-V capabilities or extensions to the target, such as Int8,Float64, by those names or by the API's
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = feature)]
    #[arg(aliases = ["capability", "extension"])]
    enable: Vec<String>,
    /// The most invocations in a workgroup, and along x and y
    #[arg(long, value_name = "N")]
    max_workgroup_size: Option<u32>,
    /// The most bytes of workgroup memory
    #[arg(long, value_name = "BYTES")]
    max_workgroup_memory: Option<u32>,
    /// The most bytes of push constants
    #[arg(long, value_name = "BYTES")]
    max_push_constants: Option<u32>,
    /// The number of invocations in a subgroup
    #[arg(long, value_name = "N", value_parser = subgroup_size)]
    subgroup_size: Option<u32>,
}

fn feature(name: &str) -> Result<String, TargetError> {
    Target::default().with_feature(name.trim()).map(|_| name.trim().to_owned())
}

fn subgroup_size(text: &str) -> Result<u32, &'static str> {
    let size = text.parse().ok().filter(|size: &u32| size.is_power_of_two() && *size <= 128);
    size.ok_or("it must be a power of two, up to 128")
}

impl TargetOptions {
    pub fn apply(&self, mut compiler: Compiler) -> Compiler {
        let mut additions = self.clone();
        if let Some(target) = additions.target.take() {
            compiler = compiler.target(target);
        }
        match additions == Self::default() {
            true => compiler,
            false => compiler.adjust_target(move |target| additions.add_to(target)),
        }
    }

    pub fn add_to(&self, target: Target) -> Target {
        let enabled = self.enable.iter().try_fold(target, |target, name| target.with_feature(name));
        let mut target = enabled.expect("the names were checked when the flags were read");
        let Limits {
            workgroup_size,
            workgroup_invocations,
            workgroup_memory,
            push_constant_bytes,
            subgroup_size,
            ..
        } = target.limits_mut();
        if let Some(size) = self.max_workgroup_size {
            *workgroup_invocations = size;
            workgroup_size[..2].fill(size);
        }
        *workgroup_memory = self.max_workgroup_memory.unwrap_or(*workgroup_memory);
        *push_constant_bytes = self.max_push_constants.unwrap_or(*push_constant_bytes);
        *subgroup_size = self.subgroup_size.or(*subgroup_size);
        target
    }
}
