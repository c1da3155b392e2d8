//! What a module keeps for the passes that run on it: their warnings, their budget, and what they hand to each other.

use std::any::Any;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::*;

#[derive(Clone, Default)]
pub(crate) struct Compilation {
    warnings: Vec<Diagnostic>,
    /// What [`Module::set_budget`] was given.
    budget: Option<usize>,
    /// The budget in force, and the [`Module::op_bound`] at which it is spent.
    ceiling: Option<(usize, usize)>,
    attachments: Vec<Arc<dyn Any + Send + Sync + RefUnwindSafe>>,
}

/// Warnings.
impl Module {
    /// Keeps the diagnostics of `problem` as warnings, up to [`Error::LIMIT`] in all.
    #[cold]
    pub fn warn(&mut self, problem: Error) {
        let warnings = &mut self.compilation.warnings;
        let added = problem.diagnostics().iter().take(Error::LIMIT - warnings.len());
        warnings.extend(added.map(|each| Diagnostic { severity: Severity::Warning, ..each.clone() }));
    }

    /// What the passes have warned of so far.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.compilation.warnings
    }
}

/// The budget, which bounds the time and the memory of a compilation.
impl Module {
    /// Sets how many ops a pipeline of passes may make. By default that is 2^20, and 16 more for each op of its input.
    pub fn set_budget(&mut self, ops: usize) {
        self.compilation.budget = Some(ops);
        self.renew_budget();
    }

    /// Starts to count against the budget from now. A pass manager does so when it is run.
    pub fn renew_budget(&mut self) {
        let budget = self.compilation.budget.unwrap_or((1 << 20) + 16 * self.op_bound());
        self.compilation.ceiling = Some((budget, self.op_bound().saturating_add(budget)));
    }

    /// How many more ops may be made. The first call starts the count, if nothing else has.
    #[inline]
    pub fn budget_left(&mut self) -> usize {
        if self.compilation.ceiling.is_none() {
            self.renew_budget();
        }
        self.compilation.ceiling.map_or(0, |(_, ceiling)| ceiling.saturating_sub(self.op_bound()))
    }

    /// The error for `op`, which would make more ops than are left. `cause` says how, and what to do instead.
    #[cold]
    pub fn over_budget(&self, op: Op, cause: &str) -> Error {
        let (budget, _) = self.compilation.ceiling.unwrap_or_default();
        self.error(op, format_args!("takes the compilation past its budget of {budget} ops: {cause}"))
            .with_kind(DiagnosticKind::Budget)
    }
}

/// Values that one pass leaves for another, or for the caller. They are no part of the text.
impl Module {
    /// Keeps `value` with the module, in place of any earlier one of its type.
    pub fn set_attachment<T: Any + Send + Sync + RefUnwindSafe>(&mut self, value: T) {
        self.compilation.attachments.retain(|each| !(&**each as &dyn Any).is::<T>());
        self.compilation.attachments.push(Arc::new(value));
    }

    /// The value of type `T` that is kept with the module.
    pub fn attachment<T: Any>(&self) -> Option<&T> {
        self.compilation.attachments.iter().find_map(|each| (&**each as &dyn Any).downcast_ref())
    }
}
