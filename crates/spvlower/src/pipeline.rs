//! The ready-made pipeline: from a module of kernels to SPIR-V words.

use spvlower_ir::text::ParseOptions;
use spvlower_ir::{Diagnostic, Dialect, Module, OpView, Registry, Result, Type};
use spvlower_lower::{
    InferFromLaunches, InterfaceOptions, Matcher, MathTier, OutlineKernels, SelectKernels, ToSpirv, prepare,
};
use spvlower_rewrite::{Cse, Outcome, Pass, PassManager, Simplify};
use spvlower_spirv::{LowerAbi, Target, WriteOptions, ops, serialize_with};

use crate::parallel::{LEAST_PART_SIZE, Parallel};
use crate::plugin::{AdjustTarget, SetBudget, Verified};
use crate::reflect::Reflection;

/// All that a compilation gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The binary.
    pub words: Vec<u32>,
    /// How to launch its kernels.
    pub reflection: Reflection,
    /// What compiled, but may not be what was meant.
    pub warnings: Vec<Diagnostic>,
}

/// A binary, with its reflection if that was asked for.
#[doc(hidden)] // For the command.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Written {
    pub words: Vec<u32>,
    pub reflection: Option<Reflection>,
}

/// What becomes of a `cf.assert` in a kernel, which has no way to report a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Assertions {
    /// One that is not known to hold is an error.
    #[default]
    Refuse,
    /// It is dropped.
    Ignore,
}

/// Compiles modules of kernels. It holds no state, so threads may share one.
///
/// [`build`](Self::build) does everything, and [`compile`](Self::compile) gives the words alone. The steps can also be
/// taken one by one, to time them or to look at the module in between:
///
/// ```
/// # let text = "func.func @k() attributes {spirv.entry_point_abi = #spirv.entry_point_abi<>} { return }";
/// let compiler = spvlower::Compiler::new().target("vulkan1.2+Int8".parse()?);
/// let module = compiler.parse("kernel.mlir", text)?;
/// let lowered = compiler.passes().run_observed(module, |run| {
///     println!("after {}:\n{}", run.name, run.module);
///     Ok(())
/// })?;
/// assert_eq!(compiler.write(&lowered)?, compiler.compile_text("kernel.mlir", text)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compiler {
    registry: Registry,
    parsing: ParseOptions,
    launches: InferFromLaunches,
    selection: SelectKernels,
    source_passes: PassManager,
    assertions: Assertions,
    budget: Option<usize>,
    conversion: ToSpirv,
    spirv_passes: Option<PassManager>,
    debug: bool,
    threads: usize,
}

impl Compiler {
    /// A compiler for each module's own `spirv.target_env`, or else for Vulkan 1.1.
    pub fn new() -> Self {
        let mut parsing = ParseOptions::default();
        parsing.tolerant = true;
        Self {
            registry: crate::registry(),
            parsing,
            source_passes: PassManager::new(),
            spirv_passes: None,
            launches: InferFromLaunches::default(),
            selection: SelectKernels::default(),
            assertions: Assertions::default(),
            budget: None,
            conversion: ToSpirv::all(),
            debug: false,
            threads: 1,
        }
    }

