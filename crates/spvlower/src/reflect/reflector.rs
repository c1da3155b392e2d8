//! Gathers a reflection while the pipeline runs: the source types are gone by the time that the binary exists.

use std::collections::HashMap;

use spvlower_ir::{Module, Name, Op, Result};
use spvlower_rewrite::PassRun;
use spvlower_spirv::{EntryPointAbi, ExecutionMode, MemoryModel, Target, ops};

use super::arguments::{Interface, Source};
use super::device::Needs;
use super::survey::Survey;
use super::{Api, EntryPoint, Reflection};

/// Watches the [`passes`](crate::Compiler::passes) of one module, for those who run them step by step.
/// [`compile_reflected`](crate::Compiler::compile_reflected) does this for you.
#[derive(Debug, Default)]
pub struct Reflector {
    sources: HashMap<Name, Vec<Source>>,
    interfaces: HashMap<Name, Interface>,
}

impl Reflector {
    /// One that has seen nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes note of a pass. Call it from [`run_observed`](spvlower_rewrite::PassManager::run_observed).
    pub fn observe(&mut self, run: PassRun<'_>) {
        let m = run.module;
        let named = children(m, m.root()).filter_map(|op| Some((op, m.symbol_name(op)?)));
        if !m.is::<ops::ModuleOp>(m.root()) {
            self.sources = named.map(|(op, name)| (name, Source::all(m, op))).collect();
            return;
        }
        // A kernel has its parameters only from the conversion until it is made an entry point.
        for (op, name) in named.filter(|&(op, _)| m.attr(op, EntryPointAbi::NAME).is_some()) {
            if let (Some(function), Some(sources)) = (m.cast(op), self.sources.remove(&name)) {
                self.interfaces.insert(name, Interface::of(m, function, &sources));
            }
        }
    }

    /// The reflection of the module that the passes left, and of its binary.
    pub fn finish(mut self, lowered: &Module, words: &[u32]) -> Result<Reflection> {
        let (m, module) = (lowered, ops::ModuleOp::only(lowered)?);
        let target = Target::of(m, module.op()).unwrap_or_default();
        let mut needs = Needs::new(api_of(m, module), &target);
        let spirv = needs.of_binary(words);
        let survey = Survey::new(m, module, &mut needs);

        let mut entry_points = Vec::new();
        for entry in children(m, module.op()).filter_map(|op| m.cast::<ops::EntryPoint>(op)) {
            let function = entry.function(m).0;
            let Some(interface) = self.interfaces.remove(&function) else {
                return Err(
                    m.error(entry.op(), "was not made from a kernel here, so its arguments are unknown")
                );
            };
            if interface.subgroup_size.is_some() {
                needs.of_fixed_subgroups();
            }
            entry_points.push(EntryPoint {
                name: m.str(m.attr_as(entry.op(), "entry_name").unwrap_or(function)).to_owned(),
                workgroup_size: survey
                    .mode(function, ExecutionMode::LocalSize)
                    .and_then(|size| size.try_into().ok()),
                subgroup_size: interface.subgroup_size,
                workgroup_memory: survey.workgroup_memory(function),
                push_constant_bytes: interface.push_constant_bytes,
                arguments: interface.arguments,
                dynamic_values: interface.dynamic_values,
            });
        }
        Ok(Reflection {
            format: Reflection::FORMAT,
            api: api_of(m, module),
            spirv,
            device: needs.finish(),
            entry_points,
        })
    }
}

fn api_of(m: &Module, module: ops::ModuleOp) -> Api {
    if module.memory_model(m).0 == MemoryModel::OpenCL { Api::OpenCl } else { Api::Vulkan }
}

pub(super) fn children(m: &Module, op: Op) -> impl Iterator<Item = Op> {
    m.body(op).into_iter().flat_map(|body| m.ops(body))
}
