//! Roots that are variables: allocations, a kernel's attributions, and globals.

use rustc_hash::FxHashMap;
use spvlower_dialects::memref;
use spvlower_ir::def::{Symbol, SymbolRef};
use spvlower_ir::{Attr, AttrKind, Module, Name, Op, Type, TypeKind, Value, zero_extend};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::ops::{AddressOf, GlobalVariable, Variable};
use spvlower_spirv::{Capability, StorageClass, types};

use super::layout::stored_bits;
use super::root::{length, unit_bytes, unit_for, unit_type};
use super::{Layout, Usage};
use crate::{Emitter, Lowering, NumType};

/// The most bytes in one variable.
const BYTE_LIMIT: u64 = 1 << 26;
/// An instruction has at most 65,535 words, so a longer constant is cut into rows.
const LONGEST_CONSTANT: u32 = 65_532;
const ROW_LENGTH: u32 = 4096;

/// A variable that is yet to be made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allocation {
    class: StorageClass,
    unit: NumType,
    length: u32,
}

impl Allocation {
    /// The variable for the source memref `root`, whose type gives its size: one for the workgroup if that is its
    /// memory space, and else one for each invocation.
    pub fn of(m: &Module, lowering: &Lowering, root: Value) -> Result<Self, NoMatch> {
        let span = Layout::of(m, lowering, m.type_of(root))?.span();
        Self::spanning(
            m,
            lowering,
            root,
            span.ok_or("SPIR-V can allocate only memory of a static size and layout")?,
        )
    }

    /// [`of`](Self::of), with room for `span` elements.
    pub fn spanning(m: &Module, lowering: &Lowering, root: Value, span: u64) -> Result<Self, NoMatch> {
        use StorageClass::*;
        let (layout, usage) = (Layout::of(m, lowering, m.type_of(root))?, Usage::of(m, &[root]));
        let class = match layout.class {
            Workgroup => Workgroup,
            Function if !usage.escapes || m.produced_by::<memref::Alloc>(root).is_none() => Function,
            Function | Private | StorageBuffer | CrossWorkgroup | Generic if !usage.escapes => Function,
            Function | Private | StorageBuffer | CrossWorkgroup | Generic => {
                return Err("SPIR-V has no heap, so this memory may not leave its function".into());
            }
            other => return Err(format!("a kernel cannot allocate {other:?} memory").into()),
        };
        Self::new(&layout, class, unit_for(m, &lowering.settings, &layout, class, &usage), span)
    }

    fn new(layout: &Layout, class: StorageClass, unit: NumType, span: u64) -> Result<Self, NoMatch> {
        let length = length(layout, span, unit);
        match length.saturating_mul(unit_bytes(unit).into()) {
            ..=BYTE_LIMIT => Ok(Self { class, unit, length: length as u32 }),
            bytes => {
                Err(format!("it takes {bytes} bytes, past the limit of {BYTE_LIMIT} in one variable").into())
            }
        }
    }

    /// Makes the variable, and returns the pointer to it. That alone stands for a memref of static size.
    pub fn emit(self, e: Emitter<'_>) -> Value {
        let array = e.build(|b| {
            let unit = unit_type(b, self.unit);
            types::array(b, unit, self.length, None)
        });
        match self.class {
            StorageClass::Function => e.build(|b| Variable::local(b, array)),
            _ => Defined::new(e, "workgroup_memory", array, self.class, None).address(e),
        }
    }
}

/// A variable of the module.
#[derive(Clone, Copy)]
struct Defined {
    name: Name,
    pointer: Type,
}

impl Defined {
    fn new(e: Emitter<'_>, stem: &str, array: Type, class: StorageClass, initial: Option<Attr>) -> Self {
        let pointer = e.build(|b| types::pointer(b, array, class));
        let (_, name) = e.define(stem, |b, name| {
            let variable = GlobalVariable::build(b, Symbol(name), pointer);
            initial.into_iter().for_each(|value| variable.set_initial_value(b, value));
            variable.op()
        });
        Self { name, pointer }
    }

    fn address(self, e: Emitter<'_>) -> Value {
        e.build(|b| AddressOf::emit(b, self.pointer, SymbolRef(self.name)))
    }
}

/// For each module that has been searched, its `memref.global`s by name.
#[derive(Default)]
pub(crate) struct Globals(FxHashMap<Op, FxHashMap<Name, Global>>);

#[derive(Default)]
struct Global {
    op: Option<memref::Global>,
    /// The result of each `memref.get_global`.
    roots: Vec<Value>,
    variable: Option<Result<Defined, NoMatch>>,
}

impl Globals {
    fn get(&mut self, m: &Module, module: Op, name: Name) -> &mut Global {
        let search = || {
            let mut found = FxHashMap::<Name, Global>::default();
            for op in m.walk(module) {
                if let Some(global) = m.cast::<memref::Global>(op).filter(|_| m.parent(op) == Some(module)) {
                    found.entry(global.sym_name(m).0).or_default().op = Some(global);
                } else if let Some(get) = m.cast::<memref::GetGlobal>(op) {
                    found.entry(get.name(m).0).or_default().roots.push(get.result(m));
                }
            }
            found
        };
        self.0.entry(module).or_insert_with(search).entry(name).or_default()
    }
}

