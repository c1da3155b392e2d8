//! Runs the invocations of a launch, one at a time.
//!
//! Each runs until it must wait for others. In a subgroup, the lanes that are furthest behind go on first, together.
//! So lanes that took different paths meet again where those paths do.

use spvlower::Result;
use spvlower::ir::Op;

use super::{Machine, Stop, Thread};
use crate::reference::code::{Collective, Function, FunctionId, Id};
use crate::reference::domain::{Domain, Tracked};
use crate::reference::fault::{Fault, place_of};

/// The most invocations in a workgroup. No device comes near it.
const MAX_INVOCATIONS: u64 = 1 << 16;

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    pub subgroup_size: u32,
    /// The bytes of `gpu.dynamic_shared_memory`.
    pub pool_bytes: u64,
}

impl Grid {
    fn invocations(self) -> u64 {
        self.group_size.iter().fold(1, |count, &size| count.saturating_mul(size.into()))
    }

    pub(super) fn local_id(self, linear_id: u32) -> [u32; 3] {
        let [x, y, _] = self.group_size;
        [linear_id % x, linear_id / x % y, linear_id / x / y]
    }

    /// Whether devices agree on which invocations share a subgroup. Some start a new one with each row.
    pub(super) fn has_usual_subgroups(self) -> bool {
        let [x, y, z] = self.group_size;
        x.is_multiple_of(self.subgroup_size) || (y, z) == (1, 1)
    }
}

/// What an invocation waits at. One that has returned waits at nothing.
type Waiting<'a> = Option<&'a Collective>;

