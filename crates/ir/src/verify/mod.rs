//! The verifier. One walk checks each op's fields, its place and the dominance of its operands; the ops' own
//! checks run afterwards, so that they may trust the fields of any op that they look at.

mod fields;
mod interned;
mod structure;

use std::cell::RefCell;
use std::ops::Deref;

use rustc_hash::FxHashMap;

pub(crate) use fields::check_fields;

use crate::*;

/// The outcome of an op's own checks. The message follows the op's name: "needs two indices".
pub type Verdict = Result<(), String>;

/// What an op's own checks see: the module, and its symbols.
#[derive(Debug)]
pub struct Verifier<'m> {
    module: &'m Module,
    tables: RefCell<FxHashMap<Op, SymbolTable>>,
}

/// What the verifier keeps from one part of a module to the next.
#[derive(Debug, Default)]
pub struct Progress {
    /// The root's table.
    symbols: Option<SymbolTable>,
    sound: interned::Sound,
}

impl Verifier<'_> {
    /// The symbol called `name` in the nearest table around `from`.
    pub fn symbol(&self, from: Op, name: Name) -> Option<Op> {
        self.symbol_in(self.symbol_scope(from)?, name)
    }

    /// The symbol called `name` directly under `owner`.
    pub fn symbol_in(&self, owner: Op, name: Name) -> Option<Op> {
        self.tables.borrow_mut().entry(owner).or_insert_with(|| SymbolTable::new(self, owner)).get(name)
    }

    /// Checks that two lists of types are equal. `what` names the items: "yielded values".
    pub fn expect_types(&self, what: &str, found: &[Type], wanted: &[Type]) -> Verdict {
        let may_agree = || found.iter().zip(wanted).all(|(&found, &wanted)| self.may_be_same(found, wanted));
        if found == wanted || (found.len() == wanted.len() && may_agree()) {
            return Ok(());
        }
        Err(format!(
            "has {what} of types ({}), but needs ({})",
            self.show_types(found),
            self.show_types(wanted)
        ))
    }

    fn check_ops(&self, ops: Vec<Op>) -> Result<()> {
        let mut errors = None;
        let failures = ops.into_iter().filter_map(|op| Some((op, self.check_op(op).err()?)));
        for (op, message) in failures.take(Error::LIMIT) {
            self.error(op, message).add_to(&mut errors);
        }
        errors.map_or(Ok(()), Err)
    }

    fn check_op(&self, op: Op) -> Verdict {
        if let Some(name) = self.symbol_name(op)
            && self.parent(op).is_some_and(|parent| self.has(parent, Traits::SYMBOL_TABLE))
            && self.symbol(op, name) != Some(op)
        {
            return Err(format!("redefines the symbol @{}", self.str(name).escape_debug()));
        }
        if self.def(op).passed_count.is_some() {
            for (successor, passed) in self.edges(op) {
                let passed = self.types_of(passed);
                self.expect_types("branch arguments", &passed, &self.types_of(self.args(successor)))?;
            }
        }
        match self.def(op).verify {
            // An op's own checks trust its fields, which cannot be checked without their types.
            Some(verify) if !self.has_unknown_types(op) => verify(op, self).or_else(|problem| {
                if ends_unknown_op(self, op) || self.may_name_unknown_op(op) { Ok(()) } else { Err(problem) }
            }),
            _ => Ok(()),
        }
    }

    /// Whether a symbol that `op` declares a reference to may be an unknown op, or inside one.
    #[cold]
    fn may_name_unknown_op(&self, op: Op) -> bool {
        let mut attrs = self.def(op).attrs.iter().filter_map(|field| self.attr(op, field.name));
        attrs.any(|attr| {
            let AttrKind::Symbol(root, nested) = self.attr_kind(attr) else { return false };
            // An unknown op around this one may be a symbol table.
            let mut around =
                self.ancestors(op).skip(1).take_while(|&outer| !self.has(outer, Traits::SYMBOL_TABLE));
            let mut names = nested.iter();
            let mut path =
                std::iter::successors(self.symbol(op, *root), |&outer| self.symbol_in(outer, *names.next()?));
            path.any(|symbol| self.is_unknown(symbol))
                || around.any(|outer| self.is_unknown(outer) && self.symbol_in(outer, *root).is_some())
        })
    }
}

/// Whether `op` is the terminator of an unknown op, which alone knows what that should be.
fn ends_unknown_op(m: &Module, op: Op) -> bool {
    m.has(op, Traits::TERMINATOR) && m.parent(op).is_some_and(|parent| m.is_unknown(parent))
}

impl Deref for Verifier<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl Module {
    /// Checks types, dominance, terminators, symbols and each op's own rules.
    pub fn verify(&self) -> Result<()> {
        let verdict = interned::check(self, &mut Default::default()).and_then(|()| {
            // The quick way finds only the first of several ops that fail their own checks alike.
            self.run_own_checks(structure::check(self, true)?)
                .or_else(|_| self.run_own_checks(structure::check(self, false)?))
        });
        verdict.map_err(|error| error.with_kind(DiagnosticKind::Invalid))
    }

    /// Checks the fields of each of `ops` and its own rules, but not where it stands: for ops that a pattern has just
    /// made, in a module that is not whole yet.
    pub fn verify_ops(&self, ops: &[Op]) -> Result<()> {
        let fields = |&op: &Op| check_fields(self, op).map_err(|problem| self.error(op, problem));
        let verdict = ops.iter().try_for_each(fields).and_then(|()| self.run_own_checks(ops.to_vec()));
        verdict.map_err(|error| error.with_kind(DiagnosticKind::Invalid))
    }

    /// Verifies the root, but of what it holds only `ops`. They use no value that is defined beside them.
    #[doc(hidden)] // For the reader of binaries.
    pub fn verify_part(&self, ops: &[Op], Progress { symbols, sound }: &mut Progress) -> Result<()> {
        interned::check(self, sound)?;
        let tables = symbols.take().map(|table| (self.root(), table)).into_iter().collect();
        let verifier = Verifier { module: self, tables: RefCell::new(tables) };
        let verdict = verifier.check_ops(structure::check_part(self, ops)?);
        *symbols = verifier.tables.into_inner().remove(&self.root());
        verdict
    }

    fn run_own_checks(&self, with_own_checks: Vec<Op>) -> Result<()> {
        Verifier { module: self, tables: RefCell::default() }.check_ops(with_own_checks)
    }
}
