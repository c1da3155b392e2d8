//! The pass that brings the ops of every dialect to their canonical forms.

use spvlower_ir::{Module, Op, Result};
use spvlower_rewrite::greedy::Patterns;
use spvlower_rewrite::{Pass, PassInfo};

/// The pass `canonicalize`: folds, simplifies and removes dead ops until nothing changes.
#[derive(Clone, Debug)]
pub struct Canonicalize(Patterns);

impl Canonicalize {
    /// How pipelines name it.
    pub const INFO: PassInfo =
        PassInfo::new("canonicalize", "Fold and simplify ops, and remove dead ones", |_| {
            Ok(Box::new(Self::default()))
        });

    /// Lets `populate` add patterns to the built-in ones.
    #[must_use]
    pub fn patterns(mut self, populate: impl FnOnce(&mut Patterns)) -> Self {
        populate(&mut self.0);
        self
    }
}

impl Default for Canonicalize {
    fn default() -> Self {
        Self(Patterns::new()).patterns(crate::arith::canonicalize).patterns(crate::scf::canonicalize)
    }
}

impl Pass for Canonicalize {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        self.0.apply(m, op)
    }
}
