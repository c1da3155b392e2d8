//! Describes a finished `spirv.module`, by the interfaces that the conversion left attached to it.

use spvlower_ir::{Module, Result, SymbolTable};
use spvlower_lower::interface::{Interfaces, KernelInterface};
use spvlower_rewrite::PassRun;
use spvlower_spirv::types::{Pointer, byte_size};
use spvlower_spirv::{ClientApi, MemoryModel, StorageClass, Target, Usages, ops};

use super::device::Needs;
use super::limits::Kernel;
use super::{Api, EntryPoint, Reflection, UniformBuffer, arguments};

/// Gathers a reflection for those who run the [`passes`](crate::Compiler::passes) step by step.
/// [`Reflection::of`] is all that it does.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reflector {}

impl Reflector {
    /// A new one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Does nothing: the module carries what a reflection needs.
    pub fn observe(&mut self, _run: PassRun<'_>) {}

    /// The reflection of the module that the passes left, and of its binary.
    pub fn finish(self, lowered: &Module, words: &[u32]) -> Result<Reflection> {
        Reflection::of(lowered, words)
    }
}

impl Reflection {
    /// That of a module that has been through the [`passes`](crate::Compiler::passes), and of its binary.
    pub fn of(lowered: &Module, words: &[u32]) -> Result<Self> {
        let mut draft = Draft::new(lowered)?;
        draft.add(lowered)?;
        Ok(draft.finish(words))
    }
}

/// A reflection that has yet to see its binary.
pub(crate) struct Draft {
    api: Api,
    needs: Needs,
    entry_points: Vec<EntryPoint>,
}

impl Draft {
    /// One with no kernels, for the target of a module that has been through the passes.
    pub fn new(m: &Module) -> Result<Self> {
        let module = ops::ModuleOp::only(m)?;
        let target = Target::of(m, module.op()).unwrap_or_default();
        let api = match target.api() {
            _ if module.memory_model(m).0 == MemoryModel::OpenCL => Api::OpenCl,
            ClientApi::WebGpu => Api::Wgpu,
            _ => Api::Vulkan,
        };
        Ok(Self { api, needs: Needs::new(api, &target), entry_points: Vec::new() })
    }

    /// Adds the kernels of such a module.
    pub fn add(&mut self, m: &Module) -> Result<()> {
        let module = ops::ModuleOp::only(m)?;
        self.needs.of_module(m, module);
        let (usages, symbols) = (Usages::new(m, module), SymbolTable::new(m, module.op()));
        let type_of = |name| Pointer::of(m, m.cast::<ops::GlobalVariable>(symbols.get(name)?)?.ty(m));
        let ops = m.body(module.op()).into_iter().flat_map(|body| m.ops(body));
        for op in ops.filter_map(|op| m.cast::<ops::EntryPoint>(op)) {
            let function = op.function(m).0;
            let interface = m.attachment::<Interfaces>().and_then(|all| all.by_name.get(&function));
            let interface = interface.ok_or_else(|| {
                m.error(op.op(), "was not made from a kernel here, so its arguments are unknown")
            })?;
            let mut entry = entry_point(m, op, interface);
            let variables: Vec<_> = usages.variables_of(function).filter_map(type_of).collect();
            let kernel = Kernel { entry: &entry, interface, variables: &variables };
            let declared = kernel.in_class(StorageClass::Workgroup).map(|ty| byte_size(m, ty));
            (entry.workgroup_memory, entry.limits) =
                (declared.fold(0, u64::saturating_add), kernel.limits(m, self.api));
            self.entry_points.push(entry);
        }
        Ok(())
    }

    pub fn finish(self, words: &[u32]) -> Reflection {
        let Self { api, mut needs, entry_points } = self;
        let spirv = needs.of_binary(words);
        entry_points.iter().for_each(|entry| needs.of_entry_point(entry, &spirv));
        Reflection { format: Reflection::FORMAT, api, spirv, device: needs.finish(), entry_points }
    }
}

/// All of an entry point that does not depend on the variables that it uses.
fn entry_point(m: &Module, op: ops::EntryPoint, kernel: &KernelInterface) -> EntryPoint {
    // A uniform buffer is read in rows of 16 bytes.
    let uniform_buffer = kernel.block.and_then(|block| {
        Some(UniformBuffer { set: 0, binding: block.binding?, bytes: block.bytes.next_multiple_of(16) })
    });
    EntryPoint {
        name: m.str(m.attr_as(op.op(), "entry_name").unwrap_or(kernel.name)).to_owned(),
        symbol: kernel.symbol.iter().map(|&name| m.str(name).to_owned()).collect(),
        workgroup_size: kernel.workgroup_size,
        workgroup_size_constants: kernel.size_constants,
        subgroup_size: kernel.subgroup_size,
        min_subgroup_size: Some(kernel.lanes_spanned).filter(|&lanes| lanes > 1),
        full_subgroups: kernel.has_matrices,
        workgroup_memory: 0,
        push_constant_bytes: kernel.block.filter(|_| uniform_buffer.is_none()).map_or(0, |block| block.bytes),
        uniform_buffer,
        limits: Default::default(),
        arguments: kernel.arguments.iter().map(|each| arguments::argument(m, kernel, each)).collect(),
        dynamic_values: kernel
            .dynamic_values
            .iter()
            .map(|each| arguments::dynamic_value(kernel, each))
            .collect(),
    }
}
