//! The size of each kernel's workgroups: who decides it, and whether the target allows it.

use rustc_hash::FxHashSet;
use spvlower_ir::{DiagnosticKind, Error, Op};
use spvlower_rewrite::NoMatch;

use super::{Context, KernelInterface, Slot, has_local_size_id};
use crate::analysis::{LAUNCH_SIZE, Summary, children, is_in_spirv_module, stated_size, three_sizes};
use crate::profile::Passing;

impl Context<'_> {
    /// The size is the one that the kernel states, else the one that its launches give, else the host's to choose.
    pub(super) fn add_workgroup_size(&self, kernel: Op, summary: &Summary, interface: &mut KernelInterface) {
        let m = self.m;
        let (stated, launched) = (stated_size(m, kernel), three_sizes(m, kernel, LAUNCH_SIZE));
        let is_launched = m.attr(kernel, LAUNCH_SIZE).is_some() && is_in_spirv_module(m, kernel);
        interface.workgroup_size = stated.or(launched);
        if interface.workgroup_size.is_none()
            && !is_launched
            && self.profile.consumer.passing == Passing::Descriptors
        {
            interface.workgroup_size = Some([1; 3]);
            let problem = "states no workgroup size and is never launched here, so it gets one invocation; give it a \
                           `known_block_size`";
            interface.warnings.extend(summary.sees_workgroup.then(|| self.size_warning(kernel, problem)));
        }
        let Some(size) = interface.workgroup_size else { return };
        match self.excess(size) {
            // The program is written for a device that takes its launches, and the reflection says what that needs.
            Some(problem) if Some(size) == launched => {
                let warning =
                    m.error(kernel, format_args!("may not run on every device of its target: {problem}"));
                interface.warnings.push(warning.with_kind(DiagnosticKind::WorkgroupLimit));
            }
            Some(problem) => {
                interface.problems.push(NoMatch::new(problem).with_kind(DiagnosticKind::WorkgroupLimit))
            }
            None => {}
        }
        let lanes = interface.subgroup_size.or(self.profile.target.limits().subgroup_size);
        if let Some(lanes) = lanes.filter(|&lanes| summary.has_matrices && !size[0].is_multiple_of(lanes)) {
            let problem = format!(
                "its matrices need full subgroups of {lanes} lanes, so its workgroup needs a multiple of that along x, \
                 but has {}",
                size[0]
            );
            interface.problems.push(NoMatch::new(problem).with_kind(DiagnosticKind::WorkgroupSize));
        }
    }

    fn size_warning(&self, kernel: Op, problem: &str) -> Error {
        self.m.error(kernel, problem).with_kind(DiagnosticKind::WorkgroupSize)
    }

    /// How `size` is past the target's limits, if it is.
    fn excess(&self, size: [u32; 3]) -> Option<String> {
        let limits = self.profile.target.limits();
        let invocations = size.iter().fold(1u128, |all, &each| all * u128::from(each));
        if size.iter().zip(limits.workgroup_size).any(|(&size, limit)| size == 0 || size > limit) {
            Some(format!(
                "its workgroup size is {size:?}, but the target allows [1, 1, 1] to {:?}",
                limits.workgroup_size
            ))
        } else if invocations > limits.workgroup_invocations.into() {
            let limit = limits.workgroup_invocations;
            Some(format!("its workgroup has {invocations} invocations, but the target allows {limit}"))
        } else {
            None
        }
    }

    /// Gives the host a way to set the sizes that are left to it. OpenCL takes them with each launch.
    pub(super) fn add_size_constants(&self, module: Op, kernels: &mut [(Op, KernelInterface)]) {
        let is_open = |kernel: &KernelInterface| kernel.workgroup_size.is_none();
        if self.profile.consumer.passing != Passing::Descriptors
            || !kernels.iter().any(|each| is_open(&each.1))
        {
            return;
        }
        let ids = self.free_ids(module, kernels);
        let default = kernels.iter().find_map(|(_, kernel)| kernel.workgroup_size);
        for (op, kernel) in kernels {
            if self.profile.consumer.is_naga && is_open(kernel) {
                let problem = "its launches give no one workgroup size, and naga takes none from the host; give it a \
                               `known_block_size`";
                kernel.problems.push(NoMatch::new(problem).with_kind(DiagnosticKind::WorkgroupSize));
            } else if is_open(kernel) || !has_local_size_id(self.profile) {
                kernel.size_constants = Some(ids);
                if !is_open(kernel) && kernel.workgroup_size != default {
                    let problem = "shares a binary with a kernel whose workgroup size is the host's to set, so before \
                                   Vulkan 1.3 the host must set its size too, by the constants that the reflection names";
                    kernel.warnings.push(self.size_warning(*op, problem));
                }
            }
        }
    }

    /// The first three ids that no other specialization constant has.
    fn free_ids(&self, module: Op, kernels: &[(Op, KernelInterface)]) -> [u32; 3] {
        let mut taken: FxHashSet<u32> =
            children(self.m, module).filter_map(|op| self.m.attr_as(op, "spec_id")).collect();
        for argument in kernels.iter().flat_map(|(_, kernel)| &kernel.arguments) {
            if let Slot::Specialization { id, .. } = argument.slot {
                taken.insert(id);
            }
        }
        let mut free = (0..).filter(|id| !taken.contains(id));
        [(); 3].map(|()| free.next().unwrap_or_default())
    }
}
