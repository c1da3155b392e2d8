//! Lowers the [parts](Part) of a large module on several threads.
//!
//! A thread copies a part into a module of its own and lowers it there. The parts are written in their order, by one
//! writer that each hands to the next, so the binary is that of the whole. Where it might not be, or where there is
//! anything to report, all this is given up, and the caller lowers the whole, which has not been changed.

use std::num::NonZero;
use std::thread;

use spvlower_ir::parts::{Part, PartCopier, Relay};
use spvlower_ir::{AttrKind, Module};
use spvlower_lower::{Choices, Linkage};
use spvlower_rewrite::PassManager;
use spvlower_spirv::{PartWriter, Target};

use crate::pipeline::Written;
use crate::reflect::Draft;

/// A part of this many ops outweighs the cost of starting on it, and takes only a few megabytes once it is lowered.
pub(crate) const LEAST_PART_SIZE: usize = 4096;
/// Each part has a cost that grows with the whole, so their number must not.
const MOST_PARTS: usize = 256;
/// Writing is a seventh of the work, and is done by one thread at a time.
const MOST_THREADS: usize = 8;

/// How to lower a module in parts.
pub(crate) struct Parallel {
    /// 0 is one for each core.
    pub threads: usize,
    pub least_part_size: usize,
    pub reflects: bool,
}

/// What each part hands to the next.
struct Progress {
    writer: PartWriter,
    draft: Option<Draft>,
    choices: Choices,
}

/// What the threads share.
struct Work<'a> {
    whole: &'a Module,
    parts: Vec<Part>,
    passes: PassManager,
    reflects: bool,
    /// The ops of all the parts.
    size: usize,
    /// How many ops may be made for each of those. If every part keeps to its share, the whole would keep to its budget.
    budget_per_op: usize,
}

impl Parallel {
    /// What `passes` and the writer would make of `whole`, which may make `budget` more ops.
    pub fn run(
        &self,
        whole: &Module,
        budget: usize,
        passes: impl FnOnce() -> PassManager,
    ) -> Option<Written> {
        let (parts, threads) = self.plan(whole)?;
        let size = parts.iter().map(Part::size).sum();
        let work = Work {
            whole,
            parts,
            passes: passes(),
            reflects: self.reflects,
            size,
            budget_per_op: budget / size,
        };
        let Progress { writer, draft, .. } =
            Relay::run(None, threads, whole.nesting_limit(), |relay| work.take_parts(relay))??;
        let words = writer.finish()?;
        Some(Written { reflection: draft.map(|draft| draft.finish(&words)), words })
    }

    /// The parts and the number of threads, if there are several of each and they are likely to pay.
    fn plan(&self, whole: &Module) -> Option<(Vec<Part>, NonZero<usize>)> {
        let ops = whole.op_bound();
        // Each thread has a copy of every attribute.
        if self.threads == 1 || ops < 2 * self.least_part_size || dense_elements(whole) > 16 * ops {
            return None;
        }
        // Cutting walks every op, and a lone kernel cannot be cut.
        whole.ops(whole.body(whole.root())?).nth(1)?;
        let cores = || thread::available_parallelism().ok();
        let threads = NonZero::new(self.threads).or_else(cores)?.get().min(MOST_THREADS);
        let parts = Part::cut(whole, self.least_part_size.max(ops / MOST_PARTS));
        let (size, largest) =
            (parts.iter().map(Part::size).sum::<usize>(), parts.iter().map(Part::size).max()?);
        // Copying a part that is nearly all of the module would cost more than the rest saves.
        let pays = largest <= size - size / 4;
        let threads = threads.min(parts.len());
        (pays && threads > 1).then_some((parts, NonZero::new(threads)?))
    }
}

impl Work<'_> {
    /// Goes on until there are none, or one fails.
    fn take_parts(&self, relay: &Relay<Option<Progress>>) -> Option<()> {
        let mut copier = PartCopier::new(self.whole);
        while let Some((part, leg)) = relay.take(&self.parts) {
            let m = copier.copy(part);
            m.set_budget(self.budget_per_op * part.size());
            self.passes.resume(m).ok().filter(|()| m.warnings().is_empty())?;
            let linkage = m.attachment::<Linkage>()?;
            let shared = linkage.shared_symbols(m);

            leg.finish(|earlier| {
                let progress = earlier.or_else(|| self.begin(m, linkage.choices));
                let mut progress = progress.filter(|progress| progress.choices == linkage.choices)?;
                progress.writer = progress.writer.add(m, shared)?;
                progress.draft.iter_mut().try_for_each(|draft| draft.add(m)).ok()?;
                Some(Some(progress))
            })?;
        }
        Some(())
    }

    fn begin(&self, first: &Module, choices: Choices) -> Option<Progress> {
        // A source op becomes about two.
        let writer = PartWriter::new(Target::of(first, first.root())?, 2 * self.size);
        let draft = self.reflects.then(|| Draft::new(first)).transpose().ok()?;
        Some(Progress { writer, draft, choices })
    }
}

fn dense_elements(m: &Module) -> usize {
    let elements = |attr| if let AttrKind::Dense(_, all) = m.attr_kind(attr) { all.len() } else { 0 };
    m.all_attrs().map(elements).sum()
}
