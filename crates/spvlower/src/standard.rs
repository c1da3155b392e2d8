//! Everything that comes built in, gathered from the other crates: the dialects, and the passes by name.

use spvlower_dialects::Canonicalize;
use spvlower_ir::Registry;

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
    let mut passes = spvlower_lower::passes();
    passes.extend([Canonicalize::INFO, Cse::INFO, ReconcileCasts::INFO, Simplify::INFO]);
    passes.extend([LowerAbi::INFO, UpdateVce::INFO]);
    passes.sort_by_key(|pass| pass.name);
    passes
}
