//! What the drivers share: the outcome of a pattern, and patterns indexed by the op that they start from.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvlower_ir::OpDef;

/// What a pattern returns.
pub type Outcome = Result<Done, NoMatch>;

/// Proof that a pattern has dealt with its op.
#[derive(Debug)]
pub struct Done(pub(crate) ());

/// Why a pattern does not apply. If none does, the reasons go into the error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoMatch(Cow<'static, str>);

impl NoMatch {
    /// A refusal. The reason names the cause and, where there is one, the cure.
    pub fn new(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(reason.into())
    }
}

impl From<&'static str> for NoMatch {
    fn from(reason: &'static str) -> Self {
        Self::new(reason)
    }
}

impl From<String> for NoMatch {
    fn from(reason: String) -> Self {
        Self::new(reason)
    }
}

impl fmt::Display for NoMatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The benefit of a pattern that is given none.
pub(crate) const DEFAULT_BENEFIT: u16 = 1;

type Ranked<F> = SmallVec<[(u16, Arc<F>); 1]>;

/// For each kind of op, its patterns in the order to try them: greatest benefit first, and then latest first.
pub(crate) struct PatternIndex<F: ?Sized>(FxHashMap<&'static OpDef, Ranked<F>>);

impl<F: ?Sized> PatternIndex<F> {
    pub fn add(&mut self, def: &'static OpDef, benefit: u16, pattern: Arc<F>) {
        let ranked = self.0.entry(def).or_default();
        ranked.insert(ranked.partition_point(|&(other, _)| other > benefit), (benefit, pattern));
    }

    #[inline]
    pub fn get(&self, def: &'static OpDef) -> impl ExactSizeIterator<Item = &F> {
        self.0.get(def).map_or(&[][..], |ranked| ranked).iter().map(|(_, pattern)| &**pattern)
    }
}

impl<F: ?Sized> Default for PatternIndex<F> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<F: ?Sized> Clone for PatternIndex<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> fmt::Debug for PatternIndex<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "patterns for {} kinds of op", self.0.len())
    }
}
