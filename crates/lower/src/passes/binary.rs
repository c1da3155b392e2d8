//! The pass `gpu-module-to-binary`, for a pipeline that goes on in MLIR.

use spvlower_dialects::gpu;
use spvlower_ir::{Attr, Builder, Cursor, Mapping, Module, Op, Params, Result};
use spvlower_rewrite::{Cse, Pass, PassInfo, simplify};
use spvlower_spirv::{LowerAbi, Target, WriteOptions, ops, serialize_with};

use super::{InferFromLaunches, ToSpirv, preparation};
use crate::analysis::{children, is_kernel, modules};

pub(super) const INFO: PassInfo = PassInfo::new(
    "gpu-module-to-binary",
    "Compile each gpu.module to a gpu.binary, and keep the host code",
    |options| Ok(Box::new(ModuleToBinary(ToSpirv::configured(options)?))),
)
.with_options(OPTIONS);

const OPTIONS: &[(&str, &str)] = &[
    ToSpirv::OPTIONS[0],
    ToSpirv::OPTIONS[1],
    ToSpirv::OPTIONS[2],
    ToSpirv::OPTIONS[3],
    ToSpirv::OPTIONS[4],
    ("format", "Accepted for MLIR's sake: SPIR-V has one"),
];

struct ModuleToBinary(ToSpirv);

impl Pass for ModuleToBinary {
    fn name(&self) -> &str {
        INFO.name
    }

    fn run(&self, m: &mut Module, root: Op) -> Result<()> {
        InferFromLaunches::default().run(m, root)?;
        for module in modules(m, root) {
            let Some(source) = m.cast::<gpu::ModuleOp>(module) else { continue };
            let has_code = children(m, module).any(|op| is_kernel(m, op) || m.is::<ops::ModuleOp>(op));
            if module == root {
                return Err(m.error(root, "cannot hold its own binary; run the pass above it"));
            } else if !has_code {
                continue;
            }
            let objects: Params = targets(m, source)?
                .into_iter()
                .map(|target| self.object(m, module, target))
                .collect::<Result<_>>()?;
            let (name, handler) = (source.sym_name(m), source.offloading_handler(m));
            let binary = gpu::Binary::build(&mut Builder::before(m, module), name, objects).op();
            handler.into_iter().for_each(|handler| m.set_attr(binary, "offloadingHandler", handler));
            m.erase(module);
        }
        Ok(())
    }
}

/// Those that the module lists, else the one that is stated around it.
fn targets(m: &Module, module: gpu::ModuleOp) -> Result<Vec<Target>> {
    let Some(listed) = module.targets(m) else {
        return Ok(vec![Target::of(m, module.op()).unwrap_or_default()]);
    };
    let read = |&target: &Attr| {
        m.read_attr(target).ok_or_else(|| {
            m.error(module.op(), format_args!("has the target {}, which is not SPIR-V", m.show_attr(target)))
        })
    };
    listed.iter().map(read).collect()
}

impl ModuleToBinary {
    fn object(&self, m: &mut Module, source: Op, target: Target) -> Result<Attr> {
        let copy = m.clone_op(source, Cursor::Before(source), &mut Mapping::default());
        // In MLIR's own flow the module has been converted already.
        let converted = children(m, copy).find(|&op| m.is::<ops::ModuleOp>(op));
        let (converted, outermost) = match converted {
            Some(converted) => (converted, copy),
            None => {
                preparation().run_under(m, copy)?;
                simplify(m, copy);
                let converted = self.0.clone().target(target.clone()).convert_module(m, copy)?;
                (converted, converted)
            }
        };
        Cse.run(m, converted)?;
        LowerAbi::new(target.clone()).run(m, converted)?;
        let words =
            serialize_with(m, spvlower_ir::OpView::wrap(converted), WriteOptions::for_target(&target))?;
        m.erase(outermost);
        let (bytes, target): (Vec<u8>, _) =
            (words.iter().flat_map(|word| word.to_le_bytes()).collect(), m.to_attr(target));
        Ok(gpu::object(m, target, &bytes))
    }
}
