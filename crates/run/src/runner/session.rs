//! Runs the entry once: binds its arguments, interprets the host code, and hands each launch to whatever runs it.

use std::io::Write;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use spvlower::dialects::func;
use spvlower::ir::Op;
use spvlower::spirv::EntryPointAbi;
use spvlower::{Module, Result, Target};

use super::driver::Driver;
use super::entry::{Entry, path, stated_groups, stated_size};
use super::launch::{Launch, Passed, passed};
use super::{Call, KernelTime, Outcome, Runner, judge};
use crate::check::Allowance;
use crate::reference::code::{self, FunctionId, Program};
use crate::reference::domain::{Domain, Plain, PlainNumber};
use crate::reference::fault::{Fault, place_of};
use crate::reference::machine::{Grid, Machine, Stop, Thread, World};
use crate::reference::memory::Memory;
use crate::reference::translate::{Side, translate};
use crate::reference::types::{Kind, Types};
use crate::values::{Binder, Bound, read_back};
use crate::{Argument, Array, Output};

/// The size of a subgroup where neither the kernel nor the target states one.
const USUAL_SUBGROUP_SIZE: u32 = 32;

/// A program that is ready to be run.
pub(super) struct Session<'a> {
    runner: &'a Runner,
    m: &'a Module,
    entry: &'a Entry,
    target: &'a Target,
    types: Types<'a>,
    program: Program,
}

/// One run of it.
struct Run<'r, 'a> {
    session: &'a Session<'a>,
    world: World<'a>,
    driver: Option<&'r mut Driver>,
    checks: bool,
    /// For each kernel, its launches and their time.
    times: IndexMap<Op, (u64, Duration)>,
    outcome: Outcome,
}

impl<'a> Session<'a> {
    pub fn new(runner: &'a Runner, m: &'a Module, entry: &'a Entry, target: &'a Target) -> Self {
        let index_width = if target.is_kernel() || runner.interface.wide_index { 64 } else { 32 };
        let types = Types::new(m, &runner.meanings, index_width);
        let side = if entry.is_kernel { Side::Device } else { Side::Host };
        Self {
            runner,
            m,
            entry,
            target,
            types,
            program: translate(m, types, &runner.meanings, entry.op, side),
        }
    }

    pub fn run(
        &self,
        call: &Call,
        driver: Option<&mut Driver>,
        checks: bool,
        output: &mut dyn Write,
    ) -> Result<Outcome> {
        let (m, op) = (self.m, self.entry.op);
        let kinds = |types: &[_]| types.iter().map(|&ty| self.types.kind(ty)).collect::<Result<Vec<_>, _>>();
        let (inputs, results) = func::signature_of(m, op);
        let (inputs, results) =
            kinds(inputs).and_then(|inputs| Ok((inputs, kinds(results)?))).map_err(|why| m.error(op, why))?;
        let mut memory = Memory::default();
        let bound = self.bind(call, &inputs, &mut memory)?;
        let slots: Vec<u64> = bound.iter().flat_map(Bound::slots).collect();

        let world = World { m, program: &self.program, memory, globals: Default::default(), output };
        let mut run =
            Run { session: self, world, driver, checks, times: IndexMap::new(), outcome: Outcome::default() };
        let returned =
            if self.entry.is_kernel { run.kernel(call, &inputs, &slots)? } else { run.host(&slots)? };
        run.finish(call, &bound, (&results, &returned)).map_err(|fault| fault.at(m, op, ""))
    }

    fn bind(&self, call: &Call, kinds: &[Kind], memory: &mut Memory) -> Result<Vec<Bound>> {
        let (m, op) = (self.m, self.entry.op);
        let types = func::signature_of(m, op).0;
        let refuse = |problem: String| {
            let name = path(m, op).last().map(|name| name.escape_debug().to_string()).unwrap_or_default();
            m.error(op, problem).note(format!("@{name} takes ({})", m.show_types(types)))
        };
        if call.arguments.len() != kinds.len() {
            return Err(refuse(format!(
                "takes {} arguments, but is given {}",
                kinds.len(),
                call.arguments.len()
            )));
        }
        let dynamic = Binder::share_out(kinds, &call.arguments, &call.dynamic_values).map_err(refuse)?;
        let mut binder = Binder { memory, seed: call.seed, is_host: !self.entry.is_kernel };
        let bind = |(position, dynamic)| {
            let bound = binder.bind(position, &kinds[position], &call.arguments[position], dynamic);
            bound.map_err(|fault| {
                refuse(format!("takes {} as argument {position}, but {fault}", m.show_type(types[position])))
            })
        };
        dynamic.into_iter().enumerate().map(bind).collect()
    }

