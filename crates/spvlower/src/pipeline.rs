//! The ready-made pipeline: from a module of kernels to SPIR-V words.

use spvlower_ir::{Module, Result};
use spvlower_lower::{LowerAffine, MathTier, SelectKernels, ToSpirv};
use spvlower_rewrite::{Cse, PassManager, Simplify};
use spvlower_spirv::{LowerAbi, Target, WriteOptions, ops, serialize_with};

/// Compiles modules of kernels. It holds no state, so threads may share one.
#[derive(Clone, Debug)]
pub struct Compiler {
    selection: SelectKernels,
    conversion: ToSpirv,
    debug: bool,
}

impl Compiler {
    /// A compiler for each module's own `spirv.target_env`, or else for Vulkan 1.1.
    pub fn new() -> Self {
        Self { selection: SelectKernels::default(), conversion: ToSpirv::all(), debug: false }
    }

    /// Sets the target, whatever the module says.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { selection: self.selection.target(target), ..self }
    }

    /// Sets the accuracy of `math`.
    #[must_use]
    pub fn math(self, tier: MathTier) -> Self {
        Self { conversion: self.conversion.math(tier), ..self }
    }

    /// Picks the `gpu.module` called `name`, where several have kernels.
    #[must_use]
    pub fn module(self, name: &str) -> Self {
        Self { selection: self.selection.module(name), ..self }
    }

    /// Sets whether the binary has names and lines.
    #[must_use]
    pub fn debug(self, debug: bool) -> Self {
        Self { debug, ..self }
    }

    /// The passes that take a verified module to a `spirv.module` that is ready to be written.
    pub fn passes(&self) -> PassManager {
        PassManager::new()
            .then(self.selection.clone())
            .then(LowerAffine)
            .then(Simplify)
            .then(self.conversion.clone())
            .then(Cse)
            .then(LowerAbi::default())
    }

    /// Compiles MLIR text. Errors call it `file`.
    pub fn compile_text(&self, file: &str, text: impl Into<String>) -> Result<Vec<u32>> {
        self.compile(crate::registry().parse(file, text)?)
    }

    /// Compiles a module that has passed the verifier, as every parsed one has.
    pub fn compile(&self, module: Module) -> Result<Vec<u32>> {
        let module = self.passes().run(module)?;
        let root = module.root();
        let lowered =
            module.cast::<ops::ModuleOp>(root).ok_or_else(|| module.error(root, "was not converted"))?;
        let target = Target::of(&module, root).unwrap_or_default();
        serialize_with(&module, lowered, WriteOptions::for_target(&target).with_debug(self.debug))
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}
