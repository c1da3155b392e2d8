//! The variables of `memref.global`s, which are made on their first use, and the tables that they start as.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spvlower_dialects::memref;
use spvlower_ir::{Attr, AttrKind, DiagnosticKind, Module, Name, Op, Type, TypeKind, Value, zero_extend};
use spvlower_rewrite::NoMatch;
use spvlower_spirv::{Capability, StorageClass, types};

use super::Allocation;
use super::allocation::Defined;
use super::base::{unit_for, unit_type};
use crate::analysis::{Layout, Usage};
use crate::emit::{Emitter, Lowering};
use crate::profile::{Element, stored_bits};

/// The most scalars in a table. Each may need an id, of which a module has about twice as many.
const TABLE_LIMIT: u64 = 1 << 21;
/// An instruction has at most 65,535 words, so a longer constant is cut into rows.
const LONGEST_CONSTANT: u32 = 65_532;
const ROW_LENGTH: u32 = 4096;
/// How many units of a table take as much memory as one op.
const UNITS_PER_OP: usize = 4;

/// For each module that has been searched, its `memref.global`s by name.
#[derive(Default)]
pub(super) struct Globals(FxHashMap<Op, FxHashMap<Name, Global>>);

#[derive(Default)]
struct Global {
    op: Option<memref::Global>,
    /// The result of each `memref.get_global`.
    bases: Vec<Value>,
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
                    found.entry(get.name(m).0).or_default().bases.push(get.result(m));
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
    let (known, declared, bases) = e.shared(|b, lowering| {
        let global = lowering.memory.globals.get(b, module, name);
        (global.variable.clone(), global.op, std::mem::take(&mut global.bases))
    });
    let variable = known.unwrap_or_else(|| {
        let variable = define(e, declared.ok_or("its global is not defined")?, &bases);
        e.shared(|b, lowering| {
            lowering.memory.globals.get(b, module, name).variable = Some(variable.clone())
        });
        variable
    });
    Ok(variable?.address(e))
}

fn define(e: Emitter<'_>, op: memref::Global, bases: &[Value]) -> Result<Defined, NoMatch> {
    let (layout, allocation, values) = e.shared(|b, lowering| plan(b, lowering, op, bases))?;
    // A splat whose units differ must be written out, so a few bytes of text can ask for megabytes.
    let is_affordable = e.shared(|b, lowering| {
        let is_splat =
            |values| matches!(b.attr_kind(values), AttrKind::Dense(_, scalars) if scalars.len() <= 2);
        if values.is_some_and(|values| is_splat(values) && !is_one_unit(b, values, &layout, allocation)) {
            lowering.memory.splat_units += allocation.length as usize;
        }
        lowering.memory.splat_units / UNITS_PER_OP <= b.budget_left()
    });
    if !is_affordable {
        let problem = "its table takes the compilation past its budget; make it an argument";
        return Err(NoMatch::new(problem).with_kind(DiagnosticKind::Budget));
    }
    let (stem, (array, initial)) = e.build(|b| {
        let table = values.map(|values| table(b, values, &layout, allocation));
        let plain = || (allocation.array_type(b), None);
        let contents = table.map_or_else(plain, |(array, value)| (array, Some(value)));
        (b.str(op.sym_name(b).0).to_owned(), contents)
    });
    Ok(Defined::new(e, &stem, array, allocation.class, initial))
}

