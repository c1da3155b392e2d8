//! Respells a finished `spirv.module` so that naga, through which wgpu reads it, takes it for what it means.
//!
//! naga keeps SPIR-V's types and forgets much of its opcodes: an op is signed if its operands are, every comparison is
//! ordered, and no decoration of an instruction survives.

mod floats;
mod integers;
mod subgroups;

use spvlower_ir::def::{Symbol, SymbolRef};
use spvlower_ir::{
    Attrs, Builder, Cursor, DiagnosticKind, Error, Module, Name, Op, OpDef, Result, SymbolTable, Type, Value,
};
use spvlower_spirv::ops::{AddressOf, Constant, Func, GlobalVariable};
use spvlower_spirv::{BuiltIn, Opcode, StorageClass, instruction, names, op, opcode_of, types};

use crate::analysis::children;

/// Respells every function of `module`.
pub(super) fn respell(m: &mut Module, module: Op) -> Result<()> {
    subgroups::check_built_ins(m, module)?;
    let is_grid =
        |variable: &GlobalVariable| variable.built_in(m).is_some_and(|name| m.str(name) == "NumWorkgroups");
    let mut grid = children(m, module).filter_map(|op| m.cast(op)).find(is_grid).map(|own| own.sym_name(m).0);
    for function in children(m, module).filter(|&op| m.is::<Func>(op)).collect::<Vec<_>>() {
        let mut zero = None;
        // Which results need a fence depends on their users, so that is settled before any user changes.
        let ops: Vec<_> = m.walk(function).skip(1).map(|op| (op, floats::needs_fence(m, op))).collect();
        for (op, needs_fence) in ops {
            let b = Builder::before(m, op);
            Respelling { b, module, function, grid: &mut grid, zero: &mut zero }.respell(op, needs_fence)?;
        }
    }
    Ok(())
}

/// Whether naga makes a statement of the op with this name, though it has a result.
fn is_statement(name: &str) -> bool {
    name.contains(".Atomic") || name.contains(".GroupNonUniform")
}

/// Builds what takes the place of one op.
struct Respelling<'a> {
    b: Builder<'a>,
    module: Op,
    function: Op,
    /// The variable for the number of workgroups, if the module has one yet.
    grid: &'a mut Option<Name>,
    /// The function's [opaque zero](Self::opaque_zero), if it has one yet.
    zero: &'a mut Option<Value>,
}

