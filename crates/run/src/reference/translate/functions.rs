//! Functions and calls.

use spvlower::dialects::{func, gpu};
use spvlower::ir::{Name, Op, Value};

use super::branches::Exit;
use super::{Handlers, Step, Translator};
use crate::reference::code::{Action, Slot};

pub(super) fn register(h: &mut Handlers) {
    h.add(|t, op: func::Constant| {
        let function = t.function_named(op.value(t.m).0)?;
        t.give([function])
    });
    h.add(|t, op: func::Call| {
        let callee = t.function_named(op.callee(t.m).0)?;
        t.call(callee, op.arguments(t.m))
    });
    h.add(|t, op: func::CallIndirect| {
        let callee = t.slot(op.callee(t.m))?;
        t.call(callee, op.arguments(t.m))
    });
}

impl Translator<'_, '_> {
    /// Translates `op`, which is a function or a `gpu.launch`, as a whole function.
    pub(super) fn function(&mut self, op: Op) -> Step {
        let m = self.m;
        let Some(&body) = m.regions(op).first() else { return Err("is no function".into()) };
        let Some(entry) = m.entry(body) else { return self.library_function(op) };
        if let Some(launch) = m.cast::<gpu::Launch>(op) {
            self.launch_prologue(launch, entry)?;
        } else {
            let (parameters, attributed) =
                m.args(entry).split_at(func::signature_of(m, op).0.len().min(m.args(entry).len()));
            self.declare(parameters.iter().copied())?;
            self.attributions(attributed)?;
        }
        self.graph(body, Exit::Return)
    }

    fn function_named(&mut self, name: Name) -> Step<Slot> {
        let function = self.linker.symbol(self.m.symbol_scope(self.op), name)?;
        if self.m.body(function).is_none() {
            self.check_library_function(function)?;
        }
        let id = self.linker.function(function, self.side);
        self.callees.push(id);
        Ok(self.constant(id.0 as u64))
    }

    fn call(&mut self, callee: Slot, arguments: &[Value]) -> Step {
        let (arguments, results) =
            (self.all_slots(arguments)?.into(), self.declare(self.m.results(self.op))?.into());
        self.meetings += usize::from(self.linker.uses_subgroups);
        self.action(Action::Call { callee, arguments, results });
        Ok(())
    }
}
