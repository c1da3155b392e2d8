//! The passes that carry what a user has plugged into a [`Compiler`](crate::Compiler).

use spvlower_ir::{Module, Op, Result};
use spvlower_rewrite::Pass;
use spvlower_spirv::Target;

/// A pass, and then the verifier: the built-in passes rely on a valid module.
pub(crate) struct Verified<P>(pub P);

impl<P: Pass> Pass for Verified<P> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        // A user's pass expects to see the elements of every constant. One that cannot be decoded fails where it is read.
        if m.has_undecoded() {
            m.walk(op).collect::<Vec<_>>().into_iter().for_each(|each| drop(m.decode_attrs(each)));
        }
        self.0.run(m, op)?;
        m.verify().map_err(|error| error.note(format!("after `{}`", self.name())))
    }
}

/// Replaces a module's target with what a function makes of it.
pub(crate) struct AdjustTarget<F>(pub F);

impl<F: Fn(Target) -> Target + Send + Sync> Pass for AdjustTarget<F> {
    fn name(&self) -> &str {
        "adjust-target"
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        self.0(Target::of(m, op).unwrap_or_default()).attach(m, op);
        Ok(())
    }
}

/// Gives the passes after it this budget.
pub(crate) struct SetBudget(pub usize);

impl Pass for SetBudget {
    fn name(&self) -> &str {
        "set-budget"
    }

    fn run(&self, m: &mut Module, _: Op) -> Result<()> {
        m.set_budget(self.0);
        Ok(())
    }
}
