//! What a function uses, itself and through its calls.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spvlower_ir::{Module, Name, SideTable, Type};

use crate::ops::{AddressOf, Func, FunctionCall, ModuleOp};
use crate::types::CooperativeMatrix;

type Names = IndexSet<Name, FxBuildHasher>;

/// A summary with no more names than this is copied into its callers'. Kernels that share a long chain of calls then
/// need not each walk it.
const SMALL: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Usage {
    /// Global variables, in order of first use.
    pub variables: Names,
    /// The functions whose own summaries complete this one.
    callees: Names,
    /// The sum of the widths of floats, each of which is a power of two.
    pub float_widths: u32,
}

/// What each function of a module uses.
#[doc(hidden)] // For the reflection.
pub struct Usages {
    summaries: FxHashMap<Name, Usage>,
    called: Names,
}

impl Usages {
    /// Walks each function of `module` once.
    pub fn new(m: &Module, module: ModuleOp) -> Self {
        let functions = module.ops(m).filter_map(|op| m.cast::<Func>(op));
        let mut widths = SideTable::for_extent(m.extent(module.op()), m.type_bound());
        let direct: Vec<_> =
            functions.map(|function| (function.sym_name(m).0, Usage::of(m, function, &mut widths))).collect();
        let called = direct.iter().flat_map(|(_, usage)| &usage.callees).copied().collect();
        let mut pending: Vec<_> = direct.iter().map(|&(name, _)| (name, false)).collect();
        let mut usages = Usages { summaries: direct.into_iter().collect(), called };
        let mut seen = Names::default();
        while let Some((name, are_callees_done)) = pending.pop() {
            if are_callees_done {
                usages.absorb_callees(name);
            } else if let Some(usage) = usages.summaries.get(&name).filter(|_| seen.insert(name)) {
                pending.push((name, true));
                pending.extend(usage.callees.iter().map(|&callee| (callee, false)));
            }
        }
        usages
    }

    fn absorb_callees(&mut self, function: Name) {
        let Some(mut usage) = self.summaries.remove(&function) else { return };
        for callee in std::mem::take(&mut usage.callees) {
            match self.summaries.get(&callee).filter(|own| own.variables.len() + own.callees.len() <= SMALL) {
                Some(own) => usage.add(own),
                None => _ = usage.callees.insert(callee),
            }
        }
        self.summaries.insert(function, usage);
    }

    pub(super) fn is_called(&self, function: Name) -> bool {
        self.called.contains(&function)
    }

    /// The global variables that `function` uses, itself or through its calls.
    pub fn variables_of(&self, function: Name) -> impl Iterator<Item = Name> {
        self.of(function).variables.into_iter()
    }

    /// What `function` and all that it calls use.
    pub(super) fn of(&self, function: Name) -> Usage {
        let mut all = Usage { callees: Names::from_iter([function]), ..Usage::default() };
        let mut visited = 0;
        while let Some(name) = all.callees.get_index(visited) {
            visited += 1;
            if let Some(own) = self.summaries.get(name) {
                all.add(own);
            }
        }
        all
    }
}

impl Usage {
    fn add(&mut self, other: &Self) {
        self.variables.extend(&other.variables);
        self.callees.extend(&other.callees);
        self.float_widths |= other.float_widths;
    }

    /// `widths` has the [`float_width`] of each type that has been met.
    fn of(m: &Module, function: Func, widths: &mut SideTable<Option<u32>>) -> Self {
        let mut usage = Usage::default();
        for op in m.walk(function.op()) {
            if let Some(address) = m.cast::<AddressOf>(op) {
                usage.variables.insert(address.variable(m).0);
            } else if let Some(call) = m.cast::<FunctionCall>(op) {
                usage.callees.insert(call.callee(m).0);
            }
            if let Some(ty) = m.results(op).get(0).map(|result| m.type_of(result)) {
                usage.float_widths |= *widths.entry(ty.index()).get_or_insert_with(|| float_width(m, ty));
            }
        }
        usage
    }
}

/// The width of an IEEE float, or of those in a vector or a cooperative matrix; else 0.
#[inline]
pub(super) fn float_width(m: &Module, ty: Type) -> u32 {
    match m.scalar_type(ty) {
        Type::F16 => 16,
        Type::F32 => 32,
        Type::F64 => 64,
        other if other > Type::F64 => {
            CooperativeMatrix::of(m, other).map_or(0, |matrix| float_width(m, matrix.element))
        }
        _ => 0,
    }
}
