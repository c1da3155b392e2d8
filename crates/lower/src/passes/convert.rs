//! The conversion to SPIR-V as a pass, and the families of patterns that it can be given.

use std::sync::Arc;

use spvlower_ir::builtin::{ModuleOp, UnrealizedCast};
use spvlower_ir::{Builder, Cursor, Module, Op, OpView, Result, Type};
use spvlower_rewrite::convert::Legality;
use spvlower_rewrite::{Outcome, Pass, PassInfo, PassOptions};
use spvlower_spirv::{AddressingModel, MemoryModel, Target, ops};

use super::finish::{declare_size_constants, finish};
use super::gpu_modules::ConvertModules;
use super::linkage::Linkage;
use super::tables::decode_used;
use super::wide_constants::widen;
use crate::emit::{Lowering, Matcher, Patterns, TypeRule};
use crate::interface::InterfaceOptions;
use crate::profile::{Consumer, MathTier, Profile};

macro_rules! families {
    ($($family:ident $module:ident)*) => {
        /// The built-in patterns for one source dialect.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Family {
            $(#[doc = concat!("`", stringify!($module), "`")] $family,)*
        }

        impl Family {
            /// Every family.
            pub const ALL: &[Family] = &[$(Self::$family),*];

            fn populate(self, patterns: &mut Patterns) {
                match self {
                    $(Self::$family => crate::patterns::$module::populate(patterns),)*
                }
            }

            /// The pass `convert-DIALECT-to-spirv`, which runs this family alone. That of `gpu` converts each
            /// `gpu.module` whole, and that of `scf` what loop bodies are made of too, as MLIR's do.
            pub const fn pass(self) -> PassInfo {
                match self {
                    $(Self::$family => {
                        const NAME: &str = concat!("convert-", stringify!($module), "-to-spirv");
                        let summary = concat!("Convert the ", stringify!($module), " dialect to SPIR-V");
                        let create = |options: &PassOptions<'_>| -> Result<Box<dyn Pass>> {
                            Ok(Family::$family.alone(ToSpirv::named(NAME, options)?))
                        };
                        PassInfo::new(NAME, summary, create).with_options(ToSpirv::FAMILY_OPTIONS)
                    })*
                }
            }
        }
    };
}

families! {
    Arith arith
    Cf cf
    Complex complex
    Func func
    Gpu gpu
    Index index
    Math math
    MemRef memref
    Scf scf
    Ub ub
    Vector vector
}

impl Family {
    fn alone(self, conversion: ToSpirv) -> Box<dyn Pass> {
        match self {
            Self::Gpu => Box::new(ConvertModules::new(conversion)),
            Self::Scf => {
                let families = [Self::Arith, Self::Func, Self::Index, Self::MemRef, Self::Scf];
                Box::new(families.into_iter().fold(conversion, ToSpirv::family))
            }
            _ => Box::new(conversion.family(self)),
        }
    }
}

/// The pass that converts to SPIR-V, with all its patterns in one sweep.
///
/// [`all`](Self::all) makes a whole `spirv.module`. [`partial`](Self::partial) converts only the ops that it is given
/// patterns for, and leaves casts where they meet the others.
#[derive(Clone)]
pub struct ToSpirv {
    name: &'static str,
    /// Shared, since a pipeline copies its passes for each compilation.
    patterns: Arc<Patterns>,
    rules: Vec<TypeRule>,
    target: Option<Target>,
    math: MathTier,
    index_width: Option<u32>,
    emulates_narrow: bool,
    is_full: bool,
    interface: InterfaceOptions,
}

impl ToSpirv {
    /// How pipelines name [`all`](Self::all).
    pub const INFO: PassInfo =
        PassInfo::new("convert-to-spirv", "Convert a module of kernels to a spirv.module", |options| {
            Ok(Box::new(Self::configured(options)?))
        })
        .with_options(Self::OPTIONS);

    /// The options of the passes that convert a whole module.
    pub(super) const OPTIONS: &[(&str, &str)] = &[
        Self::FAMILY_OPTIONS[0],
        Self::FAMILY_OPTIONS[1],
        ("packed-scalars", "Pass scalar arguments after the dynamic values"),
        ("buffer-addresses", "Pass memrefs as buffer device addresses"),
        ("may-overlap", "Let the memref arguments of a kernel overlap"),
    ];

