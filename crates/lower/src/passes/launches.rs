//! Writes on each kernel what its launches say of it, so that the host code can go.

use spvlower_dialects::{arith, gpu};
use spvlower_ir::def::{I32s, Unit};
use spvlower_ir::{Builder, Cursor, DiagnosticKind, Module, Op, Result};
use spvlower_rewrite::{Pass, PassInfo};

use crate::analysis::{
    Agreed, LAUNCH_SHARED_BYTES, LAUNCH_SIZE, Launches, launches, stated_size, three_sizes,
};

/// The pass `infer-from-launches`: gives each kernel that is launched the workgroup size of its launches, or leaves that
/// to the host where they do not agree on a constant. It warns of a launch that contradicts a stated size.
#[derive(Clone, Copy, Debug, Default)]
pub struct InferFromLaunches {
    folds_operands: bool,
}

impl InferFromLaunches {
    /// How pipelines name it.
    pub const INFO: PassInfo = PassInfo::new(
        "infer-from-launches",
        "Give each kernel the workgroup size of its launches",
        |options| Ok(Box::new(Self::default().fold_operands(options.get("fold-operands")?.unwrap_or(false)))),
    )
    .with_options(&[(
        "fold-operands",
        "Also fold the scalars and vectors that every launch passes alike into the kernel",
    )]);

    /// Sets whether an argument for which every launch passes one constant is replaced by that. It stays in the
    /// kernel's interface, and what another host passes for it is then ignored.
    #[must_use]
    pub fn fold_operands(self, folds_operands: bool) -> Self {
        Self { folds_operands }
    }
}

impl Pass for InferFromLaunches {
    fn name(&self) -> &str {
        Self::INFO.name
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        for (kernel, launches) in launches(m, root) {
            match launches.workgroup_size {
                Agreed::On(size) => {
                    m.set_attr(kernel, LAUNCH_SIZE, I32s(size.map(|each| i64::from(each as i32))[..].into()))
                }
                Agreed::Not => m.set_attr(kernel, LAUNCH_SIZE, Unit),
            }
            if let Agreed::On(bytes @ 1..) = launches.shared_bytes {
                m.set_attr(kernel, LAUNCH_SHARED_BYTES, bytes);
            }
            warn_of_contradictions(m, kernel, &launches);
            empty_if_no_invocation(m, kernel);
            if self.folds_operands && m.is::<gpu::Func>(kernel) {
                fold_operands(m, kernel, &launches);
            }
        }
        Ok(())
    }
}

fn warn_of_contradictions(m: &mut Module, kernel: Op, launches: &Launches) {
    let Some(stated) = stated_size(m, kernel) else { return };
    for &(launch, size) in launches.sized.iter().filter(|&&(_, size)| size != stated) {
        let problem = format!(
            "asks for workgroups of {size:?}, but its kernel states {stated:?}, which is what it gets"
        );
        m.warn(m.error(launch, problem).with_kind(DiagnosticKind::WorkgroupSize));
    }
}

/// Outlining a loop over an empty shape states a size of 0, which SPIR-V cannot. One invocation that does nothing is the same.
fn empty_if_no_invocation(m: &mut Module, kernel: Op) {
    let is_empty = three_sizes(m, kernel, "known_block_size")
        .is_some_and(|size| size.contains(&0) && stated_size(m, kernel) == Some(size));
    let Some(entry) = m.body(kernel).filter(|_| is_empty && m.is::<gpu::Func>(kernel)) else { return };
    while let Some(block) = m.next_block(entry) {
        m.erase_block(block);
    }
    while let Some(op) = m.last_op(entry) {
        m.erase(op);
    }
    let location = m.loc(kernel);
    gpu::Return::build(&mut Builder::new(m, Cursor::End(entry), location), &[]);
    m.set_attr(kernel, "known_block_size", I32s([1; 3][..].into()));
}

fn fold_operands(m: &mut Module, kernel: Op, launches: &Launches) {
    let Some(entry) = m.body(kernel) else { return };
    let (arguments, start, location) = (m.args(entry).to_vec(), Cursor::start(m, entry), m.loc(kernel));
    for (argument, passed) in arguments.into_iter().zip(&launches.arguments) {
        if let Agreed::On(value) = *passed {
            let constant = arith::Constant::emit(&mut Builder::new(m, start, location), value);
            m.replace_uses(argument, constant);
        }
    }
}
