//! What happens where invocations meet.

use spvlower::Result;
use spvlower::dialects::arith::FastMath;
use spvlower::dialects::eval::NumberType;

use super::compute::integer;
use super::{Machine, Thread};
use crate::reference::code::{Among, Collective, Combiner, Slot, Source};
use crate::reference::domain::{Domain, Tracked};
use crate::reference::fault::Fault;
use crate::reference::floats::{FloatFunction, FloatStep};
use crate::reference::types::Scalar;

impl<'a, D: Domain> Machine<'_, 'a, D> {
    /// All of `threads`, which are a workgroup, have come to `collective`.
    pub(super) fn meet_workgroup(
        &mut self,
        collective: &Collective,
        threads: &mut [Thread<'a, D::Number>],
    ) -> Result<(), Fault> {
        match *collective {
            Collective::Share(value) => {
                self.shared = threads.iter().map(|thread| thread.get(value)).collect()
            }
            Collective::Reduce { combiner, scalar, value, result, .. } => {
                let total = self.reduce(combiner, scalar, threads.iter().map(|thread| thread.get(value)))?;
                threads.iter_mut().for_each(|thread| thread.set(result, total));
            }
            _ => {}
        }
        Ok(())
    }

    /// The `active` ones among `lanes`, which are a subgroup, have come to `collective`.
    pub(super) fn meet_subgroup(
        &mut self,
        collective: &Collective,
        lanes: &mut [Thread<'a, D::Number>],
        active: &[usize],
    ) -> Result<()> {
        match *collective {
            Collective::Exchange { source, ref values, ref results } => {
                for &lane in active {
                    self.exchange(source, lanes, active, lane, [values, results]);
                }
            }
            Collective::Reduce { among: Among::Lanes(varying), combiner, scalar, value, result } => {
                let cluster_of = |lane: usize| lane as u32 & !varying;
                let mut rest = active.to_vec();
                while let Some(&first) = rest.first() {
                    let cluster: Vec<usize> =
                        rest.extract_if(.., |&mut lane| cluster_of(lane) == cluster_of(first)).collect();
                    let total =
                        self.reduce(combiner, scalar, cluster.iter().map(|&lane| lanes[lane].get(value)));
                    let total = self.among_lanes(total.map_err(|fault| self.locate(&lanes[first], fault))?);
                    cluster.into_iter().for_each(|lane| lanes[lane].set(result, total));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives `lane` its results. One that reads an inactive lane keeps its own value, which is unspecified.
    fn exchange(
        &self,
        source: Source,
        lanes: &mut [Thread<'a, D::Number>],
        active: &[usize],
        lane: usize,
        [values, results]: [&[Slot]; 2],
    ) {
        let subgroup_size = self.grid.map_or(1, |grid| grid.subgroup_size.into());
        for (position, (&value, &result)) in (0u64..).zip(values.iter().zip(results)) {
            let from: D::Number = match source {
                Source::Lane(slot) => lanes[lane].get(slot),
                Source::FirstActive => Tracked::exact(active[0] as u64),
                Source::Owner => Tracked::exact(position % subgroup_size),
            };
            let number =
                match usize::try_from(from.bits()).ok().filter(|from| active.binary_search(from).is_ok()) {
                    Some(other) if from.is_exact() => lanes[other].get(value),
                    Some(other) => Tracked::derived(lanes[other].get(value).bits(), &[from]),
                    None => lanes[lane].get(value).unspecified(),
                };
            lanes[lane].set(result, self.among_lanes(number));
        }
    }

    /// A result that depends on which invocations share a subgroup.
    fn among_lanes(&self, number: D::Number) -> D::Number {
        if self.grid.is_some_and(|grid| grid.has_usual_subgroups()) { number } else { number.unspecified() }
    }

    /// Combines `terms` in order, where a device may take any other.
    fn reduce(
        &self,
        combiner: Combiner,
        scalar: Scalar,
        mut terms: impl Iterator<Item = D::Number>,
    ) -> Result<D::Number, Fault> {
        let first = terms.next().unwrap_or(Tracked::poison(0));
        terms.try_fold(first, |total, term| match (combiner, scalar.number) {
            (Combiner::Float(op), NumberType::Float(kind)) => {
                let step = FloatStep { function: FloatFunction::Arith(op), kind, flags: FastMath::REASSOC };
                Ok(self.domain.float(
                    step,
                    step.evaluate([total.bits(), term.bits(), 0]),
                    [total, term, term],
                ))
            }
            (Combiner::Int(op), NumberType::Int(width)) => integer(op, width, total, term),
            _ => Err(Fault::new(format!("cannot combine numbers of type {} in this way", scalar.number))),
        })
    }
}