/// The layout of a global, its variable, and the dense constant that it starts as, if any.
fn plan(
    m: &Module,
    lowering: &Lowering,
    op: memref::Global,
    bases: &[Value],
) -> Result<(Rc<Layout>, Allocation, Option<Attr>), NoMatch> {
    let (layout, usage) = (lowering.layout(m, op.ty(m))?, Usage::of(m, bases));
    let values = op.initial_value(m).filter(|&value| matches!(m.attr_kind(value), AttrKind::Dense(..)));
    let span = layout.span().ok_or("a global needs a static layout")?;
    if op.initial_value(m).is_none() && layout.class != StorageClass::Workgroup {
        return Err("its global is defined elsewhere; give it a value, or make it an argument".into());
    } else if values.is_some() && layout.strides.is_some() {
        return Err("a global with a value must be row-major".into());
    } else if values.is_some() && span * u64::from(layout.lanes) > TABLE_LIMIT {
        return Err(
            format!("its global is past the limit of {TABLE_LIMIT} values; make it an argument").into()
        );
    }

    let is_constant = m.attr(op.op(), "constant").is_some() || !usage.writes;
    let class = global_class(lowering, layout.class, is_constant, values.is_some())?;
    let mut unit = unit_for(m, &lowering.profile, &layout, class, &usage);
    // naga refuses a constant that is not finite, but not its bits.
    if let (Some(kind), true) = (layout.element.float_kind(), lowering.profile.consumer.is_naga)
        && values
            .and_then(|values| m.as_elements(values))
            .is_some_and(|all| all.iter().any(|&bits| !kind.decode(bits).is_finite()))
    {
        unit = Element::I32.into();
    }
    let allocation =
        Allocation::new(&layout, class, if values.is_some() { unit.element().into() } else { unit }, span)?;
    Ok((layout, allocation, values))
}

/// Whether all the units that hold the dense constant `values` are alike.
fn is_one_unit(m: &Module, values: Attr, layout: &Layout, allocation: Allocation) -> bool {
    matches!(m.attr_kind(values), AttrKind::Dense(_, scalars) if scalars.len() == 1)
        && stored_bits(layout.element) <= allocation.unit.element().width()
}

/// The type and the value of the array that holds the dense constant `values`.
fn table(m: &mut Module, values: Attr, layout: &Layout, allocation: Allocation) -> (Type, Attr) {
    let (scalars, width) = (m.as_elements(values).unwrap_or_default(), allocation.unit.element().width());
    // The rows of a splat are all one constant, so it stays small in the binary too.
    let is_splat = is_one_unit(m, values, layout, allocation);
    let (array, length) = if allocation.length <= if is_splat { ROW_LENGTH } else { LONGEST_CONSTANT } {
        (allocation.array_type(m), allocation.length)
    } else {
        let row = Allocation { length: ROW_LENGTH, ..allocation }.array_type(m);
        let rows = allocation.length.div_ceil(ROW_LENGTH);
        (types::array(m, row, rows, None), rows * ROW_LENGTH)
    };
    let (shape, element) = (Some([i64::from(length)][..].into()), unit_type(m, allocation.unit));
    let tensor = m.intern_type(TypeKind::Tensor { shape, element, encoding: None });
    let units = pack(&scalars, layout.element, width as usize, if is_splat { 1 } else { length as usize });
    (array, m.elements_attr(tensor, &units))
}

/// Where a global of the memory space `class` can be.
fn global_class(
    lowering: &Lowering,
    class: StorageClass,
    is_constant: bool,
    has_value: bool,
) -> Result<StorageClass, NoMatch> {
    use StorageClass::*;
    let (target, has_addresses) = (lowering.target(), lowering.profile.consumer.has_physical_addressing);
    match class {
        _ if is_constant && has_value => Ok(if has_addresses { UniformConstant } else { Private }),
        Workgroup if has_value => {
            Err("workgroup memory starts undefined; make the global `uninitialized`".into())
        }
        Workgroup => Ok(Workgroup),
        Private | Function if !has_addresses => Ok(Private),
        // Variables that outlive a kernel came with OpenCL 2.0, as did generic pointers.
        CrossWorkgroup if target.has(Capability::GenericPointer) => Ok(CrossWorkgroup),
        _ => Err("the target has no global of this kind that a kernel can write; make it an argument".into()),
    }
}

/// `length` units of `width` bits, filled with `scalars`. These repeat, which expands a splat and pads the rest.
fn pack(scalars: &[u64], element: Element, width: usize, length: usize) -> Vec<u64> {
    let (bits, mut units) = (stored_bits(element) as usize, vec![0; length]);
    let step = bits.min(width);
    for (index, &scalar) in scalars.iter().cycle().take(length * width / bits).enumerate() {
        let scalar = zero_extend(scalar as i64, element.width());
        for part in (0..bits).step_by(step) {
            let at = index * bits + part;
            units[at / width] |= zero_extend((scalar >> part) as i64, step as u32) << (at % width);
        }
    }
    units
}