    /// The options of the passes that run one family.
    const FAMILY_OPTIONS: &[(&str, &str)] = &[
        ("use-64bit-index", "Make index 64 bits wide, and not 32"),
        ("math", "The accuracy of math: fast, default or precise"),
        ("emulate-lt-32-bit-scalar-types", "Emulate the narrow types that the target lacks (the default)"),
        ("emulate-unsupported-float-types", "Emulate the 8-bit floats, which is always done"),
        ("bool-num-bits", "The bits of an i1 in memory, which must be 8"),
    ];

    /// A conversion with no patterns yet, in which an op that none converts stays as it is.
    pub fn partial() -> Self {
        Self {
            name: "convert-to-spirv",
            patterns: Arc::default(),
            rules: Vec::new(),
            target: None,
            math: MathTier::Default,
            index_width: None,
            emulates_narrow: true,
            is_full: false,
            interface: InterfaceOptions::default(),
        }
    }

    /// A conversion with every family, which replaces the module that it runs on with a `spirv.module`. An op that
    /// no pattern converts is an error.
    pub fn all() -> Self {
        Self { is_full: true, ..Self::partial() }.with_every_family()
    }

    pub(super) fn with_every_family(mut self) -> Self {
        Arc::make_mut(&mut self.patterns).add_built_in(crate::patterns::builtin::populate);
        Family::ALL.iter().fold(self, |pass, &family| pass.family(family))
    }

    /// [`all`](Self::all), with [`OPTIONS`](Self::OPTIONS).
    pub(super) fn configured(options: &PassOptions<'_>) -> Result<Self> {
        let flag = |name| options.get(name).map(|given| given.unwrap_or(false));
        let interface = InterfaceOptions {
            packed_scalars: flag("packed-scalars")?,
            buffer_addresses: flag("buffer-addresses")?,
            wide_index: flag("use-64bit-index")?,
            may_overlap: flag("may-overlap")?,
        };
        Ok(Self::all().math(options.get("math")?.unwrap_or_default()).interface(interface))
    }

    /// A partial conversion that was asked for by name, with MLIR's options and defaults.
    pub(crate) fn named(name: &'static str, options: &PassOptions<'_>) -> Result<Self> {
        options.get::<BoolBits>("bool-num-bits")?;
        options.get::<bool>("emulate-unsupported-float-types")?;
        Ok(Self {
            name,
            math: options.get("math")?.unwrap_or_default(),
            index_width: Some(if options.get("use-64bit-index")?.unwrap_or(false) { 64 } else { 32 }),
            emulates_narrow: options.get("emulate-lt-32-bit-scalar-types")?.unwrap_or(true),
            ..Self::partial()
        })
    }

    /// Adds a family of built-in patterns.
    #[must_use]
    pub fn family(self, family: Family) -> Self {
        self.patterns(|patterns| patterns.add_built_in(|patterns| family.populate(patterns)))
    }

