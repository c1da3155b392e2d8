//! What the host's launches say of each kernel.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spvlower_dialects::{arith, gpu};
use spvlower_ir::{Attr, AttrKind, Module, Op, SymbolTable, Type, TypeKind, Value};

use super::{Ranges, is_kernel};

/// Something that each launch gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agreed<T> {
    /// All give this.
    On(T),
    /// They differ, or one is known only at run time.
    Not,
}

impl<T: PartialEq> Agreed<T> {
    fn of(known: Option<T>) -> Self {
        known.map_or(Self::Not, Self::On)
    }

    fn include(&mut self, other: Self) {
        if *self != other {
            *self = Self::Not;
        }
    }
}

/// All the launches of one kernel.
pub(crate) struct Launches {
    pub workgroup_size: Agreed<[u32; 3]>,
    /// Each launch whose workgroup size is a constant.
    pub sized: Vec<(Op, [u32; 3])>,
    pub shared_bytes: Agreed<u32>,
    /// The constant that each argument is. The list is empty if a launch cannot be seen.
    pub arguments: Vec<Agreed<Attr>>,
}

impl Launches {
    /// A launch that stands in text which we cannot read.
    fn hidden() -> Self {
        Self {
            workgroup_size: Agreed::Not,
            sized: Vec::new(),
            shared_bytes: Agreed::Not,
            arguments: Vec::new(),
        }
    }

    fn of(m: &mut Module, ranges: &Ranges, launch: gpu::LaunchFunc) -> Self {
        let number = |value| u32::try_from(ranges.of(m, value).as_constant()?).ok();
        let size = match [launch.block_size_x(m), launch.block_size_y(m), launch.block_size_z(m)].map(number)
        {
            [Some(x @ 1..), Some(y @ 1..), Some(z @ 1..)] => Some([x, y, z]),
            _ => None,
        };
        let shared_bytes = Agreed::of(launch.dynamic_shared_memory_size(m).map_or(Some(0), number));
        let arguments = launch.arguments(m).to_vec();
        Self {
            workgroup_size: Agreed::of(size),
            sized: size.map(|size| (launch.op(), size)).into_iter().collect(),
            shared_bytes,
            arguments: arguments.into_iter().map(|value| Agreed::of(constant(m, ranges, value))).collect(),
        }
    }

    fn include(&mut self, other: Self) {
        self.workgroup_size.include(other.workgroup_size);
        self.sized.extend(other.sized);
        self.shared_bytes.include(other.shared_bytes);
        self.arguments.truncate(other.arguments.len());
        self.arguments.iter_mut().zip(other.arguments).for_each(|(own, other)| own.include(other));
    }
}

/// What `value` is, if that is a scalar or a vector which `arith.constant` can hold.
fn constant(m: &mut Module, ranges: &Ranges, value: Value) -> Option<Attr> {
    let ty = m.type_of(value);
    if m.float_kind(ty).is_some() || matches!(m.type_kind(ty), TypeKind::Vector { .. }) {
        return Some(m.produced_by::<arith::Constant>(value)?.value(m));
    }
    let is_signless = ty == Type::INDEX || m.int_width(ty).is_some_and(|width| m.int_type(width) == ty);
    let number = ranges.of(m, value).as_constant().filter(|_| is_signless)?;
    Some(m.int_attr(ty, number))
}

/// The kernels under `root` that are launched there, in the order of their first launches.
pub(crate) fn launches(m: &mut Module, root: Op) -> IndexMap<Op, Launches, FxBuildHasher> {
    // The host's `index` has 64 bits, whatever a kernel's has.
    let ranges = Ranges::new(64);
    let (mut found, mut tables) = (IndexMap::<Op, Launches, _>::default(), FxHashMap::default());
    let mut mentions = m.unknown_symbol_uses(root);
    let mut next = Some(root);
    while let Some(op) = next {
        let values = m.entries(m.attrs_of(op)).iter().map(|entry| (op, entry.value));
        mentions.extend(values.filter(|&(_, value)| matches!(m.attr_kind(value), AttrKind::Symbol(..))));
        next = if is_kernel(m, op) { m.walk_past(op, root) } else { m.walk_step(op, root) };
    }
    // Any op that names a kernel of another module may launch it.
    for (op, symbol) in mentions {
        let Some(kernel) = resolve(m, &mut tables, op, symbol).filter(|&named| is_kernel(m, named)) else {
            continue;
        };
        let launch = m.cast(op).map_or_else(Launches::hidden, |launch| Launches::of(m, &ranges, launch));
        match found.get_mut(&kernel) {
            Some(earlier) => earlier.include(launch),
            None => _ = found.insert(kernel, launch),
        }
    }
    found
}

/// The op in another module that `symbol` names.
fn resolve(m: &Module, tables: &mut FxHashMap<Op, SymbolTable>, from: Op, symbol: Attr) -> Option<Op> {
    let AttrKind::Symbol(outermost, nested) = m.attr_kind(symbol) else { return None };
    let scope = m.symbol_scope(from).filter(|_| !nested.is_empty())?;
    [outermost].into_iter().chain(nested).try_fold(scope, |module, &name| {
        tables.entry(module).or_insert_with(|| SymbolTable::new(m, module)).get(name)
    })
}