impl Respelling<'_> {
    fn respell(&mut self, old: Op, needs_fence: bool) -> Result<()> {
        use Opcode::*;
        match opcode_of(self.b.def(old)) {
            // They are only hints, and naga stumbles over an alignment.
            Some(Load | Store) => {
                ["memory_access", "alignment"].into_iter().for_each(|name| self.b.remove_attr(old, name))
            }
            Some(
                IAddCarry | ISubBorrow | UMulExtended | SMulExtended | QuantizeToF16 | SMod | AtomicSMax
                | AtomicSMin,
            ) => {
                return Err(self.refusal(old, "naga cannot read this instruction rightly"));
            }
            _ => {}
        }
        if is_statement(self.b.op_name(old)) {
            self.copy_region_results(old);
        }
        // naga would warn of each.
        self.b.remove_attr(old, "no_contraction");
        let mut new = match self.integer(old) {
            None => self.float(old)?,
            signed => signed,
        };
        if needs_fence {
            let value = new.unwrap_or_else(|| self.copy_of(old));
            new = Some(self.fence(value));
        }
        new.into_iter().for_each(|new| self.b.replace_op(old, &[new]));
        Ok(())
    }

    /// naga loads a value that leaves a loop where it is next used, which is too late for a statement. A copy is in time.
    fn copy_region_results(&mut self, statement: Op) {
        for index in 0..self.b.operands(statement).len() {
            let operand = self.b.operands(statement)[index];
            if self.b.producer(operand).is_some_and(|producer| !self.b.regions(producer).is_empty()) {
                let copy = self.emit(Opcode::CopyObject, self.b.type_of(operand), &[operand]);
                self.b.set_operand(statement, index, copy);
            }
        }
    }

    fn refusal(&self, op: Op, reason: &str) -> spvlower_ir::Error {
        self.b
            .error(op, format_args!("cannot go through wgpu: {reason}"))
            .with_kind(DiagnosticKind::Unsupported)
    }

    fn emit(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.make(op(opcode), ty, operands, Attrs::EMPTY)
    }

    fn make(&mut self, def: &'static OpDef, ty: Type, operands: &[Value], attrs: Attrs) -> Value {
        let made = self.b.op(def, operands, &[ty], attrs);
        self.b.result(made)
    }

    /// `old` again, with these operands and this type of result.
    fn remake(&mut self, old: Op, ty: Type, operands: &[Value]) -> Value {
        self.make(self.b.def(old), ty, operands, self.b.attrs_of(old))
    }

    fn copy_of(&mut self, old: Op) -> Value {
        let operands = self.b.operands(old).to_vec();
        self.remake(old, self.b.type_of(self.b.result(old)), &operands)
    }

    /// A `ty` with these bits in its lanes, or in each of them.
    fn constant(&mut self, ty: Type, bits: &[u64]) -> Value {
        let value = self.b.elements_attr(ty, bits);
        let attrs = self.b.with_attr(Attrs::EMPTY, "value", value);
        self.make(Constant::DEF, ty, &[], attrs)
    }

    /// The type of as many `scalar`s as `value` has lanes.
    fn shaped_like(&mut self, value: Value, scalar: Type) -> Type {
        let ty = self.b.type_of(value);
        self.b.with_scalar(ty, scalar)
    }

    /// `scalar` in each lane of a `ty`.
    fn splat(&mut self, scalar: Value, ty: Type) -> Value {
        match self.b.element_count(ty) {
            Some(lanes) => self.emit(Opcode::CompositeConstruct, ty, &[scalar; 4][..lanes as usize]),
            None => scalar,
        }
    }

    /// An `i32` that is 0 in every run, though no compiler can know that: the top bit of one less than the number of
    /// workgroups along z.
    fn opaque_zero(&mut self) -> Value {
        if let Some(zero) = *self.zero {
            return zero;
        }
        let (outer, location, sizes) = (self.b.cursor, self.b.location, self.b.vector_type(&[3], Type::I32));
        let pointer = types::pointer(&mut self.b, sizes, StorageClass::Input);
        let grid = *self.grid.get_or_insert_with(|| {
            let name = SymbolTable::new(&self.b, self.module).fresh_name(&mut self.b, "NumWorkgroups");
            let b = &mut Builder::new(&mut self.b, Cursor::Before(self.function), location);
            GlobalVariable::build(b, Symbol(name), pointer).set_built_in(b, BuiltIn::NumWorkgroups);
            name
        });
        self.b.cursor = self.b.body(self.function).map_or(outer, |entry| Cursor::start(&self.b, entry));
        let address = AddressOf::emit(&mut self.b, pointer, SymbolRef(grid));
        let counts = self.emit(Opcode::Load, sizes, &[address]);
        let depth = instruction(
            &mut self.b,
            op(Opcode::CompositeExtract),
            Some(Type::I32),
            &[counts.into(), 2u32.into()],
        );
        let [one, top] = [1, 31].map(|number| self.constant(Type::I32, &[number]));
        let less = self.emit(Opcode::ISub, Type::I32, &[self.b.result(depth), one]);
        let zero = self.emit(Opcode::ShiftRightLogical, Type::I32, &[less, top]);
        self.b.cursor = outer;
        *self.zero.insert(zero)
    }
}

/// Where `error` asks for a capability or an extension that no feature of wgpu offers, it says so.
#[cold]
pub(super) fn mark_incurable(mut error: Error) -> Error {
    let is_offered = |name: &str| {
        let mut offered = names::WGPU.iter().flat_map(|(_, capabilities)| *capabilities);
        offered.any(|capability| format!("{capability:?}") == name)
    };
    for diagnostic in error.diagnostics_mut() {
        if let DiagnosticKind::MissingCapability(name) | DiagnosticKind::MissingExtension(name) =
            &diagnostic.kind
            && !is_offered(name)
        {
            diagnostic.kind = DiagnosticKind::Unsupported;
            diagnostic.notes.push("no feature of wgpu offers that to SPIR-V".into());
        }
    }
    error
}