    /// Adds a pattern, which is tried before those added earlier.
    #[must_use]
    pub fn pattern<T: OpView>(
        mut self,
        pattern: impl Fn(T, Matcher<'_>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.patterns).add(pattern);
        self
    }

    /// Lets `populate` add patterns.
    #[must_use]
    pub fn patterns(mut self, populate: impl FnOnce(&mut Patterns)) -> Self {
        populate(Arc::make_mut(&mut self.patterns));
        self
    }

    /// Adds a rule for types of your own. It gives the built-in or SPIR-V type that is to stand for one.
    #[must_use]
    pub fn type_rule(
        mut self,
        rule: impl Fn(&mut Module, Type) -> Option<Type> + Send + Sync + 'static,
    ) -> Self {
        self.rules.push(Arc::new(rule));
        self
    }

    /// Sets the target. Without one it is the module's `spirv.target_env`, or else Vulkan 1.1.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Sets the accuracy of `math`.
    #[must_use]
    pub fn math(self, math: MathTier) -> Self {
        Self { math, ..self }
    }

    /// Sets how the host passes a kernel's arguments.
    #[must_use]
    pub fn interface(self, interface: InterfaceOptions) -> Self {
        Self { interface, ..self }
    }

    /// Whether it has a pattern for ops of kind `def`.
    pub fn covers(&self, def: &'static spvlower_ir::OpDef) -> bool {
        self.patterns.all.covers(def)
    }

    /// Whether it has no patterns or rules but the built-in ones.
    #[doc(hidden)] // For the pipeline of the crate `spvlower`.
    pub fn is_built_in(&self) -> bool {
        self.rules.is_empty() && !self.patterns.all.has_verified()
    }

    /// Why ops of kind `def` are never converted, if their pattern does nothing but say so.
    #[doc(hidden)] // For the table of ops in the manual.
    pub fn refusal(&self, def: &'static spvlower_ir::OpDef) -> Option<&'static str> {
        self.patterns.refusals.iter().find(|(own, _)| *own == def).map(|&(_, reason)| reason)
    }

    /// The target that the ops under `op` are converted for.
    pub(crate) fn target_of(&self, m: &Module, op: Op) -> Target {
        Consumer::usable(self.target.clone().or_else(|| Target::of(m, op)).unwrap_or_default())
    }

    /// Replaces `container` with a `spirv.module` that holds what it held, converts that, and returns it.
    pub(crate) fn convert_module(&self, m: &mut Module, container: Op) -> Result<Op> {
        let target = self.target_of(m, container);
        let (addressing, memory) =
            match (Consumer::of(&target).has_physical_addressing, self.index_width(&target)) {
                (true, 64) => (AddressingModel::Physical64, MemoryModel::OpenCL),
                (true, _) => (AddressingModel::Physical32, MemoryModel::OpenCL),
                (false, _) => (AddressingModel::Logical, MemoryModel::GLSL450),
            };
        decode_used(m, container)?;
        if self.index_width(&target) == 32 {
            widen(m, container)?;
        }
        let body = m.body(container).ok_or_else(|| m.error(container, "is not a module"))?;
        let location = m.loc(container);
        let module =
            ops::ModuleOp::create(&mut Builder::new(m, Cursor::End(body), location), addressing, memory).op();
        match container == m.root() {
            true => m.set_root(module),
            false => m.place(module, Cursor::Before(container)),
        }
        if let Some((first, contents)) = m.first_op(body).zip(m.body(module)) {
            m.move_ops(first, Cursor::End(contents));
        }
        m.erase(container);
        target.clone().attach(m, module);
        let is_naga = Consumer::of(&target).is_naga;
        let converted = self.convert(m, module, target, Legality::Illegal);
        converted.map_err(|error| if is_naga { super::naga::mark_incurable(error) } else { error })?;
        Ok(module)
    }

    fn index_width(&self, target: &Target) -> u32 {
        let asked = self.index_width.or(self.interface.wide_index.then_some(64));
        asked.unwrap_or(Consumer::of(target).index_width)
    }

    fn convert(&self, m: &mut Module, op: Op, target: Target, others: Legality) -> Result<()> {
        let index_width = self.index_width(&target);
        let profile = Profile::new(m, target, self.math, index_width, self.emulates_narrow);
        // A source op becomes about two.
        m.reserve(if self.is_full { m.extent(op).room(2 * m.op_bound()) } else { 0 });
        let mut lowering = Lowering::new(m, op, profile, self.interface, self.rules.clone());
        let is_whole = m.is::<ops::ModuleOp>(op);
        lowering.size_constants = is_whole.then(|| declare_size_constants(m, op, &lowering)).flatten();
        let is_border = |m: &Module, op| m.is::<UnrealizedCast>(op) || m.is::<ModuleOp>(op);
        self.patterns.all.apply(m, op, &mut lowering, |m, op| {
            let stays = m.def(op).is_in("spirv") || (others != Legality::Illegal && is_border(m, op));
            if stays { Legality::Legal } else { others }
        })?;
        if is_whole {
            finish(m, op, &lowering);
            if lowering.profile.consumer.is_naga {
                super::naga::respell(m, op)?;
            }
        }
        if let Some(linkage) = Linkage::of(m, op, &mut lowering) {
            m.set_attachment(linkage);
        }
        m.set_attachment(lowering.interfaces);
        // Each op of a user's pattern has been checked alone. Whether it may stand where it does shows only now.
        if self.patterns.all.has_verified() && is_whole && op == m.root() {
            m.verify().map_err(|error| error.note("after a pattern that is not built in"))?;
        }
        Ok(())
    }
}

impl Pass for ToSpirv {
    fn name(&self) -> &str {
        self.name
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        match self.is_full {
            true => self.convert_module(m, op).map(drop),
            false => {
                decode_used(m, op)?;
                self.convert(m, op, self.target_of(m, op), Legality::Optional)
            }
        }
    }
}

impl std::fmt::Debug for ToSpirv {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} with {:?}", self.name, self.patterns)
    }
}

/// The one value that `bool-num-bits` may have.
struct BoolBits;

impl std::str::FromStr for BoolBits {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "8" { Ok(Self) } else { Err("an i1 always takes 8 bits of memory") }
    }
}