    /// Sets the target, whatever the module says.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { selection: self.selection.target(target), ..self }
    }

    /// Changes the target, wherever it comes from: adds a capability to the module's own, say.
    #[must_use]
    pub fn adjust_target(self, adjust: impl Fn(Target) -> Target + Send + Sync + 'static) -> Self {
        Self { source_passes: self.source_passes.then(AdjustTarget(adjust)), ..self }
    }

    /// Sets the accuracy of `math`.
    #[must_use]
    pub fn math(self, tier: MathTier) -> Self {
        Self { conversion: self.conversion.math(tier), ..self }
    }

    /// Sets how the host passes a kernel's arguments.
    #[must_use]
    pub fn interface(self, interface: InterfaceOptions) -> Self {
        Self { conversion: self.conversion.interface(interface), ..self }
    }

    /// Sets what becomes of assertions in kernels.
    #[must_use]
    pub fn assertions(self, assertions: Assertions) -> Self {
        Self { assertions, ..self }
    }

    /// Sets whether a scalar for which every launch in the input passes one constant is folded into its kernel. It
    /// stays in the interface, and what another host passes for it is then ignored.
    #[must_use]
    pub fn fold_launch_operands(self, folds: bool) -> Self {
        Self { launches: self.launches.fold_operands(folds), ..self }
    }

    /// Sets how many ops one compilation may make, in place of the [default](Module::set_budget).
    #[must_use]
    pub fn budget(self, ops: usize) -> Self {
        Self { budget: Some(ops), ..self }
    }

    /// Compiles only the `gpu.module` called `name`. Where nested modules repeat a name, it may be a path such as
    /// `outer::inner`.
    #[must_use]
    pub fn module(self, name: &str) -> Self {
        Self { selection: self.selection.module(name), ..self }
    }

    /// Sets whether the binary has names and lines.
    #[must_use]
    pub fn debug(self, debug: bool) -> Self {
        Self { debug, ..self }
    }

    /// Sets how many threads one compilation may use, the caller's among them; 0 is one for each core. The default is 1.
    ///
    /// More are started only for a large module of many kernels, and only by the methods that do a whole compilation. What
    /// they give is the same with any number.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets the [nesting limit](Module::nesting_limit) of the text that it reads.
    #[must_use]
    pub fn nesting_limit(mut self, limit: usize) -> Self {
        self.parsing.nesting_limit = limit;
        self
    }

    /// Sets whether [`parse`](Self::parse) leaves large constants as text until a kernel reads them, as
    /// [`compile_text`](Self::compile_text) and [`build_text`](Self::build_text) always do.
    #[must_use]
    pub fn defer_constants(mut self, defers: bool) -> Self {
        self.parsing.defer_constants = defers;
        self
    }

    /// Lets text use a dialect of your own.
    #[must_use]
    pub fn dialect(self, dialect: &'static Dialect) -> Self {
        Self { registry: self.registry.with(dialect), ..self }
    }

    /// Adds a lowering pattern. It is tried before the built-in ones, which still get an op that it refuses.
    #[must_use]
    pub fn pattern<T: OpView>(
        self,
        pattern: impl Fn(T, Matcher<'_>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        self.conversion(|conversion| conversion.pattern(pattern))
    }

    /// Adds a rule that gives the built-in or SPIR-V type which stands for a type of your own.
    #[must_use]
    pub fn type_rule(self, rule: impl Fn(&mut Module, Type) -> Option<Type> + Send + Sync + 'static) -> Self {
        self.conversion(|conversion| conversion.type_rule(rule))
    }

    /// Changes the conversion to SPIR-V in any other way.
    #[must_use]
    pub fn conversion(self, change: impl FnOnce(ToSpirv) -> ToSpirv) -> Self {
        Self { conversion: change(self.conversion), ..self }
    }

    /// Adds a pass over the source dialects. It runs on the module that holds the kernels, before the built-in
    /// passes, and the module is verified after it.
    #[must_use]
    pub fn source_pass(self, pass: impl Pass + 'static) -> Self {
        Self { source_passes: self.source_passes.then(Verified(pass)), ..self }
    }

    /// Adds a pass over the finished `spirv.module`. The module is verified after it.
    #[must_use]
    pub fn spirv_pass(self, pass: impl Pass + 'static) -> Self {
        Self { spirv_passes: Some(self.spirv_passes.unwrap_or_default().then(Verified(pass))), ..self }
    }

    /// The passes that take a verified module to a `spirv.module` that is ready to be written.
    pub fn passes(&self) -> PassManager {
        self.preparation().chain(self.lowering())
    }

    /// The passes that must see the whole module.
    fn preparation(&self) -> PassManager {
        let mut passes = PassManager::new();
        if let Some(ops) = self.budget {
            passes = passes.then(SetBudget(ops));
        }
        passes = passes.then(OutlineKernels).then(self.launches).then(self.selection.clone());
        passes = passes.chain(self.source_passes.clone());
        if self.assertions == Assertions::Ignore {
            passes = passes.then(prepare::DropAssertions);
        }
        passes.chain(prepare::all())
    }

    fn lowering(&self) -> PassManager {
        let passes = PassManager::new()
            .then(Simplify)
            .then(self.conversion.clone())
            .then(Cse)
            .then(LowerAbi::default());
        passes.chain(self.spirv_passes.clone().unwrap_or_default())
    }

    /// Compiles MLIR text. Errors call it `file`.
    pub fn compile_text(&self, file: &str, text: impl Into<String>) -> Result<Vec<u32>> {
        Ok(self.compile_verified(&mut self.parse_deferring(file, text.into())?, false)?.words)
    }

    /// Verifies a module, so that a mistake in building it is an error that names the op, and compiles it.
    pub fn compile(&self, mut module: Module) -> Result<Vec<u32>> {
        module.verify()?;
        Ok(self.compile_verified(&mut module, false)?.words)
    }

    /// As [`compile`](Self::compile), and describes the binary's interface for the host.
    pub fn compile_reflected(&self, module: Module) -> Result<(Vec<u32>, Reflection)> {
        self.build(module).map(|compiled| (compiled.words, compiled.reflection))
    }

    /// Verifies and compiles a module, and gives its reflection and its warnings with the binary.
    pub fn build(&self, module: Module) -> Result<Compiled> {
        module.verify()?;
        self.build_verified(module)
    }

    /// As [`build`](Self::build), from MLIR text. Errors call it `file`.
    pub fn build_text(&self, file: &str, text: impl Into<String>) -> Result<Compiled> {
        self.build_verified(self.parse_deferring(file, text.into())?)
    }

    fn build_verified(&self, mut module: Module) -> Result<Compiled> {
        let Written { words, reflection } = self.compile_verified(&mut module, true)?;
        let reflection = reflection.expect("it was asked for");
        Ok(Compiled { words, reflection, warnings: module.warnings().to_vec() })
    }

    /// Compiles `m`, of which only the warnings are of use afterwards.
    #[doc(hidden)] // For the command.
    pub fn compile_verified(&self, m: &mut Module, reflects: bool) -> Result<Written> {
        if let Some(written) = self.compile_in_parts(m, reflects, LEAST_PART_SIZE)? {
            return Ok(written);
        }
        self.lowering().resume(m)?;
        let words = self.write(m)?;
        Ok(Written { reflection: reflects.then(|| Reflection::of(m, &words)).transpose()?, words })
    }

    /// Prepares `m` for lowering, and compiles it in parts of `least_part_size` ops or more if it can.
    #[doc(hidden)] // For tests.
    pub fn compile_in_parts(
        &self,
        m: &mut Module,
        reflects: bool,
        least_part_size: usize,
    ) -> Result<Option<Written>> {
        m.renew_budget();
        self.preparation().resume(m)?;
        // A user's code may count on seeing all of the module, and once. The names of symbols depend on all the others.
        if self.spirv_passes.is_some() || !self.conversion.is_built_in() || self.debug {
            return Ok(None);
        }
        let budget = m.budget_left();
        Ok(Parallel { threads: self.threads, least_part_size, reflects }.run(m, budget, || self.lowering()))
    }

    fn parse_deferring(&self, file: &str, text: String) -> Result<Module> {
        let mut options = self.parsing.clone();
        options.defer_constants = true;
        self.registry.parse_with(file, text, &options)
    }

    /// Reads and verifies MLIR text. Errors call it `file`. Outside its kernels it may have anything of other dialects.
    pub fn parse(&self, file: &str, text: impl Into<String>) -> Result<Module> {
        self.registry.parse_with(file, text, &self.parsing)
    }

    /// The binary of a module that has been through the [`passes`](Self::passes).
    pub fn write(&self, lowered: &Module) -> Result<Vec<u32>> {
        let module = ops::ModuleOp::only(lowered)?;
        let target = Target::of(lowered, module.op()).unwrap_or_default();
        serialize_with(lowered, module, WriteOptions::for_target(&target).with_debug(self.debug))
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}
