//! What the conversion of a module does that reaches beyond one kernel. That decides whether the conversions of a
//! module's parts add up to the conversion of the whole, so whatever one kernel can change about another belongs here.

use spvlower_ir::{Module, Name, Op};
use spvlower_spirv::ops::ModuleOp;
use spvlower_spirv::{AddressingModel, MemoryModel};

use crate::emit::{Lowering, Symbols};

/// The conversion attaches it to the module, unless the kernels depend on each other in some further way.
pub struct Linkage {
    /// These must be equal for all the parts.
    pub choices: Choices,
    symbols: Symbols,
}

/// What is chosen for all the kernels of a module if one of them calls for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Choices {
    addressing: AddressingModel,
    is_contraction_off: bool,
}

impl Linkage {
    /// That of the `spirv.module` which `lowering` has converted, if it has one.
    pub(super) fn of(m: &Module, module: Op, lowering: &mut Lowering) -> Option<Self> {
        let module = m.cast::<ModuleOp>(module)?;
        // The size constants take their ids and defaults from all the kernels. The Vulkan memory model and the
        // respelling for naga each change one function by what the others have. Splats draw on one allowance.
        let is_interwoven = lowering.size_constants.is_some()
            || module.memory_model(m).0 == MemoryModel::Vulkan
            || lowering.profile.consumer.is_naga
            || lowering.memory.splat_units > 0;
        let choices = Choices {
            addressing: module.addressing_model(m).0,
            is_contraction_off: lowering.turns_contraction_off(),
        };
        (!is_interwoven).then(|| Self { choices, symbols: std::mem::take(&mut lowering.symbols) })
    }

    /// The routines and variables that the kernels share, each with a key that it has in any module.
    pub fn shared_symbols(&self, m: &Module) -> Vec<(Name, String)> {
        self.symbols.keyed(m).collect()
    }
}
