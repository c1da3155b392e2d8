//! Everything that comes built in, gathered from the other crates: the dialects, and the passes by name.

use spvlower_dialects::Canonicalize;
use spvlower_ir::Registry;
use spvlower_lower::prepare::{InlineMemRefCalls, LiftCfToScf, PruneFunctions, ResolveMemRefs};
use spvlower_lower::{Family, LowerAffine, MapMemorySpaces};
use spvlower_rewrite::{Cse, PassInfo, ReconcileCasts, Simplify};
use spvlower_spirv::{LowerAbi, UpdateVce};

/// A registry of every built-in dialect. [`Registry::with`] adds one of your own.
pub fn registry() -> Registry {
    let spirv = Registry::new().with(&spvlower_spirv::DIALECT);
    spvlower_dialects::ALL.iter().fold(spirv, |registry, dialect| registry.with(dialect))
}

/// Every built-in pass, by the name that `spvlower opt` and
/// [`PassManager::parse`](crate::rewrite::PassManager::parse) know it by.
pub fn passes() -> Vec<PassInfo> {
    let mut passes = vec![
        Canonicalize::INFO,
        Cse::INFO,
        InlineMemRefCalls::INFO,
        LiftCfToScf::INFO,
        PruneFunctions::INFO,
        ResolveMemRefs::INFO,
        LowerAbi::INFO,
        LowerAffine::INFO,
        MapMemorySpaces::INFO,
        ReconcileCasts::INFO,
        Simplify::INFO,
        UpdateVce::INFO,
    ];
    passes.extend(Family::ALL.iter().map(|family| family.pass()));
    passes.sort_by_key(|pass| pass.name);
    passes
}
