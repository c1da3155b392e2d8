//! Passes that rewrite source dialects into the part of them that SPIR-V can express.
//!
//! Run them in the order [`PruneFunctions`], [`LiftCfToScf`], [`InlineMemRefCalls`], [`ResolveMemRefs`]. Afterwards
//! control flow is structured, nothing recurses, and the buffer behind every access is known at compile time.

mod calls;
mod inline;
mod lift;
mod memrefs;

pub use calls::PruneFunctions;
pub use inline::InlineMemRefCalls;
pub use lift::LiftCfToScf;
pub use memrefs::ResolveMemRefs;
use spvlower_dialects::{func, gpu};
use spvlower_ir::{Module, Op, Result, Traits, Type, TypeKind};

use crate::select::is_kernel;

/// The most ops that inlining, or repeating accesses for several buffers, may add to a module.
const GROWTH_LIMIT: usize = 1 << 20;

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

fn is_function(m: &Module, op: Op) -> bool {
    m.is::<func::Func>(op) || m.is::<gpu::Func>(op)
}

pub(crate) fn is_memref(m: &Module, ty: Type) -> bool {
    matches!(m.type_kind(ty), TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. })
}

/// The functions of each module that has a kernel, among `root` and the modules under it. The rest is host code.
fn device_functions(m: &Module, root: Op) -> Vec<Vec<Op>> {
    let (mut pending, mut found) = (vec![root], Vec::new());
    while let Some(module) = pending.pop() {
        let children = || m.body(module).into_iter().flat_map(|body| m.ops(body));
        pending.extend(children().filter(|&op| m.has(op, Traits::SYMBOL_TABLE)));
        if children().any(|op| is_kernel(m, op)) {
            found.push(children().filter(|&op| is_function(m, op)).collect());
        }
    }
    found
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
