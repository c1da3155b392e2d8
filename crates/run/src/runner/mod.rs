//! Runs a whole program, or one kernel.

mod driver;
mod entry;
mod judge;
mod launch;
mod session;

use std::fmt;
use std::io::Write;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use spvlower::ir::{Diagnostic, Location};
use spvlower::lower::OutlineKernels;
use spvlower::rewrite::Pass;
use spvlower::{Compiler, Error, InterfaceOptions, MathTier, Module, Result, Target};

use self::driver::Driver;
use self::entry::Entry;
use self::session::Session;
use crate::{Argument, Array, Device, Meanings, Output};

/// What to run, and on which arguments.
#[derive(Clone, Debug, Default)]
pub struct Call {
    entry: Option<String>,
    arguments: Vec<Argument>,
    dynamic_values: Vec<i64>,
    groups: Option<[u32; 3]>,
    workgroup_size: Option<[u32; 3]>,
    seed: u64,
}

impl Call {
    /// A call of `main`, or else of the only kernel.
    pub fn new(arguments: impl IntoIterator<Item = Argument>) -> Self {
        Self { arguments: arguments.into_iter().collect(), ..Self::default() }
    }

    /// Names a host function or a kernel. Where several have the name, it may be a path such as `module::kernel`.
    #[must_use]
    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Gives the dynamic sizes, offsets and strides, in the kernel interface's order: those of every memref, or only of the
    /// ones whose arguments have no shape.
    #[must_use]
    pub fn dynamic_values(self, values: &[i64]) -> Self {
        Self { dynamic_values: values.into(), ..self }
    }

    /// Sets the number of workgroups, where the entry is a kernel. By default there is one.
    #[must_use]
    pub fn groups(self, groups: [u32; 3]) -> Self {
        Self { groups: Some(groups), ..self }
    }

    /// Sets the size of a workgroup, where the entry is a kernel that states none.
    #[must_use]
    pub fn workgroup_size(self, size: [u32; 3]) -> Self {
        Self { workgroup_size: Some(size), ..self }
    }

    /// Sets the seed of [random](crate::Pattern::Random) arguments.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

/// What a run gives.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// For each argument that is a memref, what the run left in it.
    pub arguments: Vec<Option<Output>>,
    /// The entry's results. A scalar is an array with no dimensions.
    pub results: Vec<Array>,
    /// If [asked for](Runner::timing), the time of each kernel, in the order of their first launches.
    pub times: Vec<KernelTime>,
    /// The compiler's warnings, and where the check could not judge a difference.
    pub warnings: Vec<Diagnostic>,
    /// How many launches the check has passed.
    pub checked_launches: u64,
    /// How many scalars it let differ because nothing is promised of them.
    pub unjudged: u64,
}

/// The time that one kernel took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelTime {
    /// Its symbol, as in `module::kernel`.
    pub name: String,
    /// How often one run launched it.
    pub launches: u64,
    /// The time of those launches together, on the device. It is the least over the [repeats](Runner::repeat).
    pub time: Duration,
}

type Adjustment = Arc<dyn Fn(Target) -> Target + Send + Sync>;

/// Runs programs. It holds no state, so threads may share one.
///
/// The reference must know what the compiler is told of the target, the math and the interface. So those are set here,
/// and take the place of the [compiler](Self::compiler)'s own.
#[derive(Clone, Default)]
pub struct Runner {
    compiler: Compiler,
    meanings: Meanings,
    device: Option<Device>,
    target: Option<Target>,
    adjustments: Vec<Adjustment>,
    math: MathTier,
    interface: InterfaceOptions,
    checks: bool,
    is_timed: bool,
    repeats: Option<NonZero<u32>>,
}

impl Runner {
    /// One that runs on the reference.
    pub fn new() -> Self {
        Self::default()
    }

