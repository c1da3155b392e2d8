//! Roots that are variables: allocations, and a kernel's attributions.

use spvlower_dialects::memref;
use spvlower_ir::def::{Symbol, SymbolRef};
use spvlower_ir::{Attr, Module, Name, Type, Value};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::ops::{AddressOf, GlobalVariable, Variable};
use spvlower_spirv::{StorageClass, types};

use super::base::{length, unit_bytes, unit_for, unit_type};
use crate::analysis::Layout;
use crate::emit::{Emitter, Lowering};
use crate::profile::NumType;

/// The most bytes in one variable.
const BYTE_LIMIT: u64 = 1 << 26;

/// A variable that is yet to be made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allocation {
    pub(super) class: StorageClass,
    pub(super) unit: NumType,
    pub(super) length: u32,
}

impl Allocation {
    /// The variable for the source memref `base`, whose type gives its size: one for the workgroup if that is its
    /// memory space, and else one for each invocation.
    pub fn of(m: &Module, lowering: &Lowering, base: Value) -> Result<Self, NoMatch> {
        let span = lowering.layout(m, m.type_of(base))?.span();
        Self::spanning(
            m,
            lowering,
            base,
            span.ok_or("SPIR-V can allocate only memory of a static size and layout")?,
        )
    }

    /// [`of`](Self::of), with room for `span` elements.
    pub fn spanning(m: &Module, lowering: &Lowering, base: Value, span: u64) -> Result<Self, NoMatch> {
        use StorageClass::*;
        let (layout, usage) = (lowering.layout(m, m.type_of(base))?, lowering.analyses.usage(m, base));
        let class = match layout.class {
            Workgroup => Workgroup,
            Function if !usage.escapes || m.produced_by::<memref::Alloc>(base).is_none() => Function,
            Function | Private | StorageBuffer | CrossWorkgroup | Generic if !usage.escapes => Function,
            Function | Private | StorageBuffer | CrossWorkgroup | Generic => {
                return Err("SPIR-V has no heap, so this memory may not leave its function".into());
            }
            other => return Err(format!("a kernel cannot allocate {other:?} memory").into()),
        };
        Self::new(&layout, class, unit_for(m, &lowering.profile, &layout, class, &usage), span)
    }

    pub(super) fn new(
        layout: &Layout,
        class: StorageClass,
        unit: NumType,
        span: u64,
    ) -> Result<Self, NoMatch> {
        let length = length(layout, span, unit);
        match length.saturating_mul(unit_bytes(unit).into()) {
            ..=BYTE_LIMIT => Ok(Self { class, unit, length: length as u32 }),
            bytes => {
                Err(format!("it takes {bytes} bytes, past the limit of {BYTE_LIMIT} in one variable").into())
            }
        }
    }

    pub(super) fn array_type(self, m: &mut Module) -> Type {
        let unit = unit_type(m, self.unit);
        types::array(m, unit, self.length, None)
    }

    /// Makes the variable, and returns the pointer to it. That alone stands for a memref of static size.
    pub fn emit(self, e: Emitter<'_>) -> Value {
        let array = e.build(|b| self.array_type(b));
        match self.class {
            StorageClass::Function => e.build(|b| Variable::local(b, array)),
            _ => Defined::new(e, "workgroup_memory", array, self.class, None).address(e),
        }
    }
}

/// A variable of the module.
#[derive(Clone, Copy)]
pub(super) struct Defined {
    name: Name,
    pointer: Type,
}

impl Defined {
    pub(super) fn new(
        e: Emitter<'_>,
        stem: &str,
        array: Type,
        class: StorageClass,
        initial: Option<Attr>,
    ) -> Self {
        let pointer = e.build(|b| types::pointer(b, array, class));
        let (_, name) = e.define(stem, |b, name| {
            let variable = GlobalVariable::build(b, Symbol(name), pointer);
            initial.into_iter().for_each(|value| variable.set_initial_value(b, value));
            variable.op()
        });
        Self { name, pointer }
    }

    pub(super) fn address(self, e: Emitter<'_>) -> Value {
        e.build(|b| AddressOf::emit(b, self.pointer, SymbolRef(self.name)))
    }
}
