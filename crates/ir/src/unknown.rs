//! What can be said of ops and types that no dialect declares.

use rustc_hash::FxHashMap;

use crate::builtin::{Unparsed, Unregistered};
use crate::reach::Reach;
use crate::*;

/// Ops that no dialect declares.
impl Module {
    /// Whether `op` is an [`Unparsed`] or an [`Unregistered`].
    #[inline]
    pub fn is_unknown(&self, op: Op) -> bool {
        self.is::<Unparsed>(op) || self.is::<Unregistered>(op)
    }

    /// If `op` [is unknown](Self::is_unknown), the error that a strict parser would have given for it.
    pub fn unknown_op_error(&self, op: Op) -> Option<Error> {
        let error = match self.skipped(op).and_then(|skipped| skipped.refusal) {
            _ if !self.is_unknown(op) => return None,
            Some((loc, message)) => self.error_at(loc, message),
            None => self.error_at(self.loc(op), registry::unknown_op(&self.kept.dialects, self.op_name(op))),
        };
        Some(error.with_kind(DiagnosticKind::Syntax))
    }

    /// The symbol references in the text and the attributes of the unknown ops under `root`. Each is an
    /// [`AttrKind::Symbol`], with the first op of its [scope](Self::symbol_scope) that has it. The name that such an
    /// op defines is among them, since nothing tells it from a use.
    pub fn unknown_symbol_uses(&self, root: Op) -> Vec<(Op, Attr)> {
        let (mut uses, mut scopes) = (Vec::new(), FxHashMap::<_, Reach>::default());
        if !self.may_have(&[Unparsed::DEF, Unregistered::DEF]) {
            return uses;
        }
        for op in self.walk(root).filter(|&op| self.is_unknown(op)) {
            let reach = scopes.entry(self.symbol_scope(op)).or_default();
            reach.add_op(self, op);
            let reached = std::iter::from_fn(|| reach.next(self));
            let symbols = reached.filter(|&attr| matches!(self.attr_kind(attr), AttrKind::Symbol(..)));
            uses.extend(symbols.map(|symbol| (op, symbol)));
        }
        uses
    }

    /// The symbol that `op` seems to define, if it is unknown.
    pub(crate) fn guessed_symbol(&self, op: Op) -> Option<Name> {
        let Some(unregistered) = self.cast::<Unregistered>(op) else { return self.skipped(op)?.symbol };
        let properties = unregistered.properties(self).and_then(|properties| self.read_attr(properties));
        let name = properties.and_then(|properties| self.lookup(properties, SYMBOL_NAME));
        self.read_attr(name.or(self.attr(op, SYMBOL_NAME))?)
    }

    /// Whether `op` uses or gives a value whose type no text has stated.
    pub(crate) fn has_unknown_types(&self, op: Op) -> bool {
        let mut values = self.operands(op).iter().copied().chain(self.results(op));
        !self.kept.skipped.is_empty() && values.any(|value| self.type_of(value) == Type::UNKNOWN)
    }

    /// Whether two types may be one. Only its dialect knows that `!llvm.array<2 x i8>` is `!llvm.array<2xi8>`.
    pub(crate) fn may_be_same(&self, a: Type, b: Type) -> bool {
        let head = |text| self.str(text).split('<').next();
        match (self.type_kind(a), self.type_kind(b)) {
            (TypeKind::Unknown, _) | (_, TypeKind::Unknown) => true,
            (&TypeKind::Opaque(a), &TypeKind::Opaque(b)) => head(a) == head(b),
            _ => a == b,
        }
    }
}
