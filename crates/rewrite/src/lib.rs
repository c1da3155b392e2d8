//! Rewriting for spvlower's IR: patterns, the two drivers that apply them, clean-ups and the pass manager.
//!
//! A pattern looks at an op through a read-only matcher. It then either refuses with a [`NoMatch`], or commits,
//! which trades the matcher for a rewriter, the only source of a [`Done`]. So no change is ever rolled back.

pub mod convert;
mod cse;
mod dead_code;
pub mod greedy;
mod pass;
mod pattern;
mod reconcile;

pub use cse::{Cse, Simplify, simplify};
pub use dead_code::remove_dead_code;
pub use pass::{Pass, PassInfo, PassManager, PassOptions, PassRun, Timing};
pub use pattern::{Done, NoMatch, Outcome};
pub use reconcile::ReconcileCasts;
