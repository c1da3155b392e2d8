//! The passes that finish a `spirv.module` for its target. Each runs on every such module at or under its op.

mod abi;
mod usage;

use spvlower_ir::{Module, Op, Result};
use spvlower_rewrite::{Pass, PassInfo};

pub use abi::LowerAbi;
pub use usage::Usages;

use crate::Target;
use crate::ops::ModuleOp;

/// The target of a pass, else that of the module, else the default one.
fn target_for(given: Option<&Target>, m: &Module, module: ModuleOp) -> Target {
    given.cloned().or_else(|| Target::of(m, module.op())).unwrap_or_default()
}

/// The pass `spirv-update-vce`: sets a module's version, capabilities and extensions to the least that it needs.
/// One that the target lacks is an error.
///
/// The writer does the same when it is given a target, so a pipeline that ends in a binary can do without this.
#[derive(Clone, Debug, Default)]
pub struct UpdateVce {
    target: Option<Target>,
}

impl UpdateVce {
    /// How pipelines name it.
    pub const INFO: PassInfo = PassInfo::new(
        "spirv-update-vce",
        "Deduce the version, capabilities and extensions of a module",
        |_| Ok(Box::new(Self::default())),
    );

    /// The pass for `target`. The default one takes each module's own `spirv.target_env`.
    pub fn new(target: Target) -> Self {
        UpdateVce { target: Some(target) }
    }
}

impl Pass for UpdateVce {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        for module in ModuleOp::all(m, op) {
            let vce = crate::write::deduce(m, module, &target_for(self.target.as_ref(), m, module))?;
            module.set_requirements(m, vce);
        }
        Ok(())
    }
}
