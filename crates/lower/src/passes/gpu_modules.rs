//! The pass `convert-gpu-to-spirv`, which converts whole `gpu.module`s and keeps the host's code valid.

use spvlower_dialects::{func, gpu};
use spvlower_ir::def::{Symbol, Unit};
use spvlower_ir::{Builder, Cursor, Mapping, Module, Op, Result, Types};
use spvlower_rewrite::Pass;

use super::{InferFromLaunches, ToSpirv, preparation};
use crate::profile::{Consumer, Passing};

/// Gives each `gpu.module` a `spirv.module` for its own target, where MLIR puts it: ahead of it for a shader, and
/// inside it for OpenCL, whose functions become empty ones for launches to name.
pub(crate) struct ConvertModules(ToSpirv);

impl ConvertModules {
    pub fn new(conversion: ToSpirv) -> Self {
        Self(conversion.with_every_family())
    }

    fn convert(&self, m: &mut Module, source: Op) -> Result<()> {
        let copy = m.clone_op(source, Cursor::Before(source), &mut Mapping::default());
        preparation().run_under(m, copy)?;
        let converted = self.0.convert_module(m, copy)?;
        if let Some(name) = m.symbol_name(source) {
            let name = m.name(&format!("__spv__{}", m.str(name)));
            m.set_attr(converted, "sym_name", Symbol(name));
        }
        if let Some(body) = m
            .body(source)
            .filter(|_| Consumer::of(&self.0.target_of(m, source)).passing == Passing::Parameters)
        {
            let functions: Vec<gpu::Func> = m.ops(body).filter_map(|op| m.cast(op)).collect();
            functions.into_iter().for_each(|function| leave_stub(m, function));
            m.place(converted, Cursor::start(m, body));
        }
        Ok(())
    }
}

fn leave_stub(m: &mut Module, function: gpu::Func) {
    let name = m.symbol_name(function.op()).map(|name| m.str(name).to_owned()).unwrap_or_default();
    let inputs = Types::from_slice(function.signature(m).0);
    if function.is_kernel(m) {
        let stub =
            func::Func::build_with(&mut Builder::before(m, function.op()), &name, &inputs, &[], |_, _| []);
        m.set_attr(stub.op(), gpu::KERNEL, Unit);
    }
    m.erase(function.op());
}

impl Pass for ConvertModules {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        InferFromLaunches::default().run(m, root)?;
        let modules: Vec<Op> = m.walk(root).filter(|&op| m.is::<gpu::ModuleOp>(op)).collect();
        match modules.first() {
            Some(&first) if first == root => {
                Err(m.error(root, "cannot hold its own conversion; run the pass above it"))
            }
            _ => modules.into_iter().try_for_each(|module| self.convert(m, module)),
        }
    }
}
