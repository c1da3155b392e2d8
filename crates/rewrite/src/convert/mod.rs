//! Dialect conversion, in one sweep and with no rollback.
//!
//! The sweep visits definitions before uses, and keeps a map from each old value to the values that stand for
//! it: any number, of any types. Old ops stay in place until the sweep ends, so patterns can read source types
//! and constants. Casts appear only where an op that stays meets one that was converted.

mod driver;
mod rewriter;
mod values;

use std::fmt;
use std::sync::Arc;

pub use rewriter::{Matcher, Rewriter};
use spvlower_ir::{Module, Op, OpDef, OpView, Result, Type, Types};

use crate::pattern::{DEFAULT_BENEFIT, PatternIndex};
use crate::{NoMatch, Outcome};

/// Maps source types to target types. Patterns can reach it, so it also holds whatever they share.
pub trait TypeConverter {
    /// The types of the values that stand for a value of type `ty`. The driver asks once for each type.
    fn convert_type(&mut self, m: &mut Module, ty: Type) -> Result<Types, NoMatch>;
}

/// Whether an op may remain after a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legality {
    /// It stays, and no pattern sees it.
    Legal,
    /// It is converted if a pattern can, and else stays: a partial conversion.
    Optional,
    /// It is converted, or that is an error: a full conversion has no `Optional` ops.
    Illegal,
}

type PatternFn<C> = dyn Fn(Op, Matcher<'_, C>) -> Outcome + Send + Sync;

/// The patterns of a conversion whose type converter is a `C`.
pub struct Patterns<C> {
    index: PatternIndex<PatternFn<C>>,
    has_verified: bool,
}

impl<C: TypeConverter> Patterns<C> {
    /// No patterns.
    pub fn new() -> Self {
        Self { index: PatternIndex::default(), has_verified: false }
    }

    /// Adds a pattern for the op that it takes, with benefit 1.
    pub fn add<T: OpView>(
        &mut self,
        pattern: impl Fn(T, Matcher<'_, C>) -> Outcome + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_for(T::DEF, DEFAULT_BENEFIT, move |op, m| pattern(T::wrap(op), m))
    }

    /// Adds a pattern for ops of kind `def`. The greatest benefit is tried first, and of equals the latest.
    /// A pattern runs only if the types of all the op's operands and results can be converted.
    pub fn add_for(
        &mut self,
        def: &'static OpDef,
        benefit: u16,
        pattern: impl Fn(Op, Matcher<'_, C>) -> Outcome + Send + Sync + 'static,
    ) -> &mut Self {
        self.index.add(def, benefit, Arc::new(pattern));
        self
    }

    /// As [`add_for`](Self::add_for), for a pattern that is not trusted. An invalid op that it makes is an error at
    /// the op that it matched.
    pub fn add_verified(
        &mut self,
        def: &'static OpDef,
        benefit: u16,
        pattern: impl Fn(Op, Matcher<'_, C>) -> Outcome + Send + Sync + 'static,
    ) -> &mut Self {
        self.has_verified = true;
        self.add_for(def, benefit, move |op, Matcher(mut rw)| {
            let first_new = rw.op_bound();
            let done = pattern(op, Matcher(rw.reborrow()))?;
            rw.verify_made_since(first_new);
            Ok(done)
        })
    }

    /// Whether any pattern was added by [`add_verified`](Self::add_verified).
    pub fn has_verified(&self) -> bool {
        self.has_verified
    }

    /// Whether there is a pattern for ops of kind `def`.
    pub fn covers(&self, def: &'static OpDef) -> bool {
        self.index.get(def).len() > 0
    }

    /// Converts `op`, unless it is the root, and everything under it. The error lists every op that failed, and
    /// leaves the module fit only to be dropped.
    pub fn apply(
        &self,
        m: &mut Module,
        op: Op,
        converter: &mut C,
        legality: impl Fn(&Module, Op) -> Legality,
    ) -> Result<()> {
        driver::run(self, m, op, converter, &legality)
    }
}

impl<C: TypeConverter> Default for Patterns<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> Clone for Patterns<C> {
    fn clone(&self) -> Self {
        Self { index: self.index.clone(), has_verified: self.has_verified }
    }
}

impl<C> fmt::Debug for Patterns<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.index.fmt(f)
    }
}