    /// Launches kernels on `device`. The host code is still interpreted.
    #[must_use]
    pub fn device(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Sets whether each launch on the device is first run on the reference. It is then an error if the two differ by more
    /// than the tier and the target allow.
    #[must_use]
    pub fn check(self, checks: bool) -> Self {
        Self { checks, ..self }
    }

    /// Sets the target. By default it is the module's own, else all that the device offers, else Vulkan 1.1. The reference
    /// takes from it the width of `index` and the size of a subgroup.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Changes the target, wherever it comes from.
    #[must_use]
    pub fn adjust_target(mut self, adjust: impl Fn(Target) -> Target + Send + Sync + 'static) -> Self {
        self.adjustments.push(Arc::new(adjust));
        self
    }

    /// Sets the accuracy of `math` on a device. The reference is always at least as good as the precise tier.
    #[must_use]
    pub fn math(self, math: MathTier) -> Self {
        Self { math, ..self }
    }

    /// Sets how arguments are passed to kernels. They are compiled to overlap for the launches where they do.
    #[must_use]
    pub fn interface(self, interface: InterfaceOptions) -> Self {
        Self { interface, ..self }
    }

    /// Sets the compiler, for its patterns, its passes and its other settings.
    #[must_use]
    pub fn compiler(self, compiler: Compiler) -> Self {
        Self { compiler, ..self }
    }

    /// Sets what your own ops and types mean to the reference and in host code.
    #[must_use]
    pub fn meanings(self, meanings: Meanings) -> Self {
        Self { meanings, ..self }
    }

    /// Sets whether kernels are timed. Each launch is then waited for.
    #[must_use]
    pub fn timing(self, is_timed: bool) -> Self {
        Self { is_timed, ..self }
    }

    /// Runs the program so many times, each from the same arguments. Only the first prints, and is checked.
    #[must_use]
    pub fn repeat(self, repeats: NonZero<u32>) -> Self {
        Self { repeats: Some(repeats), ..self }
    }

    /// Verifies `module` and runs it. What the program prints goes to `output`.
    pub fn run(&self, mut module: Module, call: &Call, output: &mut dyn Write) -> Result<Outcome> {
        if self.checks && self.device.is_none() {
            return Err(Error::new(
                Location::Unknown,
                "a check needs a device to compare with the reference",
            ));
        }
        module.verify()?;
        let entry = Entry::find(&mut module, call)?;
        let target = self.target_of(&module, &entry);
        let mut driver = None;
        if let Some(device) = &self.device {
            let root = module.root();
            OutlineKernels.run(&mut module, root)?;
            driver = Some(Driver::new(self, device, &module, &entry, &target)?);
        }
        self.meanings.expand(&mut module)?;

        let session = Session::new(self, &module, &entry, &target);
        let mut outcome = session.run(call, driver.as_mut(), self.checks, output)?;
        for _ in 1..self.repeats.map_or(1, NonZero::get) {
            let again = session.run(call, driver.as_mut(), false, &mut std::io::sink())?;
            for (least, own) in
                outcome.times.iter_mut().zip(again.times).filter(|(least, own)| least.name == own.name)
            {
                least.time = least.time.min(own.time);
            }
        }
        outcome.warnings.splice(..0, driver.into_iter().flat_map(|driver| driver.warnings));
        Ok(outcome)
    }

    fn target_of(&self, m: &Module, entry: &Entry) -> Target {
        let stated = || Target::of(m, entry.first_kernel(m).unwrap_or(entry.op));
        let offered = || self.device.as_ref().map(|device| device.info().target.clone());
        let target = self.target.clone().or_else(stated).or_else(offered).unwrap_or_default();
        self.adjustments.iter().fold(target, |target, adjust| adjust(target))
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, target, math, interface, checks, .. } = self;
        let mut fields = f.debug_struct("Runner");
        fields
            .field("device", device)
            .field("target", target)
            .field("math", math)
            .field("interface", interface);
        fields.field("checks", checks).finish_non_exhaustive()
    }
}
