//! What the drivers share: the outcome of a pattern, and patterns indexed by the op that they start from.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use spvlower_ir::{DiagnosticKind, Error, Module, Op, OpDef, SideTable};

/// What a pattern returns.
pub type Outcome = Result<Done, NoMatch>;

/// Proof that a pattern has dealt with its op.
#[derive(Debug)]
pub struct Done(pub(crate) ());

/// Why a pattern does not apply. If none does, the reasons go into the error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoMatch(Box<(Cow<'static, str>, DiagnosticKind)>);

impl NoMatch {
    /// A refusal. The reason names the cause and, where there is one, the cure.
    pub fn new(reason: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new((reason.into(), DiagnosticKind::Unsupported)))
    }

    /// The same refusal, of another kind than [`Unsupported`](DiagnosticKind::Unsupported).
    #[must_use]
    pub fn with_kind(mut self, kind: DiagnosticKind) -> Self {
        self.0.1 = kind;
        self
    }

    /// The same refusal, with words ahead of its reason that say which part of the op it is about.
    #[must_use]
    pub fn about(mut self, part: impl fmt::Display) -> Self {
        self.0.0 = format!("{part}: {self}").into();
        self
    }

    /// The error that it makes of `op`.
    #[cold]
    pub fn into_error(self, m: &Module, op: Op) -> Error {
        m.error(op, format_args!("cannot be converted: {self}")).with_kind(self.0.1)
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
        f.write_str(&self.0.0)
    }
}

/// The benefit of a pattern that is given none.
pub(crate) const DEFAULT_BENEFIT: u16 = 1;

type Ranked<F> = SmallVec<[(u16, Arc<F>); 1]>;

/// For each kind of op, its patterns in the order to try them: greatest benefit first, and then latest first.
pub(crate) struct PatternIndex<F: ?Sized>(SideTable<Ranked<F>>);

impl<F: ?Sized> PatternIndex<F> {
    pub fn add(&mut self, def: &'static OpDef, benefit: u16, pattern: Arc<F>) {
        let ranked = self.0.entry(def.index());
        ranked.insert(ranked.partition_point(|&(other, _)| other > benefit), (benefit, pattern));
    }

    #[inline]
    pub fn get(&self, def: &'static OpDef) -> impl ExactSizeIterator<Item = &F> {
        self.0.get(def.index()).map_or(&[][..], |ranked| ranked).iter().map(|(_, pattern)| &**pattern)
    }
}

impl<F: ?Sized> Default for PatternIndex<F> {
    fn default() -> Self {
        // There is room for the built-in ops. Only what is filled is touched.
        Self(SideTable::with_capacity(384))
    }
}

impl<F: ?Sized> Clone for PatternIndex<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: ?Sized> fmt::Debug for PatternIndex<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "patterns for {} kinds of op", self.0.iter().filter(|ranked| !ranked.is_empty()).count())
    }
}
