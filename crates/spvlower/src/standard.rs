//! Everything that comes built in, gathered from the other crates: the dialects, and the passes by name.

use spvlower_ir::Registry;
use spvlower_lower::LowerAffine;
use spvlower_rewrite::{Cse, PassInfo, ReconcileCasts};

/// A registry of every built-in dialect. [`Registry::with`] adds one of your own.
pub fn registry() -> Registry {
    spvlower_dialects::ALL.iter().fold(Registry::new(), |registry, dialect| registry.with(dialect))
}

/// Every built-in pass, by the name that `spvlower opt` and
/// [`PassManager::parse`](crate::rewrite::PassManager::parse) know it by.
pub fn passes() -> Vec<PassInfo> {
    vec![Cse::INFO, LowerAffine::INFO, ReconcileCasts::INFO]
}
