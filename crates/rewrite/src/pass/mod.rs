//! Passes, and pipelines of them.

mod options;
mod text;
mod timing;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use options::{PassInfo, PassOptions};
use spvlower_ir::{Module, Op, Result};
pub use timing::Timing;

/// A transformation of everything under one op.
pub trait Pass: Send + Sync {
    /// The name that timings and dumps show.
    fn name(&self) -> &str;

    /// Transforms what is under `op`. After an error the module may be in any state.
    fn run(&self, m: &mut Module, op: Op) -> Result<()>;
}

impl Pass for Box<dyn Pass> {
    fn name(&self) -> &str {
        (**self).name()
    }

    fn run(&self, m: &mut Module, op: Op) -> Result<()> {
        (**self).run(m, op)
    }
}

/// A pass that has just run: what an observer gets, to time it, dump the IR or verify it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassRun<'a> {
    /// The name of the pass.
    pub name: &'a str,
    /// The module as the pass left it.
    pub module: &'a Module,
    /// The op that it ran on.
    pub op: Op,
    /// How long it took. It is zero where there is no clock.
    pub elapsed: Duration,
}

/// A sequence of passes and nested pipelines. It holds no state, so threads may share one.
#[derive(Clone, Default)]
pub struct PassManager {
    steps: Vec<Step>,
}

#[derive(Clone)]
enum Step {
    Pass(Arc<dyn Pass>),
    Nested(String, PassManager),
}

type Observer<'a> = dyn FnMut(PassRun<'_>) -> Result<()> + 'a;

impl PassManager {
    /// An empty pipeline.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a pass.
    #[must_use]
    pub fn then(mut self, pass: impl Pass + 'static) -> Self {
        self.steps.push(Step::Pass(Arc::new(pass)));
        self
    }

    /// Appends a pipeline that runs on each op called `anchor` directly under this one's. `any` is every op
    /// that is isolated from above.
    #[must_use]
    pub fn nest(mut self, anchor: &str, pipeline: PassManager) -> Self {
        self.steps.push(Step::Nested(anchor.to_owned(), pipeline));
        self
    }

    /// Appends the steps of `other`.
    #[must_use]
    pub fn chain(mut self, other: PassManager) -> Self {
        self.steps.extend(other.steps);
        self
    }

    /// Runs the pipeline on a module that would pass the verifier. It takes the module, so that a half-converted
    /// one cannot escape.
    pub fn run(&self, module: Module) -> Result<Module> {
        self.run_observed(module, |_| Ok(()))
    }

    /// As [`run`](Self::run), calling `observer` after each pass. An error from it ends the run.
    pub fn run_observed(
        &self,
        mut module: Module,
        mut observer: impl FnMut(PassRun<'_>) -> Result<()>,
    ) -> Result<Module> {
        module.renew_budget();
        self.run_on(&mut module, None, &mut observer)?;
        Ok(module)
    }

    /// Runs the pipeline as the rest of an earlier one, on what is left of that one's budget.
    #[doc(hidden)] // For the pipeline of the crate `spvlower`.
    pub fn resume(&self, m: &mut Module) -> Result<()> {
        self.run_on(m, None, &mut |_| Ok(()))
    }

    /// Runs the pipeline on `op`, as a part of another pass. None of its passes may replace that op.
    pub fn run_under(&self, m: &mut Module, op: Op) -> Result<()> {
        self.run_on(m, Some(op), &mut |_| Ok(()))
    }

    /// With no `anchor`, runs on whatever op is the root when each step begins.
    fn run_on(&self, m: &mut Module, anchor: Option<Op>, observer: &mut Observer<'_>) -> Result<()> {
        for step in &self.steps {
            let op = anchor.unwrap_or(m.root());
            match step {
                Step::Pass(pass) => {
                    // WebAssembly with no system under it has no clock.
                    let start =
                        cfg!(not(all(target_family = "wasm", target_os = "unknown"))).then(Instant::now);
                    pass.run(m, op)?;
                    let op = anchor.unwrap_or(m.root());
                    let elapsed = start.map_or(Duration::ZERO, |start| start.elapsed());
                    observer(PassRun { name: pass.name(), module: m, op, elapsed })?;
                }
                Step::Nested(name, pipeline) => {
                    for child in children_called(m, op, name) {
                        pipeline.run_on(m, Some(child), observer)?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn children_called(m: &Module, op: Op, name: &str) -> Vec<Op> {
    let children = m.regions(op).iter().flat_map(|&region| m.blocks(region)).flat_map(|block| m.ops(block));
    let is_wanted = |&child: &Op| match name {
        "any" => m.has(child, spvlower_ir::Traits::ISOLATED),
        _ => m.op_name(child) == name,
    };
    children.filter(is_wanted).collect()
}

impl fmt::Debug for PassManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, step) in self.steps.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "," })?;
            match step {
                Step::Pass(pass) => f.write_str(pass.name())?,
                Step::Nested(anchor, pipeline) => write!(f, "{anchor}({pipeline:?})")?,
            }
        }
        Ok(())
    }
}
