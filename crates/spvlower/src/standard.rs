//! Everything that comes built in, gathered from the other crates: the dialects, and the passes by name.

use spvlower_ir::Registry;
use spvlower_lower::LowerAffine;
use spvlower_lower::prepare::{InlineMemRefCalls, LiftCfToScf, PruneFunctions, ResolveMemRefs};
use spvlower_rewrite::{Cse, PassInfo, ReconcileCasts};
use spvlower_spirv::{LowerAbi, UpdateVce};

/// A registry of every built-in dialect. [`Registry::with`] adds one of your own.
pub fn registry() -> Registry {
    let spirv = Registry::new().with(&spvlower_spirv::DIALECT);
    spvlower_dialects::ALL.iter().fold(spirv, |registry, dialect| registry.with(dialect))
}

/// Every built-in pass, by the name that `spvlower opt` and
/// [`PassManager::parse`](crate::rewrite::PassManager::parse) know it by.
pub fn passes() -> Vec<PassInfo> {
    vec![
        Cse::INFO,
        InlineMemRefCalls::INFO,
        LiftCfToScf::INFO,
        LowerAffine::INFO,
        PruneFunctions::INFO,
        ResolveMemRefs::INFO,
        LowerAbi::INFO,
        ReconcileCasts::INFO,
        UpdateVce::INFO,
    ]
}