/// The pointer to the global that `op` names. Its variable is made on the first use.
pub(crate) fn global(e: Emitter<'_>, op: memref::GetGlobal) -> Result<Value, NoMatch> {
    let (module, name) = e.read(|m| (m.symbol_scope(op.op()).unwrap_or(m.root()), op.name(m).0));
    let (known, declared, roots) = e.shared(|b, lowering| {
        let global = lowering.memory.globals.get(b, module, name);
        (global.variable.clone(), global.op, std::mem::take(&mut global.roots))
    });
    let variable = known.unwrap_or_else(|| {
        let variable = define(e, declared.ok_or("its global is not defined")?, &roots);
        e.shared(|b, lowering| {
            lowering.memory.globals.get(b, module, name).variable = Some(variable.clone())
        });
        variable
    });
    Ok(variable?.address(e))
}

fn define(e: Emitter<'_>, op: memref::Global, roots: &[Value]) -> Result<Defined, NoMatch> {
    let (array, class, initial, stem) = e.shared(|b, lowering| -> Result<_, NoMatch> {
        let (layout, usage) = (Layout::of(b, lowering, op.ty(b))?, Usage::of(b, roots));
        let initial = op.initial_value(b).filter(|&value| matches!(b.attr_kind(value), AttrKind::Dense(..)));
        let is_constant = b.attr(op.op(), "constant").is_some() || !usage.writes;
        if op.initial_value(b).is_none() && layout.class != StorageClass::Workgroup {
            return Err("its global is defined elsewhere; give it a value, or make it an argument".into());
        } else if initial.is_some() && (layout.strides.is_some() || layout.lanes > 2) {
            return Err("a global with a value must be row-major, with scalar or complex elements".into());
        }
        let class = global_class(lowering, layout.class, is_constant, initial.is_some())?;
        let unit = unit_for(b, &lowering.settings, &layout, class, &usage);
        let unit = if initial.is_some() { unit.element().into() } else { unit };
        let span = layout.span().ok_or("a global needs a static layout")?;
        let Allocation { length, .. } = Allocation::new(&layout, class, unit, span)?;

        let element = unit_type(b, unit);
        let stem = b.str(op.sym_name(b).0).to_owned();
        let Some(AttrKind::Dense(_, scalars)) = initial.map(|value| b.attr_kind(value)) else {
            return Ok((types::array(b, element, length, None), class, None, stem));
        };
        let (array, padded) = match length.div_ceil(ROW_LENGTH) {
            _ if length <= LONGEST_CONSTANT => (None, length),
            rows => (Some(rows), rows * ROW_LENGTH),
        };
        let units = pack(scalars, &layout, span, unit.element().width(), padded as usize);
        let row = types::array(b, element, array.map_or(length, |_| ROW_LENGTH), None);
        let array = array.map_or(row, |rows| types::array(b, row, rows, None));
        let shape = Some([i64::from(padded)][..].into());
        let tensor = b.intern_type(TypeKind::Tensor { shape, element, encoding: None });
        Ok((array, class, Some(b.elements_attr(tensor, &units)), stem))
    })?;
    Ok(Defined::new(e, &stem, array, class, initial))
}

/// Where a global of the memory space `class` can be.
fn global_class(
    lowering: &Lowering,
    class: StorageClass,
    is_constant: bool,
    has_value: bool,
) -> Result<StorageClass, NoMatch> {
    use StorageClass::*;
    let target = lowering.target();
    match class {
        _ if is_constant && has_value => Ok(if target.is_kernel() { UniformConstant } else { Private }),
        Workgroup if has_value => {
            Err("workgroup memory starts undefined; make the global `uninitialized`".into())
        }
        Workgroup => Ok(Workgroup),
        Private | Function if !target.is_kernel() => Ok(Private),
        // Variables that outlive a kernel came with OpenCL 2.0, as did generic pointers.
        CrossWorkgroup if target.has(Capability::GenericPointer) => Ok(CrossWorkgroup),
        _ => Err("the target has no global of this kind that a kernel can write; make it an argument".into()),
    }
}

/// The `length` units of `width` bits that hold `span` elements, whose `scalars` repeat if they are a splat.
fn pack(scalars: &[u64], layout: &Layout, span: u64, width: u32, length: usize) -> Vec<u64> {
    let (bits, mut units) = (stored_bits(layout.element) as usize, vec![0; length]);
    let (step, width) = (bits.min(width as usize), width as usize);
    for (index, &scalar) in scalars.iter().cycle().take(span as usize * layout.lanes as usize).enumerate() {
        let scalar = zero_extend(scalar as i64, layout.element.width());
        for part in (0..bits).step_by(step) {
            let at = index * bits + part;
            units[at / width] |= zero_extend((scalar >> part) as i64, step as u32) << (at % width);
        }
    }
    units
}