impl<'a, D: Domain> Machine<'_, 'a, D> {
    /// Runs a kernel, which is `op`, on the arguments whose slots hold `arguments`.
    pub fn launch(&mut self, op: Op, kernel: FunctionId, grid: Grid, arguments: &[u64]) -> Result<()> {
        let (m, kernel, count) = (self.world.m, &self.world.program.functions[kernel.0], grid.invocations());
        if count > MAX_INVOCATIONS {
            let message =
                format!("has {count} invocations in a workgroup, but the reference takes {MAX_INVOCATIONS}");
            return Err(m.error(op, message));
        }
        self.grid = Some(grid);
        // Invocations that never wait can take turns in one thread.
        let mut threads: Vec<_> =
            (0..if kernel.cooperates { count } else { 1 }).map(|_| Thread::new()).collect();
        let [columns, rows, layers] = if count == 0 { [0; 3] } else { grid.groups };
        let groups =
            (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])));
        for (number, group) in (0..).zip(groups) {
            self.group = group;
            for first in (0..count as u32).step_by(threads.len()) {
                for (linear_id, thread) in (first..).zip(&mut threads) {
                    thread.linear_id = linear_id;
                    thread.start(kernel, arguments).map_err(|fault| fault.at(m, op, ""))?;
                }
                self.run_together(kernel, number, &mut threads)?;
            }
            for (_, handle) in self.group_variables.drain() {
                self.world.memory.release(handle, None);
            }
        }
        Ok(())
    }

    /// Runs some invocations of the workgroup with this number to their ends.
    fn run_together(
        &mut self,
        kernel: &Function,
        group: u64,
        threads: &mut [Thread<'a, D::Number>],
    ) -> Result<()> {
        if !kernel.cooperates {
            return threads.iter_mut().try_for_each(|thread| self.advance(group, thread).map(drop));
        }
        let subgroup_size = self.grid.map_or(1, |grid| grid.subgroup_size as usize);
        let mut waiting: Vec<Waiting<'a>> = vec![None; threads.len()];
        loop {
            for (lanes, waiting) in threads.chunks_mut(subgroup_size).zip(waiting.chunks_mut(subgroup_size)) {
                self.run_subgroup(group, lanes, waiting)?;
            }
            let Some((first, collective)) = waiting.iter().enumerate().find_map(|(id, &at)| Some((id, at?)))
            else {
                return Ok(());
            };
            let is_absent =
                |&id: &usize| waiting[id].is_none() || threads[id].position().ne(threads[first].position());
            if let Some(absent) = (0..threads.len()).find(is_absent) {
                return Err(self.divergence(&threads[first], &threads[absent], waiting[absent].is_some()));
            }
            self.meet_workgroup(collective, threads).map_err(|fault| self.locate(&threads[0], fault))?;
            self.domain.meet();
        }
    }

    /// Runs the lanes of a subgroup until each has returned, or waits for the whole workgroup.
    fn run_subgroup(
        &mut self,
        group: u64,
        lanes: &mut [Thread<'a, D::Number>],
        waiting: &mut [Waiting<'a>],
    ) -> Result<()> {
        for (lane, waiting) in lanes.iter_mut().zip(&mut *waiting) {
            *waiting = self.advance(group, lane)?;
        }
        loop {
            let pending = |lane: usize| Some((lane, waiting[lane].filter(|at| !at.spans_workgroup())?));
            let hindmost = (0..lanes.len())
                .filter_map(pending)
                .min_by(|a, b| lanes[a.0].position().cmp(lanes[b.0].position()));
            let Some((first, collective)) = hindmost else { return Ok(()) };
            let is_there =
                |&lane: &usize| waiting[lane].is_some() && lanes[lane].position().eq(lanes[first].position());
            let active: Vec<usize> = (0..lanes.len()).filter(is_there).collect();
            self.meet_subgroup(collective, lanes, &active)?;
            self.domain.meet();
            for lane in active {
                waiting[lane] = self.advance(group, &mut lanes[lane])?;
            }
        }
    }

    /// Runs an invocation until it waits or returns.
    fn advance(&mut self, group: u64, thread: &mut Thread<'a, D::Number>) -> Result<Waiting<'a>> {
        self.domain.enter(group, group.wrapping_mul(MAX_INVOCATIONS) + u64::from(thread.linear_id));
        match self.resume(thread)? {
            Stop::Wait(collective) => Ok(Some(collective)),
            Stop::Done(_) => {
                thread.variables.clear();
                for handle in thread.stack.drain(..).chain(thread.owned.drain(..)) {
                    self.world.memory.release(handle, None);
                }
                Ok(None)
            }
            Stop::Launch(_) | Stop::Flush => Err(self.locate(thread, Fault::new("can run only on the host"))),
        }
    }

    #[cold]
    fn divergence(
        &self,
        present: &Thread<'a, D::Number>,
        absent: &Thread<'a, D::Number>,
        waits: bool,
    ) -> spvlower::Error {
        let m = self.world.m;
        let other = self.grid.map(|grid| self.name(grid, absent)).unwrap_or_default();
        let place = place_of(m, absent.op(m));
        let note =
            if waits { format!("{other} waits at {place}") } else { format!("{other} has left by {place}") };
        self.locate(present, Fault::new("is reached by only part of its workgroup")).note(note)
    }

    pub(super) fn id(&self, id: Id, linear_id: u32) -> D::Number {
        let Some(grid) = self.grid else { return Tracked::poison(0) };
        let local = |axis: u8| u64::from(grid.local_id(linear_id)[usize::from(axis)]);
        let along = |numbers: [u32; 3], axis: u8| u64::from(numbers[usize::from(axis)]);
        let number: D::Number = Tracked::exact(match id {
            Id::Local(axis) => local(axis),
            Id::Group(axis) => along(self.group, axis),
            Id::Global(axis) => along(self.group, axis) * along(grid.group_size, axis) + local(axis),
            Id::GroupSize(axis) => along(grid.group_size, axis),
            Id::GroupCount(axis) => along(grid.groups, axis),
            Id::Linear => linear_id.into(),
            Id::Lane => (linear_id % grid.subgroup_size).into(),
            Id::Subgroup => (linear_id / grid.subgroup_size).into(),
            Id::SubgroupSize => grid.subgroup_size.into(),
            Id::SubgroupCount => grid.invocations().div_ceil(grid.subgroup_size.into()),
            Id::PoolBytes => grid.pool_bytes,
        });
        match id {
            Id::Lane | Id::Subgroup | Id::SubgroupCount if !grid.has_usual_subgroups() => {
                number.unspecified()
            }
            _ => number,
        }
    }
}
