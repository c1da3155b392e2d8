//! What a function uses, itself and through its calls.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spvlower_ir::{Module, Name, Type};

use crate::ops::{AddressOf, Func, FunctionCall, ModuleOp};

type Names = IndexSet<Name, FxBuildHasher>;

#[derive(Default)]
pub(super) struct Usage {
    /// Global variables, in order of first use.
    pub variables: Names,
    callees: Names,
    /// The sum of the widths of floats, each of which is a power of two.
    pub float_widths: u32,
}

/// What each function of a module uses directly.
pub(super) struct Usages(FxHashMap<Name, Usage>);

impl Usages {
    pub fn new(m: &Module, module: ModuleOp) -> Self {
        let functions = module.ops(m).filter_map(|op| m.cast::<Func>(op));
        Usages(functions.map(|function| (function.sym_name(m).0, Usage::of(m, function))).collect())
    }

    /// The functions that any function calls.
    pub fn called(&self) -> Names {
        self.0.values().flat_map(|usage| &usage.callees).copied().collect()
    }

    /// What `function` and all that it calls use.
    pub fn of(&self, function: Name) -> Usage {
        let mut all = Usage { callees: Names::from_iter([function]), ..Usage::default() };
        let mut visited = 0;
        while let Some(name) = all.callees.get_index(visited) {
            visited += 1;
            if let Some(own) = self.0.get(name) {
                all.variables.extend(&own.variables);
                all.callees.extend(&own.callees);
                all.float_widths |= own.float_widths;
            }
        }
        all
    }
}

impl Usage {
    fn of(m: &Module, function: Func) -> Self {
        let mut usage = Usage::default();
        for op in m.walk(function.op()) {
            if let Some(address) = m.cast::<AddressOf>(op) {
                usage.variables.insert(address.variable(m).0);
            } else if let Some(call) = m.cast::<FunctionCall>(op) {
                usage.callees.insert(call.callee(m).0);
            }
            usage.float_widths |= m.results(op).get(0).map_or(0, |result| float_width(m, m.type_of(result)));
        }
        usage
    }
}

/// The width of an IEEE float, or of those in a vector; else 0.
#[inline]
pub(super) fn float_width(m: &Module, ty: Type) -> u32 {
    match m.scalar_type(ty) {
        Type::F16 => 16,
        Type::F32 => 32,
        Type::F64 => 64,
        _ => 0,
    }
}
