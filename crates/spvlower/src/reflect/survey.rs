//! One walk over a finished `spirv.module`, for its execution modes, its workgroup memory and what it asks of a device.

use std::collections::{HashMap, HashSet};

use spvlower_ir::{Module, Name, Op};
use spvlower_spirv::types::{Pointer, byte_size};
use spvlower_spirv::{ExecutionMode, StorageClass, opcode_of, ops};

use super::device::Needs;
use super::reflector::children;

#[derive(Default)]
pub(super) struct Survey {
    modes: HashMap<(Name, ExecutionMode), Vec<u32>>,
    /// The functions and variables that each function names.
    references: HashMap<Name, Vec<Name>>,
    /// The bytes of each `Workgroup` variable.
    shared: HashMap<Name, u64>,
}

impl Survey {
    pub fn new(m: &Module, module: ops::ModuleOp, needs: &mut Needs) -> Self {
        let mut survey = Self::default();
        for op in children(m, module.op()) {
            if let Some(mode) = m.cast::<ops::ExecutionMode>(op) {
                let values: Vec<u32> =
                    mode.values(m).iter().filter_map(|&value| m.read_attr(value)).collect();
                needs.of_mode(mode.execution_mode(m).0, &values);
                survey.modes.insert((mode.function(m).0, mode.execution_mode(m).0), values);
            } else if let Some(variable) = m.cast::<ops::GlobalVariable>(op) {
                needs.of_built_in(variable.built_in(m).map_or("", |name| m.str(name)));
                if let Some(Pointer { pointee, class: StorageClass::Workgroup }) =
                    Pointer::of(m, variable.ty(m))
                {
                    survey.shared.insert(variable.sym_name(m).0, byte_size(m, pointee));
                }
            } else if let Some(function) = m.cast::<ops::Func>(op) {
                survey.references.insert(function.sym_name(m).0, visit(m, op, needs));
            }
        }
        survey
    }

    pub fn mode(&self, function: Name, mode: ExecutionMode) -> Option<&[u32]> {
        self.modes.get(&(function, mode)).map(Vec::as_slice)
    }

    /// The bytes of the `Workgroup` variables that `function` uses, itself or through calls.
    pub fn workgroup_memory(&self, function: Name) -> u64 {
        let (mut pending, mut seen, mut bytes) = (vec![function], HashSet::new(), 0u64);
        while let Some(name) = pending.pop() {
            bytes = bytes.saturating_add(self.shared.get(&name).copied().unwrap_or(0));
            pending
                .extend(self.references.get(&name).into_iter().flatten().filter(|&&name| seen.insert(name)));
        }
        bytes
    }
}

/// Tells `needs` of each instruction of a function, and returns the symbols that it names.
fn visit(m: &Module, function: Op, needs: &mut Needs) -> Vec<Name> {
    let mut references = Vec::new();
    for op in m.walk(function) {
        references.extend(m.cast::<ops::AddressOf>(op).map(|address| address.variable(m).0));
        references.extend(m.cast::<ops::FunctionCall>(op).map(|call| call.callee(m).0));
        if let Some(opcode) = opcode_of(m.def(op)) {
            needs.of_instruction(m, op, opcode);
        }
    }
    references
}
