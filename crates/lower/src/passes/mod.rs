//! The passes: those that find the kernels, those that prepare them, and the sweep that converts them.

mod affine;
mod assertions;
mod attach_target;
mod binary;
mod convert;
mod finish;
mod gpu_modules;
mod inline;
mod launches;
mod lift;
mod linkage;
mod map_spaces;
mod memory_model;
mod memrefs;
mod naga;
mod outline;
mod prune;
mod select;
mod shared_memory;
mod tables;
mod wide_constants;

pub use affine::LowerAffine;
pub use assertions::DropAssertions;
pub use convert::{Family, ToSpirv};
pub use inline::InlineMemRefCalls;
pub use launches::InferFromLaunches;
pub use lift::LiftCfToScf;
pub use linkage::{Choices, Linkage};
pub use map_spaces::MapMemorySpaces;
pub use memrefs::ResolveMemRefs;
pub use outline::OutlineKernels;
pub use prune::PruneFunctions;
pub use select::SelectKernels;
use shared_memory::AllocateSharedMemory;
use spvlower_ir::{Module, Op, Result};
use spvlower_rewrite::{PassInfo, PassManager};
use tables::BufferizeTables;

use crate::analysis::{children, device_modules, is_function};

/// Every pass of this crate, by the name that pipelines know it by.
pub fn all() -> Vec<PassInfo> {
    let mut passes = vec![
        AllocateSharedMemory::INFO,
        attach_target::INFO,
        binary::INFO,
        BufferizeTables::INFO,
        DropAssertions::INFO,
        InferFromLaunches::INFO,
        InlineMemRefCalls::INFO,
        LiftCfToScf::INFO,
        LowerAffine::INFO,
        MapMemorySpaces::INFO,
        OutlineKernels::INFO,
        PruneFunctions::INFO,
        ResolveMemRefs::INFO,
        SelectKernels::INFO,
        ToSpirv::INFO,
    ];
    passes.extend(Family::ALL.iter().map(|family| family.pass()));
    passes
}

/// The passes that leave a module of kernels with only what the conversion takes.
pub fn preparation() -> PassManager {
    PassManager::new()
        .then(PruneFunctions)
        .then(BufferizeTables)
        .then(LowerAffine)
        .then(LiftCfToScf)
        .then(InlineMemRefCalls)
        .then(AllocateSharedMemory)
        .then(ResolveMemRefs)
}

/// Declares a pass that has no options and runs `$run`.
macro_rules! pass {
    ($(#[$doc:meta])* $pass:ident = $name:literal, $summary:literal, $run:expr) => {
        #[doc = concat!("The pass `", $name, "`.\n")]
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $pass;

        impl $pass {
            /// How pipelines name it.
            pub const INFO: spvlower_rewrite::PassInfo =
                spvlower_rewrite::PassInfo::new($name, $summary, |_| Ok(Box::new($pass)));
        }

        impl spvlower_rewrite::Pass for $pass {
            fn name(&self) -> &str {
                $name
            }

            fn run(&self, m: &mut Module, op: Op) -> Result<()> {
                $run(m, op)
            }
        }
    };
}
use pass;

/// The functions of each module that has a kernel, among `root` and the modules under it.
fn device_functions(m: &Module, root: Op) -> Vec<Op> {
    device_modules(m, root)
        .into_iter()
        .flat_map(|module| children(m, module))
        .filter(|&op| is_function(m, op))
        .collect()
}

/// Checks that `function`, which was just changed as `cause` says, is within the module's nesting limit.
fn check_nesting(m: &Module, function: Op, cause: &str) -> Result<()> {
    let limit = m.nesting_limit();
    let mut pending = vec![(function, m.ancestors(function).count())];
    while let Some((op, depth)) = pending.pop() {
        if depth > limit {
            return Err(m.error(op, format_args!("is nested more than {limit} regions deep once {cause}")));
        }
        let children =
            m.regions(op).iter().flat_map(|&region| m.blocks(region)).flat_map(|block| m.ops(block));
        pending.extend(children.filter(|&op| !m.regions(op).is_empty()).map(|op| (op, depth + 1)));
    }
    Ok(())
}
