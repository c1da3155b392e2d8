//! Finds the device code in a file, and drops the rest.

use spvlower_dialects::gpu;
use spvlower_ir::{Module, Op, Result, Traits};
use spvlower_rewrite::Pass;
use spvlower_spirv::{EntryPointAbi, Target};

/// Whether `op` is a `gpu.func ... kernel`, or another function with `spirv.entry_point_abi`.
pub(crate) fn is_kernel(m: &Module, op: Op) -> bool {
    match m.cast::<gpu::Func>(op) {
        Some(function) => function.is_kernel(m),
        None => m.has(op, Traits::SYMBOL) && m.attr(op, EntryPointAbi::NAME).is_some(),
    }
}

/// The pass that makes the module with the kernels the root, and gives it its target. Host code is dropped.
#[derive(Clone, Debug, Default)]
pub struct SelectKernels {
    name: Option<String>,
    target: Option<Target>,
}

impl SelectKernels {
    /// Picks the module called `name`, where several have kernels.
    #[must_use]
    pub fn module(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Sets the target. Without one it is the nearest `spirv.target_env`, or else Vulkan 1.1.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    fn choose(&self, m: &Module, root: Op) -> Result<(Op, Op)> {
        let found = modules_with_kernels(m, root);
        let name_of = |module| m.symbol_name(module).map(|name| m.str(name));
        let names = || {
            let names = found.iter().take(8).map(|&(module, _)| name_of(module).unwrap_or("(unnamed)"));
            names.map(|name| format!("`{}`", name.escape_debug())).collect::<Vec<_>>().join(", ")
        };
        match (&self.name, &found[..]) {
            (_, []) => Err(m.error(
                root,
                "has no kernel; mark a gpu.func with `kernel`, or give a func.func `spirv.entry_point_abi`",
            )),
            (None, &[only]) => Ok(only),
            (None, [_, (second, _), ..]) => Err(m.error(
                *second,
                format_args!("is one of several modules with kernels ({}); pick one with --module", names()),
            )),
            (Some(name), _) => {
                found.iter().copied().find(|each| name_of(each.0) == Some(name)).ok_or_else(|| {
                    let name = name.escape_debug();
                    m.error(root, format_args!("has no module `{name}` with kernels, but has {}", names()))
                })
            }
        }
    }
}

/// Each such module, with its first kernel.
fn modules_with_kernels(m: &Module, root: Op) -> Vec<(Op, Op)> {
    let (mut found, mut next) = (Vec::new(), Some(root));
    while let Some(op) = next {
        let body = m.body(op).filter(|_| m.has(op, Traits::SYMBOL_TABLE));
        found.extend(
            body.and_then(|body| m.ops(body).find(|&op| is_kernel(m, op))).map(|kernel| (op, kernel)),
        );
        next = if body.is_some() { m.walk_step(op, root) } else { m.walk_past(op, root) };
    }
    found
}

impl Pass for SelectKernels {
    fn name(&self) -> &str {
        "select-kernels"
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        let (module, kernel) = self.choose(m, root)?;
        let target = self.target.clone().or_else(|| Target::of(m, kernel)).unwrap_or_default();
        target.attach(m, module);
        let inner = m.body(module).into_iter().flat_map(|body| m.ops(body));
        for other in inner.filter(|&op| m.has(op, Traits::SYMBOL_TABLE)).collect::<Vec<_>>() {
            m.erase(other);
        }
        m.set_root(module);
        Ok(())
    }
}
