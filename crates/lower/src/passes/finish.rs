//! What a `spirv.module` has besides its functions: the constants of an open workgroup size, execution modes, and its
//! addressing and memory models.

use spvlower_ir::def::{Symbol, SymbolRef};
use spvlower_ir::{Builder, Cursor, Module, Name, Op, Params, SymbolTable, Type};
use spvlower_spirv::ops::{self, Declare, SpecConstant, SpecConstantComposite};
use spvlower_spirv::{AddressingModel, Case, ExecutionMode};

use super::memory_model::adopt_vulkan_model;
use crate::emit::Lowering;
use crate::interface::{KernelInterface, Kind, Slot, has_local_size_id};

/// Adds the specialization constants by which the host sets the workgroup size, if any kernel needs them.
pub(super) fn declare_size_constants(m: &mut Module, module: Op, lowering: &Lowering) -> Option<[Name; 3]> {
    let kernels = lowering.interfaces.in_order();
    let ids = kernels.iter().find_map(|kernel| kernel.size_constants)?;
    let default = kernels.iter().find_map(|kernel| kernel.workgroup_size).unwrap_or([1; 3]);
    let (mut table, start, location) =
        (SymbolTable::new(m, module), Cursor::start(m, m.body(module)?), m.loc(module));
    let b = &mut Builder::new(m, start, location);
    let names = [0, 1, 2].map(|axis| {
        let name = table.fresh_name(b, ["workgroup_size_x", "workgroup_size_y", "workgroup_size_z"][axis]);
        let value = b.to_attr(default[axis]);
        let constant = SpecConstant::build(b, Symbol(name), value).op();
        b.set_attr(constant, "spec_id", ids[axis]);
        name
    });
    if !has_local_size_id(&lowering.profile) {
        let (name, ty) = (table.fresh_name(b, "workgroup_size"), b.vector_type(&[3], Type::I32));
        let parts = names.map(|name| b.to_attr(SymbolRef(name)));
        let size = SpecConstantComposite::build(b, Symbol(name), ty, Params::from_slice(&parts)).op();
        let built_in = b.name("WorkgroupSize");
        b.set_attr(size, "built_in", built_in);
    }
    Some(names)
}

/// Finishes the `spirv.module` that `lowering` has converted.
pub(super) fn finish(m: &mut Module, module: Op, lowering: &Lowering) {
    let (kernels, consumer) = (lowering.interfaces.in_order(), lowering.profile.consumer);
    let Some(body) = m.body(module) else { return };
    let location = m.loc(module);
    kernels
        .iter()
        .for_each(|kernel| add_modes(&mut Builder::new(m, Cursor::End(body), location), kernel, lowering));

    let mut arguments = kernels.iter().flat_map(|kernel| &kernel.arguments);
    if arguments.any(|each| matches!((each.kind, each.slot), (Kind::MemRef(_), Slot::Block { .. }))) {
        m.set_attr(module, "addressing_model", Case(AddressingModel::PhysicalStorageBuffer64));
    }
    if !consumer.has_physical_addressing && kernels.iter().any(|kernel| kernel.has_matrices) {
        adopt_vulkan_model(m, module);
    }
}

fn add_modes(b: &mut Builder<'_>, kernel: &KernelInterface, lowering: &Lowering) {
    const RECONVERGENCE: [(&str, ExecutionMode); 2] = [
        ("SPV_KHR_maximal_reconvergence", ExecutionMode::MaximallyReconvergesKHR),
        ("SPV_KHR_subgroup_uniform_control_flow", ExecutionMode::SubgroupUniformControlFlowKHR),
    ];
    let profile = &lowering.profile;
    if lowering.turns_contraction_off() {
        ops::ExecutionMode::create(b, kernel.name, ExecutionMode::ContractionOff, &[]);
    }
    // Unless it is asked, a driver need not bring together again the lanes that a branch has parted.
    let offered = RECONVERGENCE.iter().find(|(extension, _)| profile.target.has_extension(extension));
    if let Some(&(_, mode)) =
        offered.filter(|_| kernel.has_subgroup_ops && profile.consumer.needs_structured_control_flow)
    {
        ops::ExecutionMode::create(b, kernel.name, mode, &[]);
    }
    if let Some(names) =
        kernel.size_constants.and(lowering.size_constants).filter(|_| has_local_size_id(profile))
    {
        let mut operands = Params::from_slice(&[
            b.to_attr(SymbolRef(kernel.name)),
            b.to_attr(Case(ExecutionMode::LocalSizeId)),
        ]);
        operands.extend(names.map(|name| b.to_attr(SymbolRef(name))));
        let instruction = b.name("ExecutionModeId");
        let mode = Declare::build(b, instruction).op();
        b.set_attr(mode, "operands", operands);
    }
}