    /// The shape of a launch of `kernel`. A size that the kernel states wins over the launch's.
    fn grid(&self, kernel: Op, groups: [u32; 3], group_size: [u32; 3], pool_bytes: Option<u64>) -> Grid {
        let (m, limits) = (self.m, self.target.limits());
        let required =
            m.attr_as::<EntryPointAbi>(kernel, EntryPointAbi::NAME).and_then(|abi| abi.subgroup_size);
        Grid {
            groups,
            group_size: stated_size(m, kernel).unwrap_or(group_size),
            subgroup_size: required.or(limits.subgroup_size).unwrap_or(USUAL_SUBGROUP_SIZE).max(1),
            pool_bytes: pool_bytes.unwrap_or(limits.workgroup_memory.into()),
        }
    }
}

impl<'a> Run<'_, 'a> {
    /// Launches the entry, which returns nothing.
    fn kernel(&mut self, call: &Call, kinds: &[Kind], slots: &[u64]) -> Result<Vec<u64>> {
        let (m, op) = (self.world.m, self.session.entry.op);
        let grid = self.session.grid(op, call.groups.unwrap_or([1; 3]), [1; 3], None);
        let arguments = passed(kinds, slots).map_err(|fault| fault.at(m, op, ""))?;
        self.launch(Launch { op, kernel: op, function: FunctionId(0), grid, slots, arguments })
            .map(|()| Vec::new())
    }

    /// Interprets the entry, and gives what the slots of its results hold.
    fn host(&mut self, arguments: &[u64]) -> Result<Vec<u64>> {
        let (m, mut thread, mut domain) = (self.world.m, Thread::new(), Plain);
        let started = thread.start(&self.world.program.functions[0], arguments);
        started.map_err(|fault| fault.at(m, self.session.entry.op, ""))?;
        loop {
            let mut machine = Machine::new(&mut self.world, &mut domain);
            match machine.resume(&mut thread)? {
                Stop::Done(values) => return Ok(values.iter().map(|&slot| thread.bits(slot)).collect()),
                Stop::Launch(launch) => self.launch_from(&thread, launch)?,
                Stop::Flush => self.flush().map_err(|fault| fault.at(m, thread.op(m), ""))?,
                Stop::Wait(_) => return Err(m.error(thread.op(m), "can run only in a kernel")),
            }
        }
    }

    fn launch_from(&mut self, thread: &Thread<'a, PlainNumber>, launch: &code::Launch) -> Result<()> {
        let (m, op) = (self.world.m, thread.op(self.world.m));
        let size = |slot| {
            let number = thread.decided(slot)? as i64;
            u32::try_from(number)
                .map_err(|_| Fault::new(format!("has the size {number}, which is out of range")))
        };
        let sizes = |[x, y, z]: [_; 3]| Ok::<_, Fault>([size(x)?, size(y)?, size(z)?]);
        let grid = || {
            let pool_bytes = launch.pool_bytes.map(size).transpose()?.map(u64::from);
            Ok(self.session.grid(launch.kernel, sizes(launch.groups)?, sizes(launch.group_size)?, pool_bytes))
        };
        let slots: Vec<u64> = launch.arguments.iter().map(|&slot| thread.bits(slot)).collect();
        let (grid, arguments) = grid()
            .and_then(|grid| Ok((grid, passed(&launch.kinds, &slots)?)))
            .map_err(|fault: Fault| fault.at(m, op, ""))?;
        self.launch(Launch {
            op,
            kernel: launch.kernel,
            function: launch.function,
            grid,
            slots: &slots,
            arguments,
        })
    }

    fn launch(&mut self, mut launch: Launch<'_>) -> Result<()> {
        let (m, op, runner) = (self.world.m, launch.op, self.session.runner);
        let at_launch = |fault: Fault| fault.at(m, op, "");
        launch.check_memrefs(&mut self.world.memory).map_err(at_launch)?;
        let groups = launch.grid.groups;
        if let Some(most) =
            stated_groups(m, launch.kernel).filter(|most| (0..3).any(|axis| groups[axis] > most[axis]))
        {
            return Err(m.error(
                op,
                format_args!("is run on {groups:?} workgroups, but its `known_grid_size` is {most:?}"),
            ));
        }
        let time = match self.driver.as_deref_mut() {
            None => {
                let start = Instant::now();
                interpret(&mut self.world, &mut Plain, &launch)?;
                start.elapsed()
            }
            Some(driver) => {
                let kernel = driver.kernel_for(m, &launch)?;
                if self.checks {
                    let lanes = kernel.subgroup_size(launch.grid.group_size).map_err(at_launch)?;
                    launch.grid.subgroup_size = lanes.unwrap_or(launch.grid.subgroup_size);
                    let allowance = Allowance::new(self.session.target, runner.math);
                    judge::launch_checked(&mut self.world, &kernel, &launch, allowance, &mut self.outcome)?
                } else {
                    kernel.launch(&mut self.world.memory, &launch).map_err(at_launch)?
                }
            }
        };
        if runner.is_timed {
            let (launches, total) = self.times.entry(launch.kernel).or_default();
            (*launches, *total) = (*launches + 1, *total + time);
        }
        Ok(())
    }

    /// Waits for the device, so that what it prints keeps its place among what the host does.
    fn flush(&mut self) -> Result<(), Fault> {
        let Some(driver) = &self.driver else { return Ok(()) };
        self.world.output.flush().map_err(|error| Fault::new(format!("cannot print: {error}")))?;
        Ok(driver.device.finish()?)
    }

    fn finish(
        mut self,
        call: &Call,
        bound: &[Bound],
        (kinds, returned): (&[Kind], &[u64]),
    ) -> Result<Outcome, Fault> {
        self.flush()?;
        let (m, memory, mut outcome) = (self.world.m, &mut self.world.memory, self.outcome);
        for (bound, argument) in bound.iter().zip(&call.arguments) {
            let Bound::MemRef(view) = bound else {
                outcome.arguments.push(None);
                continue;
            };
            let is_raw = matches!(argument, Argument::Bytes(_));
            let bytes = if is_raw { Some(memory.readable(view.storage)?.bytes.clone()) } else { None };
            outcome.arguments.push(Some(Output { array: read_back(memory, view)?, bytes }));
        }
        for result in passed(kinds, returned)
            .map_err(|_| Fault::new("returns something that is neither a number nor a memref"))?
        {
            outcome.results.push(match result {
                Passed::Numbers(ty, scalars) => Array::of_elements(ty, &[], scalars.into()),
                Passed::MemRef(view) => read_back(memory, &view)?,
            });
        }
        let timed = |(kernel, (launches, time))| KernelTime { name: kernel_name(m, kernel), launches, time };
        outcome.times = self.times.into_iter().map(timed).collect();
        Ok(outcome)
    }
}

/// Runs a launch on the reference.
pub(super) fn interpret<D: Domain>(world: &mut World<'_>, domain: &mut D, launch: &Launch<'_>) -> Result<()> {
    let m = world.m;
    let outcome = Machine::new(world, domain).launch(launch.op, launch.function, launch.grid, launch.slots);
    outcome.map_err(|error| {
        if launch.op == launch.kernel {
            error
        } else {
            error.note(format!("launched by {}", place_of(m, launch.op)))
        }
    })
}

fn kernel_name(m: &Module, kernel: Op) -> String {
    match m.symbol_name(kernel) {
        Some(_) => path(m, kernel).join("::"),
        None => place_of(m, kernel),
    }
}
